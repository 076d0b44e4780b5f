//! The inner loops of the horizontal pass. Window positions are bounds-checked once, when the pass
//! is built, because checking them for every row would take a third of the instructions.

use std::hint::black_box;
use std::ops::Range;

use fearless_simd::Simd;

use super::{Block, Kernel, MAX_WINDOWS, ROW_BATCH};
use crate::engine::COMPENSATION_INTERVAL;
use crate::engine::pass::Strip;
use crate::simd::{self, LINE};

/// How the taps of an output are divided into groups.
#[derive(Debug, Clone, Copy)]
pub(super) struct Groups {
    pub(super) count: usize,
    /// The number of taps in each group.
    pub(super) taps: usize,
    /// How many bytes the source window slides from one group of taps to the next.
    pub(super) slide: usize,
}

#[derive(Debug)]
pub(super) struct Sums<K: Kernel> {
    kernel: K,
    blocks: Vec<Block<K>>,
    groups: Groups,
    /// The weights: `groups.count` consecutive entries for each block.
    weights: Vec<K::Weights>,
    /// No window reads past this many bytes of a source row.
    swept: usize,
    /// Pairs of a block count and the target row length in bytes that those leading blocks need to
    /// store all their lanes. The first pair covers every block. The second covers the blocks that
    /// fit in a row without padding.
    whole: [(usize, usize); 2],
}

impl<K: Kernel> Sums<K> {
    /// The number of bytes that one window reads from the source, and that it writes to the target.
    const READ: usize = K::WINDOW * K::SIZES.0;
    const SHARE: usize = K::LANES * K::SIZES.1;

    /// Whether the kernel can write each row twice, which is only worthwhile for nearest-neighbour.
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

    /// Resizes each batch of `ROWS` source rows into `MADE` target rows. `MADE` is `ROWS`, or twice
    /// that to write each row twice. While a row is read, the one at the same index in `ahead` is
    /// prefetched.
    pub(super) fn run<const ROWS: usize, const MADE: usize>(
        &self,
        batches: &[[&[u8]; ROWS]],
        ahead: &[&[u8]],
        mut strip: Strip<'_>,
    ) {
        let fits = |&&(_, reach): &&(usize, usize)| reach <= strip.stride;
        let whole = self.whole.iter().find(fits).map_or(0, |&(count, _)| count);
        // Common group counts get specialised loops, which the compiler unrolls.
        if const { K::TAPS == 1 } || const { ROWS > 1 } && self.groups.count == 1 {
            self.run_blocks::<ROWS, MADE, 1, true>(0..whole, batches, ahead, &mut strip);
        } else if const { ROWS > 1 } && self.groups.count == 2 {
            self.run_blocks::<ROWS, MADE, 2, true>(0..whole, batches, ahead, &mut strip);
        } else if const { ROWS > 1 } && self.groups.count == 3 {
            self.run_blocks::<ROWS, MADE, 3, true>(0..whole, batches, ahead, &mut strip);
        } else {
            self.run_blocks::<ROWS, MADE, 0, true>(0..whole, batches, ahead, &mut strip);
        }
        if whole < self.blocks.len() {
            self.run_blocks::<ROWS, MADE, 0, false>(
                whole..self.blocks.len(),
                batches,
                ahead,
                &mut strip,
            );
        }
    }

    /// Runs a range of blocks on every row. `GROUPS` is the group count, or 0 to read it at run
    /// time. `WHOLE` promises that the target rows have room for all lanes of these blocks.
    #[inline(always)]
    fn run_blocks<const ROWS: usize, const MADE: usize, const GROUPS: usize, const WHOLE: bool>(
        &self,
        blocks: Range<usize>,
        batches: &[[&[u8]; ROWS]],
        ahead: &[&[u8]],
        strip: &mut Strip<'_>,
    ) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                // Local copies can stay in registers, because stores to the target cannot alias
                // them.
                let Self { kernel, mut groups, swept, .. } = *self;
                groups.count = if GROUPS == 0 { groups.count } else { GROUPS };
                let weights = &self.weights[blocks.start * groups.count..];
                let range =
                    BlockRange { kernel, groups, swept, blocks: &self.blocks[blocks], weights };
                let mut strip = Strip::new(strip.bytes, strip.stride);

                let mut ahead = ahead.as_chunks().0.iter();
                for rows in batches {
                    range.resize::<ROWS, MADE, WHOLE>(*rows, ahead.next(), strip.take_each());
                }
            },
        );
    }
}

/// A range of the blocks of a [`Sums`], with the weights starting at the first of them.
struct BlockRange<'a, K: Kernel> {
    kernel: K,
    groups: Groups,
    swept: usize,
    blocks: &'a [Block<K>],
    weights: &'a [K::Weights],
}

