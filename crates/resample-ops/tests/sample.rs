//! Edge cases of `GridSample`, `AffineGrid` and `Warp`, with expected values worked out by hand.

use std::fmt::Debug;

use half::{bf16, f16};
use ndarray::{Array, Array3, Array4, array};
use num_complex::Complex;
use resample_ops::{AffineGrid, Element, Error, GridSample, Mode, Padding, Size, Warp, select};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;
const MODES: [Mode; 3] = [Mode::Nearest, Mode::Linear, Mode::Cubic];
const ROW: [f32; 4] = [1.0, 2.0, 4.0, 8.0];

fn with(mode: Mode, padding: Padding) -> GridSample {
    GridSample::default().mode(mode).padding(padding)
}

/// Samples a 1-D `row` at `points`. Returns the values as text, so that NaNs compare equal.
fn sampled<T: Element + Debug>(sample: GridSample, row: &[T], points: &[f32]) -> String {
    let row = Array::from_shape_vec((1, 1, row.len()), row.to_vec()).unwrap();
    let grid = Array::from_shape_vec((1, points.len(), 1), points.to_vec()).unwrap();
    format!("{:?}", sample.run(&row, &grid).unwrap().as_slice().unwrap())
}

#[test]
fn padding_applies_to_huge_and_infinite_coordinates() {
    let far = [NAN, INF, -INF, 1e30, -1e10, 3e38];
    for (mode, centre) in MODES.into_iter().zip([4.0, 3.0, 2.71875]) {
        let padded = |padding| sampled(with(mode, padding), &ROW, &far);
        assert_eq!(padded(Padding::Zeros), "[NaN, 0.0, 0.0, 0.0, 0.0, 0.0]");
        assert_eq!(padded(Padding::Border), "[NaN, 8.0, 1.0, 8.0, 1.0, 8.0]");
        assert_eq!(padded(Padding::Reflection), format!("{:?}", [[NAN; 3], [centre; 3]].concat()));
        assert_eq!(sampled(with(mode, Padding::Border), &[1_u8, 8], &far), "[0, 8, 1, 8, 1, 8]");
    }
}

#[test]
fn nearest_sampling_of_an_image_tells_nan_from_outside() {
    // With aligned corners, every finite y is on the only row, and an infinite one is not.
    let sample = with(Mode::Nearest, Padding::Zeros).align_corners(true);
    let image = Array::from_shape_vec((1, 1, 1, 4), ROW.to_vec()).unwrap();
    let outside = [[2.0, 0.0], [-INF, 0.0], [0.0, INF]].map(|point| (point, 0.0));
    let undefined = [[NAN, 0.0], [0.0, NAN], [2.0, NAN]].map(|point| (point, NAN));
    for (point, value) in outside.into_iter().chain(undefined) {
        for place in [0, 15, 27, 599] {
            let mut grid = Array4::from_elem((1, 1, 600, 2), 1.0);
            let mut expected = [8.0; 600];
            [grid[[0, 0, place, 0]], grid[[0, 0, place, 1]]] = point;
            expected[place] = value;
            let found = sample.run(&image, &grid).unwrap();
            assert_eq!(format!("{:?}", found.as_slice().unwrap()), format!("{expected:?}"));
        }
    }
}

#[test]
fn a_nan_pixel_affects_only_points_that_give_it_weight() {
    for mode in MODES {
        let row = [NAN, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, INF];
        let points = [-3.0, 3.0, 0.0, -0.625, 0.625, -0.875, 0.875];
        assert_eq!(
            sampled(with(mode, Padding::Zeros), &row, &points),
            "[0.0, 0.0, 1.0, 1.0, 1.0, NaN, inf]"
        );
    }
}

#[test]
fn padding_applies_to_each_tap_separately() {
    let cubic = sampled(with(Mode::Cubic, Padding::Border), &ROW, &[-1.25, -1.0, 1.0, 1.125]);
    assert_eq!(cubic, "[1.0, 0.90625, 8.375, 8.140625]");
    let ties = [-1.5, -1.0, -0.5, 0.0, 0.5, 1.0];
    assert_eq!(
        sampled(with(Mode::Nearest, Padding::Zeros), &ROW, &ties),
        "[0.0, 1.0, 1.0, 4.0, 4.0, 0.0]"
    );
    assert_eq!(
        sampled(with(Mode::Nearest, Padding::Reflection), &ROW, &ties),
        "[2.0, 1.0, 1.0, 4.0, 4.0, 8.0]"
    );
}

