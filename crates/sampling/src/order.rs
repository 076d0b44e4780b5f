//! Orders, which decide the index of the sample at each position of an epoch.

mod feistel;
mod indices;
mod mixture;
mod random;
mod repeated;
mod sorted;
mod subset;
mod weighted;

use std::fmt::Debug;
use std::sync::Arc;

pub use indices::{IndexIter, Indices};
pub use mixture::Mixture;
pub(crate) use random::permutation;
pub use random::{Random, Stream, Streamed};
pub use repeated::Repeated;
pub use sorted::{SortKey, Sorted};
pub use subset::Subset;
pub use weighted::{Draws, Weighted};

use crate::{Error, Settings};

/// The maximum length of an epoch that has to be held in memory, as for sorting. It does not limit
/// [`Sequential`], [`Random`] or draws with replacement, which compute indices on demand.
pub const MAX_STORED: usize = u32::MAX as usize;

/// A sequence of sample indices for each epoch.
///
/// ```
/// use sampling::{FixedSize, Indices, Order};
///
/// #[derive(Debug)]
/// struct Backwards(usize);
///
/// impl Order for Backwards {
///     fn len(&self) -> usize {
///         self.0
///     }
///
///     fn epoch(&self, _epoch: u64) -> Indices {
///         (0..self.0).rev().collect::<Vec<_>>().into()
///     }
/// }
///
/// let first = FixedSize::new(Backwards(5), 2).build()?.epoch(0).next().unwrap();
/// assert_eq!(first.indices(), [4, 3]);
/// # Ok::<(), sampling::Error>(())
/// ```
pub trait Order: Debug + Send + Sync + 'static {
    /// How many positions every epoch has.
    fn len(&self) -> usize;

    /// Whether epochs have no positions.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The smallest data set for which every index of this order is in range, if that is known.
    fn samples_needed(&self) -> Option<usize> {
        None
    }

    /// The exact length that the data set must have, if this order is meant to cover all of it.
    fn data_len(&self) -> Option<usize> {
        None
    }

    /// Whether every epoch is known to hold the same indices, in some order.
    fn has_same_samples(&self) -> bool {
        false
    }

    /// Whether an epoch may hold an index more than once. Returning `false` is only an
    /// optimization: [`TokenBudget`](crate::TokenBudget) then skips its search for repeats.
    fn may_repeat(&self) -> bool {
        true
    }

    /// Every index that some epoch may hold, in any order and any number of times, if that is
    /// known. [`TokenBudget`](crate::TokenBudget) checks only these for being too long.
    fn samples(&self) -> Option<Indices> {
        None
    }

    /// The seed that batch samplers use for their own shuffling. With `None`, the order counts as
    /// not random, and they shuffle nothing.
    fn random_seed(&self) -> Option<u64> {
        None
    }

    /// Every setting that the epochs depend on. A checkpoint resumes only if these are unchanged.
    fn settings(&self) -> Settings {
        let settings = Settings::default().with("n", self.len());
        self.random_seed().into_iter().fold(settings, |settings, seed| settings.with("seed", seed))
    }

    /// The [`len`](Self::len) indices of an epoch, which must be the same on every call. Like any
    /// allocation, it aborts the process if memory runs out.
    fn epoch(&self, epoch: u64) -> Indices;

    /// As [`epoch`](Self::epoch), but returns an error instead of aborting or of wrapping a seed.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`], or [`Error::StreamSeed`] for an epoch that another library's
    /// [`Stream`] cannot be seeded for.
    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        Ok(self.epoch(epoch))
    }
}

impl<O: Order + ?Sized> Order for Arc<O> {
    fn len(&self) -> usize {
        O::len(self)
    }

    fn samples_needed(&self) -> Option<usize> {
        O::samples_needed(self)
    }

    fn data_len(&self) -> Option<usize> {
        O::data_len(self)
    }

    fn has_same_samples(&self) -> bool {
        O::has_same_samples(self)
    }

    fn may_repeat(&self) -> bool {
        O::may_repeat(self)
    }

    fn samples(&self) -> Option<Indices> {
        O::samples(self)
    }

    fn random_seed(&self) -> Option<u64> {
        O::random_seed(self)
    }

    fn settings(&self) -> Settings {
        O::settings(self)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        O::epoch(self, epoch)
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        O::try_epoch(self, epoch)
    }
}

/// The order that yields `0..len` in every epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sequential {
    len: usize,
}

impl Sequential {
    /// Yields `len` samples without shuffling them.
    pub const fn new(len: usize) -> Self {
        Self { len }
    }
}

impl Order for Sequential {
    fn len(&self) -> usize {
        self.len
    }

    fn samples_needed(&self) -> Option<usize> {
        Some(self.len)
    }

    fn data_len(&self) -> Option<usize> {
        Some(self.len)
    }

    fn has_same_samples(&self) -> bool {
        true
    }

    fn may_repeat(&self) -> bool {
        false
    }

    fn samples(&self) -> Option<Indices> {
        Some(Indices::identity(self.len))
    }

    fn settings(&self) -> Settings {
        Settings::default().with("order", "sequential").with("n", self.len)
    }

    fn epoch(&self, _epoch: u64) -> Indices {
        Indices::identity(self.len)
    }
}

/// Checks that an epoch of `len` positions may be held in memory. `what` names the feature that
/// needs to hold it.
pub(crate) fn check_stored(what: &'static str, len: usize) -> Result<(), Error> {
    if len > MAX_STORED {
        return Err(Error::TooLong { what, len, most: MAX_STORED });
    }
    Ok(())
}

/// Checks that a table called `name` has an entry for each index of `order`.
pub(crate) fn check_table(order: &dyn Order, name: &'static str, len: usize) -> Result<(), Error> {
    match order.samples_needed() {
        Some(needed) if needed > len => Err(Error::ShortTable { name, len, needed }),
        _ => Ok(()),
    }
}
