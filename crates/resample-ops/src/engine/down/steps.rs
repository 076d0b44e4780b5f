//! The loops along one output row.

use fearless_simd::prelude::*;

use super::{Kernel, MAX_TAPS};
use crate::simd::{self, LINE};

/// The steps along rows of `len` elements, which are enough for one.
#[derive(Clone, Copy)]
pub(super) struct Steps<K> {
    pub(super) kernel: K,
    pub(super) len: usize,
}

impl<K: Kernel> Steps<K> {
    /// Columns in one step, and their bytes in the source.
    pub(super) const COLUMNS: usize = K::Bytes::LEN / K::SIZES.1;
    pub(super) const BYTES: usize = Self::COLUMNS * K::SIZES.0;

    #[inline(always)]
    pub(super) fn source_len(self) -> usize {
        self.len * K::SIZES.0
    }

    #[inline(always)]
    pub(super) fn target_len(self) -> usize {
        self.len * K::SIZES.1
    }

    /// The first column of each step. The last step overlaps the one before it.
    #[inline(always)]
    pub(super) fn columns(self) -> impl Iterator<Item = usize> {
        (0..self.len).step_by(Self::COLUMNS).map(move |column| column.min(self.len - Self::COLUMNS))
    }

    /// One step, on the bytes of each of the `taps` from `start` on.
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

    /// Keeps the rows and the weights in registers.
    #[inline(always)]
    pub(super) fn sum_few<const TAPS: usize>(
        self,
        taps: &[&[u8]],
        weights: &[K::Group],
        target: &mut [u8],
    ) {
        let (len, weights) = (self.source_len(), &weights[..TAPS.div_ceil(K::TAPS)]);
        let tap = |tap: usize| &taps[tap.min(TAPS - 1)][..len];
        let taps = [tap(0), tap(1), tap(2), tap(3)];
        let group = |group: usize| weights[group.min((TAPS - 1) / K::TAPS)];
        let weights = [group(0), group(1), group(2), group(3)];

        // Zipped chunks need no bounds checks.
        let chunks = |tap: usize| taps[tap].chunks_exact(Self::BYTES);
        let (a, b, c, d) = (chunks(0), chunks(1), chunks(2), chunks(3));
        for (target, (((a, b), c), d)) in
            target.chunks_exact_mut(K::Bytes::LEN).zip(a.zip(b).zip(c).zip(d))
        {
            self.step(&[a, b, c, d][..TAPS], &weights, 0).store_slice(target);
        }
        if !self.len.is_multiple_of(Self::COLUMNS) {
            let (overlapping, last) = (
                self.step(&taps[..TAPS], &weights, len - Self::BYTES),
                target.len() - K::Bytes::LEN,
            );
            overlapping.store_slice(&mut target[last..]);
        }
    }

    /// The processor cannot follow so many rows at once, so it is told of the `upcoming` ones.
    #[inline(always)]
    pub(super) fn sum_many(
        self,
        taps: &[&[u8]],
        weights: &[K::Group],
        upcoming: &[&[u8]],
        target: &mut [u8],
    ) {
        for column in self.columns() {
            let start = column * K::SIZES.0;
            if start.is_multiple_of(LINE) {
                for row in upcoming {
                    simd::prefetch(self.kernel.simd().level(), row, start, Self::BYTES);
                }
            }
            self.step(taps, weights, start)
                .store_slice(&mut target[column * K::SIZES.1..][..K::Bytes::LEN]);
        }
    }
}
