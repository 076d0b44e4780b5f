//! Decides which samples each rank sees, in which batches, at which size.
//!
//! ```
//! use sampling::{FixedSize, Random, Shard};
//!
//! let order = Random::new(1000).seed(7);
//! let batches = FixedSize::new(order, 64).shard(Shard::new(0, 2)?).build()?;
//!
//! let mut epoch = batches.epoch(3);
//! assert_eq!(epoch.len(), 8);
//! assert_eq!(epoch.next().unwrap().indices().len(), 64);
//!
//! // The epoch was begun on two ranks, and a single process finishes it.
//! let rest = FixedSize::new(order, 100).build()?.resume(&epoch.checkpoint())?;
//! assert_eq!(rest.map(|batch| batch.indices().len()).sum::<usize>(), 1000 - 2 * 64);
//! # Ok::<(), sampling::Error>(())
//! ```
//!
//! # How an epoch is split among ranks, and resumed
//!
//! An [`Order`] is the sequence of sample indices in an epoch. A *position* is a place in that
//! sequence, and an *index* identifies the sample found there. A batch sampler ([`FixedSize`],
//! [`TokenBudget`] or [`MultiScale`]) divides the positions into *steps*. In one step every rank,
//! that is every process of a distributed job, gets one [`Batch`]. The positions at the end that do
//! not fill a step are the [`Tail`]. All of this depends only on the settings, the seed and the
//! epoch's number, so each rank computes its own batches, and ranks never communicate.
//!
//! For the same reason a [`Checkpoint`] stores no indices. It lists the epoch's *legs*, where a leg
//! is a number of steps taken with one world size, batch size and tail. To resume with the same
//! three values, the sampler plans the epoch again and skips those steps. To resume with others, it
//! plans each saved leg again, removes the positions that the leg used, and divides the remaining
//! positions into new steps. No sample is lost or seen twice.
//!
//! For example, take 11 positions and batches of 2. Two ranks take one step, and the job then
//! restarts on three ranks. The 7 remaining positions would leave two ranks without a last batch,
//! so [`Tail::Even`] moves two positions from the step before:
//!
//! | Step | Rank 0 | Rank 1 | Rank 2 |
//! |---|---|---|---|
//! | 0, on two ranks | 0, 2 | 1, 3 | |
//! | 1, on three ranks | 4, 7 | 5 | 6 |
//! | 2, on three ranks | 8 | 9 | 10 |
//!
//! ```
//! use sampling::{FixedSize, Sequential, Shard};
//!
//! let sampler = FixedSize::new(Sequential::new(11), 2);
//! let mut epoch = sampler.clone().shard(Shard::new(0, 2)?).build()?.epoch(0);
//! assert_eq!(epoch.next().unwrap().positions(), [0, 2]);
//!
//! let rest = sampler.shard(Shard::new(0, 3)?).build()?.resume(&epoch.checkpoint())?;
//! let positions: Vec<_> = rest.map(|batch| batch.positions().to_vec()).collect();
//! assert_eq!(positions, [vec![4, 7], vec![8]]);
//! # Ok::<(), sampling::Error>(())
//! ```

mod batches;
mod error;
mod generator;
mod launcher;
mod memory;
mod order;
pub mod paddleocr;
mod settings;
mod shard;
mod sort;
mod twister;

pub use batches::{
    Batch, Batches, Checkpoint, Epoch, FixedSize, MAX_BATCH_SIZE, MultiScale, Oversize, Tail,
    TokenBudget,
};
pub use error::Error;
pub use generator::Generator;
pub use image_size::Size;
pub use order::{
    Draws, IndexIter, Indices, MAX_STORED, Mixture, Order, Random, Repeated, Sequential, SortKey,
    Sorted, Stream, Streamed, Subset, Weighted,
};
pub use settings::Settings;
pub use shard::Shard;
