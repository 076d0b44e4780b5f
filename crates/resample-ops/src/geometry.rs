//! Rectangles, and the limits on image sizes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Size};

/// The longest side of an image or a result. Beyond it, `f32` coordinates cannot distinguish
/// adjacent pixels.
pub const MAX_SIDE: usize = 1 << 24;

pub(crate) fn checked(size: Size) -> Result<Size, Error> {
    if size.is_empty() {
        return Err(Error::EmptySize { size });
    }
    check_side(size.height.max(size.width))?;
    Ok(size)
}

pub(crate) fn check_side(side: usize) -> Result<(), Error> {
    if side > MAX_SIDE { Err(Error::SideTooLong { side }) } else { Ok(()) }
}

/// A part of an image, by the edges between pixels: `right - left` is its width.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Rect<T> {
    pub left: T,
    pub top: T,
    pub right: T,
    pub bottom: T,
}

impl<T: Copy + PartialOrd> Rect<T> {
    pub(crate) fn map<U>(self, convert: impl Fn(T) -> U) -> Rect<U> {
        let [left, top, right, bottom] =
            [self.left, self.top, self.right, self.bottom].map(convert);
        Rect { left, top, right, bottom }
    }

    /// Whether this rectangle lies within `outer`. An empty one, or one with a NaN edge, does not.
    pub(crate) fn is_inside(self, outer: Self) -> bool {
        (outer.left <= self.left && self.left < self.right && self.right <= outer.right)
            && (outer.top <= self.top && self.top < self.bottom && self.bottom <= outer.bottom)
    }
}

impl From<Size> for Rect<usize> {
    fn from(size: Size) -> Self {
        Self { left: 0, top: 0, right: size.width, bottom: size.height }
    }
}

impl<T: fmt::Display> fmt::Display for Rect<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { left, top, right, bottom } = self;
        write!(f, "(left {left}, top {top}, right {right}, bottom {bottom})")
    }
}
