//! Tests resizes with very many taps, long rows, many channels, and arrays in any memory order.

use ndarray::{Array1, Array2, Array3, ArrayD, Axis};
use resample_ops::{
    Element, ImageResize, Layout, Like, Mode, Padding, Resize, Size, Warp, opencv, pillow, torch,
};

fn noise(seed: usize) -> u8 {
    ((seed as u64)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        >> 56) as u8
}

#[test]
fn a_mean_of_many_floats_does_not_drift() {
    let filters = [
        Like::Pillow(pillow::Filter::Box),
        Like::OpenCv(opencv::Filter::Area),
        Like::Torch(torch::Filter::Area),
    ];
    for (len, like) in [100, 4000, 300_000].into_iter().flat_map(|len| filters.map(|it| (len, it)))
    {
        let value =
            |(row, at)| if row == 0 { f32::from(noise(at)) / 255.0 } else { row as f32 / 5.3 };
        let rows = Array2::from_shape_fn((5, len), value);
        let resize = |height, width| ImageResize::to(Size { height, width }).like(like);
        let (horizontal, vertical) =
            (resize(5, 1).run(&rows).unwrap(), resize(1, 5).run(&rows.t()).unwrap());
        let exact = rows.mapv(f64::from).mean_axis(Axis(1)).unwrap();
        for (&found, exact) in horizontal.iter().chain(&vertical).zip(exact.iter().cycle()) {
            assert!(
                (f64::from(found) - exact).abs() < 6e-7,
                "{like} of {len}: {found}, not {exact}"
            );
        }
    }
}

#[test]
fn an_infinity_survives_a_long_sum() {
    let mut signal = Array1::ones(1000);
    signal[100] = f32::INFINITY;
    let resize = Resize::to([4]).axes([0]).mode(Mode::Linear).antialias(true);
    let rows = signal.broadcast((70, 1000)).unwrap();
    for found in [resize.run(&signal).unwrap(), resize.run(&rows.t()).unwrap().column(9).to_owned()]
    {
        assert_eq!(found.mapv(|it| it == f32::INFINITY).to_vec(), [true, false, false, false]);
        assert!(!found.iter().any(|it| it.is_nan()));
    }
}

#[test]
fn summing_in_chunks_matches_two_separate_passes() {
    let source =
        Array2::from_shape_fn((1000, 5000), |(y, x)| noise(y * 5000 + x) / 2 + (y / 8) as u8);
    let resize = |height| {
        ImageResize::to(Size { height, width: 4900 }).like(Like::Pillow12(pillow::Filter::Lanczos))
    };
    let narrowed = resize(1000).run(&source).unwrap();
    for height in [1, 7] {
        assert_eq!(resize(height).run(&source).unwrap(), resize(height).run(&narrowed).unwrap());
    }
}

#[test]
fn doubled_rows_are_copies_at_any_width() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for shape in [(2, 1, 1), (3, 5, 7), (1, 6, 33), (201, 43, 37)] {
        let source = Array3::from_shape_fn(shape, |(n, y, x)| noise(n * 9999 + y * 99 + x));
        for (vertical, horizontal) in [(2, 2), (4, 3), (2, 1)] {
            let doubled = (shape.0, shape.1 * vertical, shape.2 * horizontal);
            let expected = Array3::from_shape_fn(doubled, |(n, y, x)| {
                source[[n, y / vertical, x / horizontal]]
            });
            let resize = Resize::to(expected.shape());
            assert_eq!(pool.install(|| resize.run(&source)).unwrap(), expected);
            assert_eq!(resize.run(&source.mapv(f32::from)).unwrap(), expected.mapv(f32::from));
        }
    }
}

#[test]
fn resizing_long_rows_matches_resizing_their_parts() {
    let source = Array2::from_shape_fn((60, 9001), |(y, x)| f32::from(noise(y * 9001 + x)));
    for height in [13, 101] {
        let resize = Resize::to([height]).axes([0]).mode(Mode::Cubic).antialias(true);
        let whole = resize.run(&source).unwrap();
        let parts = source.axis_chunks_iter(Axis(1), 100).map(|part| resize.run(&part).unwrap());
        assert!(parts.zip(whole.axis_chunks_iter(Axis(1), 100)).all(|(part, whole)| part == whole));
    }
}

