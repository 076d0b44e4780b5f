//! Checks that boxes and masks move with their image, and that the detection steps match OpenCV.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use augment::{Annotations, Boxes, Canvas, ChannelOrder, Compose, Generator, Scratch};
use augment::{Mask, Partner, Step, Targets};
use cases::check_each;
use ndarray::{Array1, Array2, Array3, Axis, Ix2, Ix3, s};
use serde_json::{Value, json};

const RGB: Option<ChannelOrder> = Some(ChannelOrder::Rgb);

/// Runs a batch through both phases, as a loader does.
fn run(steps: Vec<Step>, batch: &[(Array3<u8>, Targets)], seed: u64) -> Vec<(Array3<u8>, Targets)> {
    let compose = Compose::new(steps).unwrap().size(96);
    let generator = |row: usize| Generator::for_sample(seed, 0, row);
    let begin = |(row, (pixels, targets)): (usize, &(Array3<u8>, Targets))| {
        let (mut scratch, mut annotations) = (Scratch::default(), Annotations::default());
        annotations.targets = targets.clone();
        let mut canvas = Canvas::new(pixels.view(), RGB, &mut scratch).unwrap();
        canvas.annotate(annotations).unwrap();
        compose.run_before_partners(&mut canvas, None, generator(row)).unwrap();
        canvas.into_partner().unwrap()
    };
    let partners: Vec<Partner> = batch.iter().enumerate().map(begin).collect();
    let partners: Vec<_> = partners.iter().collect();
    let finish = |row: usize| {
        let mut scratch = Scratch::default();
        let mut canvas = Canvas::resume(partners[row], RGB, &mut scratch).unwrap();
        compose.run_with_partners(&mut canvas, &partners, None, generator(row)).unwrap();
        let done = canvas.finish().unwrap();
        let step = if done.is_flipped { -1 } else { 1 };
        (done.pixels.slice(s![.., ..;step, ..]).to_owned(), done.annotations.targets)
    };
    (0..batch.len()).map(finish).collect()
}

#[test]
fn boxes_and_masks_are_torchvisions() {
    check_each("augment/targets.safetensors", |case| {
        let edges = case.array::<f32, Ix2>("boxes").mapv(f64::from);
        let labels = (0..edges.nrows() as i64).collect();
        let boxes = Boxes::new(edges.as_slice().unwrap().as_chunks().0.to_vec(), Some(labels));
        let mask = case.array::<u8, Ix2>("mask");
        let pixels = mask.clone().insert_axis(Axis(2));
        let kept: Array1<i64> = case.array("kept");
        let moved_mask = case.array::<u8, Ix2>("moved_mask").mapv(i32::from);

        [Mask::from(mask.mapv(i32::from)), mask.into()].into_iter().try_for_each(|mask| {
            let targets = Targets { boxes: boxes.as_ref().ok().cloned(), mask: Some(mask) };
            let (_, moved) = run(case.get("steps"), &[(pixels.clone(), targets)], 0).remove(0);
            let boxes = moved.boxes.unwrap();
            if boxes.labels() != kept.as_slice() || moved.mask.unwrap().to_i32() != moved_mask {
                return Err("the labels or the mask differ".to_owned());
            }
            case.expect(&Array2::from(boxes.edges().to_vec()).mapv(|edge| edge as f32))
        })
    });
}

#[test]
fn detectors_steps_give_opencvs_pixels() {
    check_each("augment/detectors.safetensors", |case| {
        let compose = Compose::new(case.get::<Vec<Step>>("steps")).unwrap();
        let source = case.array::<u8, Ix3>("source");
        case.expect(&compose.apply(&source, Generator::for_sample(0, 0, 0)).unwrap())
    });
}

/// Generates an image of three separate rectangles, with its boxes and mask. The rectangle of class
/// `k` is 255 in channel `k - 1` only.
fn shapes(generator: &mut Generator) -> (Array3<u8>, Targets) {
    let (height, width) = (70 + generator.up_to(50), 90 + generator.up_to(50));
    let (mut pixels, mut mask) =
        (Array3::zeros((height, width, 3)), Array2::zeros((height, width)));
    let edges = [0, 1, 2].map(|channel| {
        let (left, top) = (channel * width / 3 + generator.up_to(6), generator.up_to(height - 40));
        let (right, bottom) = (left + 14 + generator.up_to(6), top + 14 + generator.up_to(25));
        pixels.slice_mut(s![top..bottom, left..right, channel]).fill(255);
        mask.slice_mut(s![top..bottom, left..right]).fill(channel as u8 + 1);
        [left, top, right, bottom].map(|edge| edge as f64)
    });
    let mask = Mask::from(mask).with_fill(if width % 2 == 0 { 255 } else { -100 });
    (
        pixels,
        Targets { boxes: Boxes::new(edges.into(), Some(vec![1, 2, 3])).ok(), mask: Some(mask) },
    )
}

