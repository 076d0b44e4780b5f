//! Saving several batches at once, since most of a save is waiting for the disk.

use std::collections::VecDeque;
use std::panic;
use std::path::PathBuf;
use std::thread::{self, Scope, ScopedJoinHandle};

use image_dataset::LabelColumn;

use crate::{Batch, Error};

/// Each holds a batch's memory.
const MAX_UNDER_WAY: usize = 4;

/// The saves that are under way, each on a thread of its own.
pub(super) struct Saves<'scope, 'env, B, F> {
    scope: &'scope Scope<'scope, 'env>,
    under_way: VecDeque<ScopedJoinHandle<'scope, Result<B, Error>>>,
    /// Hears of each batch once its file is whole, in order and on the caller's thread.
    on_saved: F,
}

impl<'scope, 'env, T, L, F> Saves<'scope, 'env, Batch<T, L>, F>
where
    T: 'static,
    L: Clone + Send + Into<LabelColumn> + 'scope,
    F: FnMut(&Batch<T, L>),
{
    pub(super) const fn new(scope: &'scope Scope<'scope, 'env>, on_saved: F) -> Self {
        Self { scope, under_way: VecDeque::new(), on_saved }
    }

    /// An error may be that of an earlier save.
    pub(super) fn begin(&mut self, file: PathBuf, batch: Batch<T, L>) -> Result<(), Error> {
        while self.under_way.len() == MAX_UNDER_WAY
            || self.under_way.front().is_some_and(ScopedJoinHandle::is_finished)
        {
            self.end_oldest()?;
        }
        let save = move || {
            batch_structure::save(file, &batch.to_tree())?;
            Ok(batch)
        };
        let saving = thread::Builder::new().spawn_scoped(self.scope, save);
        self.under_way.push_back(saving.map_err(Error::Thread)?);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        (0..self.under_way.len()).try_for_each(|_| self.end_oldest())
    }

    fn end_oldest(&mut self) -> Result<(), Error> {
        let Some(saving) = self.under_way.pop_front() else { return Ok(()) };
        let saved = saving.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        // The scope still waits for the others, but only the first failure is of interest.
        let batch = saved.inspect_err(|_| self.under_way.clear())?;
        (self.on_saved)(&batch);
        Ok(())
    }
}
