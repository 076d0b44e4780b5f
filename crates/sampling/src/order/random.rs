//! The shuffled order, and the random permutation that other modules shuffle with too.

mod stream;

pub use stream::{Stream, Streamed};

use super::feistel::Feistel;
use crate::generator::Purpose;
use crate::{Error, Generator, Indices, Order, Settings};

/// Permutations of at least this length are computed on demand by a Feistel network. Shorter ones
/// are stored in a table, because the network shows patterns in small domains and the table is
/// cheap.
const MIN_FEISTEL_LEN: usize = 1 << 16;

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

    /// Shuffles exactly as another library does.
    ///
    /// ```
    /// use sampling::{Order, Random, Stream};
    ///
    /// // np.random.seed(0); np.random.permutation(5)
    /// let order = Random::new(5).stream(Stream::Numpy)?;
    /// assert_eq!(Vec::from_iter(&order.epoch(0)), [2, 0, 1, 3, 4]);
    /// # Ok::<(), sampling::Error>(())
    /// ```
    ///
    /// # Errors
    /// If that library would reject the seed, or the length is more than we can reproduce for it.
    pub fn stream(self, stream: Stream) -> Result<Streamed, Error> {
        Streamed::new(self.len, self.seed, stream)
    }
}

impl Order for Random {
    fn len(&self) -> usize {
        self.len
    }

    fn samples_needed(&self) -> Option<usize> {
        Some(self.len)
    }

    fn data_len(&self) -> Option<usize> {
        Some(self.len)
    }

    fn has_same_samples(&self) -> bool {
        true
    }

    fn may_repeat(&self) -> bool {
        false
    }

    fn samples(&self) -> Option<Indices> {
        Some(Indices::identity(self.len))
    }

    fn random_seed(&self) -> Option<u64> {
        Some(self.seed)
    }

    fn settings(&self) -> Settings {
        Stream::Pcg.settings(self.len, self.seed)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        permutation(self.len, &mut Generator::new(Purpose::Order, &[self.seed, epoch]))
    }
}

pub(crate) fn permutation(len: usize, generator: &mut Generator) -> Indices {
    if len >= MIN_FEISTEL_LEN {
        let network = Feistel::new(len as u64, generator);
        return Indices::computed(len, move |slots| network.permute(slots));
    }
    let table = fisher_yates(len, generator);
    Indices::computed(len, move |slots| {
        for slot in slots {
            *slot = table[*slot].into();
        }
    })
}

/// The "inside-out" Fisher-Yates shuffle of `0..len`: each number in turn takes a random slot,
/// whose previous value moves to the end. One random word supplies three slots.
fn fisher_yates(len: usize, generator: &mut Generator) -> Vec<u16> {
    let mut table = vec![0; len];
    let mut insert = |number: usize, place: usize| {
        table[number] = table[place];
        table[place] = number as u16;
    };
    for triple in 0..len / 3 {
        let numbers = [0, 1, 2].map(|offset| 3 * triple + offset);
        let places = generator.roll(numbers.map(|number| number as u64 + 1));
        numbers.into_iter().zip(places).for_each(|(number, place)| insert(number, place));
    }
    (len - len % 3..len).for_each(|number| insert(number, generator.up_to(number)));
    table
}
