//! Seeded property tests of random lists of steps.

use ndarray::{Array3, ArrayRef3, Axis, ShapeBuilder, s};
use resample_ops::{Like, pillow};
use serde_json::{from_value, json};

use super::arbitrary;
use crate::ChannelOrder::{self, Bgr, Rgb};
use crate::random::Distributions;
use crate::steps::{Fit, RandomApply, RandomSolarize, Shorthand};
use crate::{Canvas, Compose, Generator, Matrix, Operation, Scratch, Size, Step, Tone};

struct Outcome {
    pixels: Array3<u8>,
    applied: Vec<Operation>,
    matrix: Option<Matrix>,
}

/// Yields each test case's index and its seeded generator.
fn cases(count: usize) -> impl Iterator<Item = (usize, Generator)> {
    (0..count).map(|case| (case, Generator::for_sample(1, 0, case)))
}

/// Runs the steps as a loader does, including the flip and the expansion of grey that the canvas
/// leaves to its caller.
fn run(
    compose: &Compose,
    image: &ArrayRef3<u8>,
    order: Option<ChannelOrder>,
    case: usize,
) -> Outcome {
    // Dirty both buffers first, because a loader's buffers still hold the previous image.
    let mut scratch = Scratch::default();
    let earlier = Array3::from_elem((30, 30, 3), 99);
    let mut canvas = Canvas::new(earlier.view(), Some(Rgb), &mut scratch).unwrap();
    canvas.apply(Operation::Sharpness { factor: 1.0 }).unwrap();
    canvas.apply(Operation::Sharpness { factor: 1.0 }).unwrap();

    let mut canvas = Canvas::new(image.view(), order, &mut scratch).unwrap();
    let channels = canvas.channels();
    compose.run(&mut canvas, None, Generator::for_sample(2, 0, case)).unwrap();
    let augmented = canvas.finish().unwrap();
    assert!(augmented.pixels.is_standard_layout());
    let Size { height, width } = augmented.size();
    let mut pixels = augmented.pixels.broadcast((height, width, channels)).unwrap().to_owned();
    if augmented.is_flipped {
        pixels.invert_axis(Axis(1));
    }
    Outcome { pixels, applied: augmented.applied, matrix: augmented.matrix }
}

#[test]
fn deferring_work_does_not_change_the_pixels() {
    for (case, mut random) in cases(3000) {
        let compose = arbitrary::compose(&mut random);
        let (channels, order) = *random.pick(&[(3, Some(Rgb)), (3, Some(Bgr)), (1, None)]);
        let mut pixels = arbitrary::image(&mut random, channels);
        let at_once = run(&compose, &pixels, order, case);
        for operation in &at_once.applied {
            let mut scratch = Scratch::default();
            let mut canvas = Canvas::new(pixels.view(), order, &mut scratch).unwrap();
            canvas.apply(operation.clone()).unwrap();
            pixels = canvas.to_array().unwrap();
        }
        assert!(at_once.pixels == pixels, "case {case}: {:?}", at_once.applied);
    }
}

/// New buffers are rendered in bands of rows, and reused ones in a single pass.
#[test]
fn rendering_in_bands_does_not_change_the_pixels() {
    let large = Array3::zeros((200, 200, 3));
    let mut scratch = Scratch::default();
    for (case, mut random) in cases(200) {
        let compose = arbitrary::compose(&mut random);
        let image = Array3::from_shape_simple_fn((131, 97, 3), || random.up_to(255) as u8);
        // Two operations grow both buffers, so that the steps reuse them.
        let mut canvas = Canvas::new(large.view(), Some(Rgb), &mut scratch).unwrap();
        canvas.apply(Tone::Invert).unwrap();
        canvas.apply(Tone::Invert).unwrap();

        let generator = Generator::for_sample(2, 0, case);
        let mut canvas = Canvas::new(image.view(), Some(Rgb), &mut scratch).unwrap();
        compose.run(&mut canvas, None, generator.clone()).unwrap();
        let in_bands = compose.apply(&image, generator).unwrap();
        assert!(canvas.to_array().unwrap() == in_bands, "case {case}");
    }
}

