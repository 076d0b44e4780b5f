//! A pool of batch buffers. Reusing them avoids page faults, which cost about as much as
//! normalising the pixels.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem};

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
        allocate: impl FnOnce() -> Result<Vec<T>, E>,
    ) -> Result<Buffer<T>, E> {
        let spare = self.free.try_lock().ok().and_then(|mut free| free.pop());
        let elements = spare.filter(|spare| spare.len() >= len).map_or_else(allocate, Ok)?;
        Ok(Buffer { elements, pool: Arc::downgrade(self) })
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
