//! An epoch's token batches after packing, which are split further to give every rank the same
//! number.

use std::ops::Range;

use crate::Tail;
use crate::batches::checkpoint::BatchLayout;
use crate::batches::plan::{Remaining, retain_units};
use crate::batches::schedule::Share;
use crate::memory::{self, OutOfMemory};

/// The units of a token sampler: whole batches, each a range of `positions`.
pub(super) struct Packed {
    positions: Vec<usize>,
    /// All the batches of the epoch, which padding repeats from.
    batches: Vec<Range<usize>>,
    /// The batches that had not been used when the epoch was last resumed.
    left: Vec<Range<usize>>,
    /// The maximum number of samples in a repeated batch: 1 for [`Tail::Even`], else unlimited.
    longest_repeat: usize,
}

impl Packed {
    pub(super) fn new(
        positions: Vec<usize>,
        batches: Vec<Range<usize>>,
    ) -> Result<Self, OutOfMemory> {
        let left = memory::collect(batches.iter().cloned())?;
        Ok(Self { positions, batches, left, longest_repeat: usize::MAX })
    }

    /// Splits the last batches so that there are `wanted` more. If there are too few samples for
    /// that, every batch is split into single samples.
    fn split(&mut self, mut wanted: usize, world_size: usize) -> Result<(), OutOfMemory> {
        // Split the batches of the last step, and earlier ones only if those have too few samples.
        let mut first = self.left.len() - self.left.len() % world_size;
        let mut cuts: usize = self.left[first..].iter().map(|batch| batch.len() - 1).sum();
        while cuts < wanted && first > 0 {
            first -= 1;
            cuts += self.left[first].len() - 1;
        }
        wanted = wanted.min(cuts);
        memory::reserve(&mut self.left, wanted)?;
        for batch in memory::collect(self.left.drain(first..))? {
            // A batch of n samples can be cut n - 1 times, and gets a proportional share of the
            // cuts.
            let room = batch.len() - 1;
            let taken = (wanted as u64 * room as u64).div_ceil(cuts.max(1) as u64);
            (wanted, cuts) = (wanted - taken as usize, cuts - room);
            let bound = |part| batch.start + (batch.len() as u64 * part / (taken + 1)) as usize;
            self.left.extend((0..=taken).map(|part| bound(part)..bound(part + 1)));
        }
        Ok(())
    }
}

impl Remaining for Packed {
    fn begin_leg(
        &mut self,
        BatchLayout { world_size, tail, .. }: BatchLayout,
    ) -> Result<usize, OutOfMemory> {
        self.longest_repeat = if tail == Tail::Even { 1 } else { usize::MAX };
        if tail == Tail::Even {
            self.split(self.left.len().next_multiple_of(world_size) - self.left.len(), world_size)?;
        }
        Ok(self.left.len())
    }

    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), OutOfMemory> {
        retain_units(&mut self.left, units);
        Ok(())
    }

    fn extend(&self, units: Share, positions: &mut Vec<usize>) {
        for unit in units {
            positions.extend(&self.positions[self.left[unit].clone()]);
        }
    }

    fn extend_repeats(&self, units: Share, positions: &mut Vec<usize>) {
        for unit in units {
            let batch = self.batches[unit % self.batches.len()].clone();
            positions.extend(self.positions[batch].iter().take(self.longest_repeat));
        }
    }
}
