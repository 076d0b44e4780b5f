//! Edge cases of Pillow's `transform`, shift grids and the blurs, which the fixtures recorded from
//! the original libraries do not cover.

use std::num::NonZeroUsize;

use ndarray::{Array3, array, s};
use resample_ops::pillow::Transform;
use resample_ops::{Blur, Error, Mode, ShiftGrid, Size};

const IDENTITY: [[f64; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

const MODES: [Mode; 3] = [Mode::Nearest, Mode::Linear, Mode::Cubic];

fn pattern(shape: (usize, usize, usize)) -> Array3<u8> {
    Array3::from_shape_fn(shape, |(y, x, channel)| (y * 89 + x * x * 7 + channel * 50) as u8)
}

#[test]
fn truncation_does_not_darken_a_flat_image() {
    let rotation = [[0.83, 0.31, -2.2], [-0.31, 0.83, 5.7], [0.0, 0.0, 1.0]];
    let shear = [[1.0, 0.137, -1.3], [0.0, 1.0, 0.61], [0.0, 0.0, 1.0]];
    for level in 0..=255 {
        let flat = Array3::from_elem((16, 16, 1 + usize::from(level) % 4), level);
        for (matrix, mode) in
            [rotation, shear].into_iter().flat_map(|it| MODES.map(|mode| (it, mode)))
        {
            let warp = Transform::new(matrix, Size::square(16)).mode(mode).fill([level; 4]);
            assert_eq!(warp.run(&flat).unwrap(), flat, "{warp:?}");
        }
    }
}

#[test]
fn large_coordinates_keep_their_fractional_part() {
    let stripes = Array3::from_shape_fn((1, 1 << 20, 1), |(_, x, _)| 200 * (x % 2) as u8);
    let matrix = [[2.0, 0.0, 999_999.512_5], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let warp = Transform::new(matrix, Size { height: 1, width: 2 });
    assert_eq!(warp.run(&stripes).unwrap(), array![[[2], [2]]]);
}

#[test]
fn any_finite_matrix_gives_the_image_or_the_fill() {
    let flat = Array3::from_elem((3, 5, 3), 50);
    let extremes = [0.0, 5e-324, -1.0, 1.6e7, -3e9, 1e17, f64::MAX, f64::MIN];
    for (first, second) in (0..9).flat_map(|first| (0..first).map(move |second| (first, second))) {
        for (one, other) in extremes.iter().flat_map(|&one| extremes.map(|other| (one, other))) {
            let mut matrix = IDENTITY;
            matrix.as_flattened_mut()[first] = one;
            matrix.as_flattened_mut()[second] = other;
            for mode in MODES {
                let warp = Transform::new(matrix, Size::square(4)).mode(mode).fill([9; 4]);
                let warped = warp.run(&flat).unwrap();
                assert!(warped.iter().all(|value| [9, 50].contains(value)), "{warp:?}");
            }
        }
    }
}

#[test]
fn a_grid_of_any_spacing_moves_whole_pixels_exactly_and_repeats_the_edge() {
    let image = pattern((9, 70, 3));
    let size = Size { height: 9, width: 70 };
    for spacing in [1, 7, 69, 100, usize::MAX].map(|it| NonZeroUsize::new(it).unwrap()) {
        let moved = |shift| ShiftGrid::new(size, spacing, |_| shift).unwrap().run(&image).unwrap();
        let expected = Array3::from_shape_fn(image.dim(), |(y, x, channel)| {
            image[[y.saturating_sub(2), (x + 3).min(69), channel]]
        });
        assert_eq!(moved([3.0, -2.0]), expected);
        let corner = image.slice(s![8, 0, ..]);
        assert_eq!(moved([-1e300, 1e300]), corner.broadcast(image.dim()).unwrap());
    }
}

#[test]
fn a_kernel_larger_than_the_image_keeps_reflecting() {
    let image = pattern((3, 2, 3));
    let mirrored = Array3::from_shape_fn((27, 26, 3), |(y, x, channel)| {
        image[[[0, 1, 2, 1][y % 4], x % 2, channel]]
    });
    let blur = Blur::gaussian(Size::square(23), 3.0);
    assert_eq!(
        blur.run(&image).unwrap(),
        blur.run(&mirrored).unwrap().slice(s![12..15, 12..14, ..])
    );
    assert_eq!(blur.run(&array![[[77]]]).unwrap(), array![[[77]]]);
}

#[test]
fn extreme_sigmas_give_the_image_or_the_mean() {
    let row = array![[[0], [90], [0]]];
    let blurred = |sigma| Blur::gaussian(Size::square(3), sigma).run(&row).unwrap();
    assert_eq!(blurred(5e-324), row);
    assert_eq!(blurred(f64::MAX), array![[[60], [30], [60]]]);
}

#[test]
fn errors_give_the_numbers() {
    let image = pattern((2, 3, 1));
    let pixel = array![[[0]]];
    let warp = Transform::new(IDENTITY, Size::square(2));
    let blur = |blur: Blur| blur.run(&image).unwrap_err();
    let grid =
        |size, shift| ShiftGrid::new(Size::square(size), NonZeroUsize::MIN, |_| [0.0, shift]);
    let errors: &[Error] = &[
        Transform::new([[f64::NAN; 3]; 3], Size::square(2)).run(&image).unwrap_err(),
        Transform::new(IDENTITY, Size::square(0)).run(&image).unwrap_err(),
        Transform::new(IDENTITY, Size::square(usize::MAX)).run(&image).unwrap_err(),
        warp.run(&pattern((2, 3, 5))).unwrap_err(),
        warp.run(&pattern((0, 3, 1))).unwrap_err(),
        warp.run(&pixel.broadcast((1 << 20, 1 << 20, 1)).unwrap()).unwrap_err(),
        warp.run_into(&image, &mut image.clone()).unwrap_err(),
        blur(Blur::gaussian(Size { height: 3, width: 4 }, 1.0)),
        blur(Blur::gaussian(Size { height: 4097, width: 3 }, 1.0)),
        blur(Blur::gaussian(Size::square(3), 0.0)),
        blur(Blur::gaussian(Size::square(3), f64::NAN)),
        blur(Blur::pillow(-1.0)),
        blur(Blur::pillow(f64::NAN)),
        blur(Blur::pillow(2e9)),
        Blur::pillow(1.0).run(&pattern((2, 3, 0))).unwrap_err(),
        Blur::pillow(1.0).run_into(&image, &mut pattern((3, 2, 1))).unwrap_err(),
        grid(0, 0.0).unwrap_err(),
        grid(2, f64::INFINITY).unwrap_err(),
        grid(2, 0.0).unwrap().run(&image).unwrap_err(),
        grid(2, 0.0).unwrap().run(&pattern((2, 2, 5))).unwrap_err(),
    ];
    let messages: Vec<_> = errors.iter().map(Error::to_string).collect();
    insta::assert_snapshot!(messages.join("\n"));
}
