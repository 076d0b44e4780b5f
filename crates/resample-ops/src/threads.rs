//! Splits large jobs over a rayon thread pool.

use std::sync::{Mutex, OnceLock};
use std::{iter, process};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// The default of every operation's `parallel` setting.
pub(crate) fn by_default() -> bool {
    true
}

/// The threads that share a job: the current rayon pool if the caller is running in one, and this
/// crate's own pool otherwise.
pub(crate) struct Workers {
    pool: Option<&'static ThreadPool>,
    pub(crate) threads: usize,
}

impl Workers {
    /// Returns the available threads, or `None` if there is only one.
    pub(crate) fn available() -> Option<Self> {
        let pool = if rayon::current_thread_index().is_some() { None } else { Some(own_pool()?) };
        let threads = pool.map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads);
        (threads > 1).then_some(Self { pool, threads })
    }

    /// Runs `work` on every thread, each taking from `tasks` until none is left. The calling thread
    /// takes part, so no time is lost while the others wake up.
    pub(crate) fn share<T>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut dyn Iterator<Item = T>) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let (tasks, failure) = (Mutex::new(tasks), OnceLock::new());
        let help = || {
            if let Err(error) = work(&mut iter::from_fn(|| tasks.lock().ok()?.next())) {
                failure.get_or_init(|| error);
            }
        };
        match self.pool {
            Some(pool) => pool.in_place_scope(|scope| self.join(scope, &help)),
            None => rayon::in_place_scope(|scope| self.join(scope, &help)),
        }
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn join<'a>(&self, scope: &Scope<'a>, help: &'a (impl Fn() + Sync)) {
        for _ in 1..self.threads {
            scope.spawn(|_| help());
        }
        help();
    }
}

/// Returns this process's own pool. Rayon's global pool would hang in a forked child, such as a
/// data loader's worker, which inherits the pool without its threads. A fork can also leave the
/// mutex locked forever, so this returns `None` rather than wait for it.
fn own_pool() -> Option<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut slot = POOL.try_lock().ok()?;
    if slot.is_none_or(|(owner, _)| owner != process::id()) {
        let pool =
            ThreadPoolBuilder::new().thread_name(|n| format!("resample-{n}")).build().ok()?;
        *slot = Some((process::id(), Box::leak(Box::new(pool))));
    }
    slot.map(|(_, pool)| pool)
}
