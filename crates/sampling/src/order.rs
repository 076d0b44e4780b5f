//! Orders: which sample stands at each position of an epoch.

mod feistel;
mod indices;
mod mixture;
mod random;
mod repeated;
mod sorted;
mod stream;
mod subset;
mod weighted;

use std::fmt::Debug;
use std::sync::Arc;

pub use indices::{IndexIter, Indices};
pub use mixture::Mixture;
pub use random::Random;
pub(crate) use random::permutation;
pub use repeated::Repeated;
pub use sorted::{SortKey, Sorted};
pub use stream::{Stream, Streamed};
pub use subset::Subset;
pub use weighted::{Draws, Weighted};

use crate::{Error, Settings};

/// The most positions of an epoch that has to be held in memory. [`Sequential`], [`Random`] and
/// draws with replacement never are.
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

    /// How many samples the data needs for every index to be in it, if that is known.
    fn samples_needed(&self) -> Option<usize> {
        None
    }

    /// How many samples the data must have, if the order is meant for the whole of it.
    fn data_len(&self) -> Option<usize> {
        None
    }

    /// Whether every epoch is known to hold the same indices, in some order.
    fn has_same_samples(&self) -> bool {
        false
    }

    /// Whether an epoch may hold an index more than once. Saying no only saves
    /// [`TokenBudget`](crate::TokenBudget) the search for copies.
    fn may_repeat(&self) -> bool {
        true
    }

    /// Every index that some epoch may hold, in any order and any number of times, if that is
    /// known. [`TokenBudget`](crate::TokenBudget) minds the lengths of these alone.
    fn samples(&self) -> Option<Indices> {
        None
    }

    /// The seed from which batch samplers do their own shuffling. Over an order without one they
    /// shuffle nothing.
    fn random_seed(&self) -> Option<u64> {
        None
    }

    /// All that the epochs depend on. A checkpoint resumes only where these are the same.
    fn settings(&self) -> Settings {
        let settings = Settings::default().with("n", self.len());
        self.random_seed().into_iter().fold(settings, |settings, seed| settings.with("seed", seed))
    }

    /// The [`len`](Self::len) indices of an epoch, which must be the same on every call. Like any
    /// allocation, it aborts the process if memory runs out.
    fn epoch(&self, epoch: u64) -> Indices;

    /// As [`epoch`](Self::epoch), with an error where that would abort or fall short of a promise.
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

/// `0..len` in every epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sequential {
    len: usize,
}

impl Sequential {
    /// The order of `len` samples as they stand.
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
