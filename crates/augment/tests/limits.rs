//! Bad and extreme settings and images give a clear error or a result, and never a panic.

mod support;

use std::fmt::Display;

use augment::steps::{self, ErasingValue, Fit, Lambda, Shorthand};
use augment::{Compose, Error, Generator, MAX_DEPTH, MAX_STEPS, Mix, Numbers, Size, Step};
use ndarray::Array3;
use resample_ops::{Like, opencv};
use serde_json::{Value, from_value, json};

fn generator(position: usize) -> Generator {
    Generator::for_sample(0, 0, position)
}

fn compose(steps: Value) -> Result<Compose, String> {
    let steps: Vec<Step> = from_value(steps).map_err(|error| error.to_string())?;
    Compose::new(steps).map_err(|error| error.to_string())
}

fn message<T>(result: Result<T, impl Display>) -> String {
    result.err().expect("it is refused").to_string()
}

/// Returns the JSON pointer of every number inside `value`.
fn numbers_in(value: &Value, pointer: &str) -> Vec<String> {
    let inside = |key: &dyn Display, value| numbers_in(value, &format!("{pointer}/{key}"));
    match value {
        Value::Number(_) => vec![pointer.to_owned()],
        Value::Array(list) => list.iter().zip(0..).flat_map(|(it, key)| inside(&key, it)).collect(),
        Value::Object(map) => map.iter().flat_map(|(key, it)| inside(key, it)).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn an_extreme_setting_is_refused_or_works_on_any_image() {
    let extremes = json!([
        0,
        1,
        -1,
        2,
        100,
        255,
        1000,
        1023,
        -3600,
        16384,
        -16384,
        u64::MAX,
        i64::MIN,
        5e-324,
        1e-6,
        0.001,
        89.9,
        -89.9,
        1e6,
        1e7,
        -1e7,
        1e308,
        -1e308,
    ]);
    let images = [(1, 1, 3), (1, 9, 1), (9, 1, 3), (2, 3, 3)].map(Array3::ones);
    for (_, example) in support::examples() {
        for pointer in numbers_in(&example, "") {
            for extreme in extremes.as_array().unwrap() {
                let mut step = example.clone();
                *step.pointer_mut(&pointer).unwrap() = extreme.clone();
                let Ok(compose) = compose(json!([step])).map(|it| it.size(3)) else { continue };
                for (position, image) in images.iter().enumerate() {
                    match compose.apply(image, generator(position)) {
                        Ok(result) => assert!(!result.is_empty(), "{step}"),
                        Err(Error::NothingLeft { .. } | Error::Setting(_)) => {}
                        Err(error) => panic!("{step} on {:?}: {error}", image.dim()),
                    }
                }
            }
        }
    }
}

/// JSON cannot express NaN or infinity, but Rust callers can pass them.
#[test]
fn no_setting_takes_a_number_that_is_not_finite() {
    macro_rules! with_each {
        ($($step:ident { $($setting:ident: $value:expr),* })*) => {
            [$($(Step::from(steps::$step { $setting: $value, ..steps::$step::default() }),)*)*]
        };
    }
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let (pair, one) = ([0.5, bad], || Numbers::<f64>::from(bad));
        #[allow(clippy::needless_update, reason = "some steps have one setting")]
        let steps = with_each! {
            Resize { share: Some(bad) }
            CenterCrop { share: Some(bad) }
            RandomCrop { share: Some(bad) }
            RandomResizedCrop { share: Some(bad), scale: pair, ratio: pair }
            RandomHorizontalFlip { p: bad }
            RandomRotation { degrees: one(), center: Some(pair) }
            RandomAffine {
                degrees: pair.into(), translate: pair, scale: pair, shear: one(), center: Some(pair)
            }
            RandomPerspective { distortion_scale: bad, p: bad }
            ColorJitter { brightness: one(), contrast: pair.into(), saturation: one(), hue: one() }
            RandomSolarize { threshold: bad, p: bad }
            RandomPosterize { p: bad }
            RandomAdjustSharpness { sharpness_factor: bad, p: bad }
            GaussianBlur { sigma: one() }
            TimmRandAugment { config: format!("rand-m{bad}"), config: format!("rand-mstd{bad}") }
            RandomApply { p: bad }
            RandomErasing {
                p: bad, scale: pair, ratio: pair, value: ErasingValue::Constant(one())
            }
            Shorthand {
                rotate: bad, flip: bad, fit: Fit::RandomCrop { area: Fit::AREA, ratio: 1.0..=bad }
            }
        };
        let transforms = vec![steps::Grayscale::default().into()];
        let choice = steps::RandomChoice { transforms, p: Some(vec![bad]) };
        for step in steps.into_iter().chain([choice.into()]) {
            assert!(Compose::new([step.clone()]).is_err(), "{step:?}");
        }
    }
}

#[test]
fn bad_settings_are_named() {
    let steps = json!([
        {"Sharpen": {}},
        {"Lambda": true},
        {"Resize": {"sise": 3}},
        {"Resize": {"size": 0}},
        {"Resize": {"size": -3}},
        {"Resize": {"size": [1, 2, 3]}},
        {"Resize": {"size": [16385, 2]}},
        {"Resize": {"size": 8, "max_size": 8}},
        {"Resize": {"size": [8, 8], "max_size": 9}},
        {"Resize": {"interpolation": "smooth"}},
        {"CenterCrop": {"size": 8, "share": 0.5}},
        {"CenterCrop": {"share": 17}},
        {"RandomCrop": {"padding": [1, 2, 3]}},
        {"RandomResizedCrop": {"scale": [1, 0.5]}},
        {"RandomResizedCrop": {"ratio": [0, 1]}},
        {"Pad": {"padding": 16385}},
        {"Pad": {"fill": 256}},
        {"Pad": {"fill": [1, 2]}},
        {"Pad": {"padding_mode": "wrap"}},
        {"RandomHorizontalFlip": {"p": 1.5}},
        {"RandomRotation": {"degrees": -5}},
        {"RandomRotation": {"interpolation": "lanczos"}},
        {"RandomAffine": {"translate": [10, 10]}},
        {"RandomAffine": {"scale": [0, 1]}},
        {"RandomAffine": {"shear": 90}},
        {"RandomPerspective": {"distortion_scale": 2}},
        {"ColorJitter": {"brightness": -0.5}},
        {"ColorJitter": {"hue": 0.6}},
        {"Grayscale": {"num_output_channels": 2}},
        {"RandomSolarize": {"threshold": 300}},
        {"RandomPosterize": {"bits": 9}},
        {"RandomAdjustSharpness": {"sharpness_factor": -1}},
        {"GaussianBlur": {"kernel_size": 4}},
        {"GaussianBlur": {"kernel_size": 1025}},
        {"GaussianBlur": {"kernel_size": 3, "sigma": 0}},
        {"GaussianBlur": {"sigma": 257}},
        {"RandAugment": {"magnitude": 31}},
        {"RandAugment": {"num_ops": 101}},
        {"TrivialAugmentWide": {"num_magnitude_bins": 1}},
        {"TimmRandAugment": {"config": "augmix-m5"}},
        {"TimmRandAugment": {"config": "rand-m9-tweights"}},
        {"TimmRandAugment": {"config": "rand-n2.5"}},
        {"TimmRandAugment": {"config": "rand-n101"}},
        {"RandomApply": {"transforms": [{"RandomInvert": {"p": -1}}]}},
        {"RandomChoice": {}},
        {"RandomChoice": {"transforms": [{"Grayscale": {}}], "p": [1, 1]}},
        {"RandomErasing": {"value": "noise"}},
        {"RandomErasing": {"value": [1, 2]}},
    ]);
    let lines = steps.as_array().unwrap().iter().map(|step| {
        let message = message(compose(json!([step])));
        // Cut off the list of step names, so that adding a step does not change the snapshot.
        format!("{step}\n    {}", message.split(", `RandomCrop`").next().unwrap())
    });
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn bad_lists_of_steps_are_explained() {
    let nested = |depth| {
        let inside = |step, _| json!({"RandomApply": {"transforms": [step]}});
        compose(json!([(1..depth).fold(json!({"Grayscale": {}}), inside)]))
    };
    let many = |count| Compose::new(vec![steps::Grayscale::default().into(); count]);
    assert!(nested(MAX_DEPTH).is_ok() && many(MAX_STEPS).is_ok());
    let size_of = |steps| message(compose(steps).unwrap().output_size(Some(Size::square(8))));
    let hamming = from_value(json!({"Resize": {"interpolation": "hamming"}})).unwrap();
    let messages = [
        message(nested(MAX_DEPTH + 1)),
        message(many(MAX_STEPS + 1)),
        message(compose(json!([{"RandomErasing": {}}, {"Grayscale": {}}]))),
        message(compose(json!([
            {"RandomChoice": {"transforms": [{"RandomErasing": {}}]}}, {"Grayscale": {}},
        ]))),
        message(Compose::like([hamming], Like::OpenCv(opencv::Filter::Linear))),
        message(compose(json!([{"CenterCrop": {}}])).unwrap().output_size(None)),
        message(compose(json!([])).unwrap().size(0).check_size()),
        size_of(json!([])),
        size_of(json!([{"Resize": {"size": 8}}])),
        size_of(json!([{"Resize": {}}, {"RandomRotation": {"degrees": 5, "expand": true}}])),
        size_of(json!([{"Resize": {}}, {"Pad": {"padding": 1}}])),
        size_of(json!([{"Resize": {}}, {"Pad": {"padding": -4}}])),
        message(Mix::new(0).check()),
        message(Mix { mixup: -1.0, ..Mix::new(2) }.check()),
        message(Mix { label_smoothing: 1.1, ..Mix::new(2) }.check()),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn images_that_steps_cannot_take_are_explained() {
    let on = |shape: (usize, usize, usize), compose: Compose| {
        message(compose.apply(&Array3::zeros(shape), generator(0)))
    };
    let step = |step| compose(json!([step])).unwrap();
    let returning = |result: Result<(usize, usize, usize), &'static str>| {
        let function = move |_, _: &mut Generator| Ok(Array3::zeros(result?));
        Compose::new([Lambda::new(function).into()]).unwrap()
    };
    let shorthand = Shorthand { fit: Fit::center_crop(4), ..Shorthand::default() };
    let messages = [
        on((0, 4, 3), step(json!({"Grayscale": {}}))),
        on((4, 4, 4), step(json!({"Grayscale": {}}))),
        on((4, 4, 3), step(json!({"Resize": {}}))),
        on((4, 6, 3), step(json!({"RandomCrop": {"size": 5}}))),
        on((4, 6, 3), step(json!({"Pad": {"padding": -2}}))),
        on((4, 6, 3), step(json!({"Pad": {"padding": 16384}}))),
        on((1, 9000, 3), step(json!({"Resize": {"size": 9000}}))),
        on((4, 4, 3), step(json!({"RandomErasing": {"value": "random"}}))),
        on((4, 4, 3), step(json!({"RandomErasing": {"value": 0.5}}))),
        on((4, 4, 1), step(json!({"RandomErasing": {"value": [1, 2, 3]}}))),
        on((4, 4, 3), Compose::new([shorthand.into()]).unwrap().size(5)),
        on((4, 4, 3), returning(Ok((4, 4, 2)))),
        on((4, 4, 3), returning(Ok((0, 4, 3)))),
        on((4, 4, 3), returning(Err("the function's own words"))),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

/// Padding the whole of this image before cropping would exceed the limit on pixels.
#[test]
fn a_center_crop_pads_only_what_it_keeps() {
    let compose = compose(json!([{"CenterCrop": {"size": [2001, 2]}}])).unwrap();
    let result = compose.apply(&Array3::ones((1, 1_000_000, 1)), generator(0)).unwrap();
    assert_eq!(result, Array3::from_shape_fn((2001, 2, 1), |(y, _, _)| u8::from(y == 1000)));
}
