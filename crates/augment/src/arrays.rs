//! Allocating and copying arrays of (height, width, channels).

use ndarray::{Array3, ArrayRef3};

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
