use super::feistel::Feistel;
use crate::generator::Purpose;
use crate::{Generator, Indices, Order};

/// Permutations from this length up are computed position by position. A Feistel network shows
/// patterns in small domains, and small shuffles cost little to store.
const LEAST_COMPUTED: usize = 1 << 16;

/// A new uniform permutation of `0..len` in every epoch.
///
/// Large ones are never stored, so an epoch of any length starts at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Random {
    len: usize,
    seed: u64,
}

impl Random {
    /// Shuffles `len` samples with seed 0.
    pub const fn new(len: usize) -> Self {
        Self { len, seed: 0 }
    }

    /// Chooses the seed, which all ranks must share.
    #[must_use]
    pub const fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Order for Random {
    fn len(&self) -> usize {
        self.len
    }

    fn samples_needed(&self) -> Option<usize> {
        Some(self.len)
    }

    fn random_seed(&self) -> Option<u64> {
        Some(self.seed)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        permutation(self.len, Generator::new(Purpose::Order, &[self.seed, epoch]))
    }
}

pub(crate) fn permutation(len: usize, mut generator: Generator) -> Indices {
    if len >= LEAST_COMPUTED {
        let network = Feistel::new(len as u64, &mut generator);
        return Indices::computed(len, move |slots| network.permute(slots));
    }
    let mut indices: Vec<usize> = (0..len).collect();
    generator.shuffle(&mut indices);
    indices.into()
}
