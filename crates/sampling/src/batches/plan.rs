//! Plans the steps of an epoch, or of the rest of an epoch that is being resumed.
//!
//! Each kind of batch sampler implements the two traits here. They work on *units*, which
//! [`schedule`](super::schedule) defines.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::Arc;

use super::check_batch_size;
use super::checkpoint::{BatchLayout, Leg};
use super::schedule::{Cycle, Schedule, Shape, Share, Step};
use crate::error::at_least_one;
use crate::generator::Purpose;
use crate::memory::OutOfMemory;
use crate::order::check_stored;
use crate::{Batches, Checkpoint, Error, Generator, Indices, Settings, Shard, Size};

/// The behaviour that differs between fixed-size, token and multi-scale batch samplers.
pub(super) trait Batching: Debug + Send + Sync + 'static {
    /// Adds this sampler's settings to those of the order, for checkpoints to compare.
    fn describe(&self, order: Settings) -> Settings;

    /// The shapes that steps cycle through. There is at least one.
    fn shapes(&self, batch_size: usize) -> Result<Vec<Shape>, Error> {
        Ok(vec![Shape { size: None, batch_size: check_batch_size("batch_size", batch_size)? }])
    }

    /// Whether the full steps are taken in a random order, when the order of samples is random.
    fn shuffles_steps(&self) -> bool {
        false
    }

    /// The samples that never appear in a batch, in ascending order.
    fn skipped(&self) -> &[usize] {
        &[]
    }

    /// Creates all the units of an epoch. `generator` is `Some` if the order is random.
    fn all_units(
        &self,
        indices: &Indices,
        generator: Option<Generator>,
    ) -> Result<Box<dyn Remaining>, OutOfMemory>;
}

impl BatchLayout {
    /// The cycle of full steps that `batching` has with this layout, in an epoch of `samples`.
    pub(super) fn cycle(self, batching: &dyn Batching, samples: usize) -> Result<Cycle, Error> {
        let world_size = at_least_one("world_size", self.world_size)?;
        Cycle::new(batching.shapes(self.batch_size)?, world_size, samples)
            .ok_or(Error::TooMany { samples, world_size })
    }
}

/// The units of an epoch that earlier legs have not used, and the positions that each unit holds.
pub(super) trait Remaining: Send + Sync {
    /// Prepares for a leg (a run of steps with one `layout`), and returns the number of units
    /// (samples, or whole token batches) to divide into steps. Token batches may be split here, so
    /// that every rank gets the same number.
    fn begin_leg(&mut self, layout: BatchLayout) -> Result<usize, OutOfMemory>;

    /// Rearranges the units to choose which of them share a step. By default they stay in order.
    fn arrange(&mut self, _: &Schedule, _: Option<&mut Generator>) -> Result<(), OutOfMemory> {
        Ok(())
    }

    /// Keeps only `units` (samples, or whole token batches), which are in ascending order, and
    /// renumbers them from 0.
    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), OutOfMemory>;

    /// Appends the epoch positions of the samples in `units`.
    fn extend(&self, units: Share, positions: &mut Vec<usize>);

    /// Appends the positions of `units` that pad the last step. These are numbered from the start
    /// of the whole epoch, and wrap around at its end.
    fn extend_repeats(&self, units: Share, positions: &mut Vec<usize>);

    /// The size of a step's images, and the greatest of their aspect ratios.
    fn size(&self, _: &Schedule, step: &Step) -> (Option<Size>, Option<f64>) {
        (step.size, None)
    }
}

/// Implements [`Remaining::retain`] for a vector with one item for each unit.
pub(super) fn retain_units<T>(items: &mut Vec<T>, units: &[Range<usize>]) {
    let mut kept = 0;
    for unit in units.iter().cloned().flatten() {
        items.swap(kept, unit);
        kept += 1;
    }
    items.truncate(kept);
}

/// The steps of an epoch's current leg, that is, since its world size, batch size or tail last
/// changed.
pub(super) struct Plan {
    pub(super) epoch: u64,
    pub(super) shard: Shard,
    pub(super) indices: Indices,
    pub(super) remaining: Box<dyn Remaining>,
    pub(super) schedule: Schedule,
    pub(super) earlier_steps: usize,
    earlier: Vec<Leg>,
    layout: BatchLayout,
    settings: Arc<Settings>,
}

