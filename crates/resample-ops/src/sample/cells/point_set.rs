//! Sets of a block's points, as bit masks.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u16x32;

use crate::sample::line::{BLOCK, CHUNK};

/// A bit for each point of a block, in one word for each [`CHUNK`].
#[derive(Clone, Copy, Default)]
pub(in crate::sample) struct PointSet([u16; BLOCK / CHUNK]);

impl PointSet {
    /// Adds the points of the vector that starts at point `first`. `lanes` has a bit for each.
    #[inline(always)]
    pub(super) fn insert(&mut self, first: usize, lanes: u64) {
        self.0[first / CHUNK] |= (lanes << (first % CHUNK)) as u16;
    }

    /// Calls `visit` with each run of consecutive points, among the first `count`.
    #[inline]
    pub(in crate::sample) fn for_each_run(
        &self,
        count: usize,
        mut visit: impl FnMut(Range<usize>),
    ) {
        for (first, chunks) in (0..count).step_by(64).zip(self.0.as_chunks::<4>().0) {
            let mut bits = chunks.iter().rfold(0, |bits, &next| bits << 16 | u64::from(next));
            while bits != 0 {
                let start = bits.trailing_zeros();
                let end = start + (bits >> start).trailing_ones();
                bits &= u64::MAX.unbounded_shl(end);
                let point = |bit: u32| count.min(first + bit as usize);
                visit(point(start)..point(end));
            }
        }
    }

    /// The set as a vector, with a lane for each chunk.
    #[inline(always)]
    pub(super) fn chunks<S: Simd>(&self, simd: S) -> u16x32<S> {
        u16x32::from_slice(simd, &self.0)
    }
}