#[test]
fn bgr_is_rgb_reversed() {
    for (case, mut random) in cases(1000) {
        let compose = arbitrary::compose(&mut random);
        let image = arbitrary::image(&mut random, 3);
        let rgb = run(&compose, &image, Some(Rgb), case);
        let bgr = run(&compose, &image.slice(s![.., .., ..;-1]), Some(Bgr), case);
        assert!(
            bgr.pixels.slice(s![.., .., ..;-1]) == rgb.pixels,
            "case {case}: {:?}",
            rgb.applied
        );
    }
}

#[test]
fn a_gray_image_matches_its_three_channel_copy() {
    for (case, mut random) in cases(1000) {
        let compose = arbitrary::compose(&mut random);
        let gray = arbitrary::image(&mut random, 1);
        let color = gray.select(Axis(2), &[0; 3]);
        let order = Some(*random.pick(&[Rgb, Bgr]));
        let [gray, color] = [gray, color].map(|image| run(&compose, &image, order, case));
        assert!(gray.pixels == color.pixels, "case {case}: {:?}", gray.applied);
    }
}

#[test]
fn strides_change_nothing() {
    for (case, mut random) in cases(1000) {
        let compose = arbitrary::compose(&mut random);
        let (channels, order) = *random.pick(&[(3, Some(Rgb)), (1, None)]);
        let image = arbitrary::image(&mut random, channels);
        let (height, width, _) = image.dim();
        let [y, x, channel] = [(); 3].map(|()| *random.pick(&[1_isize, 1, -1, 2]));
        let shape = (height * y.unsigned_abs(), width * x.unsigned_abs(), channels * 2);
        let mut memory = Array3::zeros(shape.set_f(random.chance(0.3)));
        let spanned = channels * channel.unsigned_abs();
        let mut strided = memory.slice_mut(s![..;y, ..;x, ..spanned;channel]);
        strided.assign(&image);

        let packed = run(&compose, &image, order, case);
        let alone = compose.apply(&strided, Generator::for_sample(2, 0, case)).unwrap();
        assert!(alone == packed.pixels, "case {case}");
        assert!(run(&compose, &strided, order, case).pixels == packed.pixels, "case {case}");
    }
}

#[test]
fn the_predicted_output_size_is_the_actual_one() {
    let mut known = 0;
    for (case, mut random) in cases(2000) {
        let compose = arbitrary::compose(&mut random);
        let promised =
            crate::steps::behavior::output_size(&compose.steps, None, compose.size).unwrap();
        let Some(promised) = promised else {
            assert!(compose.output_size(None).is_err(), "case {case}");
            continue;
        };
        known += 1;
        assert_eq!(compose.output_size(None).ok(), compose.size.filter(|&it| it == promised));
        let image = arbitrary::image(&mut random, 1);
        let (height, width, _) = run(&compose, &image, None, case).pixels.dim();
        assert_eq!(Size { height, width }, promised, "case {case}: {compose:?}");
    }
    assert!(known > 500);
}

