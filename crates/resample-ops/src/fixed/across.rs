//! The pass along the width.
//!
//! Neighbouring outputs tap nearby bytes, so one window of the row and one permutation give a group
//! of taps for each of them. Sliding the window along gives the next group with the same
//! permutation. A window serves as many outputs as it can reach, which is how one kernel takes any
//! channel count and any ratio.

use std::array;

use fearless_simd::prelude::*;

use super::dot::{Dot, Group, MAX_WINDOWS, Sums, pack};
use crate::engine::Across;
use crate::table::{Table, span};
use crate::{Error, memory};

/// Rows done together, which share each load of the weights.
const ROWS: usize = 4;

/// One vector of outputs.
#[derive(Debug)]
struct Block<D: Dot> {
    picks: D::Lanes,
    windows: [Window; MAX_WINDOWS],
}

#[derive(Debug, Clone, Copy)]
struct Window {
    /// Where it lies in the source row, for the first group of taps.
    source: usize,
    /// Where its lanes go in the target row. The next window overwrites those it left unused.
    target: usize,
    used: usize,
}

#[derive(Debug)]
struct Pass<D: Dot> {
    dot: D,
    precision: u32,
    blocks: Vec<Block<D>>,
    /// A vector for each block, group and digit.
    weights: Vec<D::Lanes>,
    groups: usize,
    /// How far the windows slide from one group to the next.
    slide: usize,
    /// The length of a source row, padded if the sliding windows need more.
    row_len: usize,
}

/// One byte of the target row.
#[derive(Clone, Copy)]
struct Output<'a> {
    /// The source byte of its first tap.
    first: usize,
    weights: &'a [Group],
}

pub(super) fn plan<D: Dot>(
    dot: D,
    table: &Table,
    channels: usize,
    precision: u32,
) -> Result<Box<dyn Across<u8>>, Error> {
    let groups = table.most_taps().div_ceil(D::TAPS);
    let (taps, slide) = (groups * D::TAPS, D::TAPS * channels);
    let sweep = (groups - 1) * slide + D::WINDOW;
    let pixels = span(table.runs()).end.max(taps);
    let row_len = sweep.max(pixels * channels);

    // Every output gets as many taps as the longest. Near the right edge the spare ones go in
    // front.
    let mut outputs = memory::with_capacity(&[table.runs().len(), channels])?;
    let mut packed = memory::filled(&[table.runs().len(), groups], Group::default())?;
    for ((first, weights), packed) in table.taps().zip(packed.chunks_exact_mut(groups)) {
        let start = first.min(pixels - taps);
        pack::<D>(weights, first - start, precision, packed);
        let packed = &*packed;
        let firsts = start * channels..(start + 1) * channels;
        outputs.extend(firsts.map(|first| Output { first, weights: packed }));
    }

    let reach = D::WINDOW - (D::TAPS - 1) * channels;
    let windows = lay_windows(&outputs, D::Lanes::LEN / D::WINDOWS, reach, row_len - sweep)?;
    let shape = [windows.len().div_ceil(D::WINDOWS), groups, D::DIGITS];
    let mut weights = memory::filled(&shape, D::Lanes::splat(dot.simd(), 0))?;
    let blocks = (windows.chunks(D::WINDOWS).zip(weights.chunks_exact_mut(groups * D::DIGITS)))
        .map(|(windows, weights)| Block::new(dot, windows, &outputs, channels, weights));
    let blocks = memory::collect(shape[0], blocks)?;
    Ok(Box::new(Pass { dot, precision, blocks, weights, groups, slide, row_len }))
}

