//! Batches' memory is used again, since fresh pages cost about as much as normalising does.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem};

/// Memory that no batch holds now.
///
/// Its lock is only ever tried, because a fork can leave it held for good. Missing it costs no more
/// than an allocation.
#[derive(Debug)]
pub(super) struct Spares<T> {
    free: Mutex<Vec<Vec<T>>>,
    most: usize,
}

impl<T> Spares<T> {
    pub(super) const fn new(most: usize) -> Self {
        Self { free: Mutex::new(Vec::new()), most }
    }

    /// At least `len` elements, with any values. A spare that is too short is freed, so that after
    /// a few multi-scale steps all are long enough.
    pub(super) fn take<E>(
        self: &Arc<Self>,
        len: usize,
        allocate: impl FnOnce() -> Result<Vec<T>, E>,
    ) -> Result<Buffer<T>, E> {
        let spare = self.free.try_lock().ok().and_then(|mut free| free.pop());
        let elements = spare.filter(|spare| spare.len() >= len).map_or_else(allocate, Ok)?;
        Ok(Buffer { elements, home: Arc::downgrade(self) })
    }
}

/// Memory that returns to its [`Spares`] when dropped.
pub(super) struct Buffer<T> {
    elements: Vec<T>,
    home: Weak<Spares<T>>,
}

impl<T> Buffer<T> {
    /// Keeps the first `len` elements for good.
    pub(super) fn into_vec(mut self, len: usize) -> Vec<T> {
        self.home = Weak::new();
        self.elements.truncate(len);
        self.elements.shrink_to_fit();
        mem::take(&mut self.elements)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let Ok(mut free) = home.free.try_lock()
            && free.len() < home.most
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
