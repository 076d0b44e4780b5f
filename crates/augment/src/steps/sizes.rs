//! Size calculations that several steps share.

use resample_ops::Like;

use super::behavior::Context;
use crate::arguments::{check_size, check_within};
use crate::error::check;
use crate::{Error, Interpolation, Motion, Numbers, SettingError, Size};

/// A step's output size setting: an explicit `size`, a `share` (fraction) of the requested size, or
/// neither, which means the requested size itself.
#[derive(Clone, Copy)]
pub(super) struct SizeSetting<'a> {
    pub(super) size: Option<&'a Numbers<usize>>,
    pub(super) share: Option<f64>,
}

impl<'a> SizeSetting<'a> {
    /// Creates the setting for a step that has no `share` option.
    pub(super) const fn own(size: Option<&'a Numbers<usize>>) -> Self {
        Self { size, share: None }
    }

    pub(super) fn check(self) -> Result<(), SettingError> {
        match (self.size, self.share) {
            (Some(_), Some(_)) => Err(SettingError::Conflict { first: "size", second: "share" }),
            (Some(size), None) => check_size("size", size.to_size("size")?).map(drop),
            (None, Some(share)) => check_within("share", share, 0.001..=16.0),
            (None, None) => Ok(()),
        }
    }

    pub(super) fn resolve(self, requested: Option<Size>) -> Result<Size, SettingError> {
        match self.size {
            Some(size) => size.to_size("size"),
            None => Ok(scaled(requested.ok_or(SettingError::NoSize)?, self.share.unwrap_or(1.0))),
        }
    }
}

/// Checks the size that a transform or a batch asks for.
pub(crate) fn check_requested(size: Size) -> Result<(), SettingError> {
    use resample_ops::MAX_SIDE;
    let is_valid = !size.is_empty() && size.height.max(size.width) <= MAX_SIDE;
    check(is_valid, "size", format_args!("from 1 to {MAX_SIDE} on each side"), size)
}

/// Multiplies both sides by `share`, and rounds them to the nearest integer, at least 1.
pub(crate) fn scaled(size: Size, share: f64) -> Size {
    let scale = |len: usize| ((len as f64 * share).round() as usize).max(1);
    Size { height: scale(size.height), width: scale(size.width) }
}

/// Scales `image` by a fraction. Each side is rounded down, and is at least 1.
pub(super) fn scale_by_fraction(image: Size, numerator: usize, denominator: usize) -> Size {
    let side = |len: usize| (len as u128 * numerator as u128 / denominator as u128).max(1) as usize;
    Size { height: side(image.height), width: side(image.width) }
}

pub(super) fn with_shorter_side(image: Size, side: usize) -> Size {
    scale_by_fraction(image, side, image.height.min(image.width))
}

/// The smallest length of the shorter side at which `image`, scaled uniformly, covers `size`.
pub(super) fn least_covering(image: Size, size: Size) -> usize {
    let shorter = image.height.min(image.width) as u128;
    let needed =
        |requested: usize, len: usize| (requested as u128 * shorter).div_ceil(len as u128) as usize;
    needed(size.height, image.height).max(needed(size.width, image.width))
}

/// Checks that the library that `like` names has a step's filter.
pub(super) fn check_filter(filter: Option<Interpolation>, like: Like) -> Result<(), SettingError> {
    filter.map_or(Ok(()), |filter| filter.for_resize(like).map(drop))
}

impl Context<'_, '_> {
    /// Resizes with `filter`, or with the transform's filter if it is `None`.
    pub(super) fn resize(
        &mut self,
        size: Size,
        filter: Option<Interpolation>,
    ) -> Result<(), Error> {
        let like = match filter {
            Some(filter) => filter.draw(&mut self.generator).for_resize(self.sample.like)?,
            None => self.sample.like,
        };
        self.canvas.apply(Motion::Resize { size, like })
    }
}
