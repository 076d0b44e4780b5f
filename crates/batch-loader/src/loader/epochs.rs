//! Several epochs as one iterator that can be checkpointed.

use std::collections::VecDeque;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::sync::Arc;

use sampling::{Batches, Checkpoint};

use super::{Epoch, Shared};
use crate::{Batch, Error, Source};

/// The batches of several epochs in a row, from [`Loader::epochs`](crate::Loader::epochs).
///
/// Prefetching continues across the end of an epoch, so there is no pause between epochs. A batch's
/// [`plan`](Batch::plan) has its epoch and its step. If an epoch cannot be planned, as when memory
/// runs out, that error is the last item.
pub struct Epochs<S: Source, T> {
    shared: Arc<Shared<S>>,
    batches: Epoch<S, T, Plans>,
}

impl<S: Source, T> Epochs<S, T> {
    pub(super) fn new(
        shared: Arc<Shared<S>>,
        current: Option<sampling::Epoch>,
        epochs: Range<u64>,
    ) -> Self {
        let plans = Plans {
            sampler: shared.batches.clone(),
            current,
            upcoming: epochs,
            history: VecDeque::new(),
            // A checkpoint steps back over the prefetched batches, and over one that failed.
            history_limit: shared.prefetch.max_depth() + 1,
            failure: None,
            has_failed: false,
        };
        Self { batches: Epoch::new(Arc::clone(&shared), plans), shared }
    }

    /// The position of the next batch, to save with the model. It is the same as
    /// [`Epoch::checkpoint`], except that the end of one epoch counts as the start of the next.
    pub fn checkpoint(&self) -> Checkpoint {
        let position = self.plans().checkpoint(self.batches.unconsumed());
        position.with_data(self.shared.fingerprint())
    }

    /// Continues from `checkpoint` instead, up to the same last epoch.
    ///
    /// # Errors
    /// As [`Loader::resume`](crate::Loader::resume). The position is then unchanged.
    pub fn resume(&mut self, checkpoint: &Checkpoint) -> Result<(), sampling::Error> {
        let rest = self.shared.resume(checkpoint)?;
        let upcoming = checkpoint.epoch().saturating_add(1)..self.plans().upcoming.end;
        *self = Self::new(Arc::clone(&self.shared), Some(rest), upcoming);
        Ok(())
    }

    fn plans(&self) -> &Plans {
        self.batches.plans.as_ref().expect("`new` always passes plans")
    }
}

impl<S: Source, T> Iterator for Epochs<S, T> {
    type Item = Result<Batch<T, S::Labels>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next().or_else(|| {
            let failure = self.batches.plans.as_mut().ok()?.failure.take()?;
            Some(Err(failure.into()))
        })
    }
}

impl<S: Source, T> FusedIterator for Epochs<S, T> {}

impl<S: Source, T> fmt::Debug for Epochs<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epochs").finish_non_exhaustive()
    }
}

/// The sampler's batches for a range of epochs. Each epoch is planned only when it is reached.
struct Plans {
    sampler: Batches,
    /// The rest of the epoch in progress.
    current: Option<sampling::Epoch>,
    /// The epochs that have not been planned yet.
    upcoming: Range<u64>,
    /// The sampler's position just before each of the latest batches, oldest first.
    history: VecDeque<sampling::Epoch>,
    history_limit: usize,
    /// Why the next epoch could not be planned, until the caller has received it.
    failure: Option<sampling::Error>,
    /// Whether planning has failed, which ends the iteration.
    has_failed: bool,
}

impl Plans {
    /// The position `steps_back` batches before the next one.
    fn checkpoint(&self, steps_back: usize) -> Checkpoint {
        let current = self.current.as_ref().filter(|rest| rest.len() > 0);
        match self.history.get(self.history.len() - steps_back).or(current) {
            Some(position) => position.checkpoint(),
            None => self.sampler.start_of(self.upcoming.start),
        }
    }
}

impl Iterator for Plans {
    type Item = sampling::Batch;

    fn next(&mut self) -> Option<sampling::Batch> {
        while self.current.as_ref().is_none_or(|rest| rest.len() == 0) {
            if self.upcoming.is_empty() || self.has_failed {
                return None;
            }
            match self.sampler.try_epoch(self.upcoming.start) {
                // An empty epoch ends an open range such as `0..`, which would otherwise search
                // forever for a batch.
                Ok(epoch) if epoch.len() == 0 && self.upcoming.end == u64::MAX => return None,
                Ok(epoch) => {
                    self.current = Some(epoch);
                    self.upcoming.start += 1;
                }
                Err(error) => {
                    self.failure = Some(error);
                    self.has_failed = true;
                }
            }
        }
        // A checkpoint may come from an epoch past the end of the range.
        let rest = self.current.as_mut().filter(|rest| rest.number() < self.upcoming.end)?;
        if self.history.len() == self.history_limit {
            self.history.pop_front();
        }
        self.history.push_back(rest.clone());
        rest.next()
    }
}

impl FusedIterator for Plans {}
