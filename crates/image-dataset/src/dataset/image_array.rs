//! The trait for arrays of images in memory.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use ndarray::{Array3, Array4, ArrayView4, Axis};

/// An array of images that all have the same size. Implement it to use memory that something else
/// owns, such as a memory-mapped file.
pub trait ImageArray: Debug + RefUnwindSafe + Send + Sync + 'static {
    /// The pixels as (samples, height, width, channels). Every call must give the same shape.
    fn images(&self) -> ArrayView4<'_, u8>;
}

impl ImageArray for Array4<u8> {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view()
    }
}

/// A three-dimensional array holds grey images, as (samples, height, width).
impl ImageArray for Array3<u8> {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view().insert_axis(Axis(3))
    }
}
