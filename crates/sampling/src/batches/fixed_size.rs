use super::Dealing;
use super::plan::{Cutter, Stock};
use super::runs::Runs;
use crate::memory::Refused;
use crate::{Batches, Error, Generator, Indices, Order, Settings, Shard, Tail};

/// Builds [`Batches`] that all hold the same number of samples, the tail apart.
///
/// A step takes the next `world_size × batch_size` positions, and rank `r` gets every
/// `world_size`-th of them from `r`, as with PyTorch's `DistributedSampler`.
#[derive(Debug, Clone)]
#[must_use]
pub struct FixedSize {
    dealing: Dealing,
    batch_size: usize,
}

impl FixedSize {
    /// Batches of `batch_size` samples on each rank.
    pub fn new(order: impl Order, batch_size: usize) -> Self {
        Self { dealing: Dealing::new(order), batch_size }
    }

    /// Takes only one rank's share.
    pub fn shard(mut self, shard: impl Into<Option<Shard>>) -> Self {
        self.dealing.shard = shard.into();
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
    /// If the batch size is out of range, or [`Tail::Even`] is impossible.
    pub fn build(self) -> Result<Batches, Error> {
        self.dealing.build(InTurn, self.batch_size)
    }
}

/// Deals positions as they come.
#[derive(Debug)]
struct InTurn;

impl Cutter for InTurn {
    fn describe(&self, order: Settings) -> Settings {
        order.with("batches", "fixed_size")
    }

    fn stock(&self, indices: &Indices, _: Option<Generator>) -> Result<Box<dyn Stock>, Refused> {
        Ok(Box::new(Runs::new(indices.len())))
    }
}