/// Generates random steps. The flag says whether they keep rectangles axis-aligned and keep every
/// visible box.
fn pipeline(generator: &mut Generator) -> (Vec<Value>, bool) {
    let upright = [
        json!({"Resize": {"size": [80, 110]}}),
        json!({"RandomCrop": {"size": 72, "padding": 9, "pad_if_needed": true}}),
        json!({"CenterCrop": {}}),
        json!({"RandomResizedCrop": {"scale": [0.6, 1]}}),
        json!({"Pad": {"padding": [7, -3, -5, 2]}}),
        json!({"RandomHorizontalFlip": {}}),
        json!({"RandomVerticalFlip": {}}),
        json!({"Letterbox": {"fill": 0}}),
        json!({"ResizeLongSide": {}}),
        json!({"ScaleJitter": {"scale_range": [0.9, 1.3]}}),
    ];
    let others = [
        json!({"RandomRotation": {"degrees": 50, "expand": true}}),
        json!({"RandomAffine": {"degrees": 30, "translate": [0.2, 0.2], "shear": 15}}),
        json!({"RandomPerspective": {"distortion_scale": 0.3, "p": 1}}),
        json!({"RandomScaleShift": {"scale": 0.2, "fill": 0}}),
    ];
    let all = [&upright[..], &others].concat();
    let mut steps: Vec<_> = (0..3).map(|_| all[generator.up_to(all.len() - 1)].clone()).collect();
    let mut is_upright = steps.iter().all(|step| upright.contains(step));
    if generator.up_to(3) == 0 {
        steps.insert(generator.up_to(3), json!({"Mosaic": {"fill": 0}}));
        is_upright = false;
    }
    (steps, is_upright)
}

/// The tolerance in pixels. Each geometric operation can move a mask's edge by half a pixel, and
/// later ones magnify that.
const TOLERANCE: usize = 3;

fn check_together(pixels: &Array3<u8>, targets: &Targets, is_upright: bool) -> Result<(), String> {
    let (boxes, mask) = (targets.boxes.as_ref().unwrap(), targets.mask.as_ref().unwrap().to_i32());
    let (height, width) = mask.dim();
    assert_eq!(pixels.dim(), (height, width, 3));
    assert!(mask.iter().all(|class| [0, 1, 2, 3, 255, -100].contains(class)));
    let around =
        |place: usize, len: usize| place.saturating_sub(TOLERANCE)..len.min(place + TOLERANCE + 1);
    let labeled = || boxes.edges().iter().zip(boxes.labels().unwrap());

    for ((y, x), &class) in mask.indexed_iter() {
        let is_inside = (TOLERANCE..height - TOLERANCE).contains(&y)
            && (TOLERANCE..width - TOLERANCE).contains(&x);
        let near = mask.slice(s![around(y, height), around(x, width)]);
        if !is_inside || near.iter().any(|&other| other != class) {
            continue;
        }
        let lit = (1..=3).find(|&class| pixels[[y, x, class as usize - 1]] > 127);
        if lit != Some(class).filter(|class| (1..=3).contains(class)) {
            return Err(format!("at ({x}, {y}) the mask has {class}, but the image {lit:?}"));
        }
    }
    for ((y, x), &class) in mask.indexed_iter().filter(|(_, class)| (1..=3).contains(*class)) {
        let (x, y, slack) = (x as f64 + 0.5, y as f64 + 0.5, TOLERANCE as f64 / 2.0 + 0.5);
        let holds = |(&[left, top, right, bottom], &label): (&[f64; 4], &i64)| {
            let reach = [left - x, top - y, x - right, y - bottom];
            label == i64::from(class) && reach.iter().all(|&outside| outside <= slack)
        };
        // A rectangle that is barely visible may have had its box dropped.
        let is_thick = || {
            let near = s![around(y as usize, height), around(x as usize, width)];
            mask.slice(near).iter().filter(|&&it| it == class).count() == (2 * TOLERANCE + 1).pow(2)
        };
        let has_own_box = is_upright && labeled().any(|(_, &label)| label == i64::from(class));
        if !labeled().any(holds) && (has_own_box || is_thick()) {
            return Err(format!("no box holds class {class} at ({x}, {y}): {boxes:?}"));
        }
    }
    for (&edges, &label) in labeled().filter(|_| is_upright) {
        let [left, top] = [edges[0], edges[1]].map(|edge| edge as usize + TOLERANCE);
        let [right, bottom] =
            [edges[2], edges[3]].map(|edge| (edge as usize).saturating_sub(TOLERANCE));
        let mut inside = (top..bottom).flat_map(|y| (left..right).map(move |x| [y, x]));
        if inside.any(|place| i64::from(mask[place]) != label) {
            return Err(format!("the box {edges:?} holds more than class {label}"));
        }
    }
    Ok(())
}

#[test]
fn pixels_mask_and_boxes_stay_together_under_random_pipelines() {
    let mut boxes = 0;
    for seed in 0..120 {
        let generator = &mut Generator::for_sample(seed, 1, 0);
        let batch = [shapes(generator), shapes(generator)];
        let (steps, is_upright) = pipeline(generator);
        let steps = Value::from(steps);
        for (pixels, targets) in run(serde_json::from_value(steps.clone()).unwrap(), &batch, seed) {
            let together = check_together(&pixels, &targets, is_upright);
            assert_eq!(together, Ok(()), "seed {seed}, {steps}");
            boxes += targets.boxes.unwrap().edges().len();
        }
    }
    assert!(boxes > 600, "only {boxes} boxes were checked");
}

/// Cloning a mask must not copy its bytes. Otherwise a mosaic of large masks would abort the
/// process when memory runs out, instead of returning an error.
#[test]
fn cloning_a_mask_allocates_nothing() {
    let mask = Mask::from(Array2::<u8>::zeros((4, 4)));
    let clone = mask.clone();
    assert_eq!(clone.as_u8().unwrap().as_ptr(), mask.as_u8().unwrap().as_ptr());
}
