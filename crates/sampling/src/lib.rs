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
//! // One process finishes the epoch that two began.
//! let rest = FixedSize::new(order, 100).build()?.resume(&epoch.checkpoint())?;
//! assert_eq!(rest.map(|batch| batch.indices().len()).sum::<usize>(), 1000 - 2 * 64);
//! # Ok::<(), sampling::Error>(())
//! ```
//!
//! An [`Order`] says which sample stands at each *position* of an epoch. [`FixedSize`],
//! [`TokenBudget`] and [`MultiScale`] cut the positions into *steps*, and each [`Shard`] takes one
//! [`Batch`] from each step. An epoch depends on the settings, the seed and its number alone, so
//! ranks never need to talk to each other, and a [`Checkpoint`] is little more than a count.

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