impl Plan {
    pub(super) fn new(
        batches: &Batches,
        epoch: u64,
        indices: Indices,
    ) -> Result<Self, OutOfMemory> {
        Planner::new(batches, epoch, indices)?.finish()
    }

    /// Plans the rest of an epoch after the `earlier` legs. Each of those is planned again, to find
    /// and remove the units that it used.
    pub(super) fn after(batches: &Batches, epoch: u64, earlier: &[Leg]) -> Result<Self, Error> {
        let mut planner = Planner::new(batches, epoch, batches.order.try_epoch(epoch)?)?;
        for &leg in earlier {
            let cycle = leg.layout.cycle(&*batches.batching, batches.order.len())?;
            let schedule = planner.schedule(cycle, leg.layout)?;
            if leg.steps > schedule.len() {
                return Err(Error::DamagedCheckpoint);
            }
            if batches.batching.shuffles_steps() {
                // Shuffled steps leave gaps all over the order, and each gap takes memory.
                check_stored("a change of world size in a multi-scale epoch", leg.steps)?;
            }
            planner.remaining.retain(&schedule.left_after(leg.steps)?)?;
            planner.earlier.push(leg);
        }
        Ok(planner.finish()?)
    }

    pub(super) fn checkpoint(&self, steps: usize) -> Checkpoint {
        let current = (steps > 0).then_some(Leg { layout: self.layout, steps });
        let legs = self.earlier.iter().copied().chain(current).collect();
        Checkpoint::new(self.epoch, legs, Settings::clone(&self.settings))
    }
}

impl Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { epoch, shard, earlier, layout, .. } = self;
        let mut debug = f.debug_struct("Plan");
        debug.field("epoch", epoch).field("shard", shard);
        debug.field("earlier", earlier).field("layout", layout).finish_non_exhaustive()
    }
}

/// The state of planning an epoch, as it is carried from one leg (a run of steps with one batch
/// layout) to the next.
struct Planner<'a> {
    batches: &'a Batches,
    epoch: u64,
    indices: Indices,
    remaining: Box<dyn Remaining>,
    earlier: Vec<Leg>,
}

impl<'a> Planner<'a> {
    fn new(batches: &'a Batches, epoch: u64, indices: Indices) -> Result<Self, OutOfMemory> {
        let Batches { order, batching, .. } = batches;
        let indices = indices.truncated(order.len());
        let seeded = |seed| Generator::new(Purpose::Batches, &[seed, epoch]);
        let remaining = batching.all_units(&indices, order.random_seed().map(seeded))?;
        Ok(Self { batches, epoch, indices, remaining, earlier: Vec::new() })
    }

    fn schedule(&mut self, cycle: Cycle, layout: BatchLayout) -> Result<Schedule, OutOfMemory> {
        let leg = self.earlier.len() as u64;
        let seeded = |seed| Generator::new(Purpose::Steps, &[seed, self.epoch, leg]);
        let mut generator = self.batches.order.random_seed().map(seeded);
        let mut schedule = Schedule::new(cycle, self.remaining.begin_leg(layout)?, layout.tail);
        self.remaining.arrange(&schedule, generator.as_mut())?;
        if let Some(generator) =
            generator.as_mut().filter(|_| self.batches.batching.shuffles_steps())
        {
            schedule.shuffle(generator);
        }
        Ok(schedule)
    }

    fn finish(mut self) -> Result<Plan, OutOfMemory> {
        let Batches { layout, cycle, settings, .. } = self.batches;
        let schedule = self.schedule(cycle.clone(), *layout)?;
        let Self { batches, epoch, indices, remaining, earlier } = self;
        Ok(Plan {
            epoch,
            shard: batches.shard(),
            indices,
            remaining,
            schedule,
            earlier_steps: earlier.iter().map(|leg| leg.steps).sum(),
            earlier,
            layout: *layout,
            settings: Arc::clone(settings),
        })
    }
}
