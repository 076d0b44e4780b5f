//! The pass along the innermost axis.
//!
//! Neighbouring outputs tap nearby elements, so one window of the row and a permutation give a
//! *group* of taps for each of them. Sliding the window along gives the next group with the same
//! permutation. A window serves as many outputs as it can reach, which is how one kernel takes any
//! channel count and any ratio.

mod windows;

use std::array;
use std::fmt::Debug;

use fearless_simd::Simd;

pub(crate) use windows::{fills_its_lanes, plan};

pub(crate) use super::pass::TOGETHER;
use super::pass::{LINE, Pass, Strip};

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

    /// Picks of the first element, and weights of 0.
    fn blank(self) -> (Self::Picks, Self::Weights);

    fn set_pick(picks: &mut Self::Picks, lane: usize, tap: usize, element: usize);

    fn pack(self, weights: &[f64]) -> Self::Group;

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
#[derive(Debug)]
struct Block<K: Kernel> {
    picks: K::Picks,
    windows: [Window; MAX_WINDOWS],
}

#[derive(Debug, Clone, Copy)]
struct Window {
    /// The byte at which it starts in the source row, for the first group.
    source: usize,
    /// The byte at which its lanes go in the target row. The next window overwrites unused ones.
    target: usize,
}

#[derive(Debug)]
struct Across<K: Kernel> {
    kernel: K,
    blocks: Vec<Block<K>>,
    /// For each block and group.
    weights: Vec<K::Weights>,
    groups: usize,
    /// How many bytes the windows slide from one group to the next.
    slide: usize,
    /// The bytes of a source row that the windows sweep, and whether a row may be shorter.
    swept: usize,
    may_be_short: bool,
    target_len: usize,
}

impl<K: Kernel> Pass for Across<K> {
    fn target_len(&self) -> usize {
        self.target_len
    }

    fn scratch_len(&self) -> usize {
        usize::from(self.may_be_short) * self.swept.next_multiple_of(LINE)
    }

    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, scratch: &mut [u8]) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                let (mut sources, mut targets) = (sources, targets);
                while let Some((rows, rest)) = sources.split_first_chunk::<TOGETHER>()
                    && rows.iter().all(|row| row.len() >= self.swept)
                {
                    self.resize(*rows, targets.take(TOGETHER));
                    sources = rest;
                }
                for &row in sources {
                    let mut row = row;
                    if row.len() < self.swept {
                        scratch[..row.len()].copy_from_slice(row);
                        row = scratch;
                    }
                    self.resize([row], targets.take(1));
                }
            },
        );
    }
}

impl<K: Kernel> Across<K> {
    #[inline(always)]
    fn resize<const ROWS: usize>(&self, rows: [&[u8]; ROWS], targets: Strip<'_>) {
        // The usual counts get loops of their own, which the compiler unrolls.
        match self.groups {
            1 if ROWS > 1 => self.resize_with(1, rows, targets),
            2 if ROWS > 1 => self.resize_with(2, rows, targets),
            groups => self.resize_with(groups, rows, targets),
        }
    }

    #[inline(always)]
    fn resize_with<const ROWS: usize>(
        &self,
        groups: usize,
        rows: [&[u8]; ROWS],
        mut strip: Strip<'_>,
    ) {
        let Self { kernel, slide, swept, .. } = *self;
        // With equal lengths, one bounds check serves all the rows.
        let (rows, room) = (rows.map(|row| &row[..swept]), strip.stride);
        let mut targets: [_; ROWS] = array::from_fn(|_| strip.take(1).bytes);
        let (window_len, share_len) = (K::WINDOW * K::SIZES.0, K::LANES * K::SIZES.1);

        for (block, weights) in self.blocks.iter().zip(self.weights.chunks_exact(groups)) {
            let mut sums = [kernel.start(); TOGETHER];
            let mut starts = block.windows.map(|window| window.source);
            for &weights in weights {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let mut windows = [&[][..]; MAX_WINDOWS];
                    for (window, start) in windows[..K::WINDOWS].iter_mut().zip(starts) {
                        *window = &row[start..][..window_len];
                    }
                    *sums = kernel.add(*sums, windows, block.picks, weights);
                }
                starts = starts.map(|start| start + slide);
            }

            let results = kernel.finish(sums);
            for (share, window) in block.windows[..K::WINDOWS].iter().enumerate() {
                let shares: [_; ROWS] =
                    array::from_fn(|row| &K::row(&results, row)[share * share_len..][..share_len]);
                if room.saturating_sub(window.target) >= share_len {
                    for (target, share) in targets.iter_mut().zip(shares) {
                        target[window.target..][..share_len].copy_from_slice(share);
                    }
                } else {
                    for (target, share) in targets.iter_mut().zip(shares) {
                        let mut copy = [0; LINE];
                        copy[..share_len].copy_from_slice(share);
                        store_end(&mut target[window.target..], &copy);
                    }
                }
            }
        }
    }
}

/// Kept apart, or the compiler would merge the usual stores into this one of unknown length.
#[cold]
#[inline(never)]
fn store_end(end: &mut [u8], share: &[u8; LINE]) {
    end.copy_from_slice(&share[..end.len()]);
}
