//! The first step: an image's size, and then no more of its pixels than the fit needs.

use image_dataset::{EncodedImage, FileBuffer, ImageReader, PixelBuffer, Region};
use ndarray::{ArrayView3, s};
use resample_ops::Rect;
use sampling::Size;

use super::fit::Placement;
use crate::cache::Slot;
use crate::{Error, Image};

pub(super) enum Input<'a> {
    Encoded(EncodedImage<'a>),
    Decoded(ArrayView3<'a, u8>),
}

impl<'a> Input<'a> {
    pub(super) fn open(
        image: &'a Image<'_>,
        reader: &ImageReader,
        slot: Option<Slot<'a>>,
        file: &'a mut FileBuffer,
        buffer: &mut PixelBuffer,
    ) -> Result<Self, Error> {
        if let Some(pixels) = slot.and_then(Slot::get) {
            return Ok(Self::Decoded(pixels));
        }
        let channels = reader.output_color().channels();
        let encoded = match image {
            Image::File(path) => reader.open(path, file)?,
            Image::Encoded(bytes) => reader.open_bytes(bytes).map_err(Error::Decode)?,
            Image::Pixels(pixels) => {
                if pixels.is_empty() || ![1, channels].contains(&pixels.dim().2) {
                    return Err(Error::ImageShape { shape: pixels.dim().into(), channels });
                }
                return Ok(Self::Decoded(pixels.view()));
            }
        };
        let kept = slot.and_then(|slot| slot.fill(&encoded, channels, buffer));
        Ok(kept.map_or(Self::Encoded(encoded), Self::Decoded))
    }

    pub(super) fn size(&self) -> Size {
        let (height, width) = match self {
            Self::Encoded(image) => (image.header().height(), image.header().width()),
            Self::Decoded(pixels) => (pixels.dim().0, pixels.dim().1),
        };
        Size { height, width }
    }

    /// The placement's crop. Outside the part that is needed, it may hold anything.
    pub(super) fn crop(
        self,
        &Placement { crop, needed, .. }: &Placement,
        buffer: &'a mut PixelBuffer,
    ) -> Result<ArrayView3<'a, u8>, Error> {
        let Rect { left, top, right, bottom } = needed;
        let frame = match self {
            Self::Encoded(image) => image
                .decode_in_frame(Region { left, top, right, bottom }, buffer)
                .map_err(Error::Decode)?,
            Self::Decoded(pixels) => pixels,
        };
        Ok(frame.slice_move(s![crop.top..crop.bottom, crop.left..crop.right, ..]))
    }
}
