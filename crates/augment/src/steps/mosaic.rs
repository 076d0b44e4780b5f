use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::detection::GRAY;
use super::sizes::{Target, scaled};
use crate::arguments::check_chance;
use crate::random::Draws;
use crate::step::{Behavior, Context};
use crate::{Error, Numbers, Operation, SettingError, Size};

/// Ultralytics' mosaic: lays the picture and three others around a random point, in a picture whose
/// sides are twice those of `size`. [`RandomScaleShift`](super::RandomScaleShift) usually follows.
///
/// The others are drawn with replacement from the picture's own batch, as the steps before this one
/// left them. So it runs only in a loader.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mosaic {
    /// (height, width), or one number for both. By default the size that is asked for.
    pub size: Option<Numbers<usize>>,
    /// The chance of a mosaic.
    pub p: f64,
    /// The colour where there is no picture.
    pub fill: Numbers<u8>,
}

impl Default for Mosaic {
    fn default() -> Self {
        Self { size: None, p: 1.0, fill: GRAY.into() }
    }
}

impl Mosaic {
    fn doubled(&self, wanted: Option<Size>) -> Result<Size, SettingError> {
        Ok(scaled(Target::own(self.size.as_ref()).resolve(wanted)?, 2.0))
    }
}

impl Behavior for Mosaic {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        Target::own(self.size.as_ref()).check()?;
        check_chance(self.p)?;
        self.fill.to_fill().map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let Context { canvas, generator, sample, .. } = context;
        let size = self.doubled(sample.wanted)?;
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
        wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        Ok(Some(self.doubled(wanted)?).filter(|_| self.p == 1.0))
    }

    fn needs_partners(&self) -> bool {
        true
    }
}
