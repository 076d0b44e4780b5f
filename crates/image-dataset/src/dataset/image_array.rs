use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use ndarray::{Array3, Array4, ArrayView4, Axis};

/// Images of one size. Implement it for memory that something else owns, such as a mapped file.
pub trait ImageArray: Debug + RefUnwindSafe + Send + Sync + 'static {
    /// The pixels as (samples, height, width, channels), with the same shape at each call.
    fn images(&self) -> ArrayView4<'_, u8>;
}

impl ImageArray for Array4<u8> {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view()
    }
}

/// Grey images may lack an axis for their channel.
impl ImageArray for Array3<u8> {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view().insert_axis(Axis(3))
    }
}
