//! The iterator over a loader's batches: its prefetch queue, its checkpoint, and recovery after
//! `fork`.

use std::collections::VecDeque;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, io, mem};

use sampling::Checkpoint;

use super::Shared;
use super::job::Job;
use super::workers::{Outcome, Workers};
use crate::{Batch, Error, Source};

/// An iterator over batches in the sampler's order, which prefetches a bounded number of them. A
/// batch that fails is returned as an error at its own position, and later batches still follow.
///
/// The worker threads start on the first call to `next`. Dropping the iterator tells them to stop,
/// and does not wait for them.
pub struct Epoch<S: Source, T, P = sampling::Epoch> {
    shared: Arc<Shared<S>>,
    /// The sampler's batches that have not been queued yet.
    pub(super) plans: Result<P, Unplanned>,
    /// The prefetch queue, with the next batch first.
    queue: VecDeque<Pending<S>>,
    workers: Option<Workers<S>>,
    /// How many consecutive samples have been skipped since the last good one.
    consecutive_skips: usize,
    /// Whether having to wait for the next batch would deepen the prefetch queue. The first batch
    /// always has to be waited for, and no batch counts twice.
    may_deepen: bool,
    /// Whether the latest batch was an error.
    has_failed: bool,
    /// Whether the workers record each sample's [stamp](Source::stamp), which an export needs.
    records_stamps: bool,
    pixel: PhantomData<fn() -> T>,
}

/// The number of an epoch that the sampler could not plan.
#[derive(Debug)]
pub(super) struct Unplanned(u64);

/// A batch in the prefetch queue.
#[expect(clippy::large_enum_variant, reason = "the queue is short")]
enum Pending<S: Source> {
    /// The sampler has chosen the batch's indices, but the samples have not been fetched.
    Planned(sampling::Batch),
    /// The workers have the batch, and will send it back through the channel.
    Submitted(sampling::Batch, Receiver<Outcome<S>>),
    /// The workers have finished the batch, or it failed before it reached them.
    Done(Outcome<S>),
}

impl<S: Source, T, P: FusedIterator<Item = sampling::Batch>> Epoch<S, T, P> {
    pub(super) const fn new(shared: Arc<Shared<S>>, plans: P) -> Self {
        Self::with_plans(shared, Ok(plans))
    }

    /// An epoch whose only item is `error`.
    pub(super) fn failed(shared: Arc<Shared<S>>, epoch: u64, error: Error) -> Self {
        let mut failed = Self::with_plans(shared, Err(Unplanned(epoch)));
        failed.queue.push_back(Pending::Done(Err(error)));
        failed
    }

    const fn with_plans(shared: Arc<Shared<S>>, plans: Result<P, Unplanned>) -> Self {
        Self {
            shared,
            plans,
            queue: VecDeque::new(),
            workers: None,
            consecutive_skips: 0,
            may_deepen: false,
            has_failed: false,
            records_stamps: false,
            pixel: PhantomData,
        }
    }

    pub(crate) const fn with_stamps(mut self) -> Self {
        self.records_stamps = true;
        self
    }

    /// Fills the prefetch queue, which calls [`Source::fetch`], and returns whether
    /// [`next`](Iterator::next) would now return without blocking.
    ///
    /// Together with [`wait`](Self::wait), this serves callers that must hold a lock such as
    /// Python's GIL while fetching, or check for signals while waiting.
    ///
    /// # Errors
    /// [`Error::Interrupted`] if a fetch was interrupted. No batch is lost: the next call retries
    /// it.
    pub fn poll(&mut self) -> Result<bool, Error> {
        self.abandon_if_forked();
        self.fill_queue(self.shared.prefetch.depth())?;
        self.wait(Duration::ZERO);
        let must_wait = matches!(self.queue.front(), Some(Pending::Submitted(..)));
        self.shared.prefetch.set_caller_waiting(must_wait);
        if must_wait {
            if mem::take(&mut self.may_deepen) {
                self.shared.prefetch.deepen();
                self.fill_queue(self.shared.prefetch.depth())?;
            }
            return Ok(false);
        }
        // The first batch is about to be returned, so it no longer counts towards the prefetch
        // limit.
        self.fill_queue(self.shared.prefetch.depth() + 1)?;
        Ok(true)
    }

    /// Blocks until the next batch is ready, or for at most `timeout`. Call [`poll`](Self::poll)
    /// first.
    pub fn wait(&mut self, timeout: Duration) {
        self.abandon_if_forked();
        if let Some(pending) = self.queue.front_mut()
            && let Pending::Submitted(_, receiver) = pending
        {
            *pending = Pending::Done(match receiver.recv_timeout(timeout) {
                Ok(outcome) => outcome,
                Err(RecvTimeoutError::Timeout) => return,
                Err(cause) => Err(Error::Thread(io::Error::other(cause))),
            });
        }
    }

