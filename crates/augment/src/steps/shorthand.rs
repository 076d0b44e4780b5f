//! The step behind a transform's `fit`, `rotate` and `flip` settings.

use std::ops::RangeInclusive;

use resample_ops::{Like, MAX_SIDE};
use serde::Serialize;

use super::behavior::{Behavior, Context};
use super::crop::random_box;
use super::sizes::{least_covering, with_shorter_side};
use super::{PadWidth, RandomResizedCrop, Rounding};
use crate::arguments::check_within;
use crate::error::check;
use crate::random::Distributions;
use crate::{Error, Motion, Operation, SettingError, Size};

/// Fits the image to the requested size, and then optionally rotates and flips it.
///
/// Unlike other steps, this uses the sample's main random stream. It draws the angle, the flip and
/// then the crop, in an order that must not change, because seeds keep their results across
/// releases.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Shorthand {
    /// How the image is brought to the requested size.
    pub fit: Fit,
    /// The largest rotation either way, in degrees. The corners are filled by repeating edge
    /// pixels.
    pub rotate: f64,
    /// The probability of a horizontal flip.
    pub flip: f64,
}

impl Shorthand {
    /// If the fit is deterministic, splits this into a step that only fits and a step that does the
    /// rest, so that the first can be cached.
    pub(crate) fn split(&self) -> Option<(Self, Self)> {
        let fit = Self { fit: self.fit.clone(), rotate: 0.0, flip: 0.0 };
        // The second step uses `Fit::Stretch`, which does nothing because the first step has
        // already produced the requested size.
        let rest = Self { fit: Fit::Stretch, ..*self };
        matches!(self.fit, Fit::CenterCrop { .. } | Fit::Stretch).then_some((fit, rest))
    }
}

/// How an image is brought to the batch's size.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fit {
    /// Torchvision's `Resize(resize_to)` and then `CenterCrop`.
    CenterCrop {
        /// The length of the shorter side before cropping. By default, the smallest that covers the
        /// requested size.
        resize_to: Option<usize>,
    },
    /// Torchvision's `RandomResizedCrop`.
    RandomCrop {
        /// The range of the crop's area, as a fraction of the image's.
        area: RangeInclusive<f64>,
        /// The range of the crop's aspect ratio (width / height).
        ratio: RangeInclusive<f64>,
    },
    /// Resizes to the full height, keeping the aspect ratio, and pads the right with zeros after
    /// normalising, as PaddleOCR's recognition does. An image that is too wide is squeezed.
    PadWidth,
    /// A plain resize.
    Stretch,
}

impl Default for Fit {
    fn default() -> Self {
        Self::CenterCrop { resize_to: None }
    }
}

impl Fit {
    /// The default fraction of the image that a random crop takes.
    pub const AREA: RangeInclusive<f64> = RandomResizedCrop::SCALE[0]..=RandomResizedCrop::SCALE[1];
    /// The default ratio of a random crop's width to its height.
    pub const RATIO: RangeInclusive<f64> =
        RandomResizedCrop::RATIO[0]..=RandomResizedCrop::RATIO[1];

    /// A centre crop after the shorter side is resized to `resize_to`.
    pub const fn center_crop(resize_to: usize) -> Self {
        Self::CenterCrop { resize_to: Some(resize_to) }
    }

    /// A random crop with torchvision's defaults: 8% to all of the area, at ratios of 3:4 to 4:3.
    pub const fn random_crop() -> Self {
        Self::RandomCrop { area: Self::AREA, ratio: Self::RATIO }
    }

    fn apply(&self, size: Size, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let image = context.canvas.size();
        match self {
            Self::CenterCrop { resize_to } => {
                let resize_to = resize_to.unwrap_or_else(|| least_covering(image, size));
                let resized = with_shorter_side(image, resize_to);
                if resized.height < size.height || resized.width < size.width {
                    return Err(Error::NotCovered { resize_to, resized, size });
                }
                context.resize(resized, None)?;
                context.canvas.apply(Motion::Crop(Rounding::Even.centre(size, resized)))
            }
            Self::RandomCrop { area, ratio } => {
                let part = random_box(image, ends(area), ends(ratio), &mut context.sample.shared);
                context.canvas.apply(Motion::Crop(part))?;
                context.resize(size, None)
            }
            Self::PadWidth => context.resize(PadWidth::unpadded(image, size), None),
            Self::Stretch => context.resize(size, None),
        }
    }
}

const fn ends(range: &RangeInclusive<f64>) -> [f64; 2] {
    [*range.start(), *range.end()]
}

impl Behavior for Shorthand {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        if let Fit::RandomCrop { area, ratio } = &self.fit {
            for (setting, [low, high], most, expected) in [
                ("area", ends(area), 1.0, "two rising numbers above 0 and up to 1"),
                ("ratio", ends(ratio), f64::MAX, "two rising numbers above 0"),
            ] {
                let is_valid = 0.0 < low && low <= high && high <= most;
                check(is_valid, setting, expected, format_args!("({low}, {high})"))?;
            }
        }
        check_within("rotate", self.rotate, 0.0..=180.0)?;
        check_within("flip", self.flip, 0.0..=1.0)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = context.sample.requested.ok_or(SettingError::NoSize)?;
        // The angle and the flip are always drawn, and drawn first, so that changing one setting
        // never changes another's random choices.
        let degrees = context.sample.shared.between(-self.rotate, self.rotate);
        let is_flipped = context.sample.shared.chance(self.flip);
        self.fit.apply(size, context)?;
        let operations = [
            (degrees != 0.0).then_some(Motion::RotateWithEdges { degrees }.into()),
            is_flipped.then_some(Motion::HorizontalFlip.into()),
            (self.fit == Fit::PadWidth).then_some(Operation::PadWidth { width: size.width }),
        ];
        operations.into_iter().flatten().try_for_each(|operation| context.canvas.apply(operation))
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        let size = requested.ok_or(SettingError::NoSize)?;
        if let Fit::CenterCrop { resize_to: Some(resize_to) } = self.fit {
            let least = size.height.min(size.width);
            let expected = format_args!("from {least} to {MAX_SIDE} to cover the size {size}");
            check((least..=MAX_SIDE).contains(&resize_to), "resize_to", expected, resize_to)?;
        }
        Ok(Some(size))
    }
}
