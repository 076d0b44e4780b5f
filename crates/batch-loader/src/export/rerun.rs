//! Finds out which batch files from an earlier run are still up to date.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::{iter, panic, thread};

use sampling::Batches;

use super::{Folder, Stamp};
use crate::{Error, Loader, Source};

/// The batch files that are already in the folder, each identified by (epoch, step).
pub(super) struct ExistingFiles {
    /// The files that are complete, and whose images have not changed.
    pub(super) current: BTreeSet<(u64, usize)>,
    /// The files that must be written again.
    pub(super) stale: BTreeSet<(u64, usize)>,
}

impl ExistingFiles {
    /// Compares each file with the current stamps of its images. That needs every image's metadata,
    /// so it uses as many threads as the loader does, in case storage is slow.
    pub(super) fn scan<S: Source, T>(
        loader: &Loader<S, T>,
        folder: &Folder,
    ) -> Result<Self, Error> {
        let (found, source) = (folder.steps_found(), &loader.shared.source);
        let planner = Planner::new(loader.batches());
        let plans = epochs_of(&found).into_iter().map_while(|it| planner.epoch(it)).flatten();
        let plans = Mutex::new(plans.filter(|plan| found.contains(&key(plan))));
        let stamp = |&index: &usize| (index < source.len()).then(|| source.stamp(index)).flatten();
        let check = |plan: sampling::Batch| {
            (key(&plan), folder.is_up_to_date(&plan, Stamp::of(plan.indices().iter().map(stamp))))
        };
        let check_some =
            || iter::from_fn(|| plans.lock().ok()?.next()).map(check).collect::<Vec<_>>();

        thread::scope(|scope| {
            let start = |_| thread::Builder::new().spawn_scoped(scope, check_some);
            let threads = (0..loader.shared.threads.min(found.len())).map(start);
            let mut existing = Self { current: BTreeSet::new(), stale: BTreeSet::new() };
            for thread in threads.collect::<Result<Vec<_>, _>>().map_err(Error::Thread)? {
                for (step, is_up_to_date) in
                    thread.join().unwrap_or_else(|it| panic::resume_unwind(it))
                {
                    if is_up_to_date { &mut existing.current } else { &mut existing.stale }
                        .insert(step);
                }
            }
            planner.check()?;
            Ok(existing)
        })
    }
}

/// Plans epochs for an iterator that cannot yield errors, and keeps the first error for later.
pub(super) struct Planner<'a> {
    batches: &'a Batches,
    failure: Mutex<Option<sampling::Error>>,
}

impl<'a> Planner<'a> {
    pub(super) const fn new(batches: &'a Batches) -> Self {
        Self { batches, failure: Mutex::new(None) }
    }

    /// Returns `None` if this epoch or an earlier one could not be planned, as when memory runs out.
    pub(super) fn epoch(&self, epoch: u64) -> Option<sampling::Epoch> {
        let mut failure = self.failure.lock().ok().filter(|failure| failure.is_none())?;
        self.batches.try_epoch(epoch).map_err(|error| *failure = Some(error)).ok()
    }

    /// Takes the error that ended the planning, if there was one.
    pub(super) fn check(&self) -> Result<(), sampling::Error> {
        self.failure.lock().ok().and_then(|mut failure| failure.take()).map_or(Ok(()), Err)
    }
}

pub(super) const fn key(plan: &sampling::Batch) -> (u64, usize) {
    (plan.epoch(), plan.step())
}

pub(super) fn epochs_of(steps: &BTreeSet<(u64, usize)>) -> BTreeSet<u64> {
    steps.iter().map(|&(epoch, _)| epoch).collect()
}