#[test]
fn warping_many_channels_matches_warping_each_plane() {
    fn check<T: Element + Into<f64>>(source: &Array3<T>) {
        let matrix = [[0.9, 0.4, 1.5], [-0.3, 1.1, 4.0]];
        for mode in [Mode::Nearest, Mode::Linear, Mode::Cubic] {
            for (padding, fill) in
                [(Padding::Zeros, 0.0), (Padding::Zeros, 9.0), (Padding::Reflection, 0.0)]
            {
                let warp =
                    Warp::affine(matrix, Size::square(27)).mode(mode).padding(padding).fill(fill);
                let planes = warp.layout(Layout::Chw).run(&source.view().permuted_axes([2, 0, 1]));
                let expected = planes.unwrap().permuted_axes([1, 2, 0]).mapv(Into::into);
                for (found, expected) in
                    warp.run(source).unwrap().mapv(Into::into).iter().zip(expected)
                {
                    let both_nan = found.is_nan() && expected.is_nan();
                    assert!(both_nan || *found == expected, "{warp:?}: {found}, not {expected}");
                }
            }
        }
    }
    for (height, width) in [(1, 1), (3, 2), (19, 23)] {
        for channels in [2, 3, 4, 5, 16, 37] {
            let bytes = Array3::from_shape_fn((height, width, channels), |(y, x, c)| {
                noise(y * 999 + x * 40 + c)
            });
            check(&bytes);
            check(&bytes.mapv(u16::from));
            check(&bytes.mapv(|it| if it == 7 { f32::NAN } else { it.into() }));
        }
    }
}

#[test]
fn arrays_may_have_their_axes_in_any_order() {
    fn check<T: Element + From<u8> + PartialEq + std::fmt::Debug>(shape: [usize; 3]) {
        let array = ArrayD::from_shape_fn(&shape[..], |at| {
            T::from(noise(at[0] * 9999 + at[1] * 99 + at[2]))
        });
        for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let mut view = array.view().permuted_axes(&order[..]);
            for _ in 0..2 {
                let copy = Resize::to(view.shape());
                assert_eq!(copy.run(&view).unwrap(), view);
                let mut target = array.mapv(|_| T::from(0)).permuted_axes(&order[..]);
                copy.run_into(&view.as_standard_layout(), &mut target).unwrap();
                assert_eq!(target, view);
                view.invert_axis(Axis(2));
            }
        }
    }
    for shape in [[3, 17, 70], [70, 17, 3], [1, 33, 18], [5, 1, 3], [4, 4, 4]] {
        check::<u8>(shape);
        check::<i16>(shape);
        check::<f32>(shape);
        check::<u64>(shape);
    }
}

#[test]
fn a_tap_of_zero_weight_does_not_spread_an_infinity() {
    let signal =
        ndarray::Array1::from_shape_fn(90_000, |at| if at == 151 { f32::INFINITY } else { 1.0 });
    let third = Resize::to([30_000]).mode(Mode::Cubic).antialias(true).run(&signal).unwrap();
    let reached: Vec<_> = (0..third.len()).filter(|&at| !third[at].is_finite()).collect();
    assert_eq!(reached, [50]);
}

#[test]
fn a_warp_past_the_range_of_f32_still_repeats_the_border() {
    let (row, size) = (ndarray::array![[1.0_f32, 2.0, 3.0]], Size { height: 1, width: 2 });
    let far = Warp::affine([[1.0, 0.0, -1e39], [0.0, 1.0, 0.0]], size).padding(Padding::Border);
    assert_eq!(far.run(&row).unwrap(), ndarray::array![[3.0, 3.0]]);
}

#[test]
fn a_channels_first_view_gives_the_bytes_of_its_contiguous_copy() {
    for (channels, size) in [(3, [17, 40]), (4, [50, 9]), (2, [61, 30]), (20, [17, 40])] {
        let pixels = Array3::from_shape_fn((61, 83, channels), |(y, x, c)| {
            f32::from(noise(y * 9999 + x * 99 + c))
        });
        let view = pixels.view().permuted_axes([2, 0, 1]);
        for resize in [
            Resize::to(size).axes([-2, -1]),
            Resize::to([channels, size[0], size[1]]),
            Resize::to([1, size[0], size[1]]),
        ] {
            let resize = resize.mode(Mode::Cubic);
            assert_eq!(resize.run(&view).unwrap(), resize.run(&view.as_standard_layout()).unwrap());
        }
    }
}