#[test]
fn integers_round_half_to_even_and_saturate() {
    fn check<T: Element + TryFrom<u8, Error: Debug> + Debug>(low: T, high: T) {
        let (linear, cubic) = (GridSample::default(), with(Mode::Cubic, Padding::Zeros));
        let row = |row: [u8; 2]| row.map(|it| T::try_from(it).unwrap());
        assert_eq!(sampled(linear, &row([10, 21]), &[0.0, 0.25, -0.25, NAN]), "[16, 18, 13, 0]");
        assert_eq!(sampled(linear, &row([10, 11]), &[0.0]), "[10]");
        assert_eq!(sampled(cubic, &[low, high, high, low], &[0.0]), format!("[{high:?}]"));
        assert_eq!(sampled(cubic, &[high, low, low, high], &[0.0]), format!("[{low:?}]"));
    }
    macro_rules! check {
        ($($type:ty),*) => {$(check(<$type>::MIN, <$type>::MAX);)*};
    }
    check!(u8, i8, u16, i16, u32, i32, u64, i64);
}

#[test]
fn samples_half_floats_complex_numbers_bools_and_strings() {
    let (linear, nearest) = (GridSample::default(), with(Mode::Nearest, Padding::Zeros));
    assert_eq!(sampled(linear, &ROW.map(f16::from_f32), &[0.0]), "[3.0]");
    assert_eq!(sampled(linear, &ROW.map(bf16::from_f32), &[0.0]), "[3.0]");
    assert_eq!(
        sampled(linear, &ROW.map(|re| Complex::new(re, -re)), &[0.0]),
        "[Complex { re: 3.0, im: -3.0 }]"
    );
    assert_eq!(sampled(nearest, &[true, true], &[0.5, 3.0, NAN]), "[true, false, false]");
    assert_eq!(sampled(nearest, &[u64::MAX - 1, 0], &[-0.5]), "[18446744073709551614]");
    let words =
        select(&array![[["sky", "sea"]]], |places| nearest.run(places, &array![[[0.5], [9.0]]]));
    assert_eq!(words.unwrap(), array![[["sea", ""]]]);
}

#[test]
fn coordinates_keep_at_least_the_precision_of_the_grid() {
    let spike = Array3::from_shape_fn((1, 1, 1002), |(.., x)| f32::from(x == 501));
    let half = GridSample::default().run(&spike, &array![[[f16::from_f32(1.0 / 1024.0)]]]);
    assert_eq!(half.unwrap(), array![[[0.989_257_8]]]);
    let double = GridSample::default().run(&spike, &array![[[1e-8]]]);
    assert_eq!(double.unwrap(), array![[[0.500_005]]]);
}

#[test]
fn with_aligned_corners_every_point_reads_a_single_pixel() {
    for padding in [Padding::Zeros, Padding::Border, Padding::Reflection] {
        for sample in MODES.map(|mode| with(mode, padding).align_corners(true)) {
            assert_eq!(sampled(sample, &[5_u8], &[0.0, 0.3, -7.0]), "[5, 5, 5]");
        }
    }
    let grid = AffineGrid::new([1, 1, 1, 2]).align_corners(true);
    let identity = array![[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]];
    assert_eq!(grid.run(&identity).unwrap(), array![[[[-1.0, 0.0], [1.0, 0.0]]]].into_dyn());
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(7).build().unwrap();
    let image =
        Array4::from_shape_fn((3, 2, 90, 110), |(n, c, y, x)| ((n + c + y * x) % 251) as f32);
    let theta =
        Array3::from_shape_fn((3, 2, 3), |(n, row, column)| ((n + 3 * row + column) as f32).cos());
    let grid =
        AffineGrid::new([3, 2, 401, 463]).run(&theta).unwrap().into_dimensionality().unwrap();
    for mode in MODES {
        let sample = with(mode, Padding::Reflection);
        let alone = sample.parallel(false).run(&image, &grid).unwrap();
        assert_eq!(pool.install(|| sample.run(&image, &grid)).unwrap(), alone);

        let warp =
            Warp::affine([[0.3, 9.0, -7.0], [21.0, -0.7, 5.0]], Size { height: 77, width: 63 })
                .mode(mode);
        assert_eq!(
            pool.install(|| warp.run(&image)).unwrap(),
            warp.parallel(false).run(&image).unwrap()
        );
    }
}

