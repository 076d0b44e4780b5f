//! The batch sampler for sequences, which limits the tokens in a batch instead of the samples.

mod copies;
mod packed;
mod packing;
mod steps;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use packing::Packer;

use super::{Options, check_batch_size};
use crate::error::at_least_one;
use crate::memory::{self, OutOfMemory};
use crate::order::{check_stored, check_table};
use crate::settings::Digest;
use crate::{Batches, Error, Indices, MAX_BATCH_SIZE, Order, Shard, Tail};

/// What happens to a sample that is too long for the budget even by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Oversize {
    /// Building the sampler fails.
    #[default]
    Raise,
    /// The sample gets a batch of its own, which exceeds the budget.
    Alone,
    /// The sample is left out, and listed in [`Batches::skipped`].
    Skip,
}

impl fmt::Display for Oversize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Builds [`Batches`] of sequences that, padded to their longest, fit a number of tokens.
///
/// The order is split into pools of consecutive samples. Each pool is sorted by length and cut into
/// batches, and the batches are shuffled if the order is random. A step gives one whole batch to
/// each rank, so [`Tail::Pad`] repeats whole batches.
///
/// Unless [`fewest_steps`](Self::fewest_steps) is set, every epoch has the same number of steps,
/// and if the order repeats a sample, its copies go into different batches.
///
/// ```
/// use sampling::{Sequential, TokenBudget};
///
/// let batches = TokenBudget::new(Sequential::new(5), [9, 2, 5, 3, 2], 10).build()?;
///
/// let steps: Vec<_> = batches.epoch(0).map(|batch| batch.indices().to_vec()).collect();
/// assert_eq!(steps, [vec![1, 4, 3], vec![2], vec![0]]);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct TokenBudget {
    options: Options,
    lengths: Vec<usize>,
    max_tokens: usize,
    max_batch_size: usize,
    pad_to_multiple: usize,
    pool_size: Option<usize>,
    oversize: Oversize,
    fewest_steps: bool,
    packed: bool,
}

impl TokenBudget {
    /// Batches whose count of samples times the longest of their `lengths` is at most `max_tokens`.
    pub fn new(order: impl Order, lengths: impl Into<Vec<usize>>, max_tokens: usize) -> Self {
        Self {
            options: Options::new(order),
            lengths: lengths.into(),
            max_tokens,
            max_batch_size: MAX_BATCH_SIZE,
            pad_to_multiple: 1,
            pool_size: None,
            oversize: Oversize::default(),
            fewest_steps: false,
            packed: false,
        }
    }

    /// Makes batches whose lengths add up to at most `max_tokens`, for training without padding.
    /// They mix long samples with short, and by default the whole epoch is one pool.
    pub fn packed(self, packed: bool) -> Self {
        Self { packed, ..self }
    }

    /// Limits the samples in a batch, however short they are.
    pub fn max_batch_size(self, max_batch_size: usize) -> Self {
        Self { max_batch_size, ..self }
    }

    /// Counts each length as rounded up to a multiple.
    pub fn pad_to_multiple(self, pad_to_multiple: usize) -> Self {
        Self { pad_to_multiple, ..self }
    }

    /// How many samples are sorted together. Larger pools pad less, and vary less between epochs.
    ///
    /// By default the order is divided into equal pools of at least 16,384 samples, or of four for
    /// each token of the budget if that is more. A random order makes at least two.
    pub fn pool_size(self, pool_size: usize) -> Self {
        Self { pool_size: Some(pool_size), ..self }
    }

    /// Chooses what happens to a sample that is too long for the budget.
    pub fn oversize(self, oversize: Oversize) -> Self {
        Self { oversize, ..self }
    }

    /// Gives each epoch as few steps as it needs, so that their number varies and a sample's copies
    /// may share a batch. By default, a few batches are split so that all epochs have the same
    /// number, as training frameworks assume.
    pub fn fewest_steps(self, fewest_steps: bool) -> Self {
        Self { fewest_steps, ..self }
    }

    /// Yields only the batches of one rank.
    pub fn shard(mut self, shard: impl Into<Option<Shard>>) -> Self {
        self.options.shard = shard.into();
        self
    }

    /// Chooses what happens to batches that do not fill a step.
    pub fn tail(mut self, tail: Tail) -> Self {
        self.options.tail = tail;
        self
    }

    /// Checks the settings once, so that iterating cannot fail.
    ///
    /// # Errors
    /// If a setting is out of range, a length is missing or too long, or [`Tail::Even`] is
    /// impossible.
    pub fn build(self) -> Result<Batches, Error> {
        let order = &*self.options.order;
        check_stored("a token budget", order.len())?;
        check_table(order, "lengths", self.lengths.len())?;
        let mut packer = Packer {
            max_tokens: at_least_one("max_tokens", self.max_tokens)?,
            max_batch_size: check_batch_size("max_batch_size", self.max_batch_size)?,
            multiple: at_least_one("pad_to_multiple", self.pad_to_multiple)?,
            pool_size: at_least_one("pool_size", self.pool_size.unwrap_or(self.default_pool()))?,
            oversize: self.oversize,
            digest: Digest::of(self.lengths.iter().map(|&length| length as u64)),
            lengths: self.lengths.into(),
            skipped: Arc::default(),
            is_packed: self.packed,
            separates_copies: false,
            batch_count: None,
        };
        let too_long = too_long(&packer, order)?;
        match (self.oversize, too_long.first()) {
            (Oversize::Raise, Some(&index)) => {
                let (length, max_tokens) = (packer.lengths[index], packer.max_tokens);
                let padded = packer.padded(length);
                return Err(Error::Oversize { index, length, padded, max_tokens });
            }
            (Oversize::Skip, _) => packer.skipped = too_long.into(),
            _ => {}
        }
        // The schedule's batch size is 1, because each of its units is a whole token batch.
        let fewest = self.options.clone().build(packer.clone(), 1)?;
        if self.fewest_steps {
            return Ok(fewest);
        }
        packer.separates_copies = order.may_repeat();
        // An order that is not random already has the same batches in every epoch.
        if order.random_seed().is_some() {
            packer.batch_count = Some(steps::constant_count(&packer, order)?);
        }
        Ok(Batches { with_fewest_steps: Some(fewest.into()), ..self.options.build(packer, 1)? })
    }

    fn default_pool(&self) -> usize {
        let order = &self.options.order;
        if self.packed {
            return order.len().max(1);
        }
        let least_size = self.max_tokens.saturating_mul(4).max(1 << 14);
        // A single pool would make much the same batches in every epoch.
        let least_pools = if order.random_seed().is_some() { 2 } else { 1 };
        order.len().div_ceil((order.len() / least_size).max(least_pools)).max(1)
    }
}

/// The samples of `order` that do not fit the budget, in ascending order.
fn too_long(packer: &Packer, order: &dyn Order) -> Result<Vec<usize>, OutOfMemory> {
    let (lengths, longest) = (&packer.lengths, packer.longest());
    if lengths.iter().all(|&length| length <= longest) {
        return Ok(Vec::new());
    }
    let samples = order.samples().unwrap_or_else(|| Indices::identity(lengths.len()));
    let is_too_long = |&index: &usize| lengths.get(index).is_some_and(|&it| it > longest);
    let mut found = memory::collect(samples.iter().filter(is_too_long))?;
    found.sort_unstable();
    found.dedup();
    Ok(found)
}
