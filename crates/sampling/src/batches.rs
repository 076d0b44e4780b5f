//! Batch samplers: an order cut into steps, and dealt to ranks.

mod checkpoint;
mod epoch;
mod fixed_size;
mod multi_scale;
mod plan;
mod runs;
mod schedule;
mod tokens;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use checkpoint::Checkpoint;
use checkpoint::Pace;
pub use epoch::{Batch, Epoch};
pub use fixed_size::FixedSize;
pub use multi_scale::MultiScale;
pub(crate) use multi_scale::{Scales, Widths, check_ratios, whole_ratio};
use plan::{Cutter, Plan};
pub(crate) use schedule::Shape;
use schedule::{Round, Schedule};
pub use tokens::{Oversize, TokenBudget};

use crate::memory::Refused;
use crate::{Error, Order, Settings, Shard, Size};

/// The most samples that one rank's batch may hold.
pub const MAX_BATCH_SIZE: usize = 1 << 24;

/// What happens to the samples at the end of an epoch that do not fill a step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
// Checkpoints' checksums hold these numbers.
pub enum Tail {
    /// The last batches are cut smaller until every rank has one, so that no sample repeats and no
    /// rank runs out early.
    ///
    /// With fewer samples than ranks, or batches of 1 and a remainder, that is impossible. Over a
    /// fixed order it is then an error, since a repeat would skew a score. Over a random order the
    /// ranks left without a batch get one repeated sample each.
    #[default]
    Even = 0,
    /// An incomplete step is left out.
    Drop = 1,
    /// An incomplete step is filled from the epoch's start, as [`Batch::repeats`] tells.
    Pad = 2,
    /// Ranks with nothing left stop a step early.
    Uneven = 3,
}

/// One rank's batches for every epoch, as built by [`FixedSize`], [`TokenBudget`] or
/// [`MultiScale`]. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Batches {
    order: Arc<dyn Order>,
    cutter: Arc<dyn Cutter>,
    /// `None` if the sampler was given none, and so gives every sample.
    shard: Option<Shard>,
    pace: Pace,
    round: Round,
    /// All but the pace, which may change when an epoch is resumed.
    settings: Arc<Settings>,
    /// Why an epoch cannot be resumed part of the way through, if it cannot.
    unresumable: Option<Error>,
    /// For token batches of a constant number, the same sampler with the fewest steps. An epoch
    /// that was begun with those is finished with them.
    with_fewest_steps: Option<Arc<Self>>,
}

impl Batches {
    /// The batches of epoch number `epoch`. Like any allocation, it aborts the process if memory
    /// runs out.
    pub fn epoch(&self, epoch: u64) -> Epoch {
        let plan = Plan::new(self, epoch, self.order.epoch(epoch));
        Epoch::new(plan.unwrap_or_else(Refused::abort), 0)
    }

    /// As [`epoch`](Self::epoch), with an error where that would abort.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`], and those of [`Order::try_epoch`].
    pub fn try_epoch(&self, epoch: u64) -> Result<Epoch, Error> {
        Ok(Epoch::new(Plan::after(self, epoch, &[])?, 0))
    }

    /// The checkpoint of epoch number `epoch` before its first batch. It does not plan the epoch.
    pub fn start_of(&self, epoch: u64) -> Checkpoint {
        Checkpoint::new(epoch, Vec::new(), Settings::clone(&self.settings))
    }

    /// The batches that an epoch had left at `checkpoint`, which may be none.
    ///
    /// With the same world size, batch size and tail they are those of an unbroken run. With
    /// others, they hold exactly the positions that no rank has used.
    ///
    /// # Errors
    /// If the checkpoint is damaged or any other setting differs, if [`Tail::Even`] is
    /// impossible for what is left, if the indices may now stand for other samples, or as
    /// [`try_epoch`](Self::try_epoch).
    pub fn resume(&self, checkpoint: &Checkpoint) -> Result<Epoch, Error> {
        if let Some(other) = &self.with_fewest_steps
            && checkpoint.is_of(&other.settings)
        {
            return other.resume(checkpoint);
        }
        let (earlier, steps) = checkpoint.legs_before(self.pace, &self.settings)?;
        let plan = Plan::after(self, checkpoint.epoch(), earlier)?;
        if steps > plan.schedule.len() {
            return Err(Error::DamagedCheckpoint);
        }
        self.check_even(&plan.schedule)?;
        let has_begun = plan.earlier_steps + steps > 0;
        let rest = Epoch::new(plan, steps);
        match &self.unresumable {
            Some(cause) if has_begun && !rest.is_over() => Err(cause.clone()),
            _ => Ok(rest),
        }
    }

