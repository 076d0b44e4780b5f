//! [`Epoch`], the iterator over one rank's batches, and the [`Batch`] that it yields.

use std::iter::FusedIterator;
use std::ops::Range;
use std::sync::Arc;

use super::plan::Plan;
use crate::{Checkpoint, Error, Indices, Size};

/// The samples that one rank gets in one step.
#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    epoch: u64,
    step: usize,
    size: Option<Size>,
    aspect_ratio: Option<f64>,
    /// All the positions, followed by all the indices. They share one vector because allocation is
    /// most of the cost of a small batch.
    samples: Vec<usize>,
    repeats: usize,
    may_repeat: bool,
}

impl Batch {
    /// Creates a batch from each sample's `(position, index)`, for a batch sampler from outside
    /// this crate. A loader seeds each sample's random augmentations with the epoch and that
    /// position.
    pub fn new(epoch: u64, step: usize, samples: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let (mut samples, indices): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
        samples.extend(indices);
        Self { epoch, step, size: None, aspect_ratio: None, samples, repeats: 0, may_repeat: false }
    }

    /// Sets the [size](Self::size) to load the samples at.
    #[must_use]
    pub fn with_size(self, size: Option<Size>) -> Self {
        Self { size, ..self }
    }

    /// Marks the last `repeats` samples as [padding](Self::repeats).
    #[must_use]
    pub fn with_repeats(self, repeats: usize) -> Self {
        Self { repeats: repeats.min(self.indices().len()), may_repeat: repeats > 0, ..self }
    }

    /// Which samples to load.
    pub fn indices(&self) -> &[usize] {
        &self.samples[self.samples.len() / 2..]
    }

    /// Each sample's position in the epoch's order. It does not depend on the number of ranks.
    pub fn positions(&self) -> &[usize] {
        &self.samples[..self.samples.len() / 2]
    }

    /// The size to load the samples at, if the sampler is multi-scale. All ranks share it.
    pub const fn size(&self) -> Option<Size> {
        self.size
    }

    /// The greatest aspect ratio in the step, on any rank, if the sampler groups by them.
    pub const fn aspect_ratio(&self) -> Option<f64> {
        self.aspect_ratio
    }

    /// How many of the last samples are padding, already seen in this epoch.
    pub const fn repeats(&self) -> usize {
        self.repeats
    }

    /// Whether any batch of this epoch may have [repeats](Self::repeats): the tail is
    /// [`Pad`](crate::Tail::Pad), or is [`Even`](crate::Tail::Even) but cannot avoid them. The
    /// value is the same for all batches of an [`Epoch`], on every rank.
    pub const fn may_repeat(&self) -> bool {
        self.may_repeat
    }

    /// The number of the epoch.
    pub const fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many batches came before this one in the epoch, those before a checkpoint included.
    pub const fn step(&self) -> usize {
        self.step
    }
}

/// One rank's batches in one epoch. Cloning it, and jumping ahead with [`nth`](Iterator::nth),
/// cost nothing.
#[derive(Debug, Clone)]
pub struct Epoch {
    plan: Arc<Plan>,
    /// The plan's step at which this iterator began.
    first_step: usize,
    steps_left: Range<usize>,
}

impl Epoch {
    pub(super) fn new(plan: Plan, first_step: usize) -> Self {
        let end = plan.schedule.steps_of(plan.shard.rank()).max(first_step);
        Self { plan: Arc::new(plan), first_step, steps_left: first_step..end }
    }

    /// The number of the epoch.
    pub fn number(&self) -> u64 {
        self.plan.epoch
    }

    /// The sample at each position of the epoch, used or not.
    pub fn order(&self) -> &Indices {
        &self.plan.indices
    }

    /// How many batches this rank has in the whole epoch, those before a checkpoint included.
    pub fn total_steps(&self) -> usize {
        self.plan.earlier_steps + self.steps_left.end
    }

    /// Whether no rank has a batch left.
    pub fn is_over(&self) -> bool {
        self.steps_left.start == self.plan.schedule.len()
    }

    /// A checkpoint that counts every batch yielded so far as used. It is the same on all ranks
    /// after the same number of steps. Under [`Tail::Uneven`](crate::Tail::Uneven), save rank 0's.
    pub fn checkpoint(&self) -> Checkpoint {
        self.plan.checkpoint(self.steps_left.start)
    }

    /// A checkpoint that counts only this iterator's first `steps` batches as used, for callers
    /// that prefetch batches.
    ///
    /// # Errors
    /// If the iterator has yielded fewer than `steps` batches.
    pub fn checkpoint_after(&self, steps: usize) -> Result<Checkpoint, Error> {
        let handed_out = self.steps_left.start - self.first_step;
        if steps > handed_out {
            return Err(Error::StepsNotTaken { steps, handed_out });
        }
        Ok(self.plan.checkpoint(self.first_step + steps))
    }

    /// Skips `steps` batches, or all that are left, without computing them.
    pub fn advance(&mut self, steps: usize) {
        self.steps_left.start += steps.min(self.steps_left.len());
    }

    /// Moves back by `steps` batches, but not past the point where this iterator began.
    #[doc(hidden)]
    pub fn rewind(&mut self, steps: usize) {
        self.steps_left.start -= steps.min(self.steps_left.start - self.first_step);
    }

    fn batch(&self, number: usize) -> Batch {
        let Plan { shard, indices: order, remaining, schedule, .. } = &*self.plan;
        let step = schedule.step(number);
        let (fresh, repeated) = schedule.share(&step, *shard);

        let mut samples = Vec::with_capacity(2 * (fresh.len() + repeated.len()));
        remaining.extend(fresh, &mut samples);
        let unseen = samples.len();
        remaining.extend_repeats(repeated, &mut samples);
        let len = samples.len();
        samples.extend_from_within(..);
        order.look_up(&mut samples[len..]);

        let (size, aspect_ratio) = remaining.size(schedule, &step);
        Batch {
            epoch: self.plan.epoch,
            step: self.plan.earlier_steps + number,
            size,
            aspect_ratio,
            repeats: len - unseen,
            may_repeat: schedule.may_repeat(),
            samples,
        }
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
