//! The pixel buffers of a batch, from allocation until the caller receives them.
//!
//! This is the only module that is generic over the pixel type. The loader uses it through trait
//! objects, one for each stage: a [`Format`] allocates [`Unfinished`] images, which become
//! [`Images`]. Views can therefore have different pixel types, and the loader is compiled only
//! once.

mod buffer;
mod format;
mod mixing;
mod normalize;
mod rows;
mod store;

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use augment::{Augmented, Mixing};
use batch_structure::Tensor;
use ndarray::{Array3, Array4, ArrayView4, ArrayViewMut4};
use sampling::Size;

pub(crate) use buffer::ShouldWait;
use format::TypedImages;
pub(crate) use format::{Output, format};
pub use normalize::{IMAGENET, Normalize, PerChannel, Pixel};

use crate::Error;

/// The pixel type, layout and normalisation in which a transform's results are stored.
pub(crate) trait Format: Debug + Send + Sync {
    /// Allocates a batch of `count` images. Their initial contents are unspecified.
    fn allocate(
        self: Arc<Self>,
        count: usize,
        size: Size,
        should_wait: ShouldWait<'_>,
    ) -> Result<Box<dyn Unfinished>, Error>;
}

/// A batch's images while several threads fill them.
pub(crate) trait Unfinished: Send + Sync {
    /// Writes one sample into the batch at index `row`. A second call for the same row does
    /// nothing.
    fn store(&self, row: usize, image: &Augmented<'_>);

    /// Keeps only `rows`, which must be in ascending order, and moves them to the front of the
    /// batch.
    fn keep(&mut self, rows: &[usize]);

    /// Applies mixup or cutmix to `row` and its partner, the row at the same distance from the
    /// other end. Call [`keep`](Self::keep) first. A second call for the same pair does nothing.
    fn mix(&self, row: usize, mixing: Mixing);

    fn finish(self: Box<Self>) -> Images;
}

/// The type-erased interface behind [`Images`].
trait Finished: Any + Debug + Send + Sync {
    fn tensor(&self) -> Tensor<'_>;
    fn into_tensor(self: Box<Self>) -> Tensor<'static>;
    fn to_rgb(&self, row: usize) -> Result<Array3<u8>, Error>;
}

/// The pixels of one view for a whole batch, of any pixel type. When this is dropped, the loader
/// reuses its memory for a later batch.
#[derive(Debug)]
pub struct Images(Box<dyn Finished>);

impl Images {
    /// The pixels in the transform's layout, if they are of type `T`.
    pub fn view<T: Pixel>(&self) -> Option<ArrayView4<'_, T>> {
        (&*self.0 as &dyn Any).downcast_ref().map(TypedImages::view)
    }

    /// Like [`view`](Self::view), but mutable.
    pub fn view_mut<T: Pixel>(&mut self) -> Option<ArrayViewMut4<'_, T>> {
        (&mut *self.0 as &mut dyn Any).downcast_mut().map(TypedImages::view_mut)
    }

    /// The pixels, whatever their type.
    pub fn tensor(&self) -> Tensor<'_> {
        self.0.tensor()
    }

    /// Takes ownership of the pixels, so that the loader does not reuse their memory.
    pub fn into_tensor(self) -> Tensor<'static> {
        self.0.into_tensor()
    }

    pub(crate) fn into_array<T: Pixel>(self) -> Option<Array4<T>> {
        (self.0 as Box<dyn Any>).downcast::<TypedImages<T>>().ok().map(|it| it.into_array())
    }

    /// Converts one image back to 8-bit RGB for display, undoing the normalisation.
    pub(crate) fn to_rgb(&self, row: usize) -> Result<Array3<u8>, Error> {
        self.0.to_rgb(row)
    }
}