/// Covers the outputs with windows. Each serves up to `lanes` of them, whose first taps are less
/// than `reach` apart, and none starts past `last_source`.
fn lay_windows(
    outputs: &[Output<'_>],
    lanes: usize,
    reach: usize,
    last_source: usize,
) -> Result<Vec<Window>, Error> {
    let mut windows = memory::with_capacity(&[outputs.len()])?;
    let mut target = 0;
    while target < outputs.len() {
        let (mut low, mut high, mut used) = (usize::MAX, 0, 0);
        for &Output { first, .. } in outputs[target..].iter().take(lanes) {
            if high.max(first) - low.min(first) >= reach {
                break;
            }
            (low, high, used) = (low.min(first), high.max(first), used + 1);
        }
        windows.push(Window { source: low.min(last_source), target, used });
        target += used;
    }
    Ok(windows)
}

impl<D: Dot> Block<D> {
    /// Also puts the weights of the block's outputs in their lanes of `weights`.
    fn new(
        dot: D,
        windows: &[Window],
        outputs: &[Output<'_>],
        channels: usize,
        weights: &mut [D::Lanes],
    ) -> Self {
        let mut picks = D::Lanes::splat(dot.simd(), 0);
        for (share, window) in windows.iter().enumerate() {
            let served = &outputs[window.target..][..window.used];
            for (lane, output) in (share * D::Lanes::LEN / D::WINDOWS..).zip(served) {
                let byte = |tap| (output.first - window.source + tap * channels) as i32;
                picks[lane] = (0..D::TAPS).map(|tap| byte(tap) << (tap * 32 / D::TAPS)).sum();
                for (digits, group) in weights.chunks_exact_mut(D::DIGITS).zip(output.weights) {
                    digits.iter_mut().zip(group).for_each(|(digit, &word)| digit[lane] = word);
                }
            }
        }
        let idle = Window { source: 0, target: outputs.len(), used: 0 };
        Self { picks, windows: array::from_fn(|share| *windows.get(share).unwrap_or(&idle)) }
    }
}

impl<D: Dot> Across<u8> for Pass<D> {
    fn run(&self, sources: &[&[u8]], targets: &mut [&mut [u8]]) {
        let (mut padded, mut discarded) = (Vec::new(), Vec::new());
        for (sources, targets) in sources.chunks(ROWS).zip(targets.chunks_mut(ROWS)) {
            let mut rows = array::from_fn(|row| *sources.get(row).unwrap_or(&sources[0]));
            if sources[0].len() < self.row_len {
                padded.resize(ROWS * self.row_len, 0);
                for (row, copy) in rows.iter_mut().zip(padded.chunks_exact_mut(self.row_len)) {
                    copy[..row.len()].copy_from_slice(row);
                    *row = copy;
                }
            }
            let len = targets[0].len();
            discarded.resize((ROWS - targets.len()) * len, 0);
            let mut targets =
                targets.iter_mut().map(|row| &mut **row).chain(discarded.chunks_exact_mut(len));
            let targets = array::from_fn(|_| targets.next().unwrap_or_default());
            self.dot.simd().vectorize(
                #[inline(always)]
                || self.run_rows(rows, targets),
            );
        }
    }
}

impl<D: Dot> Pass<D> {
    #[inline(always)]
    fn run_rows(&self, rows: [&[u8]; ROWS], targets: [&mut [u8]; ROWS]) {
        // With equal lengths, one bounds check serves all the rows.
        let (rows, len) = (rows.map(|row| &row[..self.row_len]), targets[0].len());
        let mut targets = targets.map(|row| &mut row[..len]);
        let Self { dot, precision, slide, .. } = *self;
        let lanes = D::Lanes::LEN / D::WINDOWS;

        for (block, weights) in
            self.blocks.iter().zip(self.weights.chunks_exact(self.groups * D::DIGITS))
        {
            let mut sums = Sums::new(dot, precision);
            let mut starts = block.windows.map(|window| window.source);
            for digits in weights.chunks_exact(D::DIGITS) {
                for (vector, row) in rows.iter().enumerate() {
                    let mut windows = [&[][..]; MAX_WINDOWS];
                    for (window, start) in windows[..D::WINDOWS].iter_mut().zip(starts) {
                        *window = &row[start..][..D::WINDOW];
                    }
                    sums.add(vector, dot.gather(windows, block.picks), digits);
                }
                starts = starts.map(|start| start + slide);
            }

            let bytes = dot.narrow(sums.finish());
            for (share, window) in block.windows[..D::WINDOWS].iter().enumerate() {
                if len.saturating_sub(window.target) < lanes {
                    store_end::<D>(&mut targets, window.target, bytes, share * lanes);
                    continue;
                }
                for (row, target) in targets.iter_mut().enumerate() {
                    let bytes = &bytes.as_slice()[row * D::Lanes::LEN + share * lanes..][..lanes];
                    target[window.target..][..lanes].copy_from_slice(bytes);
                }
            }
        }
    }
}

/// Kept apart, or the compiler would merge the usual stores into these of unknown length.
#[cold]
#[inline(never)]
fn store_end<D: Dot>(targets: &mut [&mut [u8]; ROWS], start: usize, bytes: D::Bytes, lane: usize) {
    for (target, bytes) in targets.iter_mut().zip(bytes.as_slice().chunks_exact(D::Lanes::LEN)) {
        let end = &mut target[start..];
        end.copy_from_slice(&bytes[lane..][..end.len()]);
    }
}
