//! Saves several batches concurrently, since a save spends most of its time waiting for the disk.

use std::collections::VecDeque;
use std::panic;
use std::path::PathBuf;
use std::thread::{self, Scope, ScopedJoinHandle};

use image_dataset::LabelColumn;

use crate::{Batch, Error};

/// The maximum number of concurrent saves. It is small, because each one keeps a batch in memory.
const MAX_IN_FLIGHT: usize = 4;

/// The saves in progress, each on its own thread.
pub(super) struct SaveQueue<'scope, 'env, B, F> {
    scope: &'scope Scope<'scope, 'env>,
    in_flight: VecDeque<ScopedJoinHandle<'scope, Result<B, Error>>>,
    /// Called for each batch once its file is complete, in order and on the caller's thread.
    on_saved: F,
}

impl<'scope, 'env, T, L, F> SaveQueue<'scope, 'env, Batch<T, L>, F>
where
    T: 'static,
    L: Clone + Send + Into<LabelColumn> + 'scope,
    F: FnMut(&Batch<T, L>),
{
    pub(super) const fn new(scope: &'scope Scope<'scope, 'env>, on_saved: F) -> Self {
        Self { scope, in_flight: VecDeque::new(), on_saved }
    }

    /// Starts saving `batch`, after waiting for an earlier save if too many are in progress. An
    /// error may come from one of those earlier saves.
    pub(super) fn begin(&mut self, file: PathBuf, batch: Batch<T, L>) -> Result<(), Error> {
        while self.in_flight.len() == MAX_IN_FLIGHT
            || self.in_flight.front().is_some_and(ScopedJoinHandle::is_finished)
        {
            self.join_oldest()?;
        }
        let save = move || {
            batch_structure::save(file, &batch.to_tree())?;
            Ok(batch)
        };
        let saving = thread::Builder::new().spawn_scoped(self.scope, save);
        self.in_flight.push_back(saving.map_err(Error::Thread)?);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        (0..self.in_flight.len()).try_for_each(|_| self.join_oldest())
    }

    fn join_oldest(&mut self) -> Result<(), Error> {
        let Some(saving) = self.in_flight.pop_front() else { return Ok(()) };
        let saved = saving.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        // Only the first failure is reported. The scope still joins the threads that are dropped
        // here.
        let batch = saved.inspect_err(|_| self.in_flight.clear())?;
        (self.on_saved)(&batch);
        Ok(())
    }
}
