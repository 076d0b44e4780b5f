//! The mosaic step.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use super::detection::GRAY;
use super::sizes::{SizeSetting, scaled};
use crate::arguments::check_probability;
use crate::random::Distributions;
use crate::{Error, Numbers, Operation, SettingError, Size};

/// Ultralytics' mosaic: arranges the image and three others around a random point, on a canvas
/// twice as wide and high as `size`. [`RandomScaleShift`](super::RandomScaleShift) usually follows.
///
/// The other images are sampled with replacement from the same batch, after the preceding steps
/// have run on them. This step therefore works only in a loader.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mosaic {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
    /// The probability of a mosaic.
    pub p: f64,
    /// The colour where there is no image.
    pub fill: Numbers<u8>,
}

impl Default for Mosaic {
    fn default() -> Self {
        Self { size: None, p: 1.0, fill: GRAY.into() }
    }
}

impl Mosaic {
    fn doubled(&self, requested: Option<Size>) -> Result<Size, SettingError> {
        Ok(scaled(SizeSetting::own(self.size.as_ref()).resolve(requested)?, 2.0))
    }
}

impl Behavior for Mosaic {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        SizeSetting::own(self.size.as_ref()).check()?;
        check_probability(self.p)?;
        self.fill.to_fill().map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let Context { canvas, generator, sample, .. } = context;
        let size = self.doubled(sample.requested)?;
        let Some(last) = sample.partners.len().checked_sub(1) else {
            return Err(SettingError::NeedsPartners { step: "Mosaic" }.into());
        };
        if !generator.chance(self.p) {
            return Ok(());
        }
        let partners = [(); 3].map(|()| generator.up_to(last));
        let center = [size.width, size.height]
            .map(|side| (generator.uniform([0.25, 0.75]) * side as f64) as usize);
        let fill = self.fill.to_fill()?;
        canvas.make_mosaic(partners.map(|row| sample.partners[row]), center, size, fill)?;
        canvas.apply(Operation::Mosaic { partners, center, size, fill })
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        Ok(Some(self.doubled(requested)?).filter(|_| self.p == 1.0))
    }

    fn needs_partners(&self) -> bool {
        true
    }
}
