//! A pool of batch buffers. Reusing them avoids page faults, which cost about as much as
//! normalising the pixels.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

/// How long a worker waits for a buffer to be returned before it allocates another, and how often
/// it checks the pool.
const MAX_WAIT: Duration = Duration::from_millis(100);
const POLL_INTERVAL: Duration = Duration::from_micros(100);

/// Given how many buffers are in use, says whether to wait for one of them rather than allocate.
pub(crate) type ShouldWait<'a> = &'a dyn Fn(usize) -> bool;

/// The buffers that no batch is using.
///
/// The mutex is only ever taken with `try_lock`, because a forked child can inherit it locked
/// forever. Failing to get it only costs an allocation.
#[derive(Debug)]
pub(super) struct BufferPool<T> {
    free: Mutex<Vec<Vec<T>>>,
    capacity: usize,
}

impl<T> BufferPool<T> {
    pub(super) const fn new(capacity: usize) -> Self {
        Self { free: Mutex::new(Vec::new()), capacity }
    }

    /// Returns a buffer of at least `len` elements with unspecified values. A pooled buffer that is
    /// too short is freed, so with varying batch sizes the pool soon holds only long enough ones.
    pub(super) fn take<E>(
        self: &Arc<Self>,
        len: usize,
        should_wait: ShouldWait<'_>,
        allocate: impl FnOnce() -> Result<Vec<T>, E>,
    ) -> Result<Buffer<T>, E> {
        let spare = self.wait_for_spare(should_wait).filter(|spare| spare.len() >= len);
        Ok(Buffer { elements: spare.map_or_else(allocate, Ok)?, pool: Arc::downgrade(self) })
    }

    fn wait_for_spare(self: &Arc<Self>, should_wait: ShouldWait<'_>) -> Option<Vec<T>> {
        let started = Instant::now();
        loop {
            // The count is read first, because a buffer joins the pool before it stops counting.
            let in_use = Arc::weak_count(self);
            let spare = self.free.try_lock().ok().and_then(|mut free| free.pop());
            if spare.is_some() || !should_wait(in_use) || started.elapsed() > MAX_WAIT {
                return spare;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

/// A buffer that returns to its [`BufferPool`] when dropped.
pub(super) struct Buffer<T> {
    elements: Vec<T>,
    pool: Weak<BufferPool<T>>,
}

impl<T> Buffer<T> {
    /// Detaches the buffer from its pool, and returns its first `len` elements.
    pub(super) fn into_vec(mut self, len: usize) -> Vec<T> {
        self.pool = Weak::new();
        self.elements.truncate(len);
        self.elements.shrink_to_fit();
        mem::take(&mut self.elements)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade()
            && let Ok(mut free) = pool.free.try_lock()
            && free.len() < pool.capacity
        {
            free.push(mem::take(&mut self.elements));
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.elements.len()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_buffer_that_is_dropped_during_the_wait_is_reused() {
        let pool = Arc::new(BufferPool::new(2));
        let take = |should_wait: ShouldWait<'_>, value| {
            pool.take(1, should_wait, || Ok::<_, ()>(vec![value])).unwrap()
        };
        let first = Cell::new(Some(take(&|_| false, 1)));
        let second = take(&|_| false, 2);
        let drop_first = |in_use| in_use == 2 && first.take().is_some();
        let third = take(&drop_first, 3);
        let after_timeout = take(&|_| true, 4);
        assert_eq!([second[0], third[0], after_timeout[0]], [2, 1, 4]);
    }
}
