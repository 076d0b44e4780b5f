//! The random number generator behind all shuffles, draws and augmentations.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::Rng;

/// What a generator is used for. It is hashed into the seed, so that generators with the same key
/// but different purposes are independent.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Order = 1,
    Steps = 2,
    Sample = 3,
    Draws = 4,
    Batches = 5,
    Fork = 6,
}

/// Random numbers that stay the same on every platform and in every release.
///
/// The `rand` crate may change how it shuffles and draws from ranges, so we take only raw bits from
/// its PCG generator, and do the rest ourselves.
#[derive(Debug, Clone)]
pub struct Generator(Pcg64Mcg);

impl Generator {
    /// The generator for the random choices made about one sample, such as its crop.
    pub fn for_sample(seed: u64, epoch: u64, position: usize) -> Self {
        Self::new(Purpose::Sample, &[seed, epoch, position as u64])
    }

    /// A new generator that depends on `key` and on this one, which does not advance. Generators
    /// with different keys are unrelated, so what one draws never changes another's numbers.
    #[must_use]
    pub fn fork(&self, key: u64) -> Self {
        let mut parent = self.clone();
        Self::new(Purpose::Fork, &[parent.next_u64(), parent.next_u64(), key])
    }

    /// Seeds a generator from `purpose` and `key`. The key's words are hashed rather than added, so
    /// that seed 1 at epoch 0 does not repeat seed 0 at epoch 1.
    pub(crate) fn new(purpose: Purpose, key: &[u64]) -> Self {
        let high = key.iter().fold(split_mix(purpose as u64), |hash, word| split_mix(hash ^ word));
        Self(Pcg64Mcg::new(u128::from(high) << 64 | u128::from(split_mix(high))))
    }

    /// 64 random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A whole number from 0 to `most`, both included, each equally likely.
    #[inline]
    pub fn up_to(&mut self, most: usize) -> usize {
        let Some(count) = (most as u64).checked_add(1) else {
            return self.next_u64() as usize;
        };
        self.roll([count])[0]
    }

    /// Draws `N` uniform integers, each below its entry of `sides`, from one random `u64`. The
    /// product of `sides` must fit in a `u64`.
    #[inline]
    pub(crate) fn roll<const N: usize>(&mut self, sides: [u64; N]) -> [usize; N] {
        let outcomes: u64 = sides.iter().product();
        // Lemire's method: each result is the high word of a 128-bit product, whose low word feeds
        // the next. The few random words that would bias the results are rejected.
        loop {
            let mut low = self.next_u64();
            let rolls = sides.map(|count| {
                let product = u128::from(low) * u128::from(count);
                low = product as u64;
                (product >> 64) as usize
            });
            if low >= outcomes || low >= outcomes.wrapping_neg() % outcomes {
                return rolls;
            }
        }
    }

    /// A number drawn uniformly between `low` and `high`.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        let unit = (self.next_u64() >> 11) as f64 / (1_u64 << 53) as f64;
        low + (high - low) * unit
    }
}

/// One step of `SplitMix64`: a bijection in which every bit affects every other.
#[inline]
pub(crate) fn split_mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
