//! Colour steps that have settings other than a probability.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context, Dependence};
use crate::arguments::{check_probability, check_within};
use crate::error::check;
use crate::random::Distributions;
use crate::{Error, Numbers, Operation, SettingError, Tone};

/// The largest enhancement factor. A larger one would give the same 8-bit values.
const MAX_FACTOR: f64 = 1000.0;

/// Changes brightness, contrast, saturation and hue by random amounts, in random order.
///
/// Each setting is a range (low, high), or one number `x`. For the three factors, `x` means the
/// range from `max(0, 1 - x)` to `1 + x`. For hue it means `-x` to `x`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColorJitter {
    /// The factor by which pixel values are multiplied.
    pub brightness: Numbers<f64>,
    /// The factor by which each value's distance from the image's mean grey is multiplied.
    pub contrast: Numbers<f64>,
    /// The factor by which each value's distance from its pixel's luma is multiplied.
    pub saturation: Numbers<f64>,
    /// The hue shift, as a fraction of the full hue circle, from -0.5 to 0.5.
    pub hue: Numbers<f64>,
}

impl Default for ColorJitter {
    fn default() -> Self {
        let none = || 0.0.into();
        Self { brightness: none(), contrast: none(), saturation: none(), hue: none() }
    }
}

impl ColorJitter {
    /// The ranges of brightness, contrast, saturation and hue. A range that would change nothing is
    /// `None`.
    fn ranges(&self) -> Result<[Option<[f64; 2]>; 4], SettingError> {
        let factors = |setting, numbers: &Numbers<f64>| {
            let range = numbers
                .to_range(setting, 0.0..=MAX_FACTOR, |by| [(1.0 - by).max(0.0), 1.0 + by])?;
            Ok((range != [1.0; 2]).then_some(range))
        };
        let shifts = self.hue.to_range("hue", -0.5..=0.5, |by| [-by, by])?;
        Ok([
            factors("brightness", &self.brightness)?,
            factors("contrast", &self.contrast)?,
            factors("saturation", &self.saturation)?,
            (shifts != [0.0; 2]).then_some(shifts),
        ])
    }
}

impl Behavior for ColorJitter {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        self.ranges().map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let generator = &mut context.generator;
        let [brightness, contrast, saturation, hue] =
            self.ranges()?.map(|range| range.map(|range| generator.uniform(range)));
        let mut operations = [
            brightness.map(|factor| Tone::Brightness { factor }.into()),
            contrast.map(|factor| Tone::Contrast { factor }.into()),
            saturation.map(|factor| Operation::Saturation { factor }),
            hue.map(|shift| Operation::Hue { shift }),
        ];
        for last in 1..operations.len() {
            operations.swap(last, generator.up_to(last));
        }
        operations.into_iter().flatten().try_for_each(|operation| context.canvas.apply(operation))
    }
}

/// Makes the image grey.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grayscale {
    /// 1 or 3. It is accepted for compatibility with torchvision, and has no effect: the result
    /// always has the transform's number of channels.
    pub num_output_channels: Option<usize>,
}

impl Behavior for Grayscale {
    fn dependence(&self) -> Dependence {
        Dependence::Nothing
    }

    fn check(&self, _: Like) -> Result<(), SettingError> {
        let channels = self.num_output_channels.unwrap_or(1);
        check(matches!(channels, 1 | 3), "num_output_channels", "1 or 3", channels)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        context.canvas.apply(Operation::Grayscale)
    }
}

/// Inverts the pixel values at or above a threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomSolarize {
    /// The lowest value that is inverted, on the scale of 0 to 255. By default 128.
    pub threshold: f64,
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
}

impl Default for RandomSolarize {
    fn default() -> Self {
        Self { threshold: 128.0, p: 0.5 }
    }
}

impl Behavior for RandomSolarize {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("threshold", self.threshold, 0.0..=256.0)?;
        check_probability(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        context.maybe(self.p, Tone::Solarize { threshold: self.threshold })
    }
}

/// Clears the low bits of each pixel value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomPosterize {
    /// How many bits are kept, from 0 to 8. By default 4.
    pub bits: u8,
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
}

impl Default for RandomPosterize {
    fn default() -> Self {
        Self { bits: 4, p: 0.5 }
    }
}

impl Behavior for RandomPosterize {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("bits", self.bits, 0..=8)?;
        check_probability(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        context.maybe(self.p, Tone::Posterize { bits: self.bits })
    }
}

/// Sharpens or smooths the image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomAdjustSharpness {
    /// 0 smooths, 1 changes nothing, and more sharpens. By default 2.
    pub sharpness_factor: f64,
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
}

impl Default for RandomAdjustSharpness {
    fn default() -> Self {
        Self { sharpness_factor: 2.0, p: 0.5 }
    }
}

impl Behavior for RandomAdjustSharpness {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("sharpness_factor", self.sharpness_factor, 0.0..=MAX_FACTOR)?;
        check_probability(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        context.maybe(self.p, Operation::Sharpness { factor: self.sharpness_factor })
    }
}
