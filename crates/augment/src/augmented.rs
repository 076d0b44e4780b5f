//! The result of running steps on an image.

use ndarray::{Array3, ArrayView3, ArrayViewMut3};
use resample_ops::Rect;

use crate::{Annotations, Erasure, Matrix, Operation, Paint, Size};

/// An image whose steps have run, and the record of what they did.
///
/// [`Canvas::finish`](crate::Canvas::finish) leaves out the work that is cheaper to do while
/// copying the pixels into a batch. Its caller must expand grey to three channels, flip, normalise,
/// and then call [`pad_and_erase`](Self::pad_and_erase).
#[derive(Debug)]
#[non_exhaustive]
pub struct Augmented<'a> {
    /// The pixels, as a contiguous array of (height, width, channels).
    pub pixels: ArrayView3<'a, u8>,
    /// Whether the caller must still flip the pixels horizontally.
    pub is_flipped: bool,
    /// Every operation that was applied, in order.
    pub applied: Vec<Operation>,
    /// The transform from source to result coordinates. It is `None` if a step moved pixels in a
    /// way that no matrix describes.
    pub matrix: Option<Matrix>,
    /// The annotations after all the steps.
    pub annotations: Annotations,
}

/// Like [`Augmented`], but with final 8-bit pixels that leave no work to the caller.
#[derive(Debug)]
#[expect(missing_docs, reason = "the fields are those of `Augmented`")]
pub struct AugmentedBytes {
    pub pixels: Array3<u8>,
    pub applied: Vec<Operation>,
    pub matrix: Option<Matrix>,
    pub annotations: Annotations,
}

impl Augmented<'_> {
    /// The size of the result, including any padding.
    pub fn size(&self) -> Size {
        let (height, width, _) = self.pixels.dim();
        padded_size(&self.applied, Size { height, width })
    }

    /// Applies the operations that come after normalising to `result`, which is (height, width,
    /// channels) with any strides and has the image on its left. `convert` converts a fill value to
    /// the pixel type.
    pub fn pad_and_erase<T: Copy>(&self, result: ArrayViewMut3<'_, T>, convert: impl Fn(f32) -> T) {
        pad_and_erase(&self.applied, self.pixels.dim().1, result, convert);
    }
}

/// The size of the result, if the `applied` operations have left an image of `size`.
pub(crate) fn padded_size(applied: &[Operation], size: Size) -> Size {
    let padded = applied.iter().find_map(|operation| match operation {
        Operation::PadWidth { width } => Some(*width),
        _ => None,
    });
    Size { width: padded.unwrap_or(0).max(size.width), ..size }
}

/// See [`Augmented::pad_and_erase`]. The image is the first `valid_width` columns of `result`.
pub(crate) fn pad_and_erase<T: Copy>(
    applied: &[Operation],
    valid_width: usize,
    mut result: ArrayViewMut3<'_, T>,
    convert: impl Fn(f32) -> T,
) {
    let (height, width, _) = result.dim();
    if valid_width < width {
        let rect = Rect { left: valid_width, top: 0, right: width, bottom: height };
        Erasure { rect, paint: Paint::Value([0.0; 3]) }.apply(result.view_mut(), &convert);
    }
    if let Some(Operation::Erase(erasure)) = applied.last() {
        erasure.apply(result, convert);
    }
}
