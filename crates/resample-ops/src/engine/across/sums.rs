//! The loops along a row. Where each window lies is checked once, since checking it for every row
//! takes a third of the instructions.

use std::ops::Range;

use fearless_simd::Simd;

use super::{Block, Kernel, MAX_WINDOWS, TOGETHER};
use crate::engine::SETTLED_TAPS;
use crate::engine::pass::Strip;
use crate::simd;

/// How a window gives all of an output's taps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Groups {
    pub(super) count: usize,
    /// Taps in each.
    pub(super) taps: usize,
    /// How many bytes the window slides from one to the next.
    pub(super) slide: usize,
}

#[derive(Debug)]
pub(super) struct Sums<K: Kernel> {
    kernel: K,
    blocks: Vec<Block<K>>,
    groups: Groups,
    /// For each block and group.
    weights: Vec<K::Weights>,
    /// No window reads past this many bytes of a source row.
    swept: usize,
    /// Two counts of blocks from the first, each with the bytes of a target row that hold all their
    /// lanes: every block, and those that fit a row with nothing after it.
    whole: [(usize, usize); 2],
}

impl<K: Kernel> Sums<K> {
    /// The bytes that a window reads, and that it adds to the target.
    const READ: usize = K::WINDOW * K::SIZES.0;
    const SHARE: usize = K::LANES * K::SIZES.1;

    /// Whether to make a row twice as it is read, which pays where there is nothing to sum.
    pub(super) const DOUBLES: bool = K::TAPS == 1;

    pub(super) fn new(
        kernel: K,
        blocks: Vec<Block<K>>,
        groups: Groups,
        weights: Vec<K::Weights>,
        target_len: usize,
    ) -> Self {
        assert!(K::TAPS > 1 || groups.count == 1, "a copy has one tap");
        assert_eq!(weights.len(), blocks.len() * groups.count);
        let (mut last_source, mut reach, mut fitting) = (0, 0, 0);
        for block in &blocks {
            for window in &block.windows[..K::WINDOWS] {
                last_source = last_source.max(window.source as usize);
                reach = reach.max(window.target as usize + Self::SHARE);
            }
            fitting += usize::from(reach <= target_len);
        }
        let swept = last_source + (groups.count - 1) * groups.slide + Self::READ;
        let whole = [(blocks.len(), reach), (fitting, target_len)];
        Self { kernel, blocks, groups, weights, swept, whole }
    }

    pub(super) fn swept(&self) -> usize {
        self.swept
    }

    pub(super) fn footprint(&self) -> usize {
        size_of_val(&*self.blocks) + size_of_val(&*self.weights)
    }

    /// Each team of `ROWS` makes `MADE` rows: one of each, or two.
    pub(super) fn run<const ROWS: usize, const MADE: usize>(
        &self,
        teams: &[[&[u8]; ROWS]],
        mut strip: Strip<'_>,
    ) {
        let fits = |&&(_, reach): &&(usize, usize)| reach <= strip.stride;
        let whole = self.whole.iter().find(fits).map_or(0, |&(count, _)| count);
        // The usual counts get loops of their own, which the compiler unrolls.
        if const { K::TAPS == 1 } || const { ROWS > 1 } && self.groups.count == 1 {
            self.run_blocks::<ROWS, MADE, 1, true>(0..whole, teams, &mut strip);
        } else if const { ROWS > 1 } && self.groups.count == 2 {
            self.run_blocks::<ROWS, MADE, 2, true>(0..whole, teams, &mut strip);
        } else {
            self.run_blocks::<ROWS, MADE, 0, true>(0..whole, teams, &mut strip);
        }
        if whole < self.blocks.len() {
            self.run_blocks::<ROWS, MADE, 0, false>(whole..self.blocks.len(), teams, &mut strip);
        }
    }

