//! The threads of one epoch.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{iter, process, thread};

use super::Shared;
use super::job::Job;
use super::sample::Scratch;
use crate::{Error, Source};

/// An invitation for one thread to help with a phase of a job, and where the job goes at the end.
type Ticket<S> = (Arc<Job<S>>, SyncSender<Job<S>>);

/// The threads take jobs in order and share out each one's tasks. A thread that finds none left
/// goes on to the next job, so a large image holds up no other.
///
/// Dropping this lets each finish the task in hand, and does not wait for that.
pub(super) struct Workers<S: Source> {
    queue: Arc<Queue<S>>,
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

    /// Queues `job`, which comes back once it is done.
    pub(super) fn give(&self, job: Job<S>) -> Receiver<Job<S>> {
        let (done, receiver) = mpsc::sync_channel(1);
        self.queue.add(job, done, VecDeque::push_back);
        receiver
    }

    /// Whether this is a forked child, which has none of the threads.
    pub(super) fn are_left_behind(&self) -> bool {
        self.process != process::id()
    }
}

impl<S: Source> Drop for Workers<S> {
    fn drop(&mut self) {
        // Under the lock, no thread can be between its look at the flag and its wait.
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

    /// Has `push` add a ticket for each thread that the job's phase can use.
    fn add(
        &self,
        job: Job<S>,
        done: SyncSender<Job<S>>,
        push: fn(&mut VecDeque<Ticket<S>>, Ticket<S>),
    ) {
        let helpers = job.tasks().clamp(1, self.threads);
        let mut tickets = self.lock();
        for ticket in iter::repeat_n((Arc::new(job), done), helpers) {
            push(&mut tickets, ticket);
        }
        drop(tickets);
        (0..helpers).for_each(|_| self.has_changed.notify_one());
    }

    /// Waits for the next ticket, or until the queue is closed.
    fn take(&self) -> Option<Ticket<S>> {
        let tickets =
            self.has_changed.wait_while(self.lock(), |it| it.is_empty() && self.is_open());
        tickets.ok().filter(|_| self.is_open())?.pop_front()
    }
}

fn work<S: Source>(shared: &Shared<S>, queue: &Queue<S>) {
    let mut scratch = Scratch::default();
    while let Some((job, done)) = queue.take() {
        while queue.is_open() && job.work(shared, &mut scratch) {}
        let Some(mut job) = Arc::into_inner(job) else { continue };
        if job.advance(shared) {
            // The job is due before any that has not begun.
            queue.add(job, done, VecDeque::push_front);
        } else {
            // This fails only if the epoch was dropped.
            done.send(job).ok();
        }
    }
}
