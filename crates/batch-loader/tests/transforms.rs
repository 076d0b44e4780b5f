//! Compares transforms with torchvision, PaddleOCR and exact arithmetic.

#[path = "../../../fixtures/cases.rs"]
mod cases;
mod support;

use std::sync::Arc;

use batch_loader::{AnyTransform, Fit, IMAGENET, Loader, Transform, TransformSettings};
use half::f16;
use image_dataset::{Color, ImageDataset, ImageReader};
use ndarray::{Array1, Array2, Array3, Axis, Ix3, s};
use resample_ops::{ImageResize, Layout, Like, opencv, pillow, torch};
use sampling::{FixedSize, Generator, Sequential, Size};
use serde_json::json;
use support::{Patterns, in_order};

#[test]
fn gives_torchvisions_bits() {
    check_every_layout_and_dtype("batch-loader/transforms.safetensors");
    check_every_layout_and_dtype("batch-loader/tensors.safetensors");
}

#[test]
fn gives_paddleocrs_recognition_input() {
    check_every_layout_and_dtype("batch-loader/paddleocr.safetensors");
}

fn check_every_layout_and_dtype(fixture: &str) {
    cases::check_each(fixture, |case| {
        let settings: TransformSettings = serde_json::from_value(case.settings.clone()).unwrap();
        let AnyTransform::Float32(transform) = settings.build().unwrap() else { unreachable!() };
        let source = case.array::<u8, Ix3>("source");
        case.expect(&transform.apply(source.view()).unwrap())?;

        let halves = transform.clone().dtype::<f16>().apply(source.view()).unwrap();
        assert_eq!(halves, case.array::<f32, Ix3>("expected").mapv(f16::from_f32));
        let interleaved = transform.layout(Layout::Hwc).apply(source).unwrap();
        case.expect(&interleaved.permuted_axes([2, 0, 1]))
    });
}

#[test]
fn a_random_crop_is_the_reported_box_resized() {
    let batches = FixedSize::new(Sequential::new(40), 40).build().unwrap();
    let transform = Transform::new(Size::square(9)).fit(Fit::random_crop()).flip(0.5);
    let loader =
        Loader::new(Patterns::new(40), batches, transform.layout(Layout::Hwc).dtype::<u8>());
    let batch = loader.unwrap().epoch(0).next().unwrap().unwrap();

    let flipped = batch.flipped().unwrap();
    assert!((10..30).contains(&flipped.iter().filter(|&&it| it).count()));
    for (index, crop) in batch.boxes().unwrap().into_iter().enumerate() {
        let part = Patterns::picture(index).slice_move(s![
            crop.top..crop.bottom,
            crop.left..crop.right,
            ..
        ]);
        let mut expected = ImageResize::to(resample_ops::Size::square(9)).run(&part).unwrap();
        if flipped[index] {
            expected.invert_axis(Axis(1));
        }
        assert_eq!(
            batch.images().index_axis(Axis(0), index),
            expected.broadcast((9, 9, 3)).unwrap()
        );
    }
}

#[test]
fn random_crops_have_torchvisions_distribution() {
    const DRAWS: usize = 10_000;
    struct Blank(Array3<u8>);
    impl batch_loader::Source for Blank {
        type Record = ();
        type Labels = ();
        fn len(&self) -> usize {
            DRAWS
        }
        fn fetch(&self, _: usize) -> Result<(), batch_loader::SourceError> {
            Ok(())
        }
        fn read(&self, (): &()) -> Result<batch_loader::Image<'_>, batch_loader::SourceError> {
            Ok(self.0.view().into())
        }
        fn labels(&self, _: Vec<()>) -> Result<(), batch_loader::SourceError> {
            Ok(())
        }
    }

    cases::check_each("batch-loader/boxes.json", |case| {
        let blank = Blank(Array3::zeros((case.get("height"), case.get("width"), 1)));
        let batches = FixedSize::new(Sequential::new(DRAWS), DRAWS).build().unwrap();
        let loader =
            Loader::new(blank, batches, Transform::new(Size::square(1)).fit(Fit::random_crop()));
        let boxes = loader.unwrap().epoch(0).next().unwrap().unwrap().boxes().unwrap();
        let edges =
            boxes.iter().map(|it| [it.left, it.top, it.right, it.bottom].map(|it| it as f64));
        let edges = Array2::from(edges.collect::<Vec<_>>());

        // The margin is four standard errors of the difference between our 10,000 draws and
        // torchvision's 20,000.
        let margin = Array1::from_vec(case.get("deviation")) * 0.05_f64;
        for (name, ours) in [
            ("mean", edges.mean_axis(Axis(0)).unwrap()),
            ("deviation", edges.std_axis(Axis(0), 0.0)),
        ] {
            let difference = (&ours - Array1::<f64>::from_vec(case.get(name))).abs();
            if difference.iter().zip(&margin).any(|(difference, margin)| difference > margin) {
                return Err(format!("our {name} is {ours}"));
            }
        }
        Ok(())
    });
}

/// Bilinear sampling preserves a linear gradient, so the gradient's direction gives the angle.
#[test]
fn rotation_is_about_the_centre_and_within_its_limit() {
    let ramp = Array3::from_shape_fn((41, 41, 1), |(_, x, _)| 6 * x as u8);
    let transform = Transform::new(Size { height: 41, width: 60 }).fit(Fit::PadWidth).rotate(30.0);
    let transform = transform.color(Color::Gray).dtype::<u8>();
    let angles = (0..200).map(|position| {
        let rotated =
            transform.apply_with(ramp.view(), Generator::for_sample(0, 0, position)).unwrap();
        let at = |y, x| f64::from(rotated[[0, y, x]]);
        assert_eq!(at(20, 20), 120.0);
        assert!(at(0, 40) > 150.0 && at(40, 40) > 150.0, "the edges repeat");
        assert!(rotated.slice(s![.., .., 41..]).iter().all(|&it| it == 0), "the padding stays");
        (at(0, 20) - at(40, 20)).atan2(at(20, 40) - at(20, 0)).to_degrees()
    });
    let (least, most) =
        angles.fold((0.0, 0.0), |(low, high): (f64, f64), it| (low.min(it), high.max(it)));
    assert!((-30.3..-28.0).contains(&least) && (28.0..30.3).contains(&most), "{least} to {most}");
}

