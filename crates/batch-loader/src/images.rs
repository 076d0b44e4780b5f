//! The pixels of a batch, from their allocation to the caller.
//!
//! Only this module is generic over the pixel type. The loader sees it through three traits, one
//! for each stage: a [`Format`] allocates [`Unfinished`] images, which become [`Images`]. So views
//! may differ in type, and the loader is compiled once.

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

use format::TypedImages;
pub(crate) use format::{Output, format};
pub use normalize::{IMAGENET, Normalize, PerChannel, Pixel};

use crate::Error;

/// How a transform's results are stored.
pub(crate) trait Format: Debug + Send + Sync {
    /// Room for `count` images, with any contents.
    fn allocate(self: Arc<Self>, count: usize, size: Size) -> Result<Box<dyn Unfinished>, Error>;
}

/// A batch's images while several threads fill them.
pub(crate) trait Unfinished: Send + Sync {
    /// Fills a row, unless that has been done.
    fn store(&self, row: usize, picture: &Augmented<'_>);

    /// Keeps only these rows, which are in ascending order, and moves them to the front.
    fn keep(&mut self, rows: &[usize]);

    /// Mixes a row with its partner, unless that has been done since [`keep`](Self::keep).
    fn mix(&self, row: usize, mixing: Mixing);

    fn finish(self: Box<Self>) -> Images;
}

trait Finished: Any + Debug + Send + Sync {
    fn tensor(&self) -> Tensor<'_>;
    fn into_tensor(self: Box<Self>) -> Tensor<'static>;
    fn to_rgb(&self, row: usize) -> Result<Array3<u8>, Error>;
}

/// One view's pixels for a whole batch, of any pixel type. Their memory goes back to the loader
/// when they are dropped.
#[derive(Debug)]
pub struct Images(Box<dyn Finished>);

impl Images {
    /// The pixels in the transform's layout, if they are of type `T`.
    pub fn view<T: Pixel>(&self) -> Option<ArrayView4<'_, T>> {
        (&*self.0 as &dyn Any).downcast_ref().map(TypedImages::view)
    }

    /// As [`view`](Self::view), to change in place.
    pub fn view_mut<T: Pixel>(&mut self) -> Option<ArrayViewMut4<'_, T>> {
        (&mut *self.0 as &mut dyn Any).downcast_mut().map(TypedImages::view_mut)
    }

    /// The pixels, whatever their type.
    pub fn tensor(&self) -> Tensor<'_> {
        self.0.tensor()
    }

    /// Keeps the pixels' memory, instead of giving it back to the loader.
    pub fn into_tensor(self) -> Tensor<'static> {
        self.0.into_tensor()
    }

    pub(crate) fn into_array<T: Pixel>(self) -> Option<Array4<T>> {
        (self.0 as Box<dyn Any>).downcast::<TypedImages<T>>().ok().map(|it| it.into_array())
    }

    /// One image as an RGB picture again, for people to look at.
    pub(crate) fn to_rgb(&self, row: usize) -> Result<Array3<u8>, Error> {
        self.0.to_rgb(row)
    }
}
