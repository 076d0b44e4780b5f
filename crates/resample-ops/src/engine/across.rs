//! The pass along the innermost axis.
//!
//! Neighbouring outputs tap nearby elements, so one window of the row and a permutation give a
//! *group* of taps for each of them. Sliding the window along gives the next group with the same
//! permutation. A window serves as many outputs as it can reach, which is how one kernel takes any
//! channel count and any ratio.

mod windows;

use std::fmt::Debug;
use std::ops::Range;

use fearless_simd::Simd;

pub(crate) use windows::{fills_its_lanes, plan};

use super::pass::{Pass, Strip};
use crate::simd::LINE;

/// Rows done together, which share each load of the weights.
pub(crate) const TOGETHER: usize = 4;

/// The upper bound of [`Kernel::WINDOWS`], which generic code cannot use as an array length.
pub(crate) const MAX_WINDOWS: usize = 2;

/// An arithmetic's steps, on one vector of outputs.
pub(crate) trait Kernel: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    /// Where each lane's taps are in its window.
    type Picks: Copy + Debug + Send + Sync;
    /// One output's weights for a group.
    type Group: Copy;
    /// A `Group` for each lane.
    type Weights: Copy + Debug + Send + Sync;
    type Sums: Copy;
    type Results;

    /// Bytes in an element of the source, and of the target.
    const SIZES: (usize, usize);
    /// The most taps in a group.
    const TAPS: usize;
    /// How many windows feed one vector, each its own share of the lanes.
    const WINDOWS: usize = 1;
    /// Lanes in a window's share.
    const LANES: usize;
    /// Elements in a window.
    const WINDOW: usize;

    fn simd(self) -> Self::Simd;

    /// Any valid picks, and weights of 0.
    fn blank(self) -> (Self::Picks, Self::Weights);

    /// Sets which `element` of its window each of a lane's taps is.
    fn set_picks(picks: &mut Self::Picks, lane: usize, element: impl Fn(usize) -> usize);

    /// From the `weight` of each tap.
    fn pack(self, weight: impl Fn(usize) -> f64) -> Self::Group;

    fn set_weights(weights: &mut Self::Weights, lane: usize, group: Self::Group);

    fn start(self) -> Self::Sums;

    fn add(
        self,
        sums: Self::Sums,
        windows: [&[u8]; MAX_WINDOWS],
        picks: Self::Picks,
        weights: Self::Weights,
    ) -> Self::Sums;

    /// Finishes the sums of several rows at once.
    fn finish(self, sums: [Self::Sums; TOGETHER]) -> Self::Results;

    /// One row's results, and perhaps more bytes after them.
    fn row(results: &Self::Results, row: usize) -> &[u8];
}

/// One vector of outputs.
#[derive(Debug, Clone)]
struct Block<K: Kernel> {
    picks: K::Picks,
    windows: [Window; MAX_WINDOWS],
}

/// Places of 32 bits cannot overflow when added to, which halves the bounds checks.
#[derive(Debug, Clone, Copy)]
struct Window {
    /// The byte at which it starts in the source row, for the first group.
    source: u32,
    /// The byte at which its lanes go in the target row. The next window overwrites unused ones.
    target: u32,
}

#[derive(Debug)]
struct Across<K: Kernel> {
    kernel: K,
    blocks: Vec<Block<K>>,
    /// For each block and group.
    weights: Vec<K::Weights>,
    groups: usize,
    /// How many bytes the windows slide from one group to the next.
    slide: u32,
    /// The bytes of a source row that the windows sweep, and whether a row may be shorter.
    swept: usize,
    may_be_short: bool,
    target_len: usize,
}

impl<K: Kernel> Pass for Across<K> {
    fn target_len(&self) -> usize {
        self.target_len
    }

    fn least_batch(&self) -> usize {
        TOGETHER
    }

    fn scratch_len(&self) -> usize {
        usize::from(self.may_be_short) * self.swept.next_multiple_of(LINE)
    }

    fn footprint(&self) -> usize {
        size_of_val(&*self.blocks) + size_of_val(&*self.weights)
    }