/// A worker reuses its buffers, so any pixel that decoding failed to write would show the previous
/// image.
#[test]
fn a_file_gives_the_same_result_as_its_pixels() {
    let pictures = concat!(env!("CARGO_MANIFEST_DIR"), "/../dataprep-cli/pictures");
    let data = Arc::new(ImageDataset::open(pictures).unwrap());
    let wholes: Vec<_> = data.paths().map(|it| ImageReader::default().read(it).unwrap()).collect();
    let likes = [
        Like::Pillow(pillow::Filter::Lanczos),
        Like::OpenCv(opencv::Filter::Lanczos4),
        Like::OpenCv(opencv::Filter::Area),
        Like::Torch(torch::Filter::Lanczos),
    ];
    let fits = [20, 150, 2000].map(Fit::center_crop).into_iter().chain([Fit::random_crop()]);
    for (fit, like) in fits.flat_map(|fit| likes.map(|like| (fit.clone(), like))) {
        let transform = Transform::new(Size { height: 7, width: 9 }).fit(fit).like(like);
        let loader = Loader::builder(Arc::clone(&data), in_order(5, 5), transform.clone());
        let batch = loader.threads(1).build().unwrap().epoch(0).next().unwrap().unwrap();
        for (row, (found, whole)) in batch.images().outer_iter().zip(&wholes).enumerate() {
            let expected = transform.apply_with(whole.view(), Generator::for_sample(0, 0, row));
            assert_eq!(found, expected.unwrap(), "{transform:?}");
        }
    }
}

#[test]
fn an_edit_gets_the_flipped_colour_image_and_a_reproducible_generator() {
    let plain = Transform::new(Size { height: 20, width: 30 }).fit(Fit::PadWidth).flip(1.0);
    let plain = plain.layout(Layout::Hwc).dtype::<u8>();
    let edited = plain.clone().edit(|mut picture, generator| {
        assert_eq!(picture.dim(), (20, 15, 3));
        picture[[0, 0, 2]] = generator.up_to(255) as u8;
    });
    let apply = |transform: &Transform<u8>, position| {
        transform.apply_with(Patterns::picture(0), Generator::for_sample(0, 0, position)).unwrap()
    };
    let (found, mut expected) = (apply(&edited, 0), apply(&plain, 0));
    assert_ne!(found, expected);
    expected[[0, 0, 2]] = found[[0, 0, 2]];
    assert_eq!((&found, &apply(&edited, 0)), (&expected, &expected));
    assert_ne!(apply(&edited, 1), found);
}

#[test]
fn by_default_the_resize_only_just_covers_the_size() {
    let picture = Patterns::picture(10); // 23 high and 65 wide
    let crop = |fit| Transform::new(Size { height: 8, width: 40 }).fit(fit).apply(picture.view());
    assert_eq!(crop(Fit::default()).unwrap(), crop(Fit::center_crop(15)).unwrap());
    insta::assert_snapshot!(
        crop(Fit::center_crop(14)).unwrap_err(),
        @"resize_to 14 makes this image 14x39, which does not cover the size 8x40"
    );
}

#[test]
fn the_minimum_std_matches_the_error_message() {
    let apply = |std: f32| {
        let normalize = batch_loader::Normalize::new(-1.0, std);
        Transform::new(Size::square(1))
            .normalize(normalize)
            .apply(Array3::from_elem((1, 1, 1), 255))
    };
    assert!(apply(1e-37).unwrap().iter().all(|it| it.is_finite()));
    assert!(apply(1e-45).unwrap_err().to_string().starts_with("std must be from 1e-37 to 1"));
}

#[test]
fn bad_settings_are_named() {
    let size = json!({ "height": 224, "width": 224 });
    let settings = [
        json!({ "size": { "height": 0, "width": 5 } }),
        json!({ "size": size, "resize_to": 200 }),
        json!({ "fit": "crop" }),
        json!({ "fit": "stretch", "resize_to": 256 }),
        json!({ "area": [0.5, 1.0] }),
        json!({ "fit": "random_crop", "area": [8.0, 100.0] }),
        json!({ "fit": "random_crop", "ratio": [2.0, 1.0] }),
        json!({ "like": "gimp" }),
        json!({ "rotate": -1.0 }),
        json!({ "flip": 50.0 }),
        json!({ "dtype": "int8" }),
        json!({ "dtype": "uint8", "mean": [0.5] }),
        json!({ "mean": [123.7, 116.3, 103.5] }),
        json!({ "mean": [0.5, 0.5] }),
        json!({ "std": [0.0] }),
    ];
    let mut messages = Vec::from(settings.map(|json| {
        serde_json::from_value::<TransformSettings>(json).unwrap().build().unwrap_err().to_string()
    }));
    let (transform, rgba) = (Transform::new(Size::square(2)), Array3::zeros((2, 2, 4)));
    for transform in
        [Transform::default(), transform.clone().color(Color::Gray).normalize(IMAGENET), transform]
    {
        messages.push(transform.apply(rgba.view()).unwrap_err().to_string());
    }
    insta::assert_snapshot!(messages.join("\n"));
}
