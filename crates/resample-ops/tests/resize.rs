//! Tests of ONNX's `Resize` against exact arithmetic, including the cases on which other
//! implementations disagree. `originals.rs` has the comparisons with those implementations.

use std::fmt::Debug;

use half::{bf16, f16};
use ndarray::{Array, Array1, Array2, Array3, Array4, ArrayD, IxDyn, array, s};
use num_complex::Complex;
use resample_ops::{AspectPolicy, Coordinates, Element, Error, Mode, Resize, Rounding, select};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;
const RAMP: [f32; 4] = [0.0, 1.0, 2.0, 3.0];

fn resized<T: Element>(resize: &Resize, row: &[T]) -> Vec<T> {
    resize.run(&Array1::from(row.to_vec())).unwrap().to_vec()
}

fn linear(len: usize) -> Resize {
    Resize::to([len]).mode(Mode::Linear)
}

fn cubic(len: usize) -> Resize {
    Resize::to([len]).mode(Mode::Cubic)
}

fn crop(resize: Resize, roi: [f32; 2]) -> Resize {
    resize.coordinates(Coordinates::TfCropAndResize).roi(roi)
}

#[test]
fn scales_are_read_as_simple_fractions() {
    let cases = [
        (10, 0.7, 7),
        (5, 1.8, 9),
        (90, 1.3, 117),
        (90, 0.7, 63),
        (23, 5.0 / 23.0, 5),
        (10, 0.699, 6),
        (9, 1e-40, 0),
        (1 << 28, 1e-8, 2),
    ];
    for (inputs, scale, outputs) in cases {
        assert_eq!(Resize::by([scale]).result_shape(inputs).unwrap()[0], outputs, "{scale}");
    }
}

#[test]
fn nearest_breaks_ties_exactly() {
    for (n, m) in [(45, 25), (28, 46), (60, 70), (56, 8), (2, 55), (10, 6), (30_011, 90_033)] {
        let row: Vec<i64> = (0..n).collect();
        // Each coordinate is `(first + step * i) / (2 * unit)`.
        for (coordinates, first, step, unit) in [
            (Coordinates::HalfPixel, n - m, 2 * n, m),
            (Coordinates::Asymmetric, 0, 2 * n, m),
            (Coordinates::AlignCorners, 0, 2 * (n - 1), m - 1),
        ] {
            for (rounding, added) in [
                (Rounding::Floor, 0),
                (Rounding::RoundPreferFloor, unit - 1),
                (Rounding::RoundPreferCeil, unit),
                (Rounding::Ceil, 2 * unit - 1),
            ] {
                let pick = |i: i64| (first + step * i + added).div_euclid(2 * unit).clamp(0, n - 1);
                for resize in [Resize::to([m as usize]), Resize::by([m as f32 / n as f32])] {
                    let resize = resize.coordinates(coordinates).rounding(rounding);
                    assert!(resized(&resize, &row).into_iter().eq((0..m).map(pick)), "{resize:?}");
                }
            }
        }
    }
}

#[test]
fn follows_the_specification_where_other_implementations_do_not() {
    let by = |scale| Resize::by([scale]).mode(Mode::Linear);
    let cases: [(Resize, &[f32]); 11] = [
        (by(0.6).coordinates(Coordinates::AlignCorners), &[0.0, 3.0]),
        (cubic(1).coordinates(Coordinates::PytorchHalfPixel), &[0.0]),
        (by(1.2), &[0.0, 0.75, 19.0 / 12.0, 29.0 / 12.0]),
        (by(0.4).coordinates(Coordinates::HalfPixelSymmetric), &[1.5]),
        (linear(2).antialias(true), &[0.625, 2.375]),
        (linear(2).antialias(true).exclude_outside(true), &[5.0 / 7.0, 16.0 / 7.0]),
        (crop(by(1.0), [0.25, 0.75]), &[0.75, 1.25, 1.75, 2.25]),
        (crop(Resize::to([4]), [1.0, 0.0]), &[3.0, 2.0, 1.0, 0.0]),
        (crop(linear(1), [0.5, 1.0]), &[2.25]),
        (crop(cubic(5), [-0.5, 1.5]).extrapolation_value(9.0), &[9.0, 0.0, 1.5, 3.0, 9.0]),
        (crop(linear(2), [1e30, 3e38]).extrapolation_value(9.0), &[9.0, 9.0]),
    ];
    for (resize, expected) in cases {
        let found = resized(&resize, &RAMP);
        let close =
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6);
        assert!(close && found.len() == expected.len(), "{resize:?} gives {found:?}");
    }
    let policy = |policy| Resize::to([9, 1]).aspect_policy(policy).result_shape([5, 2]).unwrap();
    assert_eq!(policy(AspectPolicy::NotLarger), ndarray::Dim([3, 1]));
    assert_eq!(policy(AspectPolicy::NotSmaller), ndarray::Dim([9, 4]));
}

