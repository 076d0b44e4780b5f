//! The horizontal pass, which resamples the innermost axis.
//!
//! Adjacent outputs read nearby inputs. So the kernel loads a *window* (one or two vectors of
//! consecutive source elements) and shuffles it, which gives each SIMD lane a *group* of its first
//! few taps. Sliding the window along and applying the same shuffle gives the next group. A window
//! serves as many outputs as have their taps inside it, so one kernel handles any channel count and
//! any scale.

mod sums;
mod windows;

use std::fmt::Debug;

use bytemuck::Pod;
use fearless_simd::Simd;

pub(crate) use windows::{fills_its_lanes, plan};

use super::groups::{Batch, Packed};
use super::pass::{LOOKAHEAD, Pass, Strip};
use crate::simd::LINE;
use sums::Sums;

/// The number of rows that are processed together, sharing each load of the weights.
pub(crate) const ROW_BATCH: usize = 4;

/// The upper bound of [`Kernel::WINDOWS`], which generic code cannot use as an array length.
pub(crate) const MAX_WINDOWS: usize = 2;

/// The SIMD operations of one [`Arithmetic`](super::Arithmetic) for the horizontal pass. They work
/// on one vector of outputs, with one output element in each lane.
pub(crate) trait Kernel: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    /// The shuffle indices that select each lane's taps from its window.
    type Indices: Copy + Debug + Send + Sync;
    /// The type of one lane of `Weights`.
    type Word: Pod;
    /// The weights of one group of taps, as [`WORDS`](Self::WORDS) vectors.
    type Weights: Copy + Debug + Send + Sync;
    type Sums: Copy;
    type Results;

    /// The size in bytes of a source element and of a target element.
    const SIZES: (usize, usize);
    /// The maximum number of taps in a group.
    const TAPS: usize;
    /// The number of words that the weights of a group are packed into.
    const WORDS: usize;
    /// The number of windows that feed one vector. AVX2 shuffles only within 128-bit halves, so it
    /// needs a window for each half.
    const WINDOWS: usize = 1;
    /// The number of lanes that one window feeds.
    const LANES: usize;
    /// The number of source elements in a window.
    const WINDOW: usize;
    /// Whether long sums need [`compensate`](Self::compensate), as floats do.
    const COMPENSATED: bool = false;

    fn simd(self) -> Self::Simd;

    /// Returns valid shuffle indices and zero weights, for lanes that are not used.
    fn blank(self) -> (Self::Indices, Self::Weights);

    /// Sets the shuffle indices of one `lane`. `element` maps each tap to its index in the window.
    fn set_indices(indices: &mut Self::Indices, lane: usize, element: impl Fn(usize) -> u32);

    fn pack(self, weights: Batch<Self::Simd>, packed: &mut Packed<Self::Word>);

    /// Returns the lanes of `weights` that hold this `word` of each output's group.
    fn lanes(weights: &mut Self::Weights, word: usize) -> &mut [Self::Word];

    fn start(self) -> Self::Sums;

    fn add(
        self,
        sums: Self::Sums,
        windows: [&[u8]; MAX_WINDOWS],
        indices: Self::Indices,
        weights: Self::Weights,
    ) -> Self::Sums;

    /// Applies a step of compensated summation. It is called after every
    /// [`COMPENSATION_INTERVAL`](super::COMPENSATION_INTERVAL) taps.
    #[inline(always)]
    fn compensate(self, sums: Self::Sums) -> Self::Sums {
        sums
    }

    /// Rounds the sums of a batch of rows to the target type.
    fn finish(self, sums: [Self::Sums; ROW_BATCH]) -> Self::Results;

    /// Returns the bytes of `results` starting at those of `row`. Other rows' bytes may follow.
    fn row(results: &Self::Results, row: usize) -> &[u8];
}

/// The shuffle indices and the windows for one vector of outputs.
#[derive(Debug, Clone)]
struct Block<K: Kernel> {
    indices: K::Indices,
    windows: [Window; MAX_WINDOWS],
}

#[derive(Debug, Clone, Copy)]
struct Window {
    /// The window's byte offset in the source row, for the first group of taps.
    source: u32,
    /// The byte offset in the target row at which the window's lanes are stored. Unused lanes are
    /// stored too, and the next window overwrites them.
    target: u32,
}

#[derive(Debug)]
struct Horizontal<K: Kernel> {
    sums: Sums<K>,
    /// Whether the windows can read past the end of a source row that has no slack after it.
    may_be_short: bool,
    target_len: usize,
    /// How many times each output row is written: 2 after [`Pass::double`], otherwise 1.
    copies: usize,
}

impl<K: Kernel> Pass for Horizontal<K> {
    fn target_len(&self) -> usize {
        self.copies * self.target_len
    }

    fn batch_rows(&self) -> usize {
        ROW_BATCH
    }

    fn scratch_len(&self) -> usize {
        usize::from(self.may_be_short) * self.sums.swept().next_multiple_of(LINE)
    }

    fn footprint(&self) -> usize {
        self.sums.footprint()
    }

    fn double(&mut self) -> bool {
        self.copies = if Sums::<K>::DOUBLES { 2 } else { 1 };
        self.copies == 2
    }

    fn run(&self, sources: &[&[u8]], mut targets: Strip<'_>, scratch: &mut [u8]) {
        let ahead = sources.get(LOOKAHEAD..).unwrap_or_default();
        let sources = &sources[..targets.count()];
        let is_short = |row: &&[u8]| row.len() < self.sums.swept();
        let first_short = self.may_be_short.then(|| sources.iter().position(is_short)).flatten();
        let long = &sources[..first_short.unwrap_or(sources.len())];
        let done = if const { Sums::<K>::DOUBLES } && self.copies == 2 {
            targets.stride /= 2;
            self.run_batches::<{ ROW_BATCH / 2 }>(long, ahead, &mut targets)
        } else {
            self.run_batches::<ROW_BATCH>(long, ahead, &mut targets)
        };
        for &(mut row) in &sources[done..] {
            if is_short(&row) {
                scratch[..row.len()].copy_from_slice(row);
                row = scratch;
            }
            for _ in 0..self.copies {
                self.sums.run::<1, 1>(&[[row]], &[], targets.take(1));
            }
        }
    }
}

impl<K: Kernel> Horizontal<K> {
    /// Resizes `sources` in full batches of `ROWS`, and returns how many rows that covered.
    fn run_batches<const ROWS: usize>(
        &self,
        sources: &[&[u8]],
        ahead: &[&[u8]],
        targets: &mut Strip<'_>,
    ) -> usize {
        let (batches, _) = sources.as_chunks::<ROWS>();
        self.sums.run::<ROWS, ROW_BATCH>(batches, ahead, targets.take(batches.len() * ROW_BATCH));
        batches.len() * ROWS
    }
}
