//! Fallible allocation for vectors that grow with the number of samples, so that running out of
//! memory is an error instead of an abort.

use std::alloc::{Layout, handle_alloc_error};

use crate::Error;

/// An allocation of this many bytes failed.
#[derive(Debug)]
pub(crate) struct OutOfMemory(usize);

impl OutOfMemory {
    /// Aborts the process as `Vec` would, for callers that cannot return an error.
    pub(crate) fn abort<T>(self) -> T {
        handle_alloc_error(Layout::array::<u8>(self.0).unwrap_or(Layout::new::<u8>()))
    }
}

impl From<OutOfMemory> for Error {
    fn from(OutOfMemory(bytes): OutOfMemory) -> Self {
        Self::OutOfMemory { bytes }
    }
}

#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    let bytes = items.len().saturating_add(more).saturating_mul(size_of::<T>());
    items.try_reserve(more).map_err(|_| OutOfMemory(bytes))
}

pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    reserve(&mut items, len).map(|()| items)
}

#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), OutOfMemory> {
    reserve(items, 1).map(|()| items.push(item))
}

/// Replaces the contents of `items` with `new`, reusing the allocation if it is large enough.
pub(crate) fn refill<T>(
    items: &mut Vec<T>,
    mut new: impl Iterator<Item = T>,
) -> Result<(), OutOfMemory> {
    items.clear();
    let (least, most) = new.size_hint();
    reserve(items, least)?;
    if most != Some(least) {
        return new.try_for_each(|item| push(items, item));
    }
    items.extend(new);
    Ok(())
}

pub(crate) fn collect<T>(new: impl Iterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    refill(&mut items, new).map(|()| items)
}
