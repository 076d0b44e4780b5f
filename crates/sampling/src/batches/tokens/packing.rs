//! Packs an epoch's samples into token batches. Each batch is one unit of the schedule, so it goes
//! to one rank as a whole.

mod unpadded;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::copies;
use super::packed::Packed;
use crate::batches::plan::{Batching, Remaining};
use crate::memory::{self, OutOfMemory};
use crate::order::permutation;
use crate::settings::Digest;
use crate::sort::{Pair, Sorter};
use crate::{Generator, Indices, Oversize, Settings};

/// The checked settings of a [`TokenBudget`](crate::TokenBudget).
#[derive(Clone)]
pub(super) struct Packer {
    pub(super) lengths: Arc<Vec<usize>>,
    pub(super) digest: Digest,
    pub(super) max_tokens: usize,
    pub(super) max_batch_size: usize,
    pub(super) multiple: usize,
    pub(super) pool_size: usize,
    pub(super) oversize: Oversize,
    pub(super) skipped: Arc<Vec<usize>>,
    /// Whether a batch's lengths are added up, rather than padded to the longest.
    pub(super) is_packed: bool,
    /// Whether the copies of a repeated sample must go into different batches.
    pub(super) separates_copies: bool,
    /// How many batches every epoch has. With `None`, each has as few as it needs.
    pub(super) batch_count: Option<usize>,
}

/// An epoch's positions, rearranged within their pools and cut into batches.
pub(super) struct Packing {
    positions: Vec<usize>,
    pub(super) batches: Vec<Range<usize>>,
}

impl Packing {
    fn push(&mut self, batch: impl Iterator<Item = usize>) -> Result<(), OutOfMemory> {
        let start = self.positions.len();
        self.positions.extend(batch);
        memory::push(&mut self.batches, start..self.positions.len())
    }
}

/// How hard to try to minimize the number of batches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Use pools of this size.
    Pools(usize),
    /// Use a single pool, let copies share a batch, and pack by length alone. The number of batches
    /// then depends only on which samples the epoch has.
    Tightest,
}

impl Packer {
    pub(super) fn padded(&self, length: usize) -> usize {
        length.checked_next_multiple_of(self.multiple).unwrap_or(usize::MAX)
    }

    /// The greatest length that fits the budget once it is padded.
    pub(super) const fn longest(&self) -> usize {
        self.max_tokens - self.max_tokens % self.multiple
    }

    /// How many samples a padded batch can hold if its longest sample has this length.
    fn room(&self, length: u64) -> usize {
        let fitting = self.max_tokens.checked_div(self.padded(length as usize));
        fitting.unwrap_or(usize::MAX).clamp(1, self.max_batch_size)
    }

    /// How many of the `sorted` lengths go into the next batch.
    fn next_batch(&self, sorted: &[Pair]) -> usize {
        // A batch's capacity only shrinks as its longest sample grows, so binary search works.
        let (mut fits, mut most) = (1, self.room(sorted[0].0).min(sorted.len()));
        while fits < most {
            let middle = (fits + most).div_ceil(2);
            if self.room(sorted[middle - 1].0) >= middle {
                fits = middle;
            } else {
                most = middle - 1;
            }
        }
        fits
    }

    /// The length of sample `index`. A custom order without `samples_needed` can yield an index
    /// that has no length, and such a sample counts as the longest that fits.
    pub(super) fn length(&self, index: usize) -> usize {
        self.lengths.get(index).copied().unwrap_or_else(|| self.longest())
    }

