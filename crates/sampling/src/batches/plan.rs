//! Planning an epoch, or what earlier legs have left of it.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::Arc;

use super::check_batch_size;
use super::checkpoint::{Leg, Pace};
use super::schedule::{Round, Schedule, Shape, Share, Step};
use crate::generator::Purpose;
use crate::memory::Refused;
use crate::order::check_stored;
use crate::{Batches, Checkpoint, Error, Generator, Indices, Settings, Shard, Size};

/// What sets one kind of batch sampler apart from the others.
pub(super) trait Cutter: Debug + Send + Sync + 'static {
    /// Adds its own settings to those of the order.
    fn describe(&self, order: Settings) -> Settings;

    /// The kinds of step to go round, which are at least one.
    fn shapes(&self, batch_size: usize) -> Result<Vec<Shape>, Error> {
        Ok(vec![Shape { size: None, batch_size: check_batch_size("batch_size", batch_size)? }])
    }

    fn shuffles_steps(&self) -> bool {
        false
    }

    fn skipped(&self) -> &[usize] {
        &[]
    }

    /// All the units of an epoch. There is a `generator` if the order is random.
    fn stock(
        &self,
        indices: &Indices,
        generator: Option<Generator>,
    ) -> Result<Box<dyn Stock>, Refused>;
}

/// The units that an epoch has left, and the positions that each stands for.
pub(super) trait Stock: Send + Sync {
    /// Readies the units for a leg at `pace`, splitting any as its tail calls for, and counts them.
    fn begin_leg(&mut self, pace: Pace) -> Result<usize, Refused>;

    /// Chooses which positions share each step, if they are not to come as they stand.
    fn arrange(&mut self, _: &Schedule, _: Option<&mut Generator>) -> Result<(), Refused> {
        Ok(())
    }

    /// Keeps only `units`, which are in rising order.
    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), Refused>;

    /// Appends the positions of `units`.
    fn extend(&self, units: Share, positions: &mut Vec<usize>);

    /// Appends the positions of `units` as counted from the epoch's start, round and round.
    fn extend_again(&self, units: Share, positions: &mut Vec<usize>);

    /// The size of a step's pictures, and the greatest of their aspect ratios.
    fn size(&self, _: &Schedule, step: &Step) -> (Option<Size>, Option<f64>) {
        (step.size, None)
    }
}

/// [`Stock::retain`] for a stock with an item for each unit.
pub(super) fn retain_units<T>(items: &mut Vec<T>, units: &[Range<usize>]) {
    let mut kept = 0;
    for unit in units.iter().cloned().flatten() {
        items.swap(kept, unit);
        kept += 1;
    }
    items.truncate(kept);
}

/// The steps of an epoch's current leg.
pub(super) struct Plan {
    pub(super) epoch: u64,
    pub(super) shard: Shard,
    pub(super) indices: Indices,
    pub(super) stock: Box<dyn Stock>,
    pub(super) schedule: Schedule,
    pub(super) earlier_steps: usize,
    earlier: Vec<Leg>,
    pace: Pace,
    settings: Arc<Settings>,
}

impl Plan {
    pub(super) fn new(batches: &Batches, epoch: u64, indices: Indices) -> Result<Self, Refused> {
        Planner::new(batches, epoch, indices)?.finish()
    }

    /// Plans each of the `earlier` legs in turn, only to take out what it used.
    pub(super) fn after(batches: &Batches, epoch: u64, earlier: &[Leg]) -> Result<Self, Error> {
        let mut planner = Planner::new(batches, epoch, batches.order.try_epoch(epoch)?)?;
        for &leg in earlier {
            let round = leg.pace.round(&*batches.cutter, batches.order.len())?;
            let schedule = planner.schedule(round, leg.pace)?;
            if leg.steps > schedule.len() {
                return Err(Error::DamagedCheckpoint);
            }
            if batches.cutter.shuffles_steps() {
                // What shuffled steps leave is scattered, and takes memory for each of them.
                check_stored("a change of world size in a multi-scale epoch", leg.steps)?;
            }
            planner.stock.retain(&schedule.left_after(leg.steps)?)?;
            planner.earlier.push(leg);
        }
        Ok(planner.finish()?)
    }

    pub(super) fn checkpoint(&self, steps: usize) -> Checkpoint {
        let current = (steps > 0).then_some(Leg { pace: self.pace, steps });
        let legs = self.earlier.iter().copied().chain(current).collect();
        Checkpoint::new(self.epoch, legs, Settings::clone(&self.settings))
    }
}

impl Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { epoch, shard, earlier, pace, .. } = self;
        let mut debug = f.debug_struct("Plan");
        debug.field("epoch", epoch).field("shard", shard);
        debug.field("earlier", earlier).field("pace", pace).finish_non_exhaustive()
    }
}

struct Planner<'a> {
    batches: &'a Batches,
    epoch: u64,
    indices: Indices,
    stock: Box<dyn Stock>,
    earlier: Vec<Leg>,
}

impl<'a> Planner<'a> {
    fn new(batches: &'a Batches, epoch: u64, indices: Indices) -> Result<Self, Refused> {
        let Batches { order, cutter, .. } = batches;
        let indices = indices.truncated(order.len());
        let seeded = |seed| Generator::new(Purpose::Batches, &[seed, epoch]);
        let stock = cutter.stock(&indices, order.random_seed().map(seeded))?;
        Ok(Self { batches, epoch, indices, stock, earlier: Vec::new() })
    }

    fn schedule(&mut self, round: Round, pace: Pace) -> Result<Schedule, Refused> {
        let leg = self.earlier.len() as u64;
        let seeded = |seed| Generator::new(Purpose::Steps, &[seed, self.epoch, leg]);
        let mut generator = self.batches.order.random_seed().map(seeded);
        let mut schedule = Schedule::new(round, self.stock.begin_leg(pace)?, pace.tail);
        self.stock.arrange(&schedule, generator.as_mut())?;
        if let Some(generator) = generator.as_mut().filter(|_| self.batches.cutter.shuffles_steps())
        {
            schedule.shuffle(generator);
        }
        Ok(schedule)
    }

    fn finish(mut self) -> Result<Plan, Refused> {
        let Batches { pace, round, settings, .. } = self.batches;
        let schedule = self.schedule(round.clone(), *pace)?;
        let Self { batches, epoch, indices, stock, earlier } = self;
        Ok(Plan {
            epoch,
            shard: batches.shard(),
            indices,
            stock,
            schedule,
            earlier_steps: earlier.iter().map(|leg| leg.steps).sum(),
            earlier,
            pace: *pace,
            settings: Arc::clone(settings),
        })
    }
}
