//! The first step: an image's pixels, from whatever form it comes in.

use image_dataset::{FileBuffer, ImageReader, PixelBuffer};
use ndarray::ArrayView3;

use crate::cache::Slot;
use crate::{Error, Image};

pub(super) fn pixels<'a>(
    image: &'a Image<'_>,
    reader: &ImageReader,
    slot: Option<Slot<'a>>,
    file: &mut FileBuffer,
    buffer: &'a mut PixelBuffer,
) -> Result<ArrayView3<'a, u8>, Error> {
    if let Some(pixels) = slot.and_then(Slot::get) {
        return Ok(pixels);
    }
    let encoded = match image {
        Image::File(path) => reader.open(path, file).map_err(image_dataset::Error::from)?,
        Image::Encoded(bytes) => reader.open_bytes(bytes).map_err(Error::Decode)?,
        Image::Pixels(pixels) => {
            let channels = reader.output_color().channels();
            if pixels.is_empty() || ![1, channels].contains(&pixels.dim().2) {
                return Err(Error::ImageShape { shape: pixels.dim().into(), channels });
            }
            reader.check_pixels(&pixels.view()).map_err(Error::Decode)?;
            return Ok(pixels.view());
        }
    };
    let pixels = encoded.decode(buffer).map_err(Error::Decode)?;
    if let Some(slot) = slot {
        slot.fill(&pixels, reader);
    }
    Ok(pixels)
}
