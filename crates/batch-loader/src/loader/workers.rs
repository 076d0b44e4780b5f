//! The pool of worker threads that serves one `Epoch`, and its queue of jobs.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{iter, process, thread};

use super::Shared;
use super::job::Job;
use super::loaded::Loaded;
use super::sample::Scratch;
use crate::{Error, Source};

/// An entry in the queue. It asks one thread to work on the current phase of a job, and holds the
/// channel on which the job's results are sent back.
type Ticket<S> = (Arc<Job<S>>, SyncSender<Outcome<S>>);

pub(super) type Outcome<S> = Result<Loaded<S>, Error>;

/// The worker threads. They take jobs in order, and several threads share the tasks of one job. A
/// thread that finds no task left moves on to the next job, so a large image idles no other thread.
///
/// Dropping this tells each thread to stop after its current task. It does not wait for them.
pub(super) struct Workers<S: Source> {
    queue: Arc<Queue<S>>,
    /// The id of the process that started the threads, to detect a `fork`.
    process: u32,
}

struct Queue<S: Source> {
    tickets: Mutex<VecDeque<Ticket<S>>>,
    has_changed: Condvar,
    is_closed: AtomicBool,
    threads: usize,
}

impl<S: Source> Workers<S> {
    pub(super) fn start(shared: &Arc<Shared<S>>) -> Result<Self, Error> {
        let queue = Queue {
            tickets: Mutex::default(),
            has_changed: Condvar::new(),
            is_closed: AtomicBool::new(false),
            threads: shared.threads,
        };
        let workers = Self { queue: Arc::new(queue), process: process::id() };
        for number in 0..shared.threads {
            let (shared, queue) = (Arc::clone(shared), Arc::clone(&workers.queue));
            let builder = thread::Builder::new().name(format!("loader-{number}"));
            builder.spawn(move || work(&shared, &queue)).map_err(Error::Thread)?;
        }
        Ok(workers)
    }

    /// Queues `job`, and returns the channel on which its results come back.
    pub(super) fn submit(&self, job: Job<S>) -> Receiver<Outcome<S>> {
        let (done, receiver) = mpsc::sync_channel(1);
        self.queue.add(job, done, VecDeque::push_back);
        receiver
    }

    /// Whether this process was forked after the threads started, and so does not have them.
    pub(super) fn is_forked_child(&self) -> bool {
        self.process != process::id()
    }
}

impl<S: Source> Drop for Workers<S> {
    fn drop(&mut self) {
        // Holding the lock prevents a lost wake-up: no thread can be between checking the flag and
        // starting to wait.
        let _tickets = self.queue.lock();
        self.queue.is_closed.store(true, Relaxed);
        self.queue.has_changed.notify_all();
    }
}

impl<S: Source> Queue<S> {
    fn is_open(&self) -> bool {
        !self.is_closed.load(Relaxed)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Ticket<S>>> {
        self.tickets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Queues one ticket for each thread that the job's current phase can keep busy. `push` chooses
    /// the end of the queue.
    fn add(
        &self,
        job: Job<S>,
        done: SyncSender<Outcome<S>>,
        push: fn(&mut VecDeque<Ticket<S>>, Ticket<S>),
    ) {
        let ticket_count = job.tasks().clamp(1, self.threads);
        let mut tickets = self.lock();
        for ticket in iter::repeat_n((Arc::new(job), done), ticket_count) {
            push(&mut tickets, ticket);
        }
        drop(tickets);
        (0..ticket_count).for_each(|_| self.has_changed.notify_one());
    }

    /// Waits for the next ticket, or until the queue is closed.
    fn take(&self) -> Option<Ticket<S>> {
        let tickets =
            self.has_changed.wait_while(self.lock(), |it| it.is_empty() && self.is_open());
        tickets.ok().filter(|_| self.is_open())?.pop_front()
    }
}

/// The main loop of a worker thread. The last thread to finish its part of a phase gets sole
/// ownership of the job, and either starts the next phase or sends the results back.
fn work<S: Source>(shared: &Shared<S>, queue: &Queue<S>) {
    let mut scratch = Scratch::default();
    while let Some((job, done)) = queue.take() {
        job.work(shared, &mut scratch, || queue.is_open());
        let Some(mut job) = Arc::into_inner(job).filter(|_| queue.is_open()) else { continue };
        if job.advance(shared) {
            // The caller needs this job before any that has not started, so it goes to the front.
            queue.add(job, done, VecDeque::push_front);
        } else {
            // Sending fails only if the epoch was dropped, and then nobody needs the results.
            done.send(job.collect()).ok();
        }
    }
}
