//! The steps of PaddleOCR's recognition input that have no counterpart in torchvision.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use super::sizes::SizeSetting;
use crate::arguments::check_probability;
use crate::random::Distributions;
use crate::rects::rect;
use crate::{Error, Motion, Numbers, Operation, SettingError, Size};

/// The largest number of rows that [`TrimRows`] removes.
const MAX_TRIMMED: usize = 8;

/// Whether an image of text is large enough to stay legible after warping or trimming.
pub(super) fn is_large_enough(size: Size) -> bool {
    size.height.min(size.width) >= 20
}

/// Removes 1 to 8 rows from the top or the bottom, as PaddleOCR's `RecAug` does. An image with a
/// side under 20 pixels is left unchanged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrimRows {
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
}

impl Default for TrimRows {
    fn default() -> Self {
        Self { p: 0.5 }
    }
}

impl Behavior for TrimRows {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_probability(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = context.canvas.size();
        if !context.generator.chance(self.p) || !is_large_enough(size) {
            return Ok(());
        }
        let rows = 1 + context.generator.up_to(MAX_TRIMMED - 1);
        let top = if context.generator.chance(0.5) { rows } else { 0 };
        context.canvas.apply(Motion::Crop(rect(
            0,
            top,
            Size { height: size.height - rows, ..size },
        )))
    }

    fn output_size(
        &self,
        input: Option<Size>,
        _: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        Ok(input.filter(|_| self.p == 0.0))
    }
}

/// Subtracts 1 from a random half of the pixel values. This is the net effect of the Gaussian noise
/// in PaddleOCR's `RecAug`, which is much smaller than 1 and is then truncated to an integer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaintNoise {
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
}

impl Default for FaintNoise {
    fn default() -> Self {
        Self { p: 0.5 }
    }
}

impl Behavior for FaintNoise {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_probability(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let seed = context.generator.next_u64();
        context.maybe(self.p, Operation::FaintNoise { seed })
    }
}

/// Resizes to the full height, keeping the aspect ratio, as PaddleOCR's `RecResizeImg` does. An
/// image that is too wide is squeezed. The remaining width is padded with zeros after normalising,
/// so this must be the last step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PadWidth {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
}

impl PadWidth {
    const fn size_setting(&self) -> SizeSetting<'_> {
        SizeSetting { size: self.size.as_ref(), share: None }
    }

    /// The size to which an image of size `image` is resized before it is padded to `size`.
    pub(super) fn unpadded(image: Size, size: Size) -> Size {
        let ratio = image.width as f64 / image.height as f64;
        let width = (size.height as f64 * ratio).ceil() as usize;
        Size { width: width.min(size.width), ..size }
    }
}

impl Behavior for PadWidth {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        self.size_setting().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.size_setting().resolve(context.sample.requested)?;
        context.resize(Self::unpadded(context.canvas.size(), size), None)?;
        context.canvas.apply(Operation::PadWidth { width: size.width })
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.size_setting().resolve(requested).map(Some)
    }

    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        Ok(Some("PadWidth"))
    }
}