    fn run(&self, sources: &[&[u8]], mut targets: Strip<'_>, scratch: &mut [u8]) {
        let spills = |block: &&Block<K>| {
            block.windows[K::WINDOWS - 1].target as usize + Self::SHARE > targets.stride
        };
        let whole = self.blocks.len() - self.blocks.iter().rev().take_while(spills).count();
        let is_short = |row: &&[u8]| row.len() < self.swept;
        let first_short = self.may_be_short.then(|| sources.iter().position(is_short)).flatten();
        let long = first_short.unwrap_or(sources.len());
        let (teams, _) = sources[..long].as_chunks::<TOGETHER>();
        self.resize(teams, whole, targets.take(teams.len() * TOGETHER));

        for &(mut row) in &sources[teams.len() * TOGETHER..] {
            if row.len() < self.swept {
                scratch[..row.len()].copy_from_slice(row);
                row = scratch;
            }
            self.resize(&[[row]], whole, targets.take(1));
        }
    }
}

impl<K: Kernel> Across<K> {
    /// The bytes that a window adds to the target.
    const SHARE: usize = K::LANES * K::SIZES.1;

    /// The first `whole` blocks have room in the target for all their lanes.
    fn resize<const ROWS: usize>(
        &self,
        teams: &[[&[u8]; ROWS]],
        whole: usize,
        mut strip: Strip<'_>,
    ) {
        // The usual counts get loops of their own, which the compiler unrolls.
        if const { ROWS > 1 } && self.groups == 1 {
            self.run_blocks::<ROWS, 1, true>(0..whole, teams, &mut strip);
        } else if const { ROWS > 1 } && self.groups == 2 {
            self.run_blocks::<ROWS, 2, true>(0..whole, teams, &mut strip);
        } else {
            self.run_blocks::<ROWS, 0, true>(0..whole, teams, &mut strip);
        }
        if whole < self.blocks.len() {
            self.run_blocks::<ROWS, 0, false>(whole..self.blocks.len(), teams, &mut strip);
        }
    }

    /// `GROUPS` is their count, or 0 for any.
    #[inline(always)]
    fn run_blocks<const ROWS: usize, const GROUPS: usize, const WHOLE: bool>(
        &self,
        blocks: Range<usize>,
        teams: &[[&[u8]; ROWS]],
        strip: &mut Strip<'_>,
    ) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                // Copies, which the compiler knows that no store changes.
                let Self { kernel, slide, swept, .. } = *self;
                let (groups, room) = (if GROUPS == 0 { self.groups } else { GROUPS }, strip.stride);
                let (weights, blocks) =
                    (&self.weights[blocks.start * groups..], &self.blocks[blocks]);
                let mut strip = Strip::new(strip.bytes, room);

                for rows in teams {
                    // With equal lengths, one bounds check serves all the rows.
                    let (mut rows, mut targets) = (*rows, strip.take_each::<ROWS>());
                    for row in &mut rows {
                        *row = &row[..swept];
                    }
                    let mut weights = weights;
                    for block in blocks {
                        let own;
                        (own, weights) = weights.split_at(groups);
                        let (windows, results) =
                            (block.windows, block.sum(kernel, slide, swept, own, rows));
                        for (share, window) in windows[..K::WINDOWS].iter().enumerate() {
                            let start = window.target as usize;
                            let len =
                                if WHOLE { Self::SHARE } else { Self::SHARE.min(room - start) };
                            for (row, target) in targets.iter_mut().enumerate() {
                                let lanes = &K::row(&results, row)[share * Self::SHARE..];
                                target[..room][start..start + len].copy_from_slice(&lanes[..len]);
                            }
                        }
                    }
                }
            },
        );
    }
}

impl<K: Kernel> Block<K> {
    #[inline(always)]
    fn sum<const ROWS: usize>(
        &self,
        kernel: K,
        slide: u32,
        swept: usize,
        weights: &[K::Weights],
        rows: [&[u8]; ROWS],
    ) -> K::Results {
        let (mut sums, picks) = ([kernel.start(); TOGETHER], self.picks);
        let mut slid = 0_u32;
        for &weights in weights {
            for (sums, row) in sums.iter_mut().zip(rows) {
                let mut windows = [&[][..]; MAX_WINDOWS];
                for (window, place) in windows[..K::WINDOWS].iter_mut().zip(&self.windows) {
                    let start = place.source.wrapping_add(slid) as usize;
                    *window = &row[..swept][start..start + K::WINDOW * K::SIZES.0];
                }
                *sums = kernel.add(*sums, windows, picks, weights);
            }
            slid = slid.wrapping_add(slide);
        }
        kernel.finish(sums)
    }
}
