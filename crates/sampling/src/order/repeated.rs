//! The order for repeated augmentation.

use std::sync::Arc;

use crate::error::at_least_one;
use crate::{Error, Indices, Order, Settings};

/// Repeated augmentation: each index of another order several times in a row, cut to that order's
/// length. The copies have positions of their own, so a loader augments each differently.
///
/// ```
/// use sampling::{Order, Repeated, Sequential};
///
/// let order = Repeated::new(Sequential::new(7), 3)?;
/// assert_eq!(Vec::from_iter(&order.epoch(0)), [0, 0, 0, 1, 1, 1, 2]);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Repeated {
    order: Arc<dyn Order>,
    times: usize,
}

impl Repeated {
    /// Repeats each index of `order` `times` times.
    ///
    /// # Errors
    /// If `times` is 0.
    pub fn new(order: impl Order, times: usize) -> Result<Self, Error> {
        Ok(Self { order: Arc::new(order), times: at_least_one("times", times)? })
    }

    fn repeat(&self, indices: Indices) -> Indices {
        let times = self.times;
        Indices::computed(indices.len(), move |slots| {
            for position in &mut *slots {
                *position /= times;
            }
            indices.look_up(slots);
        })
    }
}

impl Order for Repeated {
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
        self.times == 1 && self.order.has_same_samples()
    }

    fn samples(&self) -> Option<Indices> {
        self.order.samples()
    }

    fn random_seed(&self) -> Option<u64> {
        self.order.random_seed()
    }

    fn settings(&self) -> Settings {
        self.order.settings().with("order", "repeated").with("times", self.times)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        self.repeat(self.order.epoch(epoch))
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        Ok(self.repeat(self.order.try_epoch(epoch)?))
    }
}
