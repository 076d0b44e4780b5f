//! A parallel loop that delivers its results in order and reports progress.
//!
//! Its threads end before it returns, so the process can safely fork afterwards.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::Error;

/// The longest time between two calls of the progress callback. It is called even when nothing has
/// finished, so that it can cancel the work.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// The most indices that a thread claims at once. Larger chunks need fewer messages between
/// threads.
const MAX_CHUNK: usize = 256;

const MAX_THREADS: usize = 1024;

/// The progress of a long operation on a data set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Progress {
    /// How many units are finished. The units are samples, or megabytes while archives or a COCO
    /// file are indexed.
    pub done: usize,
    /// How many units there are in all.
    pub total: usize,
}

/// Runs `work` on each index below `total`, in parallel. Each thread has its own `Scratch` value to
/// reuse. `keep` receives the results on the calling thread, in order of index.
pub(crate) fn for_each<Scratch: Default, T: Send>(
    total: usize,
    threads: Option<NonZero<usize>>,
    work: impl Fn(&mut Scratch, usize) -> T + Sync,
    mut keep: impl FnMut(usize, T) -> Result<(), Error>,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<(), Error> {
    let threads = threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let threads = threads.min(MAX_THREADS).min(total);
    let chunk = (total / threads.max(1) / 64).clamp(1, MAX_CHUNK);
    let (next, should_stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    let worker = |sender: mpsc::Sender<(usize, Vec<T>)>| {
        let mut scratch = Scratch::default();
        while let start = next.fetch_add(chunk, Relaxed)
            && start < total
            && !should_stop.load(Relaxed)
        {
            let indices =
                (start..total.min(start + chunk)).take_while(|_| !should_stop.load(Relaxed));
            sender.send((start, indices.map(|index| work(&mut scratch, index)).collect())).ok();
        }
    };

    let mut collect = || {
        let (mut out_of_order, mut done) = (BTreeMap::new(), 0);
        loop {
            if progress(Progress { done, total }).is_break() {
                return Err(Error::Stopped);
            }
            match receiver.recv_timeout(PROGRESS_INTERVAL) {
                Ok((start, results)) => drop(out_of_order.insert(start, results)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            while let Some(results) = out_of_order.remove(&done) {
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
        should_stop.store(true, Relaxed);
        outcome
    })
}
