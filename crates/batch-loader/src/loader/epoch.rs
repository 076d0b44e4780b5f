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
use super::workers::Workers;
use crate::{Batch, Error, Source};

/// Batches in order, made a bounded number ahead. A batch that fails is an error in its turn, and
/// the others still follow.
///
/// Its threads start at the first `next`. Dropping it stops them without waiting.
pub struct Epoch<S: Source, T, P = sampling::Epoch> {
    shared: Arc<Shared<S>>,
    /// The sampler's batches that have not been queued yet.
    pub(super) plans: Result<P, Unplanned>,
    ahead: VecDeque<Pending<S>>,
    workers: Option<Workers<S>>,
    /// How many of the latest samples were bad, one after another.
    bad_run: usize,
    /// Whether the latest batch was an error.
    has_failed: bool,
    /// Whether workers take each sample's [stamp](Source::stamp).
    takes_stamps: bool,
    pixel: PhantomData<fn() -> T>,
}

/// The number of an epoch that the sampler could not plan.
#[derive(Debug)]
pub(super) struct Unplanned(u64);

enum Pending<S: Source> {
    Planned(sampling::Batch),
    Awaited(sampling::Batch, Receiver<Job<S>>),
    Done(Result<Job<S>, Error>),
}

impl<S: Source, T, P: FusedIterator<Item = sampling::Batch>> Epoch<S, T, P> {
    pub(super) const fn new(shared: Arc<Shared<S>>, plans: P) -> Self {
        Self::with_plans(shared, Ok(plans))
    }

    /// An epoch whose only item is `error`.
    pub(super) fn failed(shared: Arc<Shared<S>>, epoch: u64, error: Error) -> Self {
        let mut failed = Self::with_plans(shared, Err(Unplanned(epoch)));
        failed.ahead.push_back(Pending::Done(Err(error)));
        failed
    }

    const fn with_plans(shared: Arc<Shared<S>>, plans: Result<P, Unplanned>) -> Self {
        Self {
            shared,
            plans,
            ahead: VecDeque::new(),
            workers: None,
            bad_run: 0,
            has_failed: false,
            takes_stamps: false,
            pixel: PhantomData,
        }
    }

    pub(crate) const fn with_stamps(mut self) -> Self {
        self.takes_stamps = true;
        self
    }

    /// Does the [fetching](Source::fetch) that is due, and tells whether [`next`](Iterator::next)
    /// would now return at once. With [`wait`](Self::wait), this is for a caller that must hold a
    /// lock to fetch, or look for signals while it waits.
    ///
    /// # Errors
    /// [`Error::Interrupted`], which uses up no batch.
    pub fn poll(&mut self) -> Result<bool, Error> {
        self.abandon_if_forked();
        self.top_up(self.shared.prefetch)?;
        self.wait(Duration::ZERO);
        if let Some(Pending::Awaited(..)) = self.ahead.front() {
            return Ok(false);
        }
        // The first is as good as handed over.
        self.top_up(self.shared.prefetch + 1)?;
        Ok(true)
    }

    /// Waits up to `patience` for the batch that [`poll`](Self::poll) found unfinished.
    pub fn wait(&mut self, patience: Duration) {
        self.abandon_if_forked();
        if let Some(pending) = self.ahead.front_mut()
            && let Pending::Awaited(_, receiver) = pending
        {
            *pending = Pending::Done(match receiver.recv_timeout(patience) {
                Ok(job) => Ok(job),
                Err(RecvTimeoutError::Timeout) => return,
                Err(cause) => Err(Error::Thread(io::Error::other(cause))),
            });
        }
    }

    fn top_up(&mut self, count: usize) -> Result<(), Error> {
        let room = count.saturating_sub(self.ahead.len());
        if let Ok(plans) = &mut self.plans {
            self.ahead.extend(plans.take(room).map(Pending::Planned));
        }
        for pending in &mut self.ahead {
            let Pending::Planned(plan) = pending else { continue };
            let job = Job::fetch(&self.shared, plan.clone(), self.takes_stamps);
            *pending = match job.and_then(|job| start(&self.shared, &mut self.workers, job)) {
                Ok(receiver) => Pending::Awaited(plan.clone(), receiver),
                Err(error @ Error::Interrupted(_)) => return Err(error),
                Err(error) => Pending::Done(Err(error)),
            };
        }
        Ok(())
    }
}

fn start<S: Source>(
    shared: &Arc<Shared<S>>,
    workers: &mut Option<Workers<S>>,
    job: Job<S>,
) -> Result<Receiver<Job<S>>, Error> {
    let started = workers.take().map_or_else(|| Workers::start(shared), Ok)?;
    Ok(workers.insert(started).give(job))
}

impl<S: Source, T> Epoch<S, T> {
    /// Where the epoch stands, for [`Loader::resume`](crate::Loader::resume). It counts the batches
    /// that have been handed out, and not those made ahead. One that was an error counts only once
    /// the caller has gone on past it.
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
        self.ahead.len() + usize::from(self.has_failed)
    }

    /// A forked child starts again on what the threads were working on. It leaks what it shared
    /// with them, since dropping that takes locks which they may have held.
    fn abandon_if_forked(&mut self) {
        let Some(workers) = self.workers.take_if(|it| it.are_left_behind()) else { return };
        mem::forget(workers);
        for pending in &mut self.ahead {
            if let Pending::Awaited(plan, _) = pending {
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
        let Pending::Done(job) = self.ahead.pop_front()? else { unreachable!("the wait is over") };
        let batch = job.and_then(|job| job.finish(&self.shared, &mut self.bad_run));
        self.has_failed = batch.is_err();
        Some(batch.map(|contents| Batch { contents, pixel: PhantomData }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.plans.as_ref().map_or((0, Some(0)), P::size_hint);
        let ahead = self.ahead.len();
        (least.saturating_add(ahead), most.and_then(|most| most.checked_add(ahead)))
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
        f.debug_struct("Epoch").field("ahead", &self.ahead.len()).finish_non_exhaustive()
    }
}
