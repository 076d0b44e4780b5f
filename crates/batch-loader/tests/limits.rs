//! Extreme image sizes, and the limits on a batch.

mod support;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use batch_loader::{Error, Fit, Loader, SettingError, Transform};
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
