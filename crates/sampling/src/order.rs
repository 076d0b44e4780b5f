//! Orders: which sample stands at each position of an epoch.

mod feistel;
mod indices;
mod random;

use std::fmt::Debug;
use std::sync::Arc;

pub use indices::Indices;
pub use random::Random;
pub(crate) use random::permutation;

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

    /// The seed from which batch samplers do their own shuffling. Over an order without one they
    /// shuffle nothing.
    fn random_seed(&self) -> Option<u64> {
        None
    }

    /// The [`len`](Self::len) indices of an epoch, which must be the same on every call.
    fn epoch(&self, epoch: u64) -> Indices;
}

impl<O: Order + ?Sized> Order for Arc<O> {
    fn len(&self) -> usize {
        O::len(self)
    }

    fn samples_needed(&self) -> Option<usize> {
        O::samples_needed(self)
    }

    fn random_seed(&self) -> Option<u64> {
        O::random_seed(self)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        O::epoch(self, epoch)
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

    fn epoch(&self, _epoch: u64) -> Indices {
        Indices::identity(self.len)
    }
}
