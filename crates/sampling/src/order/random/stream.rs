//! Shuffled orders that equal those of NumPy, Python or PyTorch.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::memory::{self, OutOfMemory};
use crate::twister::{PythonRandom, numpy_shuffle, torch_shuffle};
use crate::{Error, Indices, MAX_STORED, Order, Random, Settings};

/// Which library's random number stream a shuffle uses. Other libraries' streams are seeded with
/// `s = seed + epoch`, as is usual with them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    /// This crate's own shuffle, which [`Random`] uses by default.
    #[default]
    Pcg,
    /// `np.random.seed(s); np.random.permutation(len)`, which is also ModelScope's order.
    Numpy,
    /// The order of Python's `random.Random(s).shuffle`.
    Python,
    /// `torch.randperm` on a CPU generator seeded with `s`, as in `DistributedSampler`.
    Torch,
}

impl Stream {
    pub(super) fn settings(self, len: usize, seed: u64) -> Settings {
        let settings = Settings::default().with("order", "random").with("n", len);
        settings.with("seed", seed).with("stream", self)
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A [`Random`] order on a chosen [`Stream`], as built by [`Random::stream`].
///
/// If `seed + epoch` is too large a seed for that library, [`try_epoch`](Order::try_epoch) fails,
/// while [`epoch`](Order::epoch) wraps the sum around.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Streamed {
    len: usize,
    seed: u64,
    stream: Stream,
}

impl Streamed {
    pub(super) fn new(len: usize, seed: u64, stream: Stream) -> Result<Self, Error> {
        let (what, most) = match stream {
            Stream::Pcg => ("stream \"pcg\"", usize::MAX),
            Stream::Numpy => ("stream \"numpy\"", MAX_STORED),
            Stream::Python => ("stream \"python\"", MAX_STORED),
            // For longer permutations, PyTorch switches to another algorithm.
            Stream::Torch => ("stream \"torch\"", u32::MAX as usize / 20 - 1),
        };
        if len > most {
            return Err(Error::TooLong { what, len, most });
        }
        let order = Self { len, seed, stream };
        order.check_seed(0).map(|()| order)
    }

    fn check_seed(&self, epoch: u64) -> Result<(), Error> {
        let Self { seed, stream, .. } = *self;
        let bits = match stream {
            Stream::Pcg | Stream::Python => return Ok(()),
            Stream::Numpy => 32,
            Stream::Torch => 64,
        };
        if (u128::from(seed) + u128::from(epoch)) >> bits > 0 {
            return Err(Error::StreamSeed { stream, bits, seed, epoch });
        }
        Ok(())
    }

    fn shuffle(&self, epoch: u64) -> Result<Indices, OutOfMemory> {
        let shuffle: fn(u128, &mut [u32]) = match self.stream {
            Stream::Pcg => return Ok(Random::new(self.len).seed(self.seed).epoch(epoch)),
            Stream::Numpy => |seed, table| numpy_shuffle(seed as u32, table),
            Stream::Python => |seed, table| PythonRandom::seeded(seed).shuffle(table),
            // PyTorch accepts a 64-bit seed, but uses only its low 32 bits.
            Stream::Torch => |seed, table| torch_shuffle(seed as u32, table),
        };
        let mut table = memory::collect(0..self.len as u32)?;
        shuffle(u128::from(self.seed) + u128::from(epoch), &mut table);
        Ok(Indices::computed(self.len, move |slots| {
            for slot in slots {
                *slot = table[*slot] as usize;
            }
        }))
    }
}

impl Order for Streamed {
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
        self.stream.settings(self.len, self.seed)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        self.shuffle(epoch).unwrap_or_else(OutOfMemory::abort)
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        self.check_seed(epoch)?;
        Ok(self.shuffle(epoch)?)
    }
}
