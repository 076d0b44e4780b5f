//! The inner loops of the vertical pass, which move along one output row a vector at a time.

use fearless_simd::prelude::*;

use super::{Kernel, MAX_TAPS};
use crate::simd::{self, LINE};

/// How many steps are unrolled together for kernels whose step is a single vector.
const UNROLL: usize = 4;

/// The SIMD steps that cover columns `first..end`. The range holds at least one step, and `first`
/// is a multiple of [`UNROLL`] steps.
#[derive(Clone, Copy)]
pub(super) struct Steps<K> {
    pub(super) kernel: K,
    pub(super) first: usize,
    pub(super) end: usize,
}

impl<K: Kernel> Steps<K> {
    /// The number of columns in one step, and their size in bytes in the source.
    pub(super) const COLUMNS: usize = K::Bytes::LEN / K::SIZES.1;
    pub(super) const BYTES: usize = Self::COLUMNS * K::SIZES.0;

    #[inline(always)]
    pub(super) fn source_len(self) -> usize {
        self.end * K::SIZES.0
    }

    #[inline(always)]
    pub(super) fn target_len(self) -> usize {
        self.end * K::SIZES.1
    }

    /// Yields the first column of each step after the first `done`. The last step overlaps the one
    /// before it, so that it ends exactly at the end of the row.
    #[inline(always)]
    pub(super) fn columns(self, done: usize) -> impl Iterator<Item = usize> {
        (self.first + done * Self::COLUMNS..self.end)
            .step_by(Self::COLUMNS)
            .map(move |column| column.min(self.end - Self::COLUMNS))
    }

    /// Computes one vector of output from the bytes at offset `start` in each of `taps`.
    #[inline(always)]
    fn step(self, taps: &[&[u8]], weights: &[K::Group], start: usize) -> K::Bytes {
        self.kernel.finish(self.add_all(self.kernel.start(), taps, weights, start))
    }

    #[inline(always)]
    pub(super) fn add_all(
        self,
        mut sums: K::Sums,
        taps: &[&[u8]],
        weights: &[K::Group],
        start: usize,
    ) -> K::Sums {
        let groups = taps.chunks_exact(K::TAPS);
        let rest = groups.remainder();
        for (group, weights) in groups.zip(weights) {
            sums = self.add(sums, group, weights, start);
        }
        if !rest.is_empty() {
            sums = self.add(sums, rest, &weights[taps.len() / K::TAPS], start);
        }
        sums
    }

    #[inline(always)]
    fn add(self, sums: K::Sums, group: &[&[u8]], weights: &K::Group, start: usize) -> K::Sums {
        let mut rows = [&[][..]; MAX_TAPS];
        for (slot, row) in rows[..K::TAPS].iter_mut().enumerate() {
            *row = &group[slot.min(group.len() - 1)][start..start + Self::BYTES];
        }
        self.kernel.add(sums, rows, weights)
    }

    /// Computes an output row with at most four taps, keeping row pointers and weights in
    /// registers.
    #[inline(always)]
    pub(super) fn sum_few<const TAPS: usize>(
        self,
        taps: &[&[u8]],
        weights: &[K::Group],
        target: &mut [u8],
    ) {
        /// How many bytes ahead the target is prefetched. With two taps, the loop is bound by
        /// writing the target. With more, it is bound by loads, and a prefetch only adds to them.
        const TARGET_AHEAD: usize = 2048;

        let level = self.kernel.simd().level();
        let (len, weights) = (self.source_len(), &weights[..TAPS.div_ceil(K::TAPS)]);
        let tap = |tap: usize| &taps[tap.min(TAPS - 1).min(taps.len() - 1)][..len];
        let taps = [tap(0), tap(1), tap(2), tap(3)];
        let group = |group: usize| weights[group.min((TAPS - 1) / K::TAPS)];
        let weights = [group(0), group(1), group(2), group(3)];

        // Zipped chunks need no bounds checks.
        let chunks = |tap: usize| taps[tap][self.first * K::SIZES.0..].chunks_exact(Self::BYTES);
        let (a, b, c, d) = (chunks(0), chunks(1), chunks(2), chunks(3));
        for (target, (((a, b), c), d)) in target[self.first * K::SIZES.1..]
            .chunks_exact_mut(K::Bytes::LEN)
            .zip(a.zip(b).zip(c).zip(d))
        {
            if TAPS <= 2 {
                simd::prefetch_line(level, target.as_ptr().wrapping_add(TARGET_AHEAD), true);
            }
            self.step(&[a, b, c, d][..TAPS], &weights, 0).store_slice(target);
        }
        if !self.end.is_multiple_of(Self::COLUMNS) {
            let (overlapping, last) = (
                self.step(&taps[..TAPS], &weights, len - Self::BYTES),
                target.len() - K::Bytes::LEN,
            );
            overlapping.store_slice(&mut target[last..]);
        }
    }

    /// Computes an output row with any number of taps. The hardware prefetcher cannot track so many
    /// rows, so the `upcoming` rows of the next output are prefetched by hand.
    #[inline(always)]
    pub(super) fn sum_many(
        self,
        taps: &[&[u8]],
        weights: &[K::Group],
        upcoming: &[&[u8]],
        target: &mut [u8],
    ) {
        let prefetch = |start: usize, len: usize| {
            for row in upcoming {
                simd::prefetch(self.kernel.simd().level(), row, start, len);
            }
        };
        // A single-vector step is bound by the latency of its additions and by looking up each row,
        // so several are interleaved.
        let is_narrow = K::TAPS == 1 && Self::BYTES == K::Bytes::LEN;
        let unrolled =
            if is_narrow { (self.end - self.first) / (UNROLL * Self::COLUMNS) } else { 0 };
        for (number, target) in (0..unrolled)
            .zip(target[self.first * K::SIZES.1..].chunks_exact_mut(UNROLL * K::Bytes::LEN))
        {
            let (start, len) =
                (self.first * K::SIZES.0 + number * UNROLL * Self::BYTES, UNROLL * Self::BYTES);
            prefetch(start, len);
            let mut sums = [self.kernel.start(); UNROLL];
            for (row, weights) in taps.iter().zip(weights) {
                let steps = row[start..start + len].chunks_exact(Self::BYTES);
                for (sums, bytes) in sums.iter_mut().zip(steps) {
                    *sums = self.kernel.add(*sums, [bytes; MAX_TAPS], weights);
                }
            }
            for (&sums, target) in sums.iter().zip(target.chunks_exact_mut(K::Bytes::LEN)) {
                self.kernel.finish(sums).store_slice(target);
            }
        }
        for column in self.columns(unrolled * UNROLL) {
            let start = column * K::SIZES.0;
            if start.is_multiple_of(LINE) {
                prefetch(start, Self::BYTES);
            }
            self.step(taps, weights, start)
                .store_slice(&mut target[column * K::SIZES.1..][..K::Bytes::LEN]);
        }
    }
}
