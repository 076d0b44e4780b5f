use std::iter::FusedIterator;
use std::ops::Range;
use std::sync::Arc;

use super::schedule::Schedule;
use crate::{Batches, Indices, Shard, Size};

/// One rank's share of one step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Batch {
    epoch: u64,
    step: usize,
    size: Option<Size>,
    indices: Vec<usize>,
    positions: Vec<usize>,
    repeats: usize,
}

impl Batch {
    /// Which samples to load.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Where each sample stands in the epoch's order, whatever the number of ranks.
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// The size to load the samples at, if the sampler is multi-scale. All ranks share it.
    pub const fn size(&self) -> Option<Size> {
        self.size
    }

    /// How many of the last samples are padding, already seen in this epoch.
    pub const fn repeats(&self) -> usize {
        self.repeats
    }

    /// The number of the epoch.
    pub const fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many batches came before this one in the epoch.
    pub const fn step(&self) -> usize {
        self.step
    }
}

/// One rank's batches in one epoch. [`nth`](Iterator::nth) jumps ahead at no cost.
#[derive(Debug, Clone)]
pub struct Epoch {
    number: u64,
    shard: Shard,
    schedule: Arc<Schedule>,
    indices: Indices,
    /// The order in which the full steps are taken. The tail stays last.
    step_order: Indices,
    steps_left: Range<usize>,
}

impl Epoch {
    pub(super) fn new(of: &Batches, number: u64, indices: Indices, step_order: Indices) -> Self {
        let schedule = Arc::clone(&of.schedule);
        Self { number, shard: of.shard, schedule, indices, step_order, steps_left: 0..of.len() }
    }

    fn batch(&self, number: usize) -> Batch {
        let step = self.schedule.step(self.step_order.get(number).unwrap_or(number));
        let share = step.positions.skip(self.shard.rank()).step_by(self.shard.world_size());
        let mut positions: Vec<usize> = share.collect();

        let samples = self.indices.len().max(1);
        let fresh = positions.partition_point(|&position| position < samples);
        for position in &mut positions[fresh..] {
            *position %= samples;
        }
        let mut indices = Vec::new();
        self.indices.gather(positions.iter().copied(), &mut indices);
        let repeats = positions.len() - fresh;
        Batch { epoch: self.number, step: number, size: step.size, indices, positions, repeats }
    }
}

impl Iterator for Epoch {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Batch> {
        self.steps_left.nth(skipped).map(|number| self.batch(number))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.steps_left.size_hint()
    }
}

impl ExactSizeIterator for Epoch {}

impl FusedIterator for Epoch {}
