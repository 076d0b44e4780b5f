//! The threads of one epoch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::{iter, process, thread};

use super::Shared;
use super::job::Job;
use crate::transform::Scratch;
use crate::{Error, Pixel, Source};

/// An invitation for one thread to help with a job, and where the last to leave it sends it.
type Ticket<S, T> = (Arc<Job<S, T>>, SyncSender<Job<S, T>>);

/// They take jobs in order and share out each one's samples. A thread that finds none left goes on
/// to the next job, so a large image holds up no other.
///
/// Dropping this lets each finish the sample in hand, and does not wait for that.
pub(super) struct Workers<S: Source, T> {
    tickets: Sender<Ticket<S, T>>,
    count: usize,
    dismissed: Arc<AtomicBool>,
    process: u32,
}

impl<S: Source, T: Pixel> Workers<S, T> {
    pub(super) fn start(shared: &Arc<Shared<S, T>>) -> Result<Self, Error> {
        let (tickets, queue) = mpsc::channel();
        let (queue, dismissed) = (Arc::new(Mutex::new(queue)), Arc::<AtomicBool>::default());
        for number in 0..shared.threads {
            let (shared, queue, dismissed) = (shared.clone(), queue.clone(), dismissed.clone());
            let builder = thread::Builder::new().name(format!("loader-{number}"));
            builder.spawn(move || work(&shared, &queue, &dismissed)).map_err(Error::Thread)?;
        }
        Ok(Self { tickets, count: shared.threads, dismissed, process: process::id() })
    }

    /// Queues `job`, which comes back once it is done.
    pub(super) fn give(&self, job: Job<S, T>) -> Receiver<Job<S, T>> {
        let (done, receiver) = mpsc::sync_channel(1);
        let helpers = job.len().clamp(1, self.count);
        for ticket in iter::repeat_n((Arc::new(job), done), helpers) {
            // If the threads were gone, the receiver would say so.
            self.tickets.send(ticket).ok();
        }
        receiver
    }
}

impl<S: Source, T> Workers<S, T> {
    /// Whether this is a forked child, which has none of the threads.
    pub(super) fn are_left_behind(&self) -> bool {
        self.process != process::id()
    }
}

impl<S: Source, T> Drop for Workers<S, T> {
    fn drop(&mut self) {
        self.dismissed.store(true, Relaxed);
    }
}

fn work<S: Source, T: Pixel>(
    shared: &Shared<S, T>,
    queue: &Mutex<Receiver<Ticket<S, T>>>,
    dismissed: &AtomicBool,
) {
    let mut scratch = Scratch::default();
    for (job, done) in iter::from_fn(|| queue.lock().ok()?.recv().ok()) {
        while !dismissed.load(Relaxed) && job.make_a_row(shared, &mut scratch) {}
        if let Some(job) = Arc::into_inner(job) {
            // This fails only if the epoch was dropped.
            done.send(job).ok();
        }
    }
}
