//! Compares every operation with fixtures from Pillow, torchvision, timm, OpenCV and PyTorch.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use std::collections::HashMap;
use std::sync::LazyLock;

use augment::steps::{Fit, Shorthand};
use augment::{Compose, Generator, Step};
use cases::{Case, check_each};
use ndarray::{Array3, ArrayD, ArrayRef3, Ix4};
use resample_ops::Like;

type Checked = Result<(), String>;

/// How many seeds to try for each possible result. It is high enough that no result is missed by
/// chance.
const DRAWS_PER_RESULT: usize = 60;

/// The image that a case names.
fn picture(case: &Case<'_>) -> &'static Array3<u8> {
    static PICTURES: LazyLock<HashMap<String, Array3<u8>>> = LazyLock::new(|| {
        let mut pictures = HashMap::new();
        check_each("augment/pictures.safetensors", |case| {
            pictures.insert(case.get("name"), case.array("pixels"));
            Ok(())
        });
        pictures
    });
    &PICTURES[&case.get::<String>("picture")]
}

fn apply(compose: &Compose, case: &Case<'_>, seed: usize) -> Result<Array3<u8>, String> {
    let generator = Generator::for_sample(seed as u64, 0, 0);
    compose.apply(picture(case), generator).map_err(|error| error.to_string())
}

/// Checks a case's steps against its expected image. If the case has a stack of all possible
/// results, every output must be in the stack, and every result in the stack must occur.
fn steps(case: &Case<'_>) -> Checked {
    let like = Like::from_names(case.get::<Option<String>>("like").as_deref(), None).unwrap();
    let compose =
        Compose::like(case.get::<Vec<Step>>("steps"), like).map_err(|it| it.to_string())?;
    let expected: ArrayD<u8> = case.array("expected");
    let Ok(results) = expected.into_dimensionality::<Ix4>() else {
        return case.expect(&apply(&compose, case, 0)?.view());
    };

    let tolerance = case.get::<Option<u8>>("tolerance").unwrap_or(0);
    let is_close = |found: &ArrayRef3<u8>, expected: &ArrayRef3<u8>| {
        found.dim() == expected.dim()
            && found.iter().zip(expected).all(|(one, &other)| one.abs_diff(other) <= tolerance)
    };
    let mut is_seen = vec![false; results.dim().0];
    for seed in 0..DRAWS_PER_RESULT * is_seen.len() {
        let found = apply(&compose, case, seed)?;
        let mut is_possible = false;
        for (is_seen, result) in is_seen.iter_mut().zip(results.outer_iter()) {
            if is_close(&found, &result) {
                *is_seen = true;
                is_possible = true;
            }
        }
        if !is_possible {
            return Err(format!("seed {seed} gives a picture that the original never does"));
        }
    }
    match is_seen.iter().position(|is_seen| !is_seen) {
        Some(number) => Err(format!("no seed gives the original's result {number}")),
        None => Ok(()),
    }
}

#[test]
fn resizes_crops_paddings_and_flips() {
    check_each("augment/sizes.safetensors", steps);
}

#[test]
fn resizes_like_other_libraries() {
    check_each("augment/libraries.safetensors", steps);
}

#[test]
fn warps() {
    check_each("augment/warps.safetensors", steps);
}

#[test]
fn colors_and_blurs() {
    check_each("augment/colors.safetensors", steps);
}

#[test]
fn random_places_orders_and_choices() {
    check_each("augment/choices.safetensors", steps);
}

#[test]
fn policies() {
    check_each("augment/policies.safetensors", steps);
}

#[test]
fn the_rotation_of_the_shorthand() {
    check_each("augment/shorthand.safetensors", |case| {
        let (height, width, _) = picture(case).dim();
        let shorthand = Shorthand { fit: Fit::Stretch, rotate: case.get("rotate"), flip: 0.0 };
        let compose = Compose::new([shorthand.into()]).unwrap();
        case.expect(&apply(&compose.size(augment::Size { height, width }), case, 0)?.view())
    });
}