/// Each source pixel holds its own coordinates, so each result pixel shows where it came from. Only
/// one step resamples, so the matrix must be right to within half a pixel.
#[test]
fn the_matrix_says_where_each_pixel_came_from() {
    let whole_pixels: Vec<Step> = from_value(json!([
        {"RandomHorizontalFlip": {}},
        {"RandomVerticalFlip": {}},
        {"Pad": {"padding": [3, -1, -2, 4]}},
        {"CenterCrop": {"size": [21, 26]}},
        {"RandomCrop": {"size": [24, 19], "pad_if_needed": true}},
    ]))
    .unwrap();
    let mut resampling: Vec<Step> = from_value(json!([
        {"Resize": {"size": [37, 14]}},
        {"RandomResizedCrop": {}},
        {"RandomRotation": {"degrees": 180, "expand": true}},
        {"RandomRotation": {"degrees": 30, "center": [4, 9]}},
        {"RandomAffine": {
            "degrees": 90, "translate": [0.2, 0.2], "scale": [0.7, 2], "shear": [-9, 9, 0, 20],
        }},
        {"RandomPerspective": {"interpolation": "nearest", "p": 1}},
        {"RandAugment": {"num_ops": 1}},
        {"TimmRandAugment": {"config": "rand-m5-n1-p1", "interpolation": "nearest", "fill": 0}},
    ]))
    .unwrap();
    resampling.push(Shorthand { fit: Fit::default(), rotate: 0.0, flip: 0.5 }.into());
    let marked = Array3::from_shape_fn((25, 31, 3), |(y, x, channel)| [x, y, 255][channel] as u8);

    let mut followed = 0;
    for (case, mut random) in cases(600) {
        let steps = [&whole_pixels, &whole_pixels, &resampling, &whole_pixels]
            .map(|steps| random.pick(steps).clone());
        let compose = Compose::like(steps, Like::Pillow(pillow::Filter::Nearest)).unwrap().size(20);
        let Outcome { pixels, applied, matrix } = run(&compose, &marked, Some(Rgb), case);
        if !applied.iter().all(|operation| matches!(operation, Operation::Motion(_))) {
            continue;
        }
        let backward = matrix.unwrap().inverse().unwrap();
        for ((y, x), _) in pixels.slice(s![.., .., 2]).indexed_iter().filter(|it| *it.1 == 255) {
            let source = backward.map([x as f64 + 0.5, y as f64 + 0.5]);
            for axis in 0..2 {
                let distance = source[axis] - (f64::from(pixels[(y, x, axis)]) + 0.5);
                assert!(distance.abs() < 0.501, "case {case} at ({x}, {y}): {applied:?}");
            }
            followed += 1;
        }
    }
    assert!(followed > 100_000);
}

#[test]
fn the_matrix_follows_a_bright_pixel_through_the_rotation_of_the_shorthand() {
    let mut image = Array3::zeros((21, 27, 1));
    image[(6, 17, 0)] = 255;
    let shorthand = Shorthand { fit: Fit::Stretch, rotate: 180.0, flip: 0.5 };
    let compose = Compose::new([shorthand.into()]).unwrap().size(Size { height: 21, width: 27 });
    for case in 0..100 {
        let Outcome { pixels, matrix, .. } = run(&compose, &image, None, case);
        let total: f64 = pixels.iter().copied().map(f64::from).sum();
        let centroid = [1, 0].map(|axis| {
            let moments = pixels
                .indexed_iter()
                .map(|((y, x, _), &level)| ([y, x][axis] as f64 + 0.5) * f64::from(level) / total);
            moments.sum::<f64>()
        });
        let [x, y] = matrix.unwrap().map([17.5, 6.5]);
        assert!((x - centroid[0]).hypot(y - centroid[1]) < 0.15, "case {case}");
    }
}

#[test]
fn adding_a_step_does_not_change_other_steps_random_choices() {
    // No generated step has this threshold, so it identifies the added step's operation.
    let threshold = 0.125;
    let added = Step::from(RandomSolarize { threshold, p: 0.5 });
    let is_not_added = |it: &Operation| *it != Tone::Solarize { threshold }.into();
    for (case, mut random) in cases(1000) {
        let before = arbitrary::compose(&mut random);
        if before.all_steps().any(|step| step.name() == added.name()) {
            continue;
        }
        let mut steps = before.steps.clone();
        let place = random.up_to(steps.len());
        match steps.get_mut(place) {
            Some(Step::RandomApply(RandomApply { transforms, .. })) => {
                transforms.insert(0, added.clone());
            }
            _ => steps.insert(place, added.clone()),
        }
        let after = Compose { size: before.size, ..Compose::like(steps, before.like).unwrap() };

        let image = arbitrary::image(&mut random, 1);
        let [before, mut after] = [before, after].map(|it| run(&it, &image, None, case));
        after.applied.retain(is_not_added);
        assert_eq!(after.applied, before.applied, "case {case}");
    }
}

#[test]
fn same_named_steps_have_separate_streams_even_if_one_is_skipped() {
    let blur = || from_value::<Step>(json!({"GaussianBlur": {}})).unwrap();
    let image = Array3::zeros((2, 2, 1));
    let [both, second] = [1.0, 0.0].map(|p| {
        let compose = Compose::new([RandomApply { transforms: vec![blur()], p }.into(), blur()]);
        run(&compose.unwrap(), &image, None, 0).applied
    });
    assert_ne!(both[0], both[1]);
    assert_eq!(both[1..], second);
}
