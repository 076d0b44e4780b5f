//! Every form of input gives the same result as the file that it came from.

use std::fs;
use std::path::PathBuf;

use dataprep::decode::DecodeError;
use dataprep::half::f16;
use dataprep::loader::{self, read_mask};
use dataprep::steps::{RandomErasing, Resize};
use dataprep::{
    Alpha, Color, Fit, FixedSize, IMAGENET, ImageDataset, Layout, Loader, Sequential, Transform,
};
use image::{DynamicImage, ImageBuffer, Rgba};
use tempfile::{TempDir, tempdir};

const PHOTOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../dataprep-cli/pictures");
const PHOTO: &[u8] = include_bytes!("../../dataprep-cli/pictures/color/coffee.jpg");

/// Grey and colour images, with and without alpha, in 8 and 16 bits, each saved as a PNG file.
fn images(folder: &TempDir) -> [(DynamicImage, PathBuf); 8] {
    let pixel = |x: u32, y: u32| Rgba([3, 5, 7, 11].map(|it| ((x * 997 + y * y) * it) as u16));
    let full = DynamicImage::from(ImageBuffer::from_fn(31, 23, pixel));
    let images: [DynamicImage; 8] = [
        full.to_luma8().into(),
        full.to_luma_alpha8().into(),
        full.to_rgb8().into(),
        full.to_rgba8().into(),
        full.to_luma16().into(),
        full.to_luma_alpha16().into(),
        full.to_rgb16().into(),
        full,
    ];
    images.map(|image| {
        let path = folder.path().join(format!("{:?}.png", image.color()));
        image.save(&path).unwrap();
        (image, path)
    })
}

#[test]
fn every_form_gives_the_same_result_as_the_file() {
    let folder = tempdir().unwrap();
    for (image, path) in images(&folder) {
        for color in [Color::Rgb, Color::Bgr, Color::Gray] {
            for alpha in [Alpha::White, Alpha::Black, Alpha::Drop] {
                let transform = Transform::new((20, 24)).color(color).alpha(alpha);
                let text = path.to_str().unwrap();
                let bytes = fs::read(&path).unwrap();
                let pixels = transform.reader().read(&path).unwrap();
                let expected = transform.apply(path.as_path()).unwrap();
                let results = [
                    transform.apply(text),
                    transform.apply(text.to_owned()),
                    transform.apply(&path),
                    transform.apply(path.clone()),
                    transform.apply(&bytes[..]),
                    transform.apply(&bytes),
                    transform.apply(bytes),
                    transform.apply(&pixels),
                    transform.apply(&*pixels),
                    transform.apply(pixels.view()),
                    transform.apply(pixels),
                    transform.apply(&image),
                    transform.apply(image.clone()),
                ];
                for (form, result) in results.into_iter().enumerate() {
                    assert_eq!(result.unwrap(), expected, "{form}: {path:?} {color:?} {alpha:?}");
                }
            }
        }
    }
}

#[test]
fn an_image_buffer_is_converted_like_a_dynamic_image() {
    let [.., (image, path)] = &images(&tempdir().unwrap());
    let transform = Transform::new(8).color(Color::Bgr);
    let buffer = image.as_rgba16().unwrap();
    assert_eq!(transform.apply(buffer).unwrap(), transform.apply(image).unwrap(), "{path:?}");
}

#[test]
fn a_dynamic_image_gives_the_same_mask_as_the_file() {
    let folder = tempdir().unwrap();
    let reader = Transform::default().reader();
    let masks = images(&folder).map(|(image, path)| {
        let mask = read_mask(&image.into(), &reader).ok();
        assert_eq!(mask, read_mask(&path.into(), &reader).ok());
        mask
    });
    assert_eq!(masks.iter().flatten().count(), 2);
}

#[test]
fn a_dynamic_image_that_is_float_empty_or_too_large_is_an_error() {
    let cause = |image| match Transform::new(4).max_pixels(100).apply(image) {
        Err(loader::Error::Decode(cause)) => cause,
        other => panic!("{other:?}"),
    };
    assert!(matches!(cause(DynamicImage::new_rgb32f(2, 2)), DecodeError::UnknownRange { .. }));
    assert!(matches!(cause(DynamicImage::new_rgb8(0, 2)), DecodeError::Damaged(_)));
    assert!(matches!(cause(DynamicImage::new_rgb16(11, 10)), DecodeError::TooManyPixels { .. }));
}

#[test]
fn apply_into_overwrites_the_buffer_with_the_result_of_apply() {
    let padded = Transform::new((8, 40)).fit(Fit::PadWidth).flip(1.0).normalize(IMAGENET);
    for transform in [padded.clone(), padded.layout(Layout::Hwc), Transform::new(9)] {
        let expected = transform.apply(PHOTO).unwrap();
        assert_eq!(transform.output_shape().unwrap(), expected.shape());
        let mut buffer = vec![f32::NAN; expected.len()];
        transform.apply_into(PHOTO, &mut buffer).unwrap();
        assert_eq!(buffer, expected.as_slice().unwrap());

        let mut halves = vec![f16::NAN; expected.len()];
        transform.dtype::<f16>().apply_into(PHOTO, &mut halves).unwrap();
        assert_eq!(halves, expected.mapv(f16::from_f32).as_slice().unwrap());
    }
}

#[test]
fn apply_into_runs_the_steps_that_follow_normalisation() {
    let erasing = RandomErasing { p: 1.0, ..RandomErasing::default() };
    let transform = Transform::new(64).steps([Resize::default().into(), erasing.into()]);
    let mut buffer = vec![f32::NAN; 3 * 64 * 64];
    transform.normalize(IMAGENET).apply_into(PHOTO, &mut buffer).unwrap();
    assert!(buffer.contains(&0.0));
}

#[test]
fn apply_into_leaves_the_buffer_unchanged_after_an_error() {
    let mut buffer = [7.0; 12];
    let error = Transform::new(3).apply_into(PHOTO, &mut buffer).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the buffer's length must be 27, for the shape [3, 3, 3], not 12"
    );
    Transform::new(2).apply_into(b"not an image", &mut buffer).unwrap_err();
    assert_eq!(buffer, [7.0; 12]);
}

/// The last batch is smaller than the earlier ones, whose memory it reuses.
#[test]
fn a_batch_converts_to_a_slice_or_a_vec_and_its_shape() {
    let data = ImageDataset::from_class_folders(PHOTOS).unwrap();
    let sampler = FixedSize::new(Sequential::new(data.len()), 2).build().unwrap();
    let loader = Loader::new(data, sampler, Transform::new((4, 6))).unwrap();
    assert_eq!(loader.epoch(0).flatten().count(), 3);
    for (batch, rows) in loader.epoch(0).map(Result::unwrap).zip([2, 2, 1]) {
        let pixels: Vec<_> = batch.images().iter().copied().collect();
        assert_eq!((batch.as_slice(), batch.shape()), (&pixels[..], [rows, 3, 4, 6]));
        assert_eq!(batch.into_vec_and_shape(), (pixels, [rows, 3, 4, 6]));
    }
}
