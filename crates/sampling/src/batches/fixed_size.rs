//! The batch sampler with a constant batch size.

use super::Options;
use super::plan::{Batching, Remaining};
use super::runs::Runs;
use crate::memory::OutOfMemory;
use crate::{Batches, Error, Generator, Indices, Order, Settings, Shard, Tail};

/// Builds [`Batches`] that all hold the same number of samples, except at the end of an epoch.
///
/// A step takes the next `world_size × batch_size` positions, and rank `r` gets every
/// `world_size`-th of them starting at `r`, as with PyTorch's `DistributedSampler`.
#[derive(Debug, Clone)]
#[must_use]
pub struct FixedSize {
    options: Options,
    batch_size: usize,
}

impl FixedSize {
    /// Batches of `batch_size` samples on each rank.
    pub fn new(order: impl Order, batch_size: usize) -> Self {
        Self { options: Options::new(order), batch_size }
    }

    /// Yields only the batches of one rank.
    pub fn shard(mut self, shard: impl Into<Option<Shard>>) -> Self {
        self.options.shard = shard.into();
        self
    }

    /// Chooses what happens to samples that do not fill a step.
    pub fn tail(mut self, tail: Tail) -> Self {
        self.options.tail = tail;
        self
    }

    /// Checks the settings once, so that iterating cannot fail.
    ///
    /// # Errors
    /// If the batch size is out of range, or [`Tail::Even`] is impossible.
    pub fn build(self) -> Result<Batches, Error> {
        self.options.build(InOrder, self.batch_size)
    }
}

/// Fills the steps with positions in their original order.
#[derive(Debug)]
struct InOrder;

impl Batching for InOrder {
    fn describe(&self, order: Settings) -> Settings {
        order.with("batches", "fixed_size")
    }

    fn all_units(
        &self,
        indices: &Indices,
        _: Option<Generator>,
    ) -> Result<Box<dyn Remaining>, OutOfMemory> {
        Ok(Box::new(Runs::new(indices.len())))
    }
}
