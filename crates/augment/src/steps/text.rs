//! The steps of PaddleOCR's recognition input that have no counterpart in torchvision.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::sizes::Target;
use crate::arguments::check_chance;
use crate::motion::rect;
use crate::random::Draws;
use crate::step::{Behavior, Context};
use crate::{Error, Motion, Numbers, Operation, SettingError, Size};

/// The most rows that [`TrimRows`] takes off.
const MAX_TRIMMED: usize = 8;

/// Whether a picture of text can be warped or trimmed, and still be read.
pub(super) fn is_large_enough(size: Size) -> bool {
    size.height.min(size.width) >= 20
}

/// Takes 1 to 8 rows off the top or the bottom, as PaddleOCR's `RecAug` does. A picture with a side
/// under 20 pixels is left alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrimRows {
    /// By default 0.5.
    pub p: f64,
}

impl Default for TrimRows {
    fn default() -> Self {
        Self { p: 0.5 }
    }
}

impl Behavior for TrimRows {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_chance(self.p)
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

/// Takes one level off half of the values at random. The noise of PaddleOCR's `RecAug` comes to
/// this, since it is far under a level and is then truncated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaintNoise {
    /// By default 0.5.
    pub p: f64,
}

impl Default for FaintNoise {
    fn default() -> Self {
        Self { p: 0.5 }
    }
}

impl Behavior for FaintNoise {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_chance(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let seed = context.generator.next_u64();
        context.maybe(self.p, Operation::FaintNoise { seed })
    }
}

/// Resizes to the full height at the picture's own proportions, as PaddleOCR's `RecResizeImg` does.
/// A picture that is too wide is squeezed. The rest of the width is zeros after normalising, so no
/// step may follow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PadWidth {
    /// (height, width), or one number for both. By default the size that is asked for.
    pub size: Option<Numbers<usize>>,
}

impl PadWidth {
    const fn target(&self) -> Target<'_> {
        Target { size: self.size.as_ref(), share: None }
    }

    /// What a picture of size `image` is resized to, before it is padded to `size`.
    pub(super) fn unpadded(image: Size, size: Size) -> Size {
        let ratio = image.width as f64 / image.height as f64;
        let width = (size.height as f64 * ratio).ceil() as usize;
        Size { width: width.min(size.width), ..size }
    }
}

impl Behavior for PadWidth {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        self.target().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.target().resolve(context.sample.wanted)?;
        context.resize(Self::unpadded(context.canvas.size(), size), None)?;
        context.canvas.apply(Operation::PadWidth { width: size.width })
    }

    fn output_size(
        &self,
        _: Option<Size>,
        wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.target().resolve(wanted).map(Some)
    }

    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        Ok(Some("PadWidth"))
    }
}
