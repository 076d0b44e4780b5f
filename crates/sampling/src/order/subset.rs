//! An order over a chosen list of samples.

use std::fmt;
use std::sync::Arc;

use super::check_table;
use crate::settings::Digest;
use crate::{Error, Indices, Order, Settings};

/// Yields `indices[i]` for each `i` that another order yields.
///
/// ```
/// use sampling::{Order, Random, Subset};
///
/// let held_out = vec![3, 14, 15];
/// let order = Subset::new(Random::new(held_out.len()), held_out)?;
/// assert_eq!(order.epoch(0).iter().sum::<usize>(), 32);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Clone)]
pub struct Subset {
    order: Arc<dyn Order>,
    indices: Arc<Vec<usize>>,
    samples_needed: usize,
    digest: Digest,
}

impl Subset {
    /// Yields the samples listed in `indices`. `order` chooses which entries of that list come
    /// when.
    ///
    /// # Errors
    /// If `order` can yield a value that is out of range for `indices`.
    pub fn new(order: impl Order, indices: impl Into<Vec<usize>>) -> Result<Self, Error> {
        let mut indices = indices.into();
        check_table(&order, "indices", indices.len())?;
        indices.truncate(order.samples_needed().unwrap_or(usize::MAX));
        let samples_needed = indices.iter().max().map_or(0, |most| most.saturating_add(1));
        let digest = Digest::of(indices.iter().map(|&index| index as u64));
        Ok(Self { order: Arc::new(order), indices: Arc::new(indices), samples_needed, digest })
    }

    fn select(&self, places: Indices) -> Indices {
        let indices = Arc::clone(&self.indices);
        Indices::computed(places.len(), move |slots| {
            places.look_up(slots);
            for slot in slots {
                // A custom order without `samples_needed` can go out of range. The result is then
                // an index that no data set has, so loading it fails with an error.
                *slot = indices.get(*slot).copied().unwrap_or(usize::MAX);
            }
        })
    }
}

impl Order for Subset {
    fn len(&self) -> usize {
        self.order.len()
    }

    fn samples_needed(&self) -> Option<usize> {
        Some(self.samples_needed)
    }

    fn has_same_samples(&self) -> bool {
        self.order.has_same_samples()
    }

    fn samples(&self) -> Option<Indices> {
        let all_places = || Indices::identity(self.indices.len());
        Some(self.select(self.order.samples().unwrap_or_else(all_places)))
    }

    fn random_seed(&self) -> Option<u64> {
        self.order.random_seed()
    }

    fn settings(&self) -> Settings {
        self.order.settings().with("order", "subset").with("indices", self.digest)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        self.select(self.order.epoch(epoch))
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        Ok(self.select(self.order.try_epoch(epoch)?))
    }
}

impl fmt::Debug for Subset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subset").field(&self.settings()).finish()
    }
}
