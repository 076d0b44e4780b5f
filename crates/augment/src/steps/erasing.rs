//! The random erasing step.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use super::crop::{ATTEMPTS, RATIOS, random_size};
use crate::arguments::{check_probability, check_range};
use crate::error::check;
use crate::random::Distributions;
use crate::{Erasure, Error, Numbers, Operation, Paint, SettingError, Size};

/// Fills a random rectangle with a constant or with noise. It works on normalised pixels, so it
/// must be the last step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomErasing {
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
    /// The range of the rectangle's area, as a fraction of the image's. By default 0.02 to 0.33.
    pub scale: [f64; 2],
    /// The range of the rectangle's aspect ratio (height / width). By default 0.3 to 3.3.
    pub ratio: [f64; 2],
    /// What the rectangle is filled with. By default 0.
    pub value: ErasingValue,
}

/// What [`RandomErasing`] fills its rectangle with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "expected a number, three numbers or \"random\"")]
pub enum ErasingValue {
    /// Standard normal noise.
    Random,
    /// One value, or one for each channel.
    #[serde(untagged)]
    Constant(Numbers<f64>),
}

impl Default for RandomErasing {
    fn default() -> Self {
        let value = ErasingValue::Constant(0.0.into());
        Self { p: 0.5, scale: [0.02, 0.33], ratio: [0.3, 3.3], value }
    }
}

impl RandomErasing {
    pub(crate) fn check_output(&self, channels: usize, is_uint8: bool) -> Result<(), SettingError> {
        const BYTES: &str = "integers from 0 to 255 for uint8 pixels";
        let ErasingValue::Constant(values) = &self.value else {
            return check(!is_uint8, "value", BYTES, "noise");
        };
        let are_bytes = values.0.iter().all(|&value| f64::from(value as u8) == value);
        check(are_bytes || !is_uint8, "value", BYTES, values)?;
        check(values.0.len() <= channels, "value", "one number for a grey image", values)
    }
}

impl Behavior for RandomErasing {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_probability(self.p)?;
        check_range("scale", self.scale, 0.0..=1.0)?;
        check_range("ratio", self.ratio, RATIOS)?;
        let ErasingValue::Constant(values) = &self.value else { return Ok(()) };
        let is_valid =
            matches!(values.0.len(), 1 | 3) && values.0.iter().all(|it| it.abs() <= 65504.0);
        check(is_valid, "value", "\"random\", or one or three numbers that fit float16", values)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let image = context.canvas.size();
        let generator = &mut context.generator;
        if !generator.chance(self.p) {
            return Ok(());
        }
        let widths_over_heights = [1.0 / self.ratio[1], 1.0 / self.ratio[0]];
        let fits = |size: &Size| size.height < image.height && size.width < image.width;
        let mut sizes =
            (0..ATTEMPTS).map(|_| random_size(image, self.scale, widths_over_heights, generator));
        let Some(size) = sizes.find(fits) else { return Ok(()) };
        let rect = generator.place(size, image);
        let paint = match &self.value {
            ErasingValue::Random => Paint::Noise(generator.next_u64()),
            ErasingValue::Constant(Numbers(values)) => {
                Paint::Value([0, 1, 2].map(|channel| values[channel % values.len()] as f32))
            }
        };
        context.canvas.apply(Operation::Erase(Erasure { rect, paint }))
    }

    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        Ok(Some("RandomErasing"))
    }
}
