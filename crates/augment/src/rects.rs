//! Arithmetic on rectangles of pixels.

use resample_ops::{Rect, Size};

pub(crate) const fn rect(left: usize, top: usize, size: Size) -> Rect<usize> {
    Rect { left, top, right: left + size.width, bottom: top + size.height }
}

pub(crate) const fn size_of_rect(rect: Rect<usize>) -> Size {
    Size { height: rect.bottom - rect.top, width: rect.right - rect.left }
}

/// Converts `part`, which is relative to the top left corner of `whole`, to the coordinate system
/// that `whole` is in.
pub(crate) const fn part_of(whole: Rect<usize>, part: Rect<usize>) -> Rect<usize> {
    rect(whole.left + part.left, whole.top + part.top, size_of_rect(part))
}
