//! Allocating and copying arrays of (height, width, channels).

use ndarray::{Array3, ArrayRef3, ArrayView2, ArrayView3, Axis};

use crate::{Error, Size};

/// The message for `expect` when an image or a row is known to be contiguous.
pub(crate) const PACKED: &str = "each row is contiguous";

/// Allocates a black image, and returns an error instead of aborting if there is no memory.
pub(crate) fn zeros(size: Size, channels: usize) -> Result<Array3<u8>, Error> {
    let bytes = bytemuck::try_zeroed_vec(size.height * size.width * channels).ok();
    let shape = (size.height, size.width, channels);
    bytes.and_then(|it| Array3::from_shape_vec(shape, it).ok()).ok_or(Error::OutOfMemory { size })
}

/// Copies row by row, which is far faster than `assign` where only the rows are contiguous.
pub(crate) fn copy(source: &ArrayRef3<u8>, target: &mut ArrayRef3<u8>) {
    for (from, mut to) in source.outer_iter().zip(target.outer_iter_mut()) {
        match (from.as_slice(), to.as_slice_mut()) {
            (Some(from), Some(to)) => to.copy_from_slice(from),
            _ => to.assign(&from),
        }
    }
}

/// Fills `bytes` with copies of `pixel`.
pub(crate) fn fill_pixels(bytes: &mut [u8], pixel: &[u8]) {
    if pixel.iter().all(|&value| value == pixel[0]) {
        return bytes.fill(pixel[0]);
    }
    // Doubling the filled part takes a few large copies, instead of one small store per pixel.
    let mut filled = pixel.len().min(bytes.len());
    bytes[..filled].copy_from_slice(&pixel[..filled]);
    while filled < bytes.len() {
        let len = filled.min(bytes.len() - filled);
        bytes.copy_within(..len, filled);
        filled += len;
    }
}

/// An image whose rows are each contiguous, such as a crop of a contiguous image.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    /// The image's bytes, with the shape (height, width × channels).
    bytes: ArrayView2<'a, u8>,
    pub(crate) size: Size,
    pub(crate) channels: usize,
}

impl<'a> Rows<'a> {
    /// Returns `None` if the rows of `image`, which must not be empty, are not contiguous.
    pub(crate) fn new(mut image: ArrayView3<'a, u8>) -> Option<Self> {
        let (height, width, channels) = image.dim();
        let is_merged = image.merge_axes(Axis(1), Axis(2));
        let bytes = image.index_axis_move(Axis(1), 0);
        let rows = Self { bytes, size: Size { height, width }, channels };
        (is_merged && bytes.row(0).is_standard_layout()).then_some(rows)
    }

    #[inline]
    pub(crate) fn row(&self, y: usize) -> &'a [u8] {
        self.bytes.index_axis_move(Axis(0), y).to_slice().expect(PACKED)
    }

    pub(crate) const fn row_len(&self) -> usize {
        self.size.width * self.channels
    }

    /// Fills `target` with the rows that `indices` lists.
    pub(crate) fn copy_to(&self, indices: impl Iterator<Item = usize>, target: &mut [u8]) {
        for (row, y) in target.chunks_exact_mut(self.row_len()).zip(indices) {
            row.copy_from_slice(self.row(y));
        }
    }
}
