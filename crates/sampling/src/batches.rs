//! Batch samplers, which divide an order into steps and give each rank one batch of each step.
//!
//! All three builders produce a [`Batches`]. They differ only in their implementations of the two
//! traits in [`plan`], and share the rest: [`schedule`] divides an epoch into steps, [`epoch`]
//! iterates over one rank's batches, and [`checkpoint`] records how far that has come.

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

use checkpoint::BatchLayout;
pub use checkpoint::Checkpoint;
pub use epoch::{Batch, Epoch};
pub use fixed_size::FixedSize;
pub use multi_scale::MultiScale;
pub(crate) use multi_scale::{Scales, Widths, check_ratios, whole_ratio};
use plan::{Batching, Plan};
pub(crate) use schedule::Shape;
use schedule::{Cycle, Schedule};
pub use tokens::{Oversize, TokenBudget};

use crate::memory::OutOfMemory;
use crate::{Error, Order, Settings, Shard, Size};

/// The most samples that one rank's batch may hold.
pub const MAX_BATCH_SIZE: usize = 1 << 24;

/// What happens to the samples at the end of an epoch that do not fill a step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
// The discriminants are part of a checkpoint's checksum, so they must never change.
pub enum Tail {
    /// The last batches are made smaller so that every rank gets one. No sample repeats, and no
    /// rank runs out of batches early.
    ///
    /// That is impossible with fewer samples than ranks, or with batches of 1 and a remainder. If
    /// the order is not random, this is then an error, since a repeated sample would skew an
    /// evaluation. If it is random, each rank left without a batch gets one repeated sample.
    #[default]
    Even = 0,
    /// An incomplete step is left out.
    Drop = 1,
    /// An incomplete step is filled with samples from the start of the epoch. [`Batch::repeats`]
    /// counts them.
    Pad = 2,
    /// The remaining samples go to the first ranks, and ranks that get none stop one step early.
    Uneven = 3,
}

/// One rank's batches for every epoch, as built by [`FixedSize`], [`TokenBudget`] or
/// [`MultiScale`]. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Batches {
    order: Arc<dyn Order>,
    batching: Arc<dyn Batching>,
    /// `None` if the sampler was given no shard, in which case it yields every sample.
    shard: Option<Shard>,
    layout: BatchLayout,
    cycle: Cycle,
    /// The settings that a checkpoint must match. They exclude `layout`, which may change when an
    /// epoch is resumed.
    settings: Arc<Settings>,
    /// If set, resuming in the middle of an epoch fails with this error.
    unresumable: Option<Error>,
    /// For a [`TokenBudget`] without `fewest_steps`, the same sampler with it. It finishes epochs
    /// whose checkpoints were saved with that setting, as all those of release 0.1.0 were.
    with_fewest_steps: Option<Arc<Self>>,
}

impl Batches {
    /// The batches of epoch number `epoch`. Like any allocation, it aborts the process if memory
    /// runs out.
    pub fn epoch(&self, epoch: u64) -> Epoch {
        let plan = Plan::new(self, epoch, self.order.epoch(epoch));
        Epoch::new(plan.unwrap_or_else(OutOfMemory::abort), 0)
    }

    /// Like [`epoch`](Self::epoch), but returns an error instead of aborting if memory runs out.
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
    /// With the same world size, batch size and tail, they are the batches that an uninterrupted
    /// run would have had. Otherwise they hold exactly the positions that no rank has used yet.
    ///
    /// # Errors
    /// If the checkpoint is damaged or any other setting differs, if [`Tail::Even`] is
    /// impossible for what is left, if the indices may now refer to other samples, or as
    /// [`try_epoch`](Self::try_epoch).
    pub fn resume(&self, checkpoint: &Checkpoint) -> Result<Epoch, Error> {
        if let Some(other) = &self.with_fewest_steps
            && checkpoint.has_settings(&other.settings)
        {
            return other.resume(checkpoint);
        }
        let (earlier, steps) = checkpoint.legs_before(self.layout, &self.settings)?;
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

    /// Adds a wrapping sampler's own settings to those that a checkpoint must match.
    pub(crate) fn with_settings(self, describe: impl FnOnce(Settings) -> Settings) -> Self {
        Self { settings: Arc::new(describe(Settings::clone(&self.settings))), ..self }
    }

    /// With a `cause`, makes resuming in the middle of an epoch fail with that error.
    pub(crate) fn unresumable(self, cause: Option<Error>) -> Self {
        Self { unresumable: cause, ..self }
    }

    /// Fails if [`Tail::Even`] would have to repeat samples of an order that is not random. Such an
    /// order is used for evaluation, where a repeat would skew the score.
    fn check_even(&self, schedule: &Schedule) -> Result<(), Error> {
        if self.must_be_exact() && schedule.repeats() {
            let (samples, world_size) = (schedule.units(), self.layout.world_size);
            return Err(Error::NoEvenTail { samples, world_size });
        }
        Ok(())
    }

    fn must_be_exact(&self) -> bool {
        self.layout.tail == Tail::Even && self.order.random_seed().is_none()
    }

    /// The order that the samples are taken from.
    pub fn order(&self) -> &dyn Order {
        &*self.order
    }

    /// The rank that these batches are for.
    pub fn shard(&self) -> Shard {
        self.shard.unwrap_or_default()
    }

    /// Checks that the sampler was given a shard if this process is one of several ranks, since all
    /// ranks would otherwise get the same samples. `find_process` returns this process's shard, as
    /// [`Shard::from_env`] does. It is called only if the sampler has no shard.
    ///
    /// # Errors
    /// [`Error::NoShard`], or the error of `find_process`.
    #[doc(hidden)]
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
        self.layout.tail
    }

    /// The image sizes of a multi-scale sampler, before aspect ratios reduce their widths. Other
    /// samplers have none.
    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.cycle.shapes().iter().filter_map(|shape| shape.size)
    }

    /// The batch size, or for a multi-scale sampler the smallest of its batch sizes.
    #[doc(hidden)]
    pub fn least_batch_size(&self) -> usize {
        self.cycle.shapes().iter().map(|shape| shape.batch_size).min().unwrap_or(1)
    }

    /// The samples that [`Oversize::Skip`] leaves out, in ascending order.
    pub fn skipped(&self) -> &[usize] {
        self.batching.skipped()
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
        let BatchLayout { world_size, batch_size, tail } = self.layout;
        let (samples, seed) = (self.order.len(), self.order.random_seed());
        Shared { samples, seed, world_size, batch_size, tail, settings: (*self.settings).clone() }
    }
}

/// The options that all three batch sampler builders have.
#[derive(Debug, Clone)]
struct Options {
    order: Arc<dyn Order>,
    shard: Option<Shard>,
    tail: Tail,
}

impl Options {
    fn new(order: impl Order) -> Self {
        Self { order: Arc::new(order), shard: None, tail: Tail::default() }
    }

    fn build(self, batching: impl Batching, batch_size: usize) -> Result<Batches, Error> {
        let Self { order, shard, tail } = self;
        let layout =
            BatchLayout { world_size: shard.unwrap_or_default().world_size(), batch_size, tail };
        let cycle = layout.cycle(&batching, order.len())?;
        let settings = Arc::new(batching.describe(order.settings()));
        let batching = Arc::new(batching);
        let batches = Batches {
            order,
            batching,
            shard,
            layout,
            cycle,
            settings,
            unresumable: None,
            with_fewest_steps: None,
        };
        if batches.must_be_exact() && layout.world_size > 1 {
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
