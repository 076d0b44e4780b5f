//! [`Indices`], one epoch of an order, which is read by position and need not be stored.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::sync::Arc;

use crate::memory::{self, OutOfMemory};

/// Replaces each position in the slice by the sample index at that position.
type Lookup = dyn Fn(&mut [usize]) + Send + Sync;

/// How many positions are looked up in one call: enough to amortize the dynamic call, and few
/// enough to stay in the CPU cache.
const CHUNK: usize = 1024;

/// One epoch of an [`Order`](crate::Order), readable at any position. Cheap to clone.
#[derive(Clone)]
pub struct Indices {
    len: usize,
    lookup: Arc<Lookup>,
}

impl Indices {
    /// Indices that are worked out on demand, so that a rank pays only for its own share.
    ///
    /// `lookup` replaces each position that it is given, all below `len`, by the index there.
    pub fn computed(len: usize, lookup: impl Fn(&mut [usize]) + Send + Sync + 'static) -> Self {
        Self { len, lookup: Arc::new(lookup) }
    }

    pub(crate) fn identity(len: usize) -> Self {
        Self::computed(len, |_| {})
    }

    /// Caps the length at `len`, in case a custom order yields more indices than its `len()` says.
    pub(crate) fn truncated(self, len: usize) -> Self {
        Self { len: self.len.min(len), ..self }
    }

    /// How many positions there are.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no positions.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The index at `position`, if there is one.
    pub fn get(&self, position: usize) -> Option<usize> {
        let mut slot = [position];
        (position < self.len).then(|| {
            self.look_up(&mut slot);
            slot[0]
        })
    }

    /// Appends the indices at `positions` to `indices`, ignoring positions past the end.
    /// This is much faster than [`get`](Self::get) on each.
    pub fn gather(&self, positions: Range<usize>, indices: &mut Vec<usize>) {
        let positions = positions.start..positions.end.min(self.len);
        indices.reserve(positions.len());
        for first in positions.clone().step_by(CHUNK) {
            let filled = indices.len();
            indices.extend(first..first.saturating_add(CHUNK).min(positions.end));
            self.look_up(&mut indices[filled..]);
        }
    }

    /// Replaces the contents of `pool` with the indices at `positions`.
    pub(crate) fn refill(
        &self,
        pool: &mut Vec<usize>,
        positions: Range<usize>,
    ) -> Result<(), OutOfMemory> {
        pool.clear();
        memory::reserve(pool, positions.len()).map(|()| self.gather(positions, pool))
    }

    /// Splits the positions into consecutive ranges of `size`. The last may be shorter.
    pub(crate) fn pools(&self, size: usize) -> impl Iterator<Item = Range<usize>> {
        (0..self.len)
            .step_by(size)
            .map(move |first| first..first.saturating_add(size).min(self.len))
    }

    /// Replaces positions, all below the length, by the indices there.
    pub(crate) fn look_up(&self, positions: &mut [usize]) {
        (self.lookup)(positions);
    }

    /// All the indices, in order.
    pub fn iter(&self) -> IndexIter {
        IndexIter { indices: self.clone(), left: 0..self.len, chunk: Vec::new(), chunk_start: 0 }
    }
}

impl IntoIterator for &Indices {
    type Item = usize;
    type IntoIter = IndexIter;

    fn into_iter(self) -> IndexIter {
        self.iter()
    }
}

impl From<Vec<usize>> for Indices {
    fn from(indices: Vec<usize>) -> Self {
        Self::computed(indices.len(), move |slots| {
            for slot in slots {
                *slot = indices[*slot];
            }
        })
    }
}

impl fmt::Debug for Indices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indices").field("len", &self.len).finish_non_exhaustive()
    }
}

/// An iterator over [`Indices`]. [`nth`](Iterator::nth) jumps ahead at no cost.
#[derive(Debug, Clone)]
pub struct IndexIter {
    indices: Indices,
    left: Range<usize>,
    chunk: Vec<usize>,
    chunk_start: usize,
}

impl Iterator for IndexIter {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<usize> {
        let position = self.left.nth(skipped)?;
        if position - self.chunk_start >= self.chunk.len() {
            self.chunk.clear();
            self.chunk_start = position;
            self.indices.gather(position..position.saturating_add(CHUNK), &mut self.chunk);
        }
        Some(self.chunk[position - self.chunk_start])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl ExactSizeIterator for IndexIter {}

impl FusedIterator for IndexIter {}
