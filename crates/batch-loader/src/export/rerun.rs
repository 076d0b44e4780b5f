//! Which of an earlier run's batch files are up to date.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::{iter, panic, thread};

use super::{Folder, Stamp};
use crate::{Error, Loader, Source};

/// The batch files that a folder has already, each as its epoch and its step.
pub(super) struct Earlier {
    /// Those that hold all their samples as they are now.
    pub(super) current: BTreeSet<(u64, usize)>,
    /// All others.
    pub(super) stale: BTreeSet<(u64, usize)>,
}

impl Earlier {
    /// Every image is looked at, on the loader's number of threads, since storage may be slow.
    pub(super) fn survey<S: Source, T>(
        loader: &Loader<S, T>,
        folder: &Folder,
    ) -> Result<Self, Error> {
        let (found, source) = (folder.steps_found(), &loader.shared.source);
        let plans = epochs_of(&found).into_iter().flat_map(|epoch| loader.batches().epoch(epoch));
        let plans = Mutex::new(plans.filter(|plan| found.contains(&key(plan))));
        let stamp = |&index: &usize| (index < source.len()).then(|| source.stamp(index)).flatten();
        let check = |plan: sampling::Batch| {
            (key(&plan), folder.holds(&plan, Stamp::of(plan.indices().iter().map(stamp))))
        };
        let check_some =
            || iter::from_fn(|| plans.lock().ok()?.next()).map(check).collect::<Vec<_>>();

        thread::scope(|scope| {
            let start = |_| thread::Builder::new().spawn_scoped(scope, check_some);
            let threads = (0..loader.shared.threads.min(found.len())).map(start);
            let mut earlier = Self { current: BTreeSet::new(), stale: BTreeSet::new() };
            for thread in threads.collect::<Result<Vec<_>, _>>().map_err(Error::Thread)? {
                for (step, holds) in thread.join().unwrap_or_else(|it| panic::resume_unwind(it)) {
                    if holds { &mut earlier.current } else { &mut earlier.stale }.insert(step);
                }
            }
            Ok(earlier)
        })
    }
}

pub(super) const fn key(plan: &sampling::Batch) -> (u64, usize) {
    (plan.epoch(), plan.step())
}

pub(super) fn epochs_of(steps: &BTreeSet<(u64, usize)>) -> BTreeSet<u64> {
    steps.iter().map(|&(epoch, _)| epoch).collect()
}
