//! Extreme image sizes, and the limits on a batch.

mod support;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use batch_loader::{
    Error, Fit, Image, Interrupted, Loader, MAX_JSON_BYTES, Recipe, SettingError, Source,
    SourceError, Transform, Views,
};
use ndarray::Array3;
use resample_ops::Like;
use sampling::Size;
use support::{Patterns, in_order};

const THIN_SIZES: [Size; 2] =
    [Size { height: 1, width: 60_000 }, Size { height: 60_000, width: 1 }];

#[test]
fn every_fit_handles_inputs_and_outputs_that_are_one_pixel_thin() {
    let usual = Size::square(32);
    for (image, size) in THIN_SIZES.into_iter().flat_map(|it| [(it, usual), (usual, it)]) {
        let flat = Array3::from_elem((image.height, image.width, 1), 9);
        for fit in [Fit::default(), Fit::random_crop(), Fit::PadWidth, Fit::Stretch] {
            for library in ["pillow", "opencv", "torch"] {
                let like = Like::from_names(Some(library), None).unwrap();
                let transform = Transform::new(size).fit(fit.clone()).like(like).rotate(9.0);
                let pixels = transform.dtype::<u8>().apply(flat.view()).unwrap();
                assert_eq!(pixels.dim(), (3, size.height, size.width));
                let is_level = |&level: &u8| level == 9 || (level == 0 && fit == Fit::PadWidth);
                assert!(pixels[[0; 3]] == 9 && pixels.iter().all(is_level), "{image} to {size}");
            }
        }
    }
}

#[test]
fn a_centre_crop_of_a_thin_image_exceeds_the_limit_on_a_side() {
    let error = Transform::new(Size::square(384)).apply(Array3::zeros((1, 60_000, 1))).unwrap_err();
    assert_eq!(error.to_string(), "a side of 23040000 is past the limit of 16777216");
}

#[test]
fn a_size_that_is_too_large_for_one_image_is_refused_before_loading() {
    let transform = Transform::new(Size::square(1 << 24));
    let errors = [
        transform.apply(Patterns::picture(0)).unwrap_err(),
        Loader::new(Patterns::new(4), in_order(4, 4), transform).unwrap_err(),
    ];
    for error in errors {
        assert!(matches!(error, Error::Setting(SettingError::BatchTooLarge { .. })), "{error}");
    }
}

#[test]
fn a_batch_that_is_too_large_is_refused_before_any_sample_is_fetched() {
    let source = Arc::new(Patterns::new(1366));
    let transform = Transform::new(Size::square(1024));
    let loader = Loader::new(Arc::clone(&source), in_order(1366, 2000), transform).unwrap();
    assert_eq!(
        loader.epoch(0).next().unwrap().unwrap_err().to_string(),
        "a batch of 1366 at size 1024x1024 would take more than the limit of 16 GiB: lower the \
         size or the batch size"
    );
    assert_eq!(source.fetched.load(Ordering::Relaxed), 0);
}

/// A source whose batch needs 256 GiB. Every fetch returns `Interrupted`, so that the memory is
/// never written to, even if the operating system allows the allocation.
struct HugeRecords;

impl Source for HugeRecords {
    type Record = [u8; 1 << 16];
    type Labels = ();

    fn len(&self) -> usize {
        1 << 22
    }

    fn fetch(&self, _: usize) -> Result<Self::Record, SourceError> {
        Err(Interrupted("the memory was granted".into()).into())
    }

    fn read(&self, _: &Self::Record) -> Result<Image<'_>, SourceError> {
        Err("there are no images".into())
    }

    fn labels(&self, _: Vec<Self::Record>) -> Result<(), SourceError> {
        Ok(())
    }
}

#[test]
fn a_batch_without_images_that_does_not_fit_in_memory_is_an_error() {
    let loader = Loader::new(HugeRecords, in_order(1 << 22, 1 << 22), Views::none()).unwrap();
    let error = loader.epoch(0).next().unwrap().unwrap_err();
    assert!(error.is_out_of_memory() || matches!(error, Error::Interrupted(_)), "{error}");
}

#[test]
fn json_is_limited_in_length_and_in_its_number_of_objects() {
    let padded = |len: usize| Recipe::from_json(&format!("{{}}{}", " ".repeat(len - 2)));
    assert!(padded(MAX_JSON_BYTES).is_ok() && padded(MAX_JSON_BYTES + 1).is_err());

    let views = |count| Recipe::from_json(&format!("[{}]", vec!["{}"; count].join(",")));
    assert_eq!(views(131_071).unwrap().views.len(), 131_071);
    assert_eq!(
        views(131_072).unwrap_err().to_string(),
        "the number of objects and lists in a transform's JSON must be at most 131072, not 131073"
    );
}

#[test]
fn a_long_value_is_truncated_in_an_error_message() {
    let long = "1".repeat(10_000);
    for json in [
        format!(r#"{{"fit": "{long}"}}"#),
        format!(r#"{{"{long}": 1}}"#),
        format!(r#"{{"mean": {:?}}}"#, long.as_bytes()),
        format!(r#"{{"steps": [{{"TimmRandAugment": {{"config": "{long}"}}}}]}}"#),
    ] {
        assert!(Transform::from_json(&json).unwrap_err().to_string().len() < 1300, "{json:.30}");
    }
}

#[test]
fn a_recipe_without_views_is_refused() {
    let views = Recipe { views: Vec::new(), is_list: false }.build_as::<f32>().unwrap();
    let error = Loader::new(Patterns::new(1), in_order(1, 1), views).unwrap_err();
    assert_eq!(error.to_string(), "the number of views must be from 1 to 256, not 0");
}
