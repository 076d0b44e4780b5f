//! Normalisation with a mean and a standard deviation, and the pixel types that it can produce.

use std::{array, fmt};

use batch_structure::{DType, Element};
use half::f16;
use image_dataset::Color;
use serde::Serialize;

use crate::SettingError;

/// The statistics of ImageNet, for RGB, with which most published models were trained.
pub const IMAGENET: Normalize = Normalize {
    mean: PerChannel::Each([0.485, 0.456, 0.406]),
    std: PerChannel::Each([0.229, 0.224, 0.225]),
};

/// Maps each 8-bit value to `(value / 255 - mean) / std`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Normalize {
    /// The mean to subtract, for pixel values on the scale of 0 to 1.
    pub mean: PerChannel,
    /// The standard deviation to divide by, for pixel values on the scale of 0 to 1.
    pub std: PerChannel,
}

impl Default for Normalize {
    fn default() -> Self {
        Self::new(0.0, 1.0)
    }
}

impl Normalize {
    /// Creates a normalisation. `mean` and `std` are each one number, or an array of three.
    pub fn new(mean: impl Into<PerChannel>, std: impl Into<PerChannel>) -> Self {
        Self { mean: mean.into(), std: std.into() }
    }

    pub(crate) fn check(self, dtype: DType, color: Color) -> Result<(), SettingError> {
        if dtype == DType::U8 {
            return Err(SettingError::Unused { setting: "mean or std", needs: "a float dtype" });
        }
        let ranges = [
            ("mean", self.mean, -1.0, "from -1 to 1"),
            ("std", self.std, 1e-37, "from 1e-37 to 1"),
        ];
        for (setting, values, least, range) in ranges {
            let suits_color = color != Color::Gray || matches!(values, PerChannel::All(_));
            SettingError::check(suits_color, setting, "one number for a grey image", values)?;
            let is_valid = (0..3).all(|channel| (least..=1.0).contains(&values.of(channel)));
            let expected = format_args!("{range}, since pixel values are first divided by 255");
            SettingError::check(is_valid, setting, expected, values)?;
        }
        Ok(())
    }

    pub(super) fn channels<T: Pixel>(self) -> [Channel<T>; 3] {
        array::from_fn(|channel| {
            let (mean, std) = (self.mean.of(channel), self.std.of(channel));
            let table = array::from_fn(|byte| T::from_byte(byte as u8, mean, std));
            Channel { mean, std, table }
        })
    }

    /// Inverts the normalisation of `pixel`, rounding to the nearest 8-bit value.
    pub(super) fn undo<T: Pixel>(self, pixel: T, channel: usize) -> u8 {
        pixel.to_byte(self.mean.of(channel), self.std.of(channel))
    }
}

/// The normalisation of one channel.
#[derive(Debug)]
pub(super) struct Channel<T> {
    mean: f32,
    std: f32,
    table: [T; 256],
}

impl<T: Pixel> Channel<T> {
    /// Returns the function that normalises a value. Vectorised division is three times as fast as
    /// a table look-up, but `f16` conversion does not vectorise, so it uses the table.
    #[inline(always)]
    pub(super) fn converter(&self) -> impl Fn(u8) -> T {
        let Self { mean, std, ref table } = *self;
        move |byte| match T::DTYPE {
            DType::F16 => table[usize::from(byte)],
            _ => T::from_byte(byte, mean, std),
        }
    }
}

/// Returns exactly `f32::from(byte) / 255.0`, without a division, which would bound the speed of
/// normalising. The reciprocal is split in two, and the product with the high part is exact.
#[inline(always)]
fn divide_by_255(byte: u8) -> f32 {
    const HIGH: f32 = 257.0 / 65536.0;
    const LOW: f32 = (1.0 / 255.0 - HIGH as f64) as f32;
    f32::from(byte) * HIGH + f32::from(byte) * LOW
}

/// One number for all channels, or one for each.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum PerChannel {
    All(f32),
    Each([f32; 3]),
}

impl PerChannel {
    pub(crate) fn to_vec(self) -> Vec<f32> {
        match self {
            Self::All(value) => vec![value],
            Self::Each(values) => values.into(),
        }
    }

    fn of(self, channel: usize) -> f32 {
        match self {
            Self::All(value) => value,
            Self::Each(values) => values[channel],
        }
    }
}

impl From<f32> for PerChannel {
    fn from(value: f32) -> Self {
        Self::All(value)
    }
}

impl From<[f32; 3]> for PerChannel {
    fn from(values: [f32; 3]) -> Self {
        Self::Each(values)
    }
}

impl fmt::Display for PerChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All(value) => write!(f, "{value}"),
            Self::Each(values) => write!(f, "{values:?}"),
        }
    }
}

/// A type that batches can hold their pixels in: `f32`, [`f16`](struct@f16) or `u8`.
pub trait Pixel: Element + fmt::Debug + bytemuck::Pod + Send + Sync + sealed::Convert {}

impl Pixel for f32 {}
impl Pixel for f16 {}
impl Pixel for u8 {}

mod sealed {
    use half::f16;

    pub trait Convert {
        fn from_byte(byte: u8, mean: f32, std: f32) -> Self;
        fn to_byte(self, mean: f32, std: f32) -> u8;
        fn from_f32(value: f32) -> Self;
        fn to_f32(self) -> f32;
    }

    impl Convert for f32 {
        /// The result is bit-identical to that of torchvision's and PaddleOCR's `f32` operations.
        #[inline(always)]
        fn from_byte(byte: u8, mean: f32, std: f32) -> Self {
            (super::divide_by_255(byte) - mean) / std
        }

        fn to_byte(self, mean: f32, std: f32) -> u8 {
            ((self * std + mean) * 255.0 + 0.5) as u8
        }

        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            value
        }

        #[inline(always)]
        fn to_f32(self) -> f32 {
            self
        }
    }

    impl Convert for f16 {
        fn from_byte(byte: u8, mean: f32, std: f32) -> Self {
            Self::from_f32(f32::from_byte(byte, mean, std))
        }

        fn to_byte(self, mean: f32, std: f32) -> u8 {
            self.to_f32().to_byte(mean, std)
        }

        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            Self::from_f32(value)
        }

        #[inline(always)]
        fn to_f32(self) -> f32 {
            self.into()
        }
    }

    impl Convert for u8 {
        #[inline(always)]
        fn from_byte(byte: u8, _mean: f32, _std: f32) -> Self {
            byte
        }

        fn to_byte(self, _mean: f32, _std: f32) -> u8 {
            self
        }

        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            value as Self
        }

        #[inline(always)]
        fn to_f32(self) -> f32 {
            self.into()
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_byte_is_divided_exactly() {
        for byte in 0..=255 {
            assert_eq!(super::divide_by_255(byte), f32::from(byte) / 255.0, "{byte}");
        }
    }
}
