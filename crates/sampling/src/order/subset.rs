use std::fmt;
use std::sync::Arc;

use super::check_table;
use crate::settings::Digest;
use crate::{Error, Indices, Order, Settings};

/// `indices[i]` for each `i` of another order.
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
    /// Takes the samples `indices` in the order that `order` gives to their places.
    ///
    /// # Errors
    /// If `order` has places beyond `indices`.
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
                // An order that does not tell which samples it needs can stray. No data has this.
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
