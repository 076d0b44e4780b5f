//! Turns the samples that a file stores into the pixels that are displayed.

use crate::alpha::Alpha;
use crate::buffer::PixelBuffer;
use crate::color::{Color, luma};
use crate::error::Result;
use crate::palette::Palette;

/// What the bytes that a codec left in the buffer mean.
pub(crate) enum Samples {
    /// Grey or RGB, with or without straight alpha.
    Direct,
    /// Grey or RGB, with premultiplied alpha.
    Premultiplied,
    /// Indices into a palette.
    Indexed(Box<Palette>),
}

impl Samples {
    /// Leaves opaque grey or RGB pixels in the buffer.
    pub(crate) fn make_opaque(self, buffer: &mut PixelBuffer, alpha: Alpha) -> Result<()> {
        match self {
            Self::Direct => {}
            Self::Premultiplied => alpha.unpremultiply(buffer)?,
            Self::Indexed(palette) => return palette.expand(buffer, alpha),
        }
        alpha.remove_channel(buffer)
    }
}

/// Converts grey or RGB pixels to `color`.
pub(crate) fn convert_color(buffer: &mut PixelBuffer, color: Color, keep_gray: bool) -> Result<()> {
    match (buffer.channels, color) {
        (1, Color::Rgb | Color::Bgr) if !keep_gray => buffer.map(|[gray]| [gray; 3]),
        (3, Color::Bgr) => buffer.map(|[red, green, blue]| [blue, green, red]),
        (3, Color::Gray) => buffer.map(|pixel| [luma(pixel)]),
        _ => Ok(()),
    }
}
