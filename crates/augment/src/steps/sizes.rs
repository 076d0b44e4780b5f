//! The arithmetic of sizes that several steps share.

use resample_ops::Like;

use crate::arguments::{check_size, check_within};
use crate::error::check;
use crate::step::Context;
use crate::{Error, Interpolation, Motion, Numbers, SettingError, Size};

/// A step's own `size`, or its `share` of the size that is asked for.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) size: Option<&'a Numbers<usize>>,
    pub(super) share: Option<f64>,
}

impl<'a> Target<'a> {
    /// For a step that has no `share`.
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

    pub(super) fn resolve(self, wanted: Option<Size>) -> Result<Size, SettingError> {
        match self.size {
            Some(size) => size.to_size("size"),
            None => Ok(scaled(wanted.ok_or(SettingError::NoSize)?, self.share.unwrap_or(1.0))),
        }
    }
}

/// Checks the size that a transform or a batch asks for.
pub(crate) fn check_wanted(size: Size) -> Result<(), SettingError> {
    use resample_ops::MAX_SIDE;
    let holds = !size.is_empty() && size.height.max(size.width) <= MAX_SIDE;
    check(holds, "size", format_args!("from 1 to {MAX_SIDE} on each side"), size)
}

/// Each side is rounded, and is at least 1.
pub(crate) fn scaled(size: Size, share: f64) -> Size {
    let scale = |len: usize| ((len as f64 * share).round() as usize).max(1);
    Size { height: scale(size.height), width: scale(size.width) }
}

/// Scales `image` by a fraction. Each side is rounded down, and is at least 1.
pub(super) fn times(image: Size, numerator: usize, denominator: usize) -> Size {
    let side = |len: usize| (len as u128 * numerator as u128 / denominator as u128).max(1) as usize;
    Size { height: side(image.height), width: side(image.width) }
}

pub(super) fn with_shorter_side(image: Size, side: usize) -> Size {
    times(image, side, image.height.min(image.width))
}

/// The least shorter side at which `image` covers `size`.
pub(super) fn least_covering(image: Size, size: Size) -> usize {
    let shorter = image.height.min(image.width) as u128;
    let needed =
        |wanted: usize, len: usize| (wanted as u128 * shorter).div_ceil(len as u128) as usize;
    needed(size.height, image.height).max(needed(size.width, image.width))
}

/// Checks that the library has a step's filter.
pub(super) fn check_filter(filter: Option<Interpolation>, like: Like) -> Result<(), SettingError> {
    filter.map_or(Ok(()), |filter| filter.for_resize(like).map(drop))
}

impl Context<'_, '_> {
    /// Resizes with a step's `filter`, or without one with the transform's.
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
