//! SIMD kernels for contiguous 8-bit images with one channel or three interleaved channels.
//!
//! Every kernel gives the same bytes on every instruction set, and accepts any number of pixels.
//! Closures are marked `#[inline(always)]` because one that is not inlined is compiled without the
//! caller's target features.

mod bits;
mod enhance;
mod flip;
mod gray;
mod hsv_gains;
mod hue;
mod lanes;
mod noise;
#[cfg(test)]
mod reference;
mod statistics;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use bits::{invert_from, keep_bits};
pub(crate) use enhance::{blend_from, saturate, sharpen};
pub(crate) use flip::flip_rows;
pub(crate) use gray::{from_gray, luma_sum, to_gray};
pub(crate) use hsv_gains::{HUES, look_up_hsv};
pub(crate) use hue::shift_hue;
pub(crate) use noise::decrement_half;
pub(crate) use statistics::{extremes, histograms};
pub(crate) use table::{Table, has_fast_look_up, look_up};

/// The order of a colour pixel's three channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ChannelOrder {
    /// Red, green, blue, as in Pillow.
    #[default]
    Rgb,
    /// Blue, green, red, as in OpenCV.
    Bgr,
}

impl ChannelOrder {
    /// Reorders channels from this order to RGB. It is its own inverse, so it also converts back.
    #[inline(always)]
    fn arrange<T>(self, [first, green, last]: [T; 3]) -> [T; 3] {
        match self {
            Self::Rgb => [first, green, last],
            Self::Bgr => [last, green, first],
        }
    }
}
