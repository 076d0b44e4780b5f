//! The pass along the innermost axis.
//!
//! Neighbouring outputs tap nearby elements, so one window of the row and a permutation give a
//! *group* of taps for each of them. Sliding the window along gives the next group with the same
//! permutation. A window serves as many outputs as it can reach, which is how one kernel takes any
//! channel count and any ratio.

mod sums;
mod windows;

use std::fmt::Debug;

use fearless_simd::Simd;

pub(crate) use windows::{fills_its_lanes, plan};

use super::down::MAX_TAPS;
use super::pass::{Pass, Strip};
use crate::simd::LINE;
use sums::Sums;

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
    /// Whether long sums need [settling](Self::settle).
    const DRIFTS: bool = false;

    fn simd(self) -> Self::Simd;

    /// Any valid picks, and weights of 0.
    fn blank(self) -> (Self::Picks, Self::Weights);

    /// Sets which `element` of its window each of a lane's taps is.
    fn set_picks(picks: &mut Self::Picks, lane: usize, element: impl Fn(usize) -> usize);

    fn pack(self, weights: [f64; MAX_TAPS]) -> Self::Group;

    fn set_weights(weights: &mut Self::Weights, lane: usize, group: Self::Group);

    fn start(self) -> Self::Sums;

    fn add(
        self,
        sums: Self::Sums,
        windows: [&[u8]; MAX_WINDOWS],
        picks: Self::Picks,
        weights: Self::Weights,
    ) -> Self::Sums;

    /// Comes between each [`SETTLED_TAPS`](super::SETTLED_TAPS) taps and the next.
    #[inline(always)]
    fn settle(self, sums: Self::Sums) -> Self::Sums {
        sums
    }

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

#[derive(Debug, Clone, Copy)]
struct Window {
    /// The byte at which it starts in the source row, for the first group.
    source: u32,
    /// The byte at which its lanes go in the target row. The next window overwrites unused ones.
    target: u32,
}

#[derive(Debug)]
struct Across<K: Kernel> {
    sums: Sums<K>,
    /// Whether a source row may be shorter than the windows sweep.
    may_be_short: bool,
    target_len: usize,
    /// How many times each row is made.
    copies: usize,
}

impl<K: Kernel> Pass for Across<K> {
    fn target_len(&self) -> usize {
        self.copies * self.target_len
    }

    fn least_batch(&self) -> usize {
        TOGETHER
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
        let is_short = |row: &&[u8]| row.len() < self.sums.swept();
        let first_short = self.may_be_short.then(|| sources.iter().position(is_short)).flatten();
        let long = &sources[..first_short.unwrap_or(sources.len())];
        let done = if const { Sums::<K>::DOUBLES } && self.copies == 2 {
            targets.stride /= 2;
            self.run_teams::<{ TOGETHER / 2 }>(long, &mut targets)
        } else {
            self.run_teams::<TOGETHER>(long, &mut targets)
        };
        for &(mut row) in &sources[done..] {
            if is_short(&row) {
                scratch[..row.len()].copy_from_slice(row);
                row = scratch;
            }
            for _ in 0..self.copies {
                self.sums.run::<1, 1>(&[[row]], targets.take(1));
            }
        }
    }
}

impl<K: Kernel> Across<K> {
    /// Does as many of the `sources` as make whole teams, and gives their count.
    fn run_teams<const ROWS: usize>(&self, sources: &[&[u8]], targets: &mut Strip<'_>) -> usize {
        let (teams, _) = sources.as_chunks::<ROWS>();
        self.sums.run::<ROWS, TOGETHER>(teams, targets.take(teams.len() * TOGETHER));
        teams.len() * ROWS
    }
}
