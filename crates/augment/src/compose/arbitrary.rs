//! Random images and steps for the property tests.

use ndarray::Array3;
use resample_ops::{Like, opencv, pillow, torch};
use serde_json::{Value, from_value, json};

use crate::random::Distributions;
use crate::steps::{Fit, Lambda, RandomApply, RandomChoice, Shorthand};
use crate::{Compose, Generator, Size, Step};

/// A random size. A quarter of the sides are 1 or 2, to exercise edge cases.
pub(super) fn size(random: &mut Generator) -> Size {
    let mut side = || {
        let most = if random.chance(0.25) { 1 } else { 39 };
        1 + random.up_to(most)
    };
    Size { height: side(), width: side() }
}

pub(super) fn image(random: &mut Generator, channels: usize) -> Array3<u8> {
    let Size { height, width } = size(random);
    Array3::from_shape_simple_fn((height, width, channels), || 20 + random.up_to(200) as u8)
}

/// A random list of up to six steps, each of which accepts an image of any size.
pub(super) fn compose(random: &mut Generator) -> Compose {
    let like = *random.pick(&[
        Like::default(),
        Like::Pillow12(pillow::Filter::Lanczos),
        Like::OpenCv(opencv::Filter::Linear),
        Like::OpenCv(opencv::Filter::Area),
        Like::Torch(torch::Filter::Bicubic),
    ]);
    Compose::like(steps(random, 6), like).unwrap().size(size(random))
}

pub(super) fn steps(random: &mut Generator, most: usize) -> Vec<Step> {
    (0..=random.up_to(most - 1)).map(|_| step(random)).collect()
}

/// A random step. About half are steps whose work the canvas defers.
fn step(random: &mut Generator) -> Step {
    let json = match random.up_to(19) {
        0 => return Lambda::edit(|_, _| {}).into(),
        1 => {
            let fit = random.pick(&[Fit::default(), Fit::random_crop(), Fit::Stretch]).clone();
            return Shorthand { fit, rotate: *random.pick(&[0.0, 40.0]), flip: 0.5 }.into();
        }
        2 => return RandomApply { transforms: steps(random, 2), p: 0.5 }.into(),
        3 => return RandomChoice { transforms: steps(random, 2), p: None }.into(),
        4..=12 => deferred(random),
        13..=15 => geometric(random),
        _ => photometric(random),
    };
    from_value(json).unwrap()
}

fn deferred(random: &mut Generator) -> Value {
    let Size { height, width } = size(random);
    let size = random.chance(0.7).then_some([height, width]);
    let filter = *random.pick(&[None, Some("nearest"), Some("bicubic"), Some("random")]);
    let steps = [
        json!({"Resize": {"size": size, "interpolation": filter}}),
        json!({"Resize": {"size": height, "max_size": 50}}),
        json!({"CenterCrop": {"size": size, "rounding": random.pick(&["even", "floor"])}}),
        json!({"RandomCrop": {"size": size, "pad_if_needed": true}}),
        json!({"RandomResizedCrop": {"size": size, "interpolation": filter}}),
        json!({"RandomHorizontalFlip": {"p": 0.9}}),
        json!({"RandomHorizontalFlip": {"p": 1}}),
        json!({"RandomGrayscale": {"p": 0.8}}),
    ];
    random.pick(&steps).clone()
}

fn geometric(random: &mut Generator) -> Value {
    let fill = random.pick(&[json!(9), json!([250, 120, 3])]).clone();
    let filter = *random.pick(&["nearest", "bilinear", "bicubic"]);
    let mode = *random.pick(&["constant", "edge", "reflect", "symmetric"]);
    let padding = [(); 4].map(|()| random.up_to(5));
    let steps = [
        json!({"Pad": {"padding": padding, "padding_mode": mode, "fill": fill}}),
        json!({"RandomVerticalFlip": {"p": 1}}),
        json!({"RandomRotation": {"degrees": 180, "expand": random.chance(0.5), "fill": fill}}),
        json!({"RandomAffine": {"shear": 20, "translate": [0.2, 0.2], "interpolation": filter}}),
        json!({"RandomPerspective": {"distortion_scale": 1, "interpolation": filter}}),
        json!({"RandAugment": {"interpolation": filter, "fill": fill}}),
        json!({"TrivialAugmentWide": {"interpolation": filter, "fill": fill}}),
        json!({"TimmRandAugment": {"config": "rand-m7-mstd2-n3", "fill": fill}}),
    ];
    random.pick(&steps).clone()
}

fn photometric(random: &mut Generator) -> Value {
    let steps = [
        json!({"ColorJitter": {"brightness": 0.4, "contrast": 0.4, "saturation": 1, "hue": 0.5}}),
        json!({"Grayscale": {}}),
        json!({"RandomSolarize": {"p": 1}}),
        json!({"RandomPosterize": {"p": 1}}),
        json!({"RandomInvert": {"p": 1}}),
        json!({"RandomAutocontrast": {"p": 1}}),
        json!({"RandomEqualize": {"p": 1}}),
        json!({"RandomAdjustSharpness": {"p": 1}}),
        json!({"GaussianBlur": {}}),
        json!({"GaussianBlur": {"kernel_size": [7, 3]}}),
    ];
    random.pick(&steps).clone()
}
