use super::{Dealing, Shape, check_batch_size};
use crate::{Batches, Error, MAX_BATCH_SIZE, Order, Shard, Size, Tail};

/// Builds [`Batches`] that each ask for one of several picture sizes.
///
/// Steps go round the sizes until the samples are used up, and are then shuffled, with short steps
/// staying last. All ranks share a size in each step, so none waits for a slower one.
///
/// ```
/// use sampling::{MultiScale, Sequential, Size};
///
/// let sizes = [Size::square(128), Size::square(256)];
/// let batches = MultiScale::new(Sequential::new(10), sizes, 8).constant_pixels(true).build()?;
///
/// let steps: Vec<_> = batches.epoch(0).map(|it| (it.size(), it.indices().len())).collect();
/// assert_eq!(steps, [(Some(sizes[0]), 8), (Some(sizes[1]), 2)]);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct MultiScale {
    dealing: Dealing,
    sizes: Vec<Size>,
    batch_size: usize,
    constant_pixels: bool,
    multiple_of: Size,
}

impl MultiScale {
    /// Batches of `batch_size` samples on each rank, at each of `sizes` in turn.
    pub fn new(
        order: impl Order,
        sizes: impl IntoIterator<Item = Size>,
        batch_size: usize,
    ) -> Self {
        Self {
            dealing: Dealing::new(order),
            sizes: sizes.into_iter().collect(),
            batch_size,
            constant_pixels: false,
            multiple_of: Size::square(1),
        }
    }

    /// Takes `batch_size` to be for the first size, and scales it for the others so that all
    /// batches hold about as many pixels.
    pub fn constant_pixels(self, constant_pixels: bool) -> Self {
        Self { constant_pixels, ..self }
    }

    /// Rounds each side of each size down to a multiple, such as a network's stride.
    pub fn multiple_of(self, multiple_of: Size) -> Self {
        Self { multiple_of, ..self }
    }

    /// Takes only one rank's share.
    pub fn shard(mut self, shard: Shard) -> Self {
        self.dealing.shard = shard;
        self
    }

    /// Chooses what happens to samples that do not fill a step.
    pub fn tail(mut self, tail: Tail) -> Self {
        self.dealing.tail = tail;
        self
    }

    /// Checks the settings once, so that iterating cannot fail.
    ///
    /// # Errors
    /// If there is no size, a side rounds to 0, a batch size is out of range, or [`Tail::Even`] is
    /// impossible.
    pub fn build(self) -> Result<Batches, Error> {
        check_batch_size(self.batch_size)?;
        if self.sizes.is_empty() {
            return Err(Error::NoSizes);
        }
        if self.multiple_of.is_empty() {
            return Err(Error::ZeroMultiple { multiple_of: self.multiple_of });
        }
        let shapes = (0..self.sizes.len()).map(|index| self.shape(index));
        let shapes = shapes.collect::<Result<_, _>>()?;
        self.dealing.build(shapes, true)
    }

    fn shape(&self, index: usize) -> Result<Shape, Error> {
        let (given, multiple_of) = (self.sizes[index], self.multiple_of);
        let size = Size {
            height: given.height - given.height % multiple_of.height,
            width: given.width - given.width % multiple_of.width,
        };
        if size.is_empty() {
            return Err(Error::EmptySize { index, size: given, multiple_of });
        }
        let mut batch_size = self.batch_size as u128;
        if self.constant_pixels {
            batch_size = (batch_size.saturating_mul(self.sizes[0].area()) / size.area()).max(1);
        }
        if batch_size > MAX_BATCH_SIZE as u128 {
            return Err(Error::ScaledBatchSize { size });
        }
        Ok(Shape { size: Some(size), batch_size: batch_size as usize })
    }
}
