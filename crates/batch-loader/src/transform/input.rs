//! The first step: an image's pixels, from whatever form it comes in.

use image_dataset::{FileBuffer, ImageReader, PixelBuffer};
use ndarray::ArrayView3;

use crate::cache::Slot;
use crate::{Error, Image};

/// The memory that decoding needs, which serves one image after another.
#[derive(Default)]
pub(crate) struct Decoder {
    file: FileBuffer,
    pixels: PixelBuffer,
}

impl Decoder {
    /// Runs `work` on the pixels of `image`. An error of either names the image's file, if any.
    pub(crate) fn with_pixels<R>(
        &mut self,
        image: &Image<'_>,
        reader: &ImageReader,
        slot: Option<Slot<'_>>,
        work: impl FnOnce(ArrayView3<'_, u8>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.pixels(image, reader, slot).and_then(work).map_err(|cause| cause.of_image(image))
    }

    fn pixels<'a>(
        &'a mut self,
        image: &'a Image<'_>,
        reader: &ImageReader,
        slot: Option<Slot<'a>>,
    ) -> Result<ArrayView3<'a, u8>, Error> {
        if let Some(pixels) = slot.and_then(Slot::get) {
            return Ok(pixels);
        }
        let encoded = match image {
            Image::File(path) => {
                reader.open(path, &mut self.file).map_err(image_dataset::Error::from)?
            }
            Image::Encoded(bytes) => reader.open_bytes(bytes).map_err(Error::Decode)?,
            Image::Pixels(pixels) => {
                reader.check_pixels(&pixels.view()).map_err(Error::Decode)?;
                return Ok(pixels.view());
            }
        };
        let pixels = encoded.decode(&mut self.pixels).map_err(Error::Decode)?;
        if let Some(slot) = slot {
            slot.fill(&pixels, reader);
        }
        Ok(pixels)
    }
}
