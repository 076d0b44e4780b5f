//! The resizing step.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context, Dependence};
use super::sizes::{
    SizeSetting, check_filter, least_covering, scale_by_fraction, with_shorter_side,
};
use crate::arguments::check_within;
use crate::{Error, Interpolation, MAX_SIDE, Numbers, SettingError, Size};

/// Resizes the image. With default settings it stretches the image to the requested size.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resize {
    /// (height, width), or one number for the shorter side.
    pub size: Option<Numbers<usize>>,
    /// The interpolation filter. By default the transform's.
    pub interpolation: Option<Interpolation>,
    /// The upper limit on the longer side. Without a `size`, the longer side is resized to exactly
    /// this.
    pub max_size: Option<usize>,
    /// An alternative to `size`: keeps the aspect ratio, and resizes to the smallest size that
    /// covers this fraction of the requested size.
    pub share: Option<f64>,
}

impl Resize {
    const fn size_setting(&self) -> SizeSetting<'_> {
        SizeSetting { size: self.size.as_ref(), share: self.share }
    }

    fn shorter_side(&self) -> Option<usize> {
        self.size.as_ref().filter(|size| size.0.len() == 1).map(|size| size.0[0])
    }

    fn stretches(&self) -> bool {
        self.shorter_side().is_none() && self.max_size.is_none() && self.share.is_none()
    }

    fn resized(&self, image: Size, requested: Option<Size>) -> Result<Size, SettingError> {
        let longer = |size: Size| size.height.max(size.width);
        Ok(match (self.shorter_side(), self.max_size) {
            (Some(shorter), most) => {
                let size = with_shorter_side(image, shorter);
                scale_by_fraction(size, longer(size).min(most.unwrap_or(usize::MAX)), longer(size))
            }
            (None, Some(most)) => scale_by_fraction(image, most, longer(image)),
            (None, None) if self.stretches() => self.size_setting().resolve(requested)?,
            (None, None) => with_shorter_side(
                image,
                least_covering(image, self.size_setting().resolve(requested)?),
            ),
        })
    }
}

impl Behavior for Resize {
    fn dependence(&self) -> Dependence {
        if self.interpolation == Some(Interpolation::Random) {
            Dependence::Random
        } else if self.size.is_some() || self.max_size.is_some() {
            Dependence::Nothing
        } else {
            Dependence::RequestedSize
        }
    }

    fn check(&self, like: Like) -> Result<(), SettingError> {
        self.size_setting().check()?;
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
        let size = self.resized(context.canvas.size(), context.sample.requested)?;
        context.resize(size, self.interpolation)
    }

    fn output_size(
        &self,
        input: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        if self.stretches() {
            return self.size_setting().resolve(requested).map(Some);
        }
        input.map(|image| self.resized(image, requested)).transpose()
    }
}
