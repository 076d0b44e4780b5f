//! Removes transparency, by compositing the image over a background or by dropping its alpha.

use serde::{Deserialize, Serialize};

use crate::buffer::PixelBuffer;
use crate::color::multiply;
use crate::error::Result;

/// How an image's transparency is removed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alpha {
    /// The image is composited over white. If the result would be entirely white, as with white
    /// text on a transparent background, it is composited over black instead.
    #[default]
    White,
    /// The image is composited over black.
    Black,
    /// Alpha is ignored, so transparent pixels show their stored colours. This is what Pillow's
    /// `convert`, OpenCV and torchvision do.
    Drop,
}

impl Alpha {
    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Composites one channel of one pixel. It has no branch, so that loops over it vectorise.
    #[inline(always)]
    pub(crate) fn blend(self, level: u8, alpha: u8) -> u8 {
        let background = u8::from(self == Self::White) * 255;
        let alpha = alpha | (u8::from(self == Self::Drop) * 255);
        // The background is 0 or 255, so XOR with it gives the distance from it. Scale that by
        // alpha.
        background ^ multiply(background ^ level, alpha)
    }

    /// Makes an image opaque by calling `composite` with the background to use. `composite` must
    /// rewrite the buffer exactly once, so that swapping the buffers undoes it if another
    /// background is needed.
    pub(crate) fn flatten(
        self,
        buffer: &mut PixelBuffer,
        composite: impl Fn(&mut PixelBuffer, Self) -> Result<()>,
    ) -> Result<()> {
        let channels = buffer.channels;
        composite(buffer, self)?;
        if self == Self::White && buffer.is_uniform(255) {
            buffer.swap(channels);
            composite(buffer, Self::Black)?;
            // An image that is blank on both backgrounds is fully transparent, and stays white.
            if buffer.is_uniform(0) {
                buffer.swap(channels);
                composite(buffer, Self::White)?;
            }
        }
        Ok(())
    }

    /// Removes the alpha channel, if there is one.
    pub(crate) fn remove_channel(self, buffer: &mut PixelBuffer) -> Result<()> {
        match buffer.channels {
            2 => self.flatten(buffer, |buffer, mode| {
                buffer.map(move |[gray, alpha]| [mode.blend(gray, alpha)])
            }),
            4 => self.flatten(buffer, |buffer, mode| {
                buffer.map(move |[red, green, blue, alpha]| {
                    [mode.blend(red, alpha), mode.blend(green, alpha), mode.blend(blue, alpha)]
                })
            }),
            _ => Ok(()),
        }
    }

    /// Turns premultiplied alpha into straight alpha.
    pub(crate) fn unpremultiply(self, buffer: &mut PixelBuffer) -> Result<()> {
        let divide = |level: u8, alpha: u8| {
            // Pillow rounds down, which `Drop` must match. The other modes round to nearest, so
            // that `blend` gives back the stored level.
            let half = if self == Self::Drop { 0 } else { u16::from(alpha / 2) };
            (u16::from(level) * 255 + half).checked_div(alpha.into()).unwrap_or(0).min(255) as u8
        };
        if buffer.channels == 2 {
            return buffer.map(|[gray, alpha]| [divide(gray, alpha), alpha]);
        }
        buffer.map(|[red, green, blue, alpha]| {
            [divide(red, alpha), divide(green, alpha), divide(blue, alpha), alpha]
        })
    }
}
