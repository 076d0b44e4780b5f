//! The padding step, and the padding logic that the cropping steps share.

use resample_ops::{Like, Rect};
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context, Dependence};
use crate::error::check;
use crate::{Error, MAX_SIDE, Margins, Motion, Numbers, PaddingMode, SettingError, Size};

/// Pads the image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pad {
    /// One number for all sides, two for (left and right, top and bottom), or four for (left, top,
    /// right, bottom). A negative one crops.
    pub padding: Numbers<i64>,
    /// The colour of a constant padding.
    pub fill: Numbers<u8>,
    /// How the padding is filled.
    pub padding_mode: PaddingMode,
}

impl Default for Pad {
    fn default() -> Self {
        Self { padding: 0.into(), fill: 0.into(), padding_mode: PaddingMode::default() }
    }
}

impl Behavior for Pad {
    fn dependence(&self) -> Dependence {
        Dependence::Nothing
    }

    fn check(&self, _: Like) -> Result<(), SettingError> {
        Padding::new(&self.padding)?;
        self.fill.to_fill().map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        Padding::new(&self.padding)?.apply(self.padding_mode, self.fill.to_fill()?, context)
    }

    fn output_size(
        &self,
        input: Option<Size>,
        _: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        let Some(image) = input else { return Ok(None) };
        let padding = Padding::new(&self.padding)?;
        let expected = format_args!("small enough to leave part of an image of size {image}");
        check(padding.kept(image).is_some(), "padding", expected, &self.padding)?;
        Ok(Some(padding.around(image)))
    }
}

/// The padding on the left, top, right and bottom. A negative value crops.
#[derive(Clone, Copy)]
pub(super) struct Padding([i64; 4]);

impl Padding {
    pub(super) fn new(numbers: &Numbers<i64>) -> Result<Self, SettingError> {
        let sides = match numbers.0[..] {
            [all] => [all; 4],
            [horizontal, vertical] => [horizontal, vertical, horizontal, vertical],
            [left, top, right, bottom] => [left, top, right, bottom],
            _ => return Err(SettingError::out_of_range("padding", "1, 2 or 4 numbers", numbers)),
        };
        let is_valid = sides.iter().all(|side| side.unsigned_abs() <= MAX_SIDE as u64);
        check(is_valid, "padding", format_args!("at most {MAX_SIDE} on each side"), numbers)?;
        Ok(Self(sides))
    }

    fn around(self, image: Size) -> Size {
        let [left, top, right, bottom] = self.0;
        Size {
            height: image.height.saturating_add_signed((top + bottom) as isize),
            width: image.width.saturating_add_signed((left + right) as isize),
        }
    }

    /// The part of `image` that remains after negative padding has cropped it, or `None` if nothing
    /// remains.
    fn kept(self, image: Size) -> Option<Rect<usize>> {
        let [left, top, right, bottom] = self.0.map(|side| (-side).max(0) as usize);
        let (right, bottom) = (image.width.checked_sub(right)?, image.height.checked_sub(bottom)?);
        (left < right && top < bottom).then_some(Rect { left, top, right, bottom })
    }

    /// Increases the padding so that `image` reaches `size`. As in torchvision, the whole shortfall
    /// is added to each of the two sides.
    pub(super) fn reaching(self, size: Size, image: Size) -> Self {
        let padded = self.around(image);
        let horizontal = size.width.saturating_sub(padded.width) as i64;
        let vertical = size.height.saturating_sub(padded.height) as i64;
        let [left, top, right, bottom] = self.0;
        Self([left + horizontal, top + vertical, right + horizontal, bottom + vertical])
    }

    pub(super) fn apply(
        self,
        mode: PaddingMode,
        fill: [u8; 3],
        context: &mut Context<'_, '_>,
    ) -> Result<(), Error> {
        let image = context.canvas.size();
        let kept = self.kept(image).ok_or(Error::NothingLeft { image })?;
        if kept != image.into() {
            context.canvas.apply(Motion::Crop(kept))?;
        }
        let [left, top, right, bottom] = self.0.map(|side| side.max(0) as usize);
        context.pad(Margins { left, top, right, bottom }, mode, fill)
    }
}

impl Context<'_, '_> {
    pub(super) fn pad(
        &mut self,
        margins: Margins,
        mode: PaddingMode,
        fill: [u8; 3],
    ) -> Result<(), Error> {
        if margins == Margins::default() {
            return Ok(());
        }
        self.canvas.apply(Motion::Pad { margins, mode, fill })
    }
}
