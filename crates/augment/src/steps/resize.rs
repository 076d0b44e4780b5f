use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::sizes::{Target, check_filter, least_covering, times, with_shorter_side};
use crate::arguments::check_within;
use crate::step::{Behavior, Context, Dependence};
use crate::{Error, Interpolation, MAX_SIDE, Numbers, SettingError, Size};

/// Resizes the picture. With no setting, it stretches it to the size that is asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resize {
    /// (height, width), or one number for the shorter side.
    pub size: Option<Numbers<usize>>,
    /// By default the transform's filter.
    pub interpolation: Option<Interpolation>,
    /// The most that the longer side may be. Without a `size`, the longer side is this.
    pub max_size: Option<usize>,
    /// In place of `size`: keeps the proportions, and just covers this share of the size that is
    /// asked for.
    pub share: Option<f64>,
}

impl Resize {
    const fn target(&self) -> Target<'_> {
        Target { size: self.size.as_ref(), share: self.share }
    }

    fn shorter_side(&self) -> Option<usize> {
        self.size.as_ref().filter(|size| size.0.len() == 1).map(|size| size.0[0])
    }

    fn stretches(&self) -> bool {
        self.shorter_side().is_none() && self.max_size.is_none() && self.share.is_none()
    }

    fn resized(&self, image: Size, wanted: Option<Size>) -> Result<Size, SettingError> {
        let longer = |size: Size| size.height.max(size.width);
        Ok(match (self.shorter_side(), self.max_size) {
            (Some(shorter), most) => {
                let size = with_shorter_side(image, shorter);
                times(size, longer(size).min(most.unwrap_or(usize::MAX)), longer(size))
            }
            (None, Some(most)) => times(image, most, longer(image)),
            (None, None) if self.stretches() => self.target().resolve(wanted)?,
            (None, None) => {
                with_shorter_side(image, least_covering(image, self.target().resolve(wanted)?))
            }
        })
    }
}

impl Behavior for Resize {
    fn dependence(&self) -> Dependence {
        if self.interpolation == Some(Interpolation::Random) {
            Dependence::Chance
        } else if self.size.is_some() || self.max_size.is_some() {
            Dependence::Nothing
        } else {
            Dependence::WantedSize
        }
    }

    fn check(&self, like: Like) -> Result<(), SettingError> {
        self.target().check()?;
        check_filter(self.interpolation, like)?;
        let Some(most) = self.max_size else { return Ok(()) };
        let conflict = |first| Err(SettingError::Conflict { first, second: "max_size" });
        match self.shorter_side() {
            None if self.size.is_some() => conflict("a size of (height, width)"),
            None if self.share.is_some() => conflict("share"),
            side => check_within("max_size", most, side.unwrap_or(0) + 1..=MAX_SIDE),
        }
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.resized(context.canvas.size(), context.sample.wanted)?;
        context.resize(size, self.interpolation)
    }

    fn output_size(
        &self,
        input: Option<Size>,
        wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        if self.stretches() {
            return self.target().resolve(wanted).map(Some);
        }
        input.map(|image| self.resized(image, wanted)).transpose()
    }
}
