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
use crate::table::Table;
use crate::{Error, memory};

/// Rows done together, which share each load of the weights.
const ROWS: usize = 4;

/// One vector of outputs.
#[derive(Debug)]
struct Block<D: Dot> {
    picks: D::Bytes,
    windows: [Window; MAX_WINDOWS],
}

#[derive(Debug, Clone, Copy, Default)]
struct Window {
    /// Where it lies in the source row, for the first group of taps.
    source: usize,
    /// Where its lanes go in the target row. The next window overwrites those it left unused.
    target: usize,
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

pub(super) fn plan<D: Dot>(
    dot: D,
    table: &Table,
    channels: usize,
    precision: u32,
) -> Result<Box<dyn Across<u8>>, Error> {
    let groups = table.most_taps().div_ceil(D::TAPS);
    let (taps, slide) = (groups * D::TAPS, D::TAPS * channels);
    let sweep = (groups - 1) * slide + D::WINDOW;
    let pixels = table.runs().iter().map(|run| run.end).fold(taps, usize::max);
    let row_len = sweep.max(pixels * channels);

    // Every output gets as many taps as the longest. Near the right edge the spare ones go in front.
    let mut firsts = memory::with_capacity(&[table.runs().len(), channels])?;
    let mut packed = Vec::new();
    memory::grow(&mut packed, &[table.runs().len(), groups], Group::default())?;
    for ((first, weights), packed) in table.taps().zip(packed.chunks_exact_mut(groups)) {
        let start = first.min(pixels - taps);
        pack::<D>(weights, first - start, precision, packed);
        firsts.extend((0..channels).map(|channel| start * channels + channel));
    }

    let lanes = D::Lanes::LEN / D::WINDOWS;
    let reach = D::WINDOW - (D::TAPS - 1) * channels;
    let windows = lay_windows(&firsts, lanes, reach, row_len - sweep);

    let mut blocks = memory::with_capacity(&[windows.len().div_ceil(D::WINDOWS)])?;
    let mut weights = Vec::new();
    let shape = [windows.len().div_ceil(D::WINDOWS), groups, D::DIGITS];
    memory::grow(&mut weights, &shape, D::Lanes::splat(dot.simd(), 0))?;
    let mut outputs = packed.chunks_exact(groups).flat_map(|it| std::iter::repeat_n(it, channels));
    for (shares, weights) in windows.chunks(D::WINDOWS).zip(weights.chunks_mut(groups * D::DIGITS))
    {
        let spare = Window { source: 0, target: firsts.len() };
        let windows = array::from_fn(|share| shares.get(share).map_or(spare, |it| it.0));
        let mut picks = D::Bytes::splat(dot.simd(), 0);
        for (share, &(window, used)) in shares.iter().enumerate() {
            let served = firsts[window.target..][..used].iter().zip(&mut outputs);
            for (lane, (first, packed)) in (share * lanes..).zip(served) {
                for tap in 0..D::TAPS {
                    picks[lane * 4 + tap * 4 / D::TAPS] =
                        (first - window.source + tap * channels) as u8;
                }
                for (digits, group) in weights.chunks_exact_mut(D::DIGITS).zip(packed) {
                    for (digit, &word) in digits.iter_mut().zip(group) {
                        digit[lane] = word;
                    }
                }
            }
        }
        blocks.push(Block { picks, windows });
    }
    Ok(Box::new(Pass { dot, precision, blocks, weights, groups, slide, row_len }))
}

/// Covers the outputs, whose first taps are at `firsts`, with windows, and tells how many each
/// serves: up to `lanes`, with first taps less than `reach` apart. None starts past `last_source`.
fn lay_windows(
    firsts: &[usize],
    lanes: usize,
    reach: usize,
    last_source: usize,
) -> Vec<(Window, usize)> {
    let mut windows = Vec::with_capacity(firsts.len().div_ceil(lanes));
    let mut target = 0;
    while let Some(&first) = firsts.get(target) {
        let (mut low, mut high, mut used) = (first, first, 0);
        for &next in firsts[target..].iter().take(lanes) {
            if high.max(next) - low.min(next) >= reach {
                break;
            }
            (low, high, used) = (low.min(next), high.max(next), used + 1);
        }
        windows.push((Window { source: low.min(last_source), target }, used));
        target += used;
    }
    windows
}

impl<D: Dot> Across<u8> for Pass<D> {
    fn run(&self, sources: &[&[u8]], targets: &mut [&mut [u8]]) {
        let mut padded = Vec::new();
        for (sources, targets) in sources.chunks(ROWS).zip(targets.chunks_mut(ROWS)) {
            let mut rows = array::from_fn(|row| *sources.get(row).unwrap_or(&sources[0]));
            if sources[0].len() < self.row_len {
                padded.resize(ROWS * self.row_len, 0);
                for (row, copy) in rows.iter_mut().zip(padded.chunks_exact_mut(self.row_len)) {
                    copy[..row.len()].copy_from_slice(row);
                    *row = copy;
                }
            }
            self.dot.simd().vectorize(
                #[inline(always)]
                || self.run_rows(rows, targets),
            );
        }
    }
}

impl<D: Dot> Pass<D> {
    #[inline(always)]
    fn run_rows(&self, rows: [&[u8]; ROWS], targets: &mut [&mut [u8]]) {
        // With equal lengths, one bounds check serves all the rows.
        let rows = rows.map(|row| &row[..self.row_len]);
        let lanes = D::Lanes::LEN / D::WINDOWS;
        let weights = self.weights.chunks_exact(self.groups * D::DIGITS);
        for (block, weights) in self.blocks.iter().zip(weights) {
            let mut sums = Sums::new(self.dot, self.precision);
            let mut starts = block.windows.map(|window| window.source);
            for digits in weights.chunks_exact(D::DIGITS) {
                for (vector, row) in rows.iter().enumerate() {
                    let mut windows = [&[][..]; MAX_WINDOWS];
                    for (window, start) in windows[..D::WINDOWS].iter_mut().zip(starts) {
                        *window = &row[start..][..D::WINDOW];
                    }
                    sums.add(vector, self.dot.gather(windows, block.picks), digits);
                }
                starts = starts.map(|start| start + self.slide);
            }

            let bytes = self.dot.narrow(sums.finish());
            for (target, bytes) in
                targets.iter_mut().zip(bytes.as_slice().chunks_exact(D::Lanes::LEN))
            {
                for (window, bytes) in block.windows.iter().zip(bytes.chunks_exact(lanes)) {
                    let rest = &mut target[window.target..];
                    match rest.get_mut(..lanes) {
                        Some(slots) => slots.copy_from_slice(bytes),
                        None => store_end(rest, bytes),
                    }
                }
            }
        }
    }
}

/// Kept apart, or the compiler would merge the usual store into this one of unknown length.
#[cold]
#[inline(never)]
fn store_end(target: &mut [u8], bytes: &[u8]) {
    target.copy_from_slice(&bytes[..target.len()]);
}
