//! Work on every sample, on threads that end with the call and so are safe to fork around.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::Error;

/// How often the caller hears of progress even if there is none, so that it can stop the work.
const PATIENCE: Duration = Duration::from_millis(100);

/// A thread takes up to this many samples at once, so that handing over costs little.
const MAX_RUN: usize = 256;

const MAX_THREADS: usize = 1024;

/// How far work on a data set has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Progress {
    /// How many samples are finished, or while archives or a COCO file are indexed how many megabytes.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// Runs `work` on each index below `total`, with scratch space of the thread's own, and hands the
/// results to `keep` in order on this thread.
pub(crate) fn for_each<Scratch: Default, T: Send>(
    total: usize,
    threads: Option<NonZero<usize>>,
    work: impl Fn(&mut Scratch, usize) -> T + Sync,
    mut keep: impl FnMut(usize, T) -> Result<(), Error>,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<(), Error> {
    let threads = threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let threads = threads.min(MAX_THREADS).min(total);
    let run = (total / threads.max(1) / 64).clamp(1, MAX_RUN);
    let (next, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    let worker = |sender: mpsc::Sender<(usize, Vec<T>)>| {
        let mut scratch = Scratch::default();
        while let start = next.fetch_add(run, Relaxed)
            && start < total
            && !is_over.load(Relaxed)
        {
            let indices = (start..total.min(start + run)).take_while(|_| !is_over.load(Relaxed));
            sender.send((start, indices.map(|index| work(&mut scratch, index)).collect())).ok();
        }
    };

    let mut collect = || {
        let (mut early, mut done) = (BTreeMap::new(), 0);
        loop {
            if progress(Progress { done, total }).is_break() {
                return Err(Error::Stopped);
            }
            match receiver.recv_timeout(PATIENCE) {
                Ok((start, results)) => drop(early.insert(start, results)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            while let Some(results) = early.remove(&done) {
                for result in results {
                    keep(done, result)?;
                    done += 1;
                }
            }
        }
    };
    thread::scope(|scope| {
        let start =
            |sender| thread::Builder::new().spawn_scoped(scope, || worker(sender)).map(drop);
        let started = std::iter::repeat_n(sender, threads).try_for_each(start);
        let outcome = started.map_err(Error::Thread).and_then(|()| collect());
        is_over.store(true, Relaxed);
        outcome
    })
}