#[test]
fn integers_round_half_to_even_and_saturate() {
    fn check<T: Element + TryFrom<u8, Error: Debug> + PartialEq + Debug>(low: T, high: T) {
        let all = |row: &[u8]| row.iter().map(|&it| T::try_from(it).unwrap()).collect::<Vec<_>>();
        assert_eq!(resized(&linear(4), &all(&[0, 3])), all(&[0, 1, 2, 3]));
        assert_eq!(resized(&linear(3), &all(&[0, 1, 1, 2, 4, 5])), all(&[0, 2, 4]));
        assert_eq!(resized(&cubic(1), &[low, high, high, low]), [high]);
        assert_eq!(resized(&cubic(1), &[high, low, low, high]), [low]);
        assert_eq!(
            resized(&crop(linear(1), [2.0, 2.0]).extrapolation_value(1e30), &[low; 2]),
            [high]
        );
    }
    macro_rules! check {
        ($($type:ty),*) => {$(check(<$type>::MIN, <$type>::MAX);)*};
    }
    check!(u8, i8, u16, i16, u32, i32, u64, i64);
    assert_eq!(resized(&linear(2), &[0_i16, -1, -1, -2]), [0, -2]);
    assert_eq!(resized(&linear(1), &[(1 << 30) + 1, (1 << 30) + 5_i32]), [(1 << 30) + 3]);
    let once = Resize::to([1, 1]).mode(Mode::Linear).run(&array![[0_u8, 1], [1, 1]]);
    assert_eq!(once.unwrap(), array![[1]]);
}

#[test]
fn takes_half_floats_and_complex_numbers() {
    assert_eq!(resized(&cubic(1), &[f16::ZERO, f16::MAX, f16::MAX, f16::ZERO]), [f16::INFINITY]);
    assert_eq!(resized(&linear(2), &RAMP.map(bf16::from_f32)), [0.5, 2.5].map(bf16::from_f32));
    let outside = crop(linear(2), [0.25, 2.0]).extrapolation_value(7.0);
    let row = [Complex::new(0.0, 8.0), Complex::new(4.0, -8.0)];
    assert_eq!(resized(&outside, &row), [Complex::new(1.0, 4.0), Complex::new(7.0, 0.0)]);
}

#[test]
fn nearest_copies_anything() {
    let doubled = Resize::to([4]);
    assert_eq!(resized(&doubled, &[i64::MAX - 1, 1]), [i64::MAX - 1, i64::MAX - 1, 1, 1]);
    assert_eq!(resized(&doubled, &[true, false]), [true, true, false, false]);
    let odd_nan = f32::from_bits(0x7f80_0123);
    assert_eq!(resized(&doubled, &[odd_nan, INF])[1].to_bits(), odd_nan.to_bits());

    let names = array!["sky".to_owned(), "sea".to_owned()];
    let outside = crop(Resize::to([3]), [0.0, 2.0]).extrapolation_value(1.0);
    assert_eq!(select(&names, |places| outside.run(places)).unwrap(), array!["sky", "sea", ""]);
}

#[test]
fn a_nan_or_an_infinity_affects_only_outputs_that_give_it_weight() {
    for (mode, radius) in [(Mode::Linear, 1.0), (Mode::Cubic, 2.0)] {
        for (outputs, reach) in [(80, radius), (20, radius), (10, 4.0 * radius)] {
            let resize = Resize::to([outputs]).mode(mode).antialias(reach > radius);
            let weighs =
                |output| ((output as f32 + 0.5) * 40.0 / outputs as f32 - 17.5).abs() < reach;
            for (special, is_special) in
                [(NAN, f32::is_nan as fn(f32) -> bool), (INF, f32::is_infinite)]
            {
                let source =
                    Array2::from_shape_fn((70, 40), |at| if at == (1, 17) { special } else { 1.0 });
                let expected =
                    Array2::from_shape_fn((70, outputs), |(row, it)| row == 1 && weighs(it));
                let horizontal = resize.clone().axes([1]).run(&source).unwrap();
                let vertical = resize.clone().axes([0]).run(&source.t()).unwrap().reversed_axes();
                for result in [horizontal, vertical] {
                    assert_eq!(result.mapv(is_special), expected);
                    assert_eq!(result.mapv(f32::is_finite), !&expected);
                }
            }
        }
    }
}

#[test]
fn empty_results_keep_their_shape() {
    let shape = |resize: Resize, source: &[usize]| {
        resize.mode(Mode::Cubic).run(&ArrayD::<f32>::ones(source)).unwrap().shape().to_vec()
    };
    assert_eq!(shape(Resize::to([4, 0]), &[2, 3]), [4, 0]);
    assert_eq!(shape(Resize::to([0, 5]), &[0, 3]), [0, 5]);
    assert_eq!(shape(Resize::by([0.1, 2.0]), &[2, 0]), [0, 0]);
}

