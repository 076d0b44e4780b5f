//! The first stage of a transform: getting an input's pixels, from the cache or by decoding it.

use augment::Compose;
use image_dataset::{ImageReader, SampleDecoder};
use ndarray::ArrayView3;

use crate::cache::Slot;
use crate::{Error, Image};

/// The buffers for decoding and for the cache, which are reused from one image to the next.
#[derive(Default)]
pub(crate) struct Decoder {
    samples: SampleDecoder,
    /// The latest image that was read from the disk cache.
    cached: Vec<u8>,
    /// Scratch space for the deterministic steps that run before an image is cached.
    canvas: augment::Scratch,
    /// The pixels of the latest `DynamicImage`.
    #[cfg(feature = "image")]
    converted: ndarray::Array3<u8>,
}

impl Decoder {
    /// Calls `work` with the pixels of `image`, using the cache's `slot` if there is one.
    ///
    /// The cache may already have applied the transform's first steps. In that case `work` also
    /// gets the steps that remain. Any error is given the image's path, if it has one.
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
        let (_, pixels) = match image {
            Image::File(path) => self.samples.file(path, reader)?,
            Image::Member(member) => self.samples.member(*member, reader)?,
            Image::Encoded(bytes) => self.samples.bytes(bytes, reader).map_err(Error::Decode)?,
            Image::Pixels(pixels) => {
                reader.check_pixels(&pixels.view()).map_err(Error::Decode)?;
                return Ok((pixels.view(), None));
            }
            #[cfg(feature = "image")]
            Image::Dynamic(image) => {
                let converted = crate::input::dynamic::pixels(image, reader);
                self.converted = converted.map_err(Error::Decode)?;
                return Ok((self.converted.view(), None));
            }
        };
        Ok(slot.and_then(|slot| slot.fill(&pixels, &mut self.canvas)).unwrap_or((pixels, None)))
    }
}
