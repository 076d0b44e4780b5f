//! Converts the `image` crate's `DynamicImage` by the same rules as a decoded file.

use std::borrow::Cow;

use image::DynamicImage;
use image_dataset::{DecodeError, ImageReader, MaskNumbers};
use ndarray::{Array2, Array3, ArrayView3};

/// The EXIF orientation that leaves an image as it is.
const UPRIGHT: u8 = 1;

/// Returns the pixels that `reader` would give for a file that stores `image`.
pub(crate) fn pixels(
    image: &DynamicImage,
    reader: &ImageReader,
) -> Result<Array3<u8>, DecodeError> {
    let (height, width, channels) = shape(image);
    let samples: Cow<'_, [u8]> = if let Some(wide) = image.as_flat_samples_u16() {
        // The file decoders keep the high byte of a 16-bit sample, so this does too, whereas
        // `to_rgb8` would round.
        let mut narrow = Vec::new();
        let no_memory = |_| DecodeError::OutOfMemory { width, height };
        narrow.try_reserve_exact(wide.samples.len()).map_err(no_memory)?;
        narrow.extend(wide.samples.iter().map(|sample| (sample >> 8) as u8));
        narrow.into()
    } else {
        image.as_flat_samples_u8().ok_or(FLOAT_SAMPLES)?.samples.into()
    };
    let pixels = ArrayView3::from_shape((height, width, channels), &samples).expect(HOLDS_ALL);
    reader.convert(&pixels, UPRIGHT)
}

/// Returns the class numbers in a grey 8-bit or 16-bit `image`.
pub(crate) fn mask(image: &DynamicImage) -> Result<MaskNumbers, DecodeError> {
    let (height, width, channels) = shape(image);
    let at = |y: usize, x: usize| (x as u32, y as u32);
    Ok(match image {
        DynamicImage::ImageLuma8(mask) => {
            MaskNumbers::U8(Array2::from_shape_fn((height, width), |(y, x)| mask[at(y, x)][0]))
        }
        DynamicImage::ImageLuma16(mask) => {
            MaskNumbers::U16(Array2::from_shape_fn((height, width), |(y, x)| mask[at(y, x)][0]))
        }
        _ => return Err(DecodeError::NotAMask { channels }),
    })
}

const FLOAT_SAMPLES: DecodeError = DecodeError::UnknownRange { kind: "floating-point numbers" };
const HOLDS_ALL: &str = "an image's buffer holds all its samples";

fn shape(image: &DynamicImage) -> (usize, usize, usize) {
    (image.height() as usize, image.width() as usize, image.color().channel_count().into())
}
