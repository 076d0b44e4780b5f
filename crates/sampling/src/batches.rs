//! Batch samplers: an order cut into steps, and dealt to ranks.

mod epoch;
mod fixed_size;
mod multi_scale;
mod schedule;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use epoch::{Batch, Epoch};
pub use fixed_size::FixedSize;
pub use multi_scale::MultiScale;
use schedule::{Schedule, Shape};

use crate::generator::Purpose;
use crate::order::permutation;
use crate::{Error, Generator, Indices, Order, Shard, Size};

/// The most samples that one rank's batch may hold.
pub const MAX_BATCH_SIZE: usize = 1 << 24;

/// What happens to the samples at the end of an epoch that do not fill a step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tail {
    /// The last batches are cut smaller until every rank has one, so that no sample repeats and no
    /// rank runs out early.
    ///
    /// With fewer samples than ranks, or batches of 1 and a remainder, that is impossible. Over a
    /// fixed order it is then an error, since a repeat would skew a score. Over a random order the
    /// ranks left without a batch get one repeated sample each.
    #[default]
    Even,
    /// An incomplete step is left out.
    Drop,
    /// An incomplete step is filled from the epoch's start, as [`Batch::repeats`] tells.
    Pad,
    /// Ranks with nothing left stop a step early.
    Uneven,
}

/// One rank's batches for every epoch, as built by [`FixedSize`] or [`MultiScale`].
#[derive(Debug, Clone)]
pub struct Batches {
    order: Arc<dyn Order>,
    shard: Shard,
    tail: Tail,
    schedule: Arc<Schedule>,
    shuffle_steps: bool,
}

impl Batches {
    /// The batches of epoch number `epoch`.
    pub fn epoch(&self, epoch: u64) -> Epoch {
        let full_steps = self.schedule.full_steps();
        let step_order = match self.order.random_seed() {
            Some(seed) if self.shuffle_steps => {
                permutation(full_steps, Generator::new(Purpose::Steps, &[seed, epoch]))
            }
            _ => Indices::identity(full_steps),
        };
        Epoch::new(self, epoch, self.order.epoch(epoch), step_order)
    }

    /// How many batches this rank gets in an epoch.
    pub fn len(&self) -> usize {
        self.schedule.steps_of(self.shard.rank())
    }

    /// Whether this rank gets no batches.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The order that the batches are cut from.
    pub fn order(&self) -> &dyn Order {
        &*self.order
    }

    /// The rank that these batches are for.
    pub const fn shard(&self) -> Shard {
        self.shard
    }

    /// The sizes that batches ask for: none, unless the sampler is multi-scale.
    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.schedule.shapes().iter().filter_map(|shape| shape.size)
    }

    /// The fewest samples in a full batch, of any size.
    pub fn least_batch_size(&self) -> usize {
        self.schedule.shapes().iter().map(|shape| shape.batch_size).min().unwrap_or(1)
    }

    /// The settings that all ranks share, as plain data to store and compare. Of the order, it has
    /// the length and the seed.
    pub fn settings(&self) -> impl Serialize + use<> {
        #[derive(Serialize)]
        struct Settings {
            samples: usize,
            seed: Option<u64>,
            shapes: Vec<Shape>,
            shuffle_steps: bool,
            world_size: usize,
            tail: Tail,
        }
        Settings {
            samples: self.order.len(),
            seed: self.order.random_seed(),
            shapes: self.schedule.shapes().to_vec(),
            shuffle_steps: self.shuffle_steps,
            world_size: self.shard.world_size(),
            tail: self.tail,
        }
    }

    /// Whether a batch on any rank may hold [repeated](Batch::repeats) samples.
    pub fn may_repeat(&self) -> bool {
        self.schedule.may_repeat()
    }
}

/// The settings that all batch samplers share.
#[derive(Debug, Clone)]
struct Dealing {
    order: Arc<dyn Order>,
    shard: Shard,
    tail: Tail,
}

impl Dealing {
    fn new(order: impl Order) -> Self {
        Self { order: Arc::new(order), shard: Shard::default(), tail: Tail::default() }
    }

    fn build(self, shapes: Vec<Shape>, shuffle_steps: bool) -> Result<Batches, Error> {
        let Self { order, shard, tail } = self;
        let schedule = Schedule::new(&*order, shapes, shard.world_size(), tail)?;
        Ok(Batches { order, shard, tail, schedule: Arc::new(schedule), shuffle_steps })
    }
}

fn check_batch_size(batch_size: usize) -> Result<usize, Error> {
    match batch_size {
        1..=MAX_BATCH_SIZE => Ok(batch_size),
        _ => Err(Error::BatchSize { batch_size }),
    }
}