#[expect(unsafe_code, reason = "checking each window takes a third of the instructions")]
impl<K: Kernel> BlockRange<'_, K> {
    #[inline(always)]
    fn resize<const ROWS: usize, const MADE: usize, const WHOLE: bool>(
        &self,
        rows: [&[u8]; ROWS],
        ahead: Option<&[&[u8]; ROWS]>,
        mut targets: [&mut [u8]; MADE],
    ) {
        assert!(rows.iter().all(|row| row.len() >= self.swept));
        let mut rest = self.weights;
        for (number, block) in self.blocks.iter().enumerate() {
            let weights;
            (weights, rest) = rest.split_at(self.groups.count);
            // SAFETY: the assertion above shows that each row has the `swept` bytes that
            // `Sums::new` found the windows to read.
            let (windows, results) = (block.windows, unsafe { self.sum(block, weights, rows) });
            // A row is too short for the hardware prefetcher to get up to speed, so a source that
            // is not in the cache is prefetched by hand. Several blocks share a cache line, so the
            // rows take turns.
            if const { ROWS > 1 }
                && let Some(ahead) = ahead
            {
                let count = (Sums::<K>::READ / (LINE / 2)).clamp(1, ROWS);
                for turn in (number * count..).take(count) {
                    let address =
                        ahead[turn % ROWS].as_ptr().wrapping_add(windows[0].source as usize);
                    simd::prefetch_line(self.kernel.simd().level(), address, true);
                }
            }
            let ([first, second], len) =
                ([windows[0].target as usize, windows[1].target as usize], Sums::<K>::SHARE);
            // SAFETY: each target is `stride` bytes long, and `Sums::run` passes `WHOLE` only for
            // blocks whose lanes all end within `stride`.
            unsafe {
                if K::WINDOWS == 1 || second == first + len {
                    Self::store::<ROWS, MADE, WHOLE>(
                        &results,
                        0..K::WINDOWS * len,
                        &mut targets,
                        first,
                    );
                } else {
                    // Without the barrier, the compiler splits the vectors into scalars before the
                    // branch, which slows the other case down too.
                    let results = black_box(results);
                    Self::store::<ROWS, MADE, WHOLE>(&results, 0..len, &mut targets, first);
                    Self::store::<ROWS, MADE, WHOLE>(&results, len..2 * len, &mut targets, second);
                }
            }
        }
    }

    /// Copies these `bytes` of each row's `results` to offset `start` of its target.
    ///
    /// # Safety
    /// If `WHOLE` is set, every target must have room for them. Otherwise they are cut short.
    #[inline(always)]
    unsafe fn store<const ROWS: usize, const MADE: usize, const WHOLE: bool>(
        results: &K::Results,
        bytes: Range<usize>,
        targets: &mut [&mut [u8]; MADE],
        start: usize,
    ) {
        for (row, target) in targets.iter_mut().enumerate() {
            let place = if WHOLE {
                // SAFETY: the caller guarantees that the target has room.
                unsafe { target.get_unchecked_mut(start..start + bytes.len()) }
            } else {
                let end = target.len().min(start + bytes.len());
                &mut target[start..end]
            };
            place
                .copy_from_slice(&K::row(results, row * ROWS / MADE)[bytes.start..][..place.len()]);
        }
    }

    /// Computes one block of outputs for each of `rows`.
    ///
    /// # Safety
    /// Each row must contain the block's windows at every position that they slide to, which is
    /// one position for each of `weights`.
    #[inline(always)]
    unsafe fn sum<const ROWS: usize>(
        &self,
        block: &Block<K>,
        weights: &[K::Weights],
        rows: [&[u8]; ROWS],
    ) -> K::Results {
        let Self { kernel, groups, .. } = *self;
        let (mut sums, indices) = ([kernel.start(); ROW_BATCH], block.indices);
        let compensates = K::COMPENSATED && groups.count * K::TAPS > COMPENSATION_INTERVAL;
        for (group, &weights) in weights.iter().enumerate() {
            if compensates
                && group > 0
                && (group * groups.taps).is_multiple_of(COMPENSATION_INTERVAL)
            {
                for sums in &mut sums[..ROWS] {
                    *sums = kernel.compensate(*sums);
                }
            }
            for (sums, row) in sums.iter_mut().zip(rows) {
                let mut windows = [&[][..]; MAX_WINDOWS];
                for (window, place) in windows[..K::WINDOWS].iter_mut().zip(&block.windows) {
                    let start = place.source as usize + group * groups.slide;
                    // SAFETY: the caller guarantees that each row contains this window.
                    *window = unsafe { row.get_unchecked(start..start + Sums::<K>::READ) };
                }
                *sums = kernel.add(*sums, windows, indices, weights);
            }
        }
        kernel.finish(sums)
    }
}