#[test]
fn the_fill_is_read_on_every_channel_and_saturates() {
    let away = Warp::affine([[1.0, 0.0, 5.0], [0.0, 1.0, 0.0]], Size::square(1)).fill(300.0);
    for mode in MODES {
        assert_eq!(
            away.mode(mode).run(&array![[[1_u8, 2, 3, 4, 5]]]).unwrap(),
            Array3::from_elem((1, 1, 5), 255)
        );
    }
}

#[test]
fn points_mapped_to_infinity_get_the_fill_with_any_padding() {
    let matrix = [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, -1.0]];
    let warp = Warp::perspective(matrix, Size { height: 1, width: 4 }).inverse(true).fill(9.0);
    let row = array![[1.0, 2.0, 4.0, 8.0]];
    assert_eq!(warp.run(&row).unwrap(), array![[9.0, 9.0, 8.0, 4.0]]);
    assert_eq!(warp.padding(Padding::Border).run(&row).unwrap(), array![[1.0, 9.0, 8.0, 4.0]]);
}

#[test]
fn a_huge_scale_does_not_corrupt_the_first_column() {
    let warp = Warp::affine([[1e39, 0.0, 0.0], [0.0, 1.0, 0.0]], Size { height: 1, width: 2 });
    let warped = warp.inverse(true).padding(Padding::Border).run(&array![[1_u8, 2, 3]]);
    assert_eq!(warped.unwrap(), array![[1, 3]]);
}

#[test]
fn the_scale_of_a_matrix_does_not_matter() {
    let image = array![[1_u8, 2, 3], [4, 5, 6]];
    for scale in [1e-50, -3.0, 1e50] {
        let matrix = [[scale, 0.0, 0.0], [0.0, scale, 0.0], [0.0, 0.0, scale]];
        assert_eq!(
            Warp::perspective(matrix, Size { height: 2, width: 3 }).run(&image).unwrap(),
            image
        );
    }
}

#[test]
fn errors_give_the_numbers() {
    let zeros = Array4::<f32>::zeros;
    let sample = |input, grid| GridSample::default().run(&zeros(input), &zeros(grid)).unwrap_err();
    let warp = |matrix| Warp::affine(matrix, Size::square(2)).run(&array![[1_u8]]).unwrap_err();
    let affine = |size: &[usize], theta| {
        AffineGrid::new(size).run(&Array3::<f32>::zeros(theta)).unwrap_err()
    };
    let wide = array![[0.0_f32]];
    let errors: [Error; 13] = [
        warp([[0.1, 0.3, 0.0], [0.3, 0.9, 0.0]]),
        affine(&[1, 1, 2, 2], (1, 3, 3)),
        affine(&[2, 1, 2, 2], (1, 2, 3)),
        affine(&[1, 1, 0, 2], (1, 2, 3)),
        affine(&[1, 1, 1 << 62, 1 << 62], (1, 2, 3)),
        GridSample::default().run(&array![[[true]]], &array![[[0.0]]]).unwrap_err(),
        GridSample::default()
            .run(&wide.broadcast((1, 1, 1 << 20, 1 << 20)).unwrap(), &zeros((1, 1, 1, 2)))
            .unwrap_err(),
        sample((1, 1, 3, 3), (2, 2, 2, 2)),
        sample((1, 1, 3, 3), (1, 2, 2, 3)),
        sample((1, 1, 0, 3), (1, 2, 2, 2)),
        GridSample::default()
            .run_into(&zeros((1, 1, 3, 3)), &zeros((1, 2, 2, 2)), &mut zeros((1, 1, 3, 3)))
            .unwrap_err(),
        warp([[1.0; 3]; 2]),
        warp([[f64::INFINITY, 0.0, 0.0], [0.0, 1.0, 0.0]]),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