    /// `GROUPS` is their count, or 0 for any. `WHOLE` blocks have room for all their lanes.
    #[inline(always)]
    fn run_blocks<const ROWS: usize, const MADE: usize, const GROUPS: usize, const WHOLE: bool>(
        &self,
        blocks: Range<usize>,
        teams: &[[&[u8]; ROWS]],
        strip: &mut Strip<'_>,
    ) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                // Copies, which the compiler knows that no store changes.
                let Self { kernel, mut groups, swept, .. } = *self;
                groups.count = if GROUPS == 0 { groups.count } else { GROUPS };
                let weights = &self.weights[blocks.start * groups.count..];
                let stretch =
                    Stretch { kernel, groups, swept, blocks: &self.blocks[blocks], weights };
                let mut strip = Strip::new(strip.bytes, strip.stride);

                for &rows in teams {
                    stretch.resize::<ROWS, MADE, WHOLE>(rows, strip.take_each());
                }
            },
        );
    }
}

/// Some of the blocks of a [`Sums`], and its weights from theirs on.
struct Stretch<'a, K: Kernel> {
    kernel: K,
    groups: Groups,
    swept: usize,
    blocks: &'a [Block<K>],
    weights: &'a [K::Weights],
}

#[expect(unsafe_code, reason = "checking each window takes a third of the instructions")]
impl<K: Kernel> Stretch<'_, K> {
    #[inline(always)]
    fn resize<const ROWS: usize, const MADE: usize, const WHOLE: bool>(
        &self,
        rows: [&[u8]; ROWS],
        mut targets: [&mut [u8]; MADE],
    ) {
        assert!(rows.iter().all(|row| row.len() >= self.swept));
        for (block, weights) in self.blocks.iter().zip(self.weights.chunks_exact(self.groups.count))
        {
            // SAFETY: each row is as long as `Sums::new` found that the windows sweep.
            let (windows, results) = (block.windows, unsafe { self.sum(block, weights, rows) });
            if const { MADE > ROWS } {
                // Doubling waits on nothing but memory, and reads too little to be followed.
                const AHEAD: usize = 2048;
                let start = ROWS * windows[0].source as usize + AHEAD;
                let level = self.kernel.simd().level();
                simd::prefetch_line(level, rows[0].as_ptr().wrapping_add(start), true);
            }
            for (share, window) in windows[..K::WINDOWS].iter().enumerate() {
                let (start, len) = (window.target as usize, Sums::<K>::SHARE);
                for (row, target) in targets.iter_mut().enumerate() {
                    let place = if WHOLE {
                        // SAFETY: `Sums::run` has found the stride, which is the length of each
                        // target, to reach past these blocks' lanes.
                        unsafe { target.get_unchecked_mut(start..start + len) }
                    } else {
                        let end = target.len().min(start + len);
                        &mut target[start..end]
                    };
                    let lanes = &K::row(&results, row * ROWS / MADE)[share * len..];
                    place.copy_from_slice(&lanes[..place.len()]);
                }
            }
        }
    }

    /// # Safety
    /// Each row must hold the block's windows, slid along for each of the `weights` but the first.
    #[inline(always)]
    unsafe fn sum<const ROWS: usize>(
        &self,
        block: &Block<K>,
        weights: &[K::Weights],
        rows: [&[u8]; ROWS],
    ) -> K::Results {
        let Self { kernel, groups, .. } = *self;
        let (mut sums, picks) = ([kernel.start(); TOGETHER], block.picks);
        let settles = K::DRIFTS && groups.count * K::TAPS > SETTLED_TAPS;
        for (group, &weights) in weights.iter().enumerate() {
            if settles && group > 0 && (group * groups.taps).is_multiple_of(SETTLED_TAPS) {
                for sums in &mut sums[..ROWS] {
                    *sums = kernel.settle(*sums);
                }
            }
            for (sums, row) in sums.iter_mut().zip(rows) {
                let mut windows = [&[][..]; MAX_WINDOWS];
                for (window, place) in windows[..K::WINDOWS].iter_mut().zip(&block.windows) {
                    let start = place.source as usize + group * groups.slide;
                    // SAFETY: the caller promises it.
                    *window = unsafe { row.get_unchecked(start..start + Sums::<K>::READ) };
                }
                *sums = kernel.add(*sums, windows, picks, weights);
            }
        }
        kernel.finish(sums)
    }
}
