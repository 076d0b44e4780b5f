use std::fmt;
use std::sync::Arc;

type Lookup = dyn Fn(&mut [usize]) + Send + Sync;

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
            (self.lookup)(&mut slot);
            slot[0]
        })
    }

    /// Appends the indices at `positions` to `indices`, passing over positions past the end.
    /// This is much faster than [`get`](Self::get) on each.
    pub fn gather(&self, positions: impl IntoIterator<Item = usize>, indices: &mut Vec<usize>) {
        let start = indices.len();
        let positions = positions.into_iter();
        indices.reserve(positions.size_hint().0.min(self.len));
        indices.extend(positions.filter(|&position| position < self.len));
        (self.lookup)(&mut indices[start..]);
    }

    /// All the indices, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> + Send + Sync + use<> {
        const CHUNK: usize = 256;
        let this = self.clone();
        (0..self.len).step_by(CHUNK).flat_map(move |start| {
            let mut chunk = Vec::new();
            this.gather(start..start.saturating_add(CHUNK), &mut chunk);
            chunk
        })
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
