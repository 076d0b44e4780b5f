//! Reproduces the shuffles of Python, NumPy and PyTorch exactly. All three use the Mersenne
//! Twister. The functions here take at most [`MAX_STORED`](crate::MAX_STORED) items.

use std::vec;

use rand_mt::Mt;

/// The generator of Python's `random` module.
#[derive(Debug, Clone)]
pub struct PythonRandom {
    /// Outputs to return before any from `twister`.
    pending: vec::IntoIter<u32>,
    twister: Mt,
}

impl PythonRandom {
    /// The generator in the state that `random.seed(seed)` leaves it in.
    pub fn seeded(seed: u128) -> Self {
        let words = (seed | 1).ilog2() / 32 + 1;
        let key: Vec<_> = (0..words).map(|word| (seed >> (32 * word)) as u32).collect();
        Self { pending: vec::IntoIter::default(), twister: Mt::new_with_key(key) }
    }

    /// The generator whose next calls of `random.getrandbits(32)` give `outputs`. The Mersenne
    /// Twister's state has 624 words, so these determine all later outputs too.
    pub fn about_to_give(outputs: &[u32; 624]) -> Self {
        Self { pending: Vec::from(outputs).into_iter(), twister: Mt::from(*outputs) }
    }

    /// Shuffles as `random.shuffle` does.
    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        shuffle_by_rejection(items, |last| {
            let word = self.pending.next().unwrap_or_else(|| self.twister.next_u32());
            word >> (last + 1).leading_zeros()
        });
    }
}

/// Shuffles as `np.random.seed(seed); np.random.shuffle(items)` does.
pub(crate) fn numpy_shuffle<T>(seed: u32, items: &mut [T]) {
    let mut twister = Mt::new(seed);
    shuffle_by_rejection(items, |last| twister.next_u32() & (u32::MAX >> last.leading_zeros()));
}

/// Shuffles as `torch.randperm` does on the CPU.
pub(crate) fn torch_shuffle<T>(seed: u32, items: &mut [T]) {
    let (mut twister, len) = (Mt::new(seed), items.len());
    for first in 0..len {
        items.swap(first, first + (twister.next_u32() % (len - first) as u32) as usize);
    }
}

/// A Fisher-Yates shuffle from the end, with rejection sampling: `draw(last)` proposes an index to
/// swap with `last`, and is called again if that index is greater than `last`.
fn shuffle_by_rejection<T>(items: &mut [T], mut draw: impl FnMut(u32) -> u32) {
    let mut last = items.len().saturating_sub(1);
    while last > 0 {
        // A rejected draw swaps the item with itself, which costs less than a mispredicted branch.
        let place = draw(last as u32) as usize;
        items.swap(last, place.min(last));
        last -= usize::from(place <= last);
    }
}
