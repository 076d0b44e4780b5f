use std::collections::VecDeque;
use std::iter::{Fuse, FusedIterator};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, io, mem, process, thread};

use rayon::ThreadPoolBuilder;

use super::Shared;
use super::job::{Unlabelled, Workers};
use crate::{Batch, Error, Pixel, Source};

type Made<S, T> = Result<Unlabelled<S, T>, Error>;

/// Batches in order, made a bounded number ahead. A batch that fails is an error in its turn, and
/// the others still follow.
///
/// Its threads start at the first `next`. Dropping it stops them without waiting.
pub struct Epoch<S: Source, T, P = sampling::Epoch> {
    shared: Arc<Shared<S, T>>,
    plans: Fuse<P>,
    ahead: VecDeque<Pending<S, T>>,
    /// With the process that they live in.
    workers: Option<(Arc<Workers>, u32)>,
}

struct Pending<S: Source, T> {
    plan: sampling::Batch,
    progress: Progress<S, T>,
}

enum Progress<S: Source, T> {
    Awaited(Receiver<Made<S, T>>),
    Done(Box<Made<S, T>>),
}

impl<S: Source, T: Pixel, P: Iterator<Item = sampling::Batch>> Epoch<S, T, P> {
    pub(super) fn new(shared: Arc<Shared<S, T>>, plans: P) -> Self {
        Self { shared, plans: plans.fuse(), ahead: VecDeque::new(), workers: None }
    }

    /// Waits up to `patience` for the next batch, and tells whether [`next`](Iterator::next) would
    /// now return at once. Between waits, a caller can look for signals.
    pub fn wait(&mut self, patience: Duration) -> bool {
        for plan in self.abandon_if_forked() {
            self.enqueue(plan);
        }
        self.top_up();
        if let Some(Pending { plan, progress }) = self.ahead.front_mut()
            && let Progress::Awaited(receiver) = progress
        {
            *progress = Progress::Done(Box::new(match receiver.recv_timeout(patience) {
                Ok(made) => made,
                Err(RecvTimeoutError::Disconnected) => Err(Error::Panicked { step: plan.step() }),
                Err(RecvTimeoutError::Timeout) => return false,
            }));
        }
        true
    }

    fn top_up(&mut self) {
        while self.ahead.len() < self.shared.prefetch
            && let Some(plan) = self.plans.next()
        {
            self.enqueue(plan);
        }
    }

    fn enqueue(&mut self, plan: sampling::Batch) {
        let progress = match self.start(plan.clone()) {
            Ok(receiver) => Progress::Awaited(receiver),
            Err(error) => Progress::Done(Box::new(Err(error))),
        };
        self.ahead.push_back(Pending { plan, progress });
    }

    fn start(&mut self, plan: sampling::Batch) -> Result<Receiver<Made<S, T>>, Error> {
        let records = self.shared.fetch(&plan)?;
        let (shared, workers) = (Arc::clone(&self.shared), self.workers()?);
        let (sender, receiver) = mpsc::sync_channel(1);
        // The send fails only if the epoch was dropped.
        let make = move || drop(sender.send(shared.make(&workers, plan, records)));
        thread::Builder::new().name("batch".to_owned()).spawn(make).map_err(Error::Thread)?;
        Ok(receiver)
    }

    fn workers(&mut self) -> Result<Arc<Workers>, Error> {
        if let Some((workers, _)) = &self.workers {
            return Ok(Arc::clone(workers));
        }
        let builder = ThreadPoolBuilder::new().num_threads(self.shared.threads);
        let pool = builder.thread_name(|number| format!("loader-{number}")).build();
        let pool = pool.map_err(|cause| Error::Thread(io::Error::other(cause)))?;
        let workers = Arc::new(Workers { pool, dismissed: AtomicBool::new(false) });
        self.workers = Some((Arc::clone(&workers), process::id()));
        Ok(workers)
    }
}

impl<S: Source, T, P> Epoch<S, T, P> {
    /// A forked child has none of the threads. It gets back the plans that they were working on,
    /// and leaks the rest, since dropping that takes locks which they may have held.
    fn abandon_if_forked(&mut self) -> Vec<sampling::Batch> {
        let Some(workers) = self.workers.take_if(|(_, owner)| *owner != process::id()) else {
            return Vec::new();
        };
        let plans = self.ahead.iter().map(|pending| pending.plan.clone()).collect();
        mem::forget((workers, mem::take(&mut self.ahead)));
        plans
    }
}

impl<S: Source, T: Pixel, P: Iterator<Item = sampling::Batch>> Iterator for Epoch<S, T, P> {
    type Item = Result<Batch<T, S::Labels>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.wait(Duration::MAX) {}
        let Progress::Done(made) = self.ahead.pop_front()?.progress else {
            unreachable!("the wait is over");
        };
        self.top_up();
        Some(made.and_then(|batch| self.shared.label(batch)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ((least, most), ahead) = (self.plans.size_hint(), self.ahead.len());
        (least.saturating_add(ahead), most.and_then(|most| most.checked_add(ahead)))
    }
}

impl<S: Source, T: Pixel, P: ExactSizeIterator<Item = sampling::Batch>> ExactSizeIterator
    for Epoch<S, T, P>
{
}

impl<S: Source, T: Pixel, P: Iterator<Item = sampling::Batch>> FusedIterator for Epoch<S, T, P> {}

impl<S: Source, T, P> Drop for Epoch<S, T, P> {
    fn drop(&mut self) {
        self.abandon_if_forked();
        if let Some((workers, _)) = &self.workers {
            workers.dismissed.store(true, Ordering::Relaxed);
        }
    }
}

impl<S: Source, T, P> fmt::Debug for Epoch<S, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").field("ahead", &self.ahead.len()).finish_non_exhaustive()
    }
}
