//! The Gaussian blur step.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use crate::error::check;
use crate::random::Distributions;
use crate::{Error, Numbers, Operation, SettingError, Size};

/// The longest side of a blur's kernel.
pub const MAX_KERNEL_SIZE: usize = 1023;
/// The largest standard deviation of a blur.
pub const MAX_SIGMA: f64 = 256.0;

/// Blurs with a Gaussian of random width.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GaussianBlur {
    /// The kernel's odd side lengths: (width, height) as in torchvision, or one number for both.
    /// `None` selects Pillow's `ImageFilter.GaussianBlur`, which DINO and MoCo use.
    pub kernel_size: Option<Numbers<usize>>,
    /// The standard deviation, or its range. By default 0.1 to 2.
    pub sigma: Numbers<f64>,
}

impl Default for GaussianBlur {
    fn default() -> Self {
        Self { kernel_size: None, sigma: (0.1, 2.0).into() }
    }
}

impl GaussianBlur {
    fn kernel(&self) -> Result<Option<Size>, SettingError> {
        let Some(sides) = &self.kernel_size else { return Ok(None) };
        let is_valid = matches!(sides.0.len(), 1 | 2)
            && sides.0.iter().all(|&side| side % 2 == 1 && side <= MAX_KERNEL_SIZE);
        let expected = format_args!("one or two odd numbers up to {MAX_KERNEL_SIZE}");
        check(is_valid, "kernel_size", expected, sides)?;
        Ok(Some(Size { height: sides.0[sides.0.len() - 1], width: sides.0[0] }))
    }

    fn sigmas(&self) -> Result<[f64; 2], SettingError> {
        let range = self.sigma.to_range("sigma", 0.0..=MAX_SIGMA, |sigma| [sigma; 2])?;
        check(range[0] > 0.0 || self.kernel_size.is_none(), "sigma", "above 0", &self.sigma)?;
        Ok(range)
    }
}

impl Behavior for GaussianBlur {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        self.kernel()?;
        self.sigmas().map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let sigma = context.generator.uniform(self.sigmas()?);
        context.canvas.apply(Operation::GaussianBlur { kernel_size: self.kernel()?, sigma })
    }
}
