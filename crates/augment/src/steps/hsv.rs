//! Ultralytics' colour jitter step.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use crate::arguments::check_within;
use crate::random::Distributions;
use crate::{Error, HsvGains, Operation, SettingError};

/// Ultralytics' jitter of hue, saturation and value. The defaults are those that it trains with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomHSV {
    /// The largest hue shift in either direction, as a fraction of the hue circle.
    pub hgain: f64,
    /// The largest relative change of saturation.
    pub sgain: f64,
    /// The largest relative change of value (brightness).
    pub vgain: f64,
}

impl Default for RandomHSV {
    fn default() -> Self {
        Self { hgain: 0.015, sgain: 0.7, vgain: 0.4 }
    }
}

impl Behavior for RandomHSV {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("hgain", self.hgain, 0.0..=1.0)?;
        check_within("sgain", self.sgain, 0.0..=1.0)?;
        check_within("vgain", self.vgain, 0.0..=1.0)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let gains = [self.hgain, self.sgain, self.vgain];
        // Skip the operation, because the round trip through 8-bit HSV is lossy even with zero
        // gains.
        if gains == [0.0; 3] {
            return Ok(());
        }
        let [hue, saturation, value] = gains.map(|gain| context.generator.uniform([-gain, gain]));
        let gains = HsvGains { hue, saturation: 1.0 + saturation, value: 1.0 + value };
        context.canvas.apply(Operation::Hsv(gains))
    }
}
