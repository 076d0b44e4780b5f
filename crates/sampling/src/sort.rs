//! The sort behind sorted pools, token batches and aspect groups.

use std::mem;

use crate::memory::{self, Refused};

/// A key, and the item that it is for.
pub(crate) type Pair = (u64, usize);

/// Comparing so few is faster than counting them.
const MOST_COMPARED: usize = 32;

/// Sorts one pool after another, in the same scratch space.
#[derive(Default)]
pub(crate) struct Sorter {
    pairs: Vec<Pair>,
    spare: Vec<Pair>,
    starts: Vec<u32>,
}

impl Sorter {
    /// Sorts up to [`MAX_STORED`](crate::MAX_STORED) pairs by key. They must come with their items
    /// in rising order, and equal keys keep it.
    pub(crate) fn sort(&mut self, pool: impl Iterator<Item = Pair>) -> Result<&[Pair], Refused> {
        memory::refill(&mut self.pairs, pool)?;
        let len = self.pairs.len();
        if len <= MOST_COMPARED {
            self.pairs.sort_unstable();
            return Ok(&self.pairs);
        }
        let widen = |(least, most): (u64, u64), &(key, _): &Pair| (least.min(key), most.max(key));
        let (least, most) = self.pairs.iter().fold((u64::MAX, 0), widen);
        if (most - least) / 8 <= len as u64 {
            // Keys such as lengths have so few values that each can be counted.
            self.distribute((most - least) as usize + 1, |key| key - least)?;
            return Ok(&self.pairs);
        }

        // Two leading digits have hundreds of values for each key, so they leave few to compare.
        let bits = len.ilog2() / 2 + 4;
        let shift = ((most - least).ilog2() + 1).saturating_sub(2 * bits);
        let lead = |key: u64| (key - least) >> shift;
        self.distribute(1 << bits, |key| lead(key) % (1 << bits))?;
        self.distribute(1 << bits, |key| lead(key) >> bits)?;
        self.pairs.chunk_by_mut(|a, b| lead(a.0) == lead(b.0)).for_each(<[_]>::sort_unstable);
        Ok(&self.pairs)
    }

    /// A stable counting sort by each key's `digit`, which is below `base`.
    fn distribute(&mut self, base: usize, digit: impl Fn(u64) -> u64) -> Result<(), Refused> {
        let Self { pairs, spare, starts } = self;
        memory::refill(starts, (0..base).map(|_| 0))?;
        for &(key, _) in &*pairs {
            starts[digit(key) as usize] += 1;
        }
        let mut total = 0;
        for start in &mut *starts {
            (*start, total) = (total, total + *start);
        }
        memory::reserve(spare, pairs.len().saturating_sub(spare.len()))?;
        spare.resize(pairs.len(), (0, 0));
        for &pair in &*pairs {
            let start = &mut starts[digit(pair.0) as usize];
            spare[*start as usize] = pair;
            *start += 1;
        }
        mem::swap(pairs, spare);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Generator;

    #[test]
    fn keys_of_any_spread_sort_stably() {
        let (mut sorter, mut generator) = (Sorter::default(), Generator::for_sample(0, 0, 0));
        for len in [0, 32, 5000, 33, 700] {
            for (bits, outlier) in (0..64).flat_map(|bits| [(bits, 0), (bits, u64::MAX)]) {
                // Squares make some keys tie, and others share their leading digits.
                let key = |_| (generator.up_to(999).pow(2) as u64).rotate_right(bits);
                let mut pairs: Vec<_> = (0..len).map(key).chain([outlier]).zip(0..).collect();
                let found = sorter.sort(pairs.iter().copied()).unwrap();
                pairs.sort_by_key(|&(key, _)| key);
                assert_eq!(found, pairs);
            }
        }
    }
}
