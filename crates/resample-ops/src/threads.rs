//! The threads that large jobs are split over.

use std::process;
use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Whether an operation may use them unless it is told.
pub(crate) fn by_default() -> bool {
    true
}

/// Runs `job` where rayon's parallel iterators are worth using, and tells it how many threads it
/// has. That is the caller's own pool, if it is in one. `None` means that there is only one thread.
pub(crate) fn in_pool<R: Send>(job: impl FnOnce(usize) -> R + Send) -> Option<R> {
    if rayon::current_thread_index().is_some() {
        let threads = rayon::current_num_threads();
        return (threads > 1).then(|| job(threads));
    }
    let pool = own_pool()?;
    let threads = pool.current_num_threads();
    (threads > 1).then(|| pool.install(|| job(threads)))
}

/// Rayon's global pool would hang in a forked child, such as a data loader's worker, which inherits
/// it without its threads. So each process makes a pool, and never waits for the lock, which a fork
/// can leave held too.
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
