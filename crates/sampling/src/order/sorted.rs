//! An order that sorts pools of another order by a key, such as a sequence's length.

use std::fmt;
use std::sync::Arc;

use super::{check_stored, check_table};
use crate::error::at_least_one;
use crate::memory::{self, OutOfMemory};
use crate::settings::Digest;
use crate::sort::Sorter;
use crate::{Error, Indices, Order, Settings};

/// A number that [`Sorted`] can sort by.
pub trait SortKey: Copy {
    /// Maps `self` to an integer such that the sort order is preserved, or to `None` if it is NaN.
    fn ordinal(self) -> Option<u64>;
}

macro_rules! integer_keys {
    ($($type:ty),*) => {$(
        impl SortKey for $type {
            fn ordinal(self) -> Option<u64> {
                u64::try_from(self.abs_diff(Self::MIN)).ok()
            }
        }
    )*};
}

integer_keys!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl SortKey for f64 {
    fn ordinal(self) -> Option<u64> {
        // Adding 0 turns -0 into +0, so that the two get the same key.
        let bits = (self + 0.0).to_bits();
        (!self.is_nan()).then_some(if self < 0.0 { !bits } else { bits | 1 << 63 })
    }
}

impl SortKey for f32 {
    fn ordinal(self) -> Option<u64> {
        f64::from(self).ordinal()
    }
}

/// Another order, with each run of `pool_size` indices stably sorted by their keys.
///
/// ```
/// use sampling::{Order, Sequential, Sorted};
///
/// let order = Sorted::new(Sequential::new(5), 3, [9, 4, 4, 7, 1])?;
/// assert_eq!(Vec::from_iter(&order.epoch(0)), [1, 2, 0, 4, 3]);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Clone)]
pub struct Sorted {
    order: Arc<dyn Order>,
    pool_size: usize,
    keys: Arc<Vec<u64>>,
    digest: Digest,
}

impl Sorted {
    /// Sorts pools of `order` by `keys[index]`. The last pool may be short.
    ///
    /// # Errors
    /// If `pool_size` is 0, a key is NaN or missing, or the order is longer than
    /// [`MAX_STORED`](crate::MAX_STORED).
    pub fn new(
        order: impl Order,
        pool_size: usize,
        keys: impl IntoIterator<Item: SortKey>,
    ) -> Result<Self, Error> {
        at_least_one("pool_size", pool_size)?;
        check_stored("sorting", order.len())?;
        let mut first_nan = None;
        let ordinal = |(index, key)| {
            SortKey::ordinal(key).unwrap_or_else(|| *first_nan.get_or_insert(index) as u64)
        };
        let keys = memory::collect(keys.into_iter().enumerate().map(ordinal))?;
        if let Some(index) = first_nan {
            let (name, expected, value) = ("keys", "a number", f64::NAN);
            return Err(Error::BadEntry { name, index, expected, value });
        }
        check_table(&order, "keys", keys.len())?;
        // Hash each key's difference from the first. Ordinals depend on the keys' integer type, but
        // their differences do not, so a checkpoint survives a change of type.
        let digest = Digest::of(keys.iter().map(|key| key.wrapping_sub(keys[0])));
        Ok(Self { order: Arc::new(order), pool_size, keys: Arc::new(keys), digest })
    }

    fn sort(&self, unsorted: Indices) -> Result<Indices, OutOfMemory> {
        let unsorted = unsorted.truncated(self.len());
        let mut indices = memory::with_capacity(unsorted.len())?;
        let (mut pool, mut sorter) = (Vec::new(), Sorter::default());
        // A custom order without `samples_needed` can yield an index with no key. It sorts last.
        let key = |&index: &usize| self.keys.get(index).copied().unwrap_or(u64::MAX);
        for positions in unsorted.pools(self.pool_size) {
            unsorted.refill(&mut pool, positions)?;
            let pairs = sorter.sort(pool.iter().map(key).zip(0..pool.len()))?;
            indices.extend(pairs.iter().map(|&(_, place)| pool[place]));
        }
        Ok(indices.into())
    }
}

impl Order for Sorted {
    fn len(&self) -> usize {
        self.order.len()
    }

    fn samples_needed(&self) -> Option<usize> {
        self.order.samples_needed()
    }

    fn data_len(&self) -> Option<usize> {
        self.order.data_len()
    }

    fn has_same_samples(&self) -> bool {
        self.order.has_same_samples()
    }

    fn may_repeat(&self) -> bool {
        self.order.may_repeat()
    }

    fn samples(&self) -> Option<Indices> {
        self.order.samples()
    }

    fn random_seed(&self) -> Option<u64> {
        self.order.random_seed()
    }

    fn settings(&self) -> Settings {
        let settings = self.order.settings().with("order", "sorted");
        settings.with("pool_size", self.pool_size).with("keys", self.digest)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        self.sort(self.order.epoch(epoch)).unwrap_or_else(OutOfMemory::abort)
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        Ok(self.sort(self.order.try_epoch(epoch)?)?)
    }
}

impl fmt::Debug for Sorted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sorted").field(&self.settings()).finish()
    }
}
