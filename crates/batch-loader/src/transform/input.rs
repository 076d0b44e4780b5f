//! The first step: an image's pixels, from whatever form it comes in.

use augment::Compose;
use image_dataset::{FileBuffer, ImageReader, PixelBuffer};
use ndarray::ArrayView3;

use crate::cache::Slot;
use crate::{Error, Image};

/// The memory that decoding needs, which serves one image after another.
#[derive(Default)]
pub(crate) struct Decoder {
    file: FileBuffer,
    pixels: PixelBuffer,
    /// A picture that was read from the cache's files.
    cached: Vec<u8>,
    /// For the steps whose result the cache keeps.
    canvas: augment::Scratch,
}

impl Decoder {
    /// Runs `work` on the pixels of `image`. If the `slot` has had some steps done, `work` also gets
    /// those that are left. An error of either names the image's file, if any.
    pub(crate) fn with_pixels<R>(
        &mut self,
        image: &Image<'_>,
        reader: &ImageReader,
        slot: Option<Slot<'_>>,
        work: impl FnOnce(ArrayView3<'_, u8>, Option<&Compose>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let done = self.pixels(image, reader, slot).and_then(|(pixels, left)| work(pixels, left));
        done.map_err(|cause| cause.of_image(image))
    }

    fn pixels<'a>(
        &'a mut self,
        image: &'a Image<'_>,
        reader: &ImageReader,
        slot: Option<Slot<'a>>,
    ) -> Result<(ArrayView3<'a, u8>, Option<&'a Compose>), Error> {
        if let Some(found) = slot.and_then(|slot| slot.get(image, &mut self.cached)) {
            return Ok(found);
        }
        let bytes;
        let encoded = match image {
            Image::File(path) => {
                reader.open(path, &mut self.file).map_err(image_dataset::Error::from)?
            }
            Image::Member(member) => {
                bytes = member.read_for(reader)?;
                reader.open_bytes(&bytes).map_err(Error::Decode)?
            }
            Image::Encoded(bytes) => reader.open_bytes(bytes).map_err(Error::Decode)?,
            Image::Pixels(pixels) => {
                reader.check_pixels(&pixels.view()).map_err(Error::Decode)?;
                return Ok((pixels.view(), None));
            }
        };
        let pixels = encoded.decode(&mut self.pixels).map_err(Error::Decode)?;
        Ok(slot.and_then(|slot| slot.fill(&pixels, &mut self.canvas)).unwrap_or((pixels, None)))
    }
}
