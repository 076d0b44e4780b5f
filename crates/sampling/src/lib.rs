//! Decides which samples each rank sees, in which batches, at which size.
//!
//! ```
//! use sampling::{FixedSize, Random, Shard};
//!
//! let order = Random::new(1000).seed(7);
//! let batches = FixedSize::new(order, 64).shard(Shard::new(0, 2)?).build()?;
//!
//! let epoch = batches.epoch(3);
//! assert_eq!(epoch.len(), 8);
//! assert_eq!(epoch.map(|batch| batch.indices().len()).sum::<usize>(), 500);
//! # Ok::<(), sampling::Error>(())
//! ```
//!
//! An [`Order`] says which sample stands at each *position* of an epoch. [`FixedSize`] and
//! [`MultiScale`] cut the positions into *steps*, and each [`Shard`] takes one [`Batch`] from each
//! step. An epoch depends on the settings, the seed and its number alone, so ranks never need to
//! talk to each other.

mod batches;
mod error;
mod generator;
mod order;
mod shard;
mod size;

pub use batches::{Batch, Batches, Epoch, FixedSize, MAX_BATCH_SIZE, MultiScale, Tail};
pub use error::Error;
pub use generator::Generator;
pub use order::{Indices, Order, Random, Sequential};
pub use shard::Shard;
pub use size::Size;