    /// Sorts each pool by length, and cuts it into as few batches as possible.
    pub(super) fn pack(&self, indices: &Indices, effort: Effort) -> Result<Packing, OutOfMemory> {
        let positions = memory::with_capacity(indices.len())?;
        let mut packing = Packing { positions, batches: Vec::new() };
        let (mut pool, mut sorter) = (Vec::new(), Sorter::default());
        let length = |&index: &usize| self.length(index) as u64;
        let pool_size = if let Effort::Pools(size) = effort { size } else { usize::MAX };
        if self.separates_copies && effort != Effort::Tightest {
            let layers = copies::layers(indices, self.lengths.len())?;
            for pooled in layers.iter().flat_map(|layer| layer.chunks(pool_size)) {
                memory::refill(&mut pool, pooled.iter().copied())?;
                indices.look_up(&mut pool);
                let pairs = sorter.sort(pool.iter().map(length).zip(pooled.iter().copied()))?;
                self.cut(pairs, effort, &mut packing)?;
            }
        } else {
            for pooled in indices.pools(pool_size) {
                indices.refill(&mut pool, pooled.clone())?;
                self.cut(sorter.sort(pool.iter().map(length).zip(pooled))?, effort, &mut packing)?;
            }
        }
        Ok(packing)
    }

    /// Adds the batches of one pool, which is sorted by length.
    fn cut(
        &self,
        mut pool: &[Pair],
        effort: Effort,
        packing: &mut Packing,
    ) -> Result<(), OutOfMemory> {
        if self.oversize == Oversize::Skip {
            pool = &pool[..pool.partition_point(|&(it, _)| it <= self.longest() as u64)];
        }
        if self.is_packed {
            return unpadded::fill(self, pool, effort != Effort::Tightest, packing);
        }
        while !pool.is_empty() {
            let batch;
            (batch, pool) = pool.split_at(self.next_batch(pool));
            packing.push(batch.iter().map(|&(_, position)| position))?;
        }
        Ok(())
    }

    /// Packs an epoch into `batch_count` batches, if that is set.
    ///
    /// An epoch that needs fewer has some batches split. The rare one that needs more is packed
    /// again in ever larger pools, and finally with [`Effort::Tightest`], which is sure to meet the
    /// count if the epoch has the same samples as epoch 0.
    fn pack_to_count(&self, indices: &Indices) -> Result<Packing, OutOfMemory> {
        let mut effort = Effort::Pools(self.pool_size);
        let mut packing = self.pack(indices, effort)?;
        let Some(count) = self.batch_count else { return Ok(packing) };
        while let Effort::Pools(size) = effort
            && packing.batches.len() > count
        {
            effort = if size < indices.len() { Effort::Pools(2 * size) } else { Effort::Tightest };
            packing = self.pack(indices, effort)?;
        }
        split_to(&mut packing.batches, count)?;
        Ok(packing)
    }
}

impl Batching for Packer {
    fn describe(&self, order: Settings) -> Settings {
        let settings = order
            .with("batches", "tokens")
            .with("lengths", self.digest)
            .with("max_tokens", self.max_tokens)
            .with("max_batch_size", self.max_batch_size)
            .with("pad_to_multiple", self.multiple)
            .with("pool_size", self.pool_size)
            .with("oversize", self.oversize);
        let settings = if self.is_packed { settings.with("packed", true) } else { settings };
        let is_fewest = self.batch_count.is_none() && !self.separates_copies;
        if is_fewest { settings } else { settings.with("fewest_steps", false) }
    }

    fn skipped(&self) -> &[usize] {
        &self.skipped
    }

    fn all_units(
        &self,
        indices: &Indices,
        generator: Option<Generator>,
    ) -> Result<Box<dyn Remaining>, OutOfMemory> {
        let Packing { positions, mut batches } = self.pack_to_count(indices)?;
        if let Some(mut generator) = generator {
            let order = permutation(batches.len(), &mut generator);
            batches = memory::collect(order.iter().map(|number| batches[number].clone()))?;
        }
        Ok(Box::new(Packed::new(positions, batches)?))
    }
}

/// Splits batches in half, starting with the first, until there are `count` batches or each has
/// only one sample.
fn split_to(batches: &mut Vec<Range<usize>>, count: usize) -> Result<(), OutOfMemory> {
    let mut before = 0;
    while before < batches.len() && batches.len() < count {
        before = batches.len();
        for number in 0..before {
            let Range { start, end } = batches[number];
            if end - start > 1 && batches.len() < count {
                let middle = start.midpoint(end);
                batches[number].end = middle;
                memory::push(batches, middle..end)?;
            }
        }
    }
    Ok(())
}

impl fmt::Debug for Packer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Packer").field(&self.describe(Settings::default())).finish()
    }
}
