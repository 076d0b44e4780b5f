//! Rounds a multi-scale sampler's image sizes, and computes the batch size for each.

use crate::batches::check_batch_size;
use crate::batches::schedule::Shape;
use crate::{Error, MAX_BATCH_SIZE, Size};

/// The sizes of a multi-scale sampler as the user gave them, with the options that adjust them.
#[derive(Debug, Clone)]
pub(crate) struct Scales {
    pub(crate) sizes: Vec<Size>,
    pub(crate) constant_pixels: bool,
    pub(crate) multiple_of: Size,
}

impl Scales {
    /// Returns each size, rounded down to `multiple_of`, together with its batch size.
    pub(crate) fn shapes(&self, batch_size: usize) -> Result<Vec<Shape>, Error> {
        check_batch_size("batch_size", batch_size)?;
        if self.sizes.is_empty() {
            return Err(Error::NoSizes { name: "sizes" });
        }
        if self.multiple_of.is_empty() {
            return Err(Error::ZeroMultiple { multiple_of: self.multiple_of });
        }
        (0..self.sizes.len()).map(|index| self.shape(index, batch_size)).collect()
    }

    fn shape(&self, index: usize, batch_size: usize) -> Result<Shape, Error> {
        let (given, multiple_of) = (self.sizes[index], self.multiple_of);
        let size = Size {
            height: given.height - given.height % multiple_of.height,
            width: given.width - given.width % multiple_of.width,
        };
        if size.is_empty() {
            return Err(Error::EmptySize { index, size: given, multiple_of });
        }
        let mut batch_size = batch_size as u128;
        if self.constant_pixels {
            batch_size = (batch_size.saturating_mul(self.sizes[0].area()) / size.area()).max(1);
        }
        if batch_size > MAX_BATCH_SIZE as u128 {
            return Err(Error::ScaledBatchSize { size });
        }
        Ok(Shape { size: Some(size), batch_size: batch_size as usize })
    }
}