    /// Extends the prefetch queue to `count` batches, and submits those that the workers do not
    /// have yet.
    fn fill_queue(&mut self, count: usize) -> Result<(), Error> {
        let room = count.saturating_sub(self.queue.len());
        if let Ok(plans) = &mut self.plans {
            self.queue.extend(plans.take(room).map(Pending::Planned));
        }
        for pending in &mut self.queue {
            let Pending::Planned(plan) = pending else { continue };
            let job = Job::fetch(&self.shared, plan.clone(), self.records_stamps);
            *pending = match job.and_then(|job| start(&self.shared, &mut self.workers, job)) {
                Ok(receiver) => Pending::Submitted(plan.clone(), receiver),
                Err(error @ Error::Interrupted(_)) => return Err(error),
                Err(error) => Pending::Done(Err(error)),
            };
        }
        Ok(())
    }
}

/// Submits `job` to the workers, and starts them first if this is the first job.
fn start<S: Source>(
    shared: &Arc<Shared<S>>,
    workers: &mut Option<Workers<S>>,
    job: Job<S>,
) -> Result<Receiver<Outcome<S>>, Error> {
    let started = workers.take().map_or_else(|| Workers::start(shared), Ok)?;
    Ok(workers.insert(started).submit(job))
}

impl<S: Source, T> Epoch<S, T> {
    /// The position in the epoch, for [`Loader::resume`](crate::Loader::resume). It counts the
    /// batches that `next` has returned, and not the prefetched ones. If the latest batch was an
    /// error, it comes again after resuming.
    pub fn checkpoint(&self) -> Checkpoint {
        let position = match &self.plans {
            Ok(plans) => {
                let mut plans = plans.clone();
                plans.rewind(self.unconsumed());
                plans.checkpoint()
            }
            Err(Unplanned(epoch)) => self.shared.batches.start_of(*epoch),
        };
        position.with_data(self.shared.fingerprint())
    }
}

impl<S: Source, T, P> Epoch<S, T, P> {
    /// How many batches were taken from the sampler, but must come again after resuming: the
    /// prefetched ones, and the latest one if it failed.
    pub(super) fn unconsumed(&self) -> usize {
        self.queue.len() + usize::from(self.has_failed)
    }

    /// After a `fork`, the child process has no worker threads, so this marks their batches to be
    /// submitted again. The old queue and channels are leaked on purpose: dropping them takes locks
    /// that a worker may have held at the time of the fork.
    fn abandon_if_forked(&mut self) {
        let Some(workers) = self.workers.take_if(|it| it.is_forked_child()) else { return };
        mem::forget(workers);
        for pending in &mut self.queue {
            if let Pending::Submitted(plan, _) = pending {
                let planned = Pending::Planned(plan.clone());
                mem::forget(mem::replace(pending, planned));
            }
        }
    }
}

impl<S: Source, T, P: FusedIterator<Item = sampling::Batch>> Iterator for Epoch<S, T, P> {
    type Item = Result<Batch<T, S::Labels>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.has_failed = false;
        loop {
            match self.poll() {
                Ok(true) => break,
                Ok(false) => self.wait(Duration::MAX),
                Err(interrupted) => return Some(Err(interrupted)),
            }
        }
        let Pending::Done(loaded) = self.queue.pop_front()? else {
            unreachable!("`poll` has found the first batch done")
        };
        if self.queue.is_empty() {
            // The threads end during the last step, so the next epoch's threads can take over their
            // malloc arenas instead of creating more.
            self.workers = None;
        }
        let batch = loaded.and_then(|it| it.finish(&self.shared, &mut self.consecutive_skips));
        self.may_deepen = true;
        self.has_failed = batch.is_err();
        Some(batch.map(|contents| Batch { contents, pixel: PhantomData }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.plans.as_ref().map_or((0, Some(0)), P::size_hint);
        let queue = self.queue.len();
        (least.saturating_add(queue), most.and_then(|most| most.checked_add(queue)))
    }
}

impl<S: Source, T> ExactSizeIterator for Epoch<S, T> {}

impl<S: Source, T, P: FusedIterator<Item = sampling::Batch>> FusedIterator for Epoch<S, T, P> {}

impl<S: Source, T, P> Drop for Epoch<S, T, P> {
    fn drop(&mut self) {
        self.abandon_if_forked();
    }
}

impl<S: Source, T, P> fmt::Debug for Epoch<S, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").field("prefetched", &self.queue.len()).finish_non_exhaustive()
    }
}