#[test]
fn the_thread_count_does_not_change_the_result() {
    let source =
        Array4::from_shape_fn((3, 37, 150, 210), |(n, z, y, x)| ((n + z * y + x * x) % 251) as f32);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(7).build().unwrap();
    for sizes in [[3, 50, 99, 301], [3, 37, 150, 400], [5, 11, 150, 210]] {
        let resize = Resize::to(sizes).mode(Mode::Cubic).antialias(true);
        let alone = resize.clone().parallel(false).run(&source).unwrap();
        assert_eq!(pool.install(|| resize.run(&source)).unwrap(), alone);
    }
}

#[test]
fn a_result_too_large_for_the_cpu_caches_equals_its_planes_resized_separately() {
    let source = Array3::from_shape_fn((24, 170, 203), |(n, y, x)| ((n + y * x) % 251) as f32);
    for mode in [Mode::Nearest, Mode::Cubic] {
        let resize = Resize::to([601, 599]).axes([-2, -1]).mode(mode);
        for (plane, whole) in source.outer_iter().zip(resize.run(&source).unwrap().outer_iter()) {
            assert_eq!(resize.run(&plane).unwrap(), whole);
        }
    }
}

#[test]
fn tiling_a_long_signal_does_not_change_the_result() {
    let signal = |(row, at): (usize, usize)| ((row + at * at) % 251) as f32;
    let (few, many) =
        (Array2::from_shape_fn((2, 90_001), signal), Array2::from_shape_fn((16, 90_001), signal));
    let outside = crop(cubic(20_011), [1.1, 0.0]);
    for resize in [Resize::to([100_003]), linear(30_007), outside, cubic(7).antialias(true)] {
        let expected = resize.clone().axes([1]).run(&many).unwrap().slice_move(s![..2, ..]);
        assert_eq!(resize.clone().axes([1]).run(&few).unwrap(), expected);
        assert_eq!(resize.axes([0]).run(&few.t()).unwrap(), expected.t());
    }
}

#[test]
fn settings_parse_from_onnxs_strings_and_survive_serde() {
    let resize = Resize::by([0.7, 2.0])
        .mode("cubic".parse().unwrap())
        .coordinates("tf_crop_and_resize".parse().unwrap())
        .rounding("round_prefer_ceil".parse().unwrap())
        .aspect_policy("not_smaller".parse().unwrap());
    let json = serde_json::to_string(&resize).unwrap();
    assert_eq!(serde_json::from_str::<Resize>(&json).unwrap(), resize);
    assert!(json.contains(r#""nearest_mode":"round_prefer_ceil""#), "{json}");
    assert!(serde_json::from_str::<Resize>(r#"{"sizes": [2], "anti_alias": true}"#).is_err());
}

#[test]
fn attributes_may_be_bytes_and_integer_flags() {
    assert_eq!(b"tf_half_pixel_for_nn"[..].try_into(), Ok(Coordinates::TfHalfPixelForNn));
    assert!(Mode::try_from(&b"linear\xff"[..]).is_err());

    let read = |flag| serde_json::from_str::<Resize>(&format!(r#"{{"antialias": {flag}}}"#));
    for (flag, expected) in [("0", false), ("1", true), ("false", false), ("true", true)] {
        assert_eq!(read(flag).unwrap(), Resize::default().antialias(expected));
    }
    for flag in ["2", "-1", "0.5", r#""1""#] {
        assert!(read(flag).unwrap_err().to_string().contains("expected a boolean, 0 or 1"));
    }
}

#[test]
fn errors_give_the_numbers() {
    let on = |resize: Resize, shape: &[usize]| resize.plan::<f32>(IxDyn(shape)).unwrap_err();
    let refuse = |resize| on(resize, &[2, 3]);
    let errors: [Error; 20] = [
        "half".parse::<Coordinates>().unwrap_err().into(),
        refuse(serde_json::from_str("{}").unwrap()),
        refuse(serde_json::from_str(r#"{"sizes": [2, 2], "scales": [1, 1]}"#).unwrap()),
        refuse(Resize::to([2])),
        refuse(Resize::by([1.0, 1.0]).axes([0])),
        refuse(crop(Resize::to([2, 2]), [0.0, 1.0])),
        refuse(crop(Resize::to([2]).axes([0]), [0.0, NAN])),
        refuse(Resize::to([2, 2]).axes([-3, 1])),
        refuse(Resize::to([2, 2]).axes([1, -1])),
        refuse(Resize::by([1.0, 0.0])),
        refuse(Resize::by([1.0, 3e38])),
        refuse(Resize::to([1 << 28, 1 << 28])),
        refuse(Resize::to([2, 2]).antialias(true)),
        refuse(Resize::to([2, 2]).cubic_coeff_a(f64::NAN)),
        on(Resize::to([1, 2]), &[0, 3]),
        on(Resize::to([0, 2]).aspect_policy(AspectPolicy::NotLarger), &[0, 3]),
        on(Resize::to([]), &[]),
        linear(4).run(&array![true]).unwrap_err(),
        select(&array!["sky"], |places| linear(4).run(places)).unwrap_err(),
        linear(4).run_into(&array![1.0], &mut Array::zeros(3)).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
