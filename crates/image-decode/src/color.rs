//! Colour conversions, rounded as Pillow rounds them.

use serde::{Deserialize, Serialize};

/// The channels of a decoded image.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Color {
    /// Red, green, blue.
    #[default]
    Rgb,
    /// Blue, green, red, which is OpenCV's order.
    Bgr,
    /// One grey channel, as in Pillow's mode `L`.
    Gray,
}

impl Color {
    /// How many channels there are.
    pub const fn channels(self) -> usize {
        if matches!(self, Self::Gray) { 1 } else { 3 }
    }
}

/// Converts RGB to grey, with the weights of ITU-R BT.601 in 16-bit fixed point.
#[inline(always)]
pub(crate) fn luma([red, green, blue]: [u8; 3]) -> u8 {
    let sum = u32::from(red) * 19_595 + u32::from(green) * 38_470 + u32::from(blue) * 7_471;
    ((sum + 0x8000) >> 16) as u8
}

/// Returns `first * second / 255`, rounded to the nearest integer.
#[inline(always)]
pub(crate) fn multiply(first: u8, second: u8) -> u8 {
    ((u16::from(first) * u16::from(second) + 127) / 255) as u8
}

pub(crate) fn from_cmyk([cyan, magenta, yellow, black]: [u8; 4]) -> [u8; 3] {
    [cyan, magenta, yellow].map(|ink| multiply(255 - ink, 255 - black))
}
