//! A stable radix sort by `u64` keys, used by sorted orders, token batches and aspect ratio groups.

use std::mem;

use crate::memory::{self, OutOfMemory};

/// A sort key, and the item that it belongs to.
pub(crate) type Pair = (u64, usize);

/// Up to this many pairs, a comparison sort is faster than a counting sort.
const MAX_COMPARISON_SORT: usize = 32;

/// Holds the sort's buffers, so that they are reused from one call to the next.
#[derive(Default)]
pub(crate) struct Sorter {
    pairs: Vec<Pair>,
    spare: Vec<Pair>,
    starts: Vec<u32>,
}

impl Sorter {
    /// Sorts up to [`MAX_STORED`](crate::MAX_STORED) pairs by key. The items must be in ascending
    /// order, and pairs with equal keys stay in that order.
    pub(crate) fn sort(
        &mut self,
        pool: impl Iterator<Item = Pair>,
    ) -> Result<&[Pair], OutOfMemory> {
        memory::refill(&mut self.pairs, pool)?;
        let len = self.pairs.len();
        if len <= MAX_COMPARISON_SORT {
            self.pairs.sort_unstable();
            return Ok(&self.pairs);
        }
        let widen = |(least, most): (u64, u64), &(key, _): &Pair| (least.min(key), most.max(key));
        let (least, most) = self.pairs.iter().fold((u64::MAX, 0), widen);
        if (most - least) / 8 <= len as u64 {
            // The keys span a small range, as sequence lengths do, so one counting sort is enough.
            self.counting_sort((most - least) as usize + 1, |key| key - least)?;
            return Ok(&self.pairs);
        }

        // Radix-sort by the two leading digits, then comparison-sort the keys that tie on them. The
        // digits give many more buckets than there are keys, so ties are rare.
        let bits = len.ilog2() / 2 + 4;
        let shift = ((most - least).ilog2() + 1).saturating_sub(2 * bits);
        let lead = |key: u64| (key - least) >> shift;
        self.counting_sort(1 << bits, |key| lead(key) % (1 << bits))?;
        self.counting_sort(1 << bits, |key| lead(key) >> bits)?;
        self.pairs.chunk_by_mut(|a, b| lead(a.0) == lead(b.0)).for_each(<[_]>::sort_unstable);
        Ok(&self.pairs)
    }

    /// A stable counting sort by each key's `digit`, which is below `base`.
    fn counting_sort(
        &mut self,
        base: usize,
        digit: impl Fn(u64) -> u64,
    ) -> Result<(), OutOfMemory> {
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
