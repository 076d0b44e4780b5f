//! Vectors that grow with the number of samples, and so may be refused their memory.

use std::alloc::{Layout, handle_alloc_error};

use crate::Error;

/// The system had no room for this many bytes.
#[derive(Debug)]
pub(crate) struct Refused(usize);

impl Refused {
    /// Ends the process as `Vec` would, for callers that cannot give an error.
    pub(crate) fn abort<T>(self) -> T {
        handle_alloc_error(Layout::array::<u8>(self.0).unwrap_or(Layout::new::<u8>()))
    }
}

impl From<Refused> for Error {
    fn from(Refused(bytes): Refused) -> Self {
        Self::OutOfMemory { bytes }
    }
}

#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Refused> {
    let bytes = items.len().saturating_add(more).saturating_mul(size_of::<T>());
    items.try_reserve(more).map_err(|_| Refused(bytes))
}

pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>, Refused> {
    let mut items = Vec::new();
    reserve(&mut items, len).map(|()| items)
}

#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Refused> {
    reserve(items, 1).map(|()| items.push(item))
}

/// Makes `items` hold those of `new` alone, in the same memory if that has room.
pub(crate) fn refill<T>(
    items: &mut Vec<T>,
    mut new: impl Iterator<Item = T>,
) -> Result<(), Refused> {
    items.clear();
    let (least, most) = new.size_hint();
    reserve(items, least)?;
    if most != Some(least) {
        return new.try_for_each(|item| push(items, item));
    }
    items.extend(new);
    Ok(())
}

pub(crate) fn collect<T>(new: impl Iterator<Item = T>) -> Result<Vec<T>, Refused> {
    let mut items = Vec::new();
    refill(&mut items, new).map(|()| items)
}