    /// Has checkpoints also depend on what a wrapper makes of the batches.
    pub(crate) fn described(self, describe: impl FnOnce(Settings) -> Settings) -> Self {
        Self { settings: Arc::new(describe(Settings::clone(&self.settings))), ..self }
    }

    /// Has only an epoch's start and end be resumable, if there is a `cause`.
    pub(crate) fn unresumable(self, cause: Option<Error>) -> Self {
        Self { unresumable: cause, ..self }
    }

    /// Over a fixed order, as in evaluation, the even tail may repeat nothing.
    fn check_even(&self, schedule: &Schedule) -> Result<(), Error> {
        if self.must_be_exact() && schedule.repeats() {
            let (samples, world_size) = (schedule.units(), self.pace.world_size);
            return Err(Error::NoEvenTail { samples, world_size });
        }
        Ok(())
    }

    fn must_be_exact(&self) -> bool {
        self.pace.tail == Tail::Even && self.order.random_seed().is_none()
    }

    /// The order that the batches are cut from.
    pub fn order(&self) -> &dyn Order {
        &*self.order
    }

    /// The rank that these batches are for.
    pub fn shard(&self) -> Shard {
        self.shard.unwrap_or_default()
    }

    /// Checks that a sampler among several ranks was told its shard. `find_process` gives this
    /// process's place, as [`Shard::from_env`] does, and is called only if the sampler has none.
    ///
    /// # Errors
    /// [`Error::NoShard`], or that of `find_process`.
    pub fn check_shard<E: From<Error>>(
        &self,
        find_process: impl FnOnce() -> Result<Shard, E>,
    ) -> Result<(), E> {
        if self.shard.is_some() {
            return Ok(());
        }
        match find_process()?.world_size() {
            1 => Ok(()),
            world_size => Err(Error::NoShard { world_size }.into()),
        }
    }

    /// What happens to the samples that do not fill a step.
    pub const fn tail(&self) -> Tail {
        self.pace.tail
    }

    /// The sizes that batches ask for, unless aspect ratios narrow them: none, if the sampler is
    /// not multi-scale.
    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.round.shapes().iter().filter_map(|shape| shape.size)
    }

    /// The fewest samples that a full batch may have, at any size.
    pub fn least_batch_size(&self) -> usize {
        self.round.shapes().iter().map(|shape| shape.batch_size).min().unwrap_or(1)
    }

    /// The samples that [`Oversize::Skip`] leaves out, in rising order.
    pub fn skipped(&self) -> &[usize] {
        self.cutter.skipped()
    }

    /// The settings that all ranks share, as plain data to store and compare.
    pub fn settings(&self) -> impl Serialize + use<> {
        #[derive(Serialize)]
        struct Shared {
            samples: usize,
            seed: Option<u64>,
            world_size: usize,
            batch_size: usize,
            tail: Tail,
            settings: Settings,
        }
        let Pace { world_size, batch_size, tail } = self.pace;
        let (samples, seed) = (self.order.len(), self.order.random_seed());
        Shared { samples, seed, world_size, batch_size, tail, settings: (*self.settings).clone() }
    }
}

/// The settings that all batch samplers share.
#[derive(Debug, Clone)]
struct Dealing {
    order: Arc<dyn Order>,
    shard: Option<Shard>,
    tail: Tail,
}

impl Dealing {
    fn new(order: impl Order) -> Self {
        Self { order: Arc::new(order), shard: None, tail: Tail::default() }
    }

    fn build(self, cutter: impl Cutter, batch_size: usize) -> Result<Batches, Error> {
        let Self { order, shard, tail } = self;
        let pace = Pace { world_size: shard.unwrap_or_default().world_size(), batch_size, tail };
        let round = pace.round(&cutter, order.len())?;
        let settings = Arc::new(cutter.describe(order.settings()));
        let cutter = Arc::new(cutter);
        let batches = Batches {
            order,
            cutter,
            shard,
            pace,
            round,
            settings,
            unresumable: None,
            with_fewest_steps: None,
        };
        if batches.must_be_exact() && pace.world_size > 1 {
            batches.check_even(&Plan::after(&batches, 0, &[])?.schedule)?;
        }
        Ok(batches)
    }
}

pub(crate) fn check_batch_size(name: &'static str, batch_size: usize) -> Result<usize, Error> {
    match batch_size {
        1..=MAX_BATCH_SIZE => Ok(batch_size),
        _ => Err(Error::BatchSize { name, batch_size }),
    }
}
