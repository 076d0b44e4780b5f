//! An alternative horizontal pass, for outputs with many taps.
//!
//! With many taps, loading and shuffling windows costs more than the multiplications. So this pass
//! transposes a tile of rows once, putting one row in each SIMD lane. Every group of taps is then a
//! plain load, and every weight is broadcast to all lanes.

mod squares;

use std::array;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::dot::Dot;
use super::sum::{Group, Sum};
use crate::engine::groups::{by_output, pack_planes};
use crate::engine::{Pass, Strip};
use crate::simd::{self, LINE};
use crate::table::{Table, span};
use crate::{Error, memory};
use squares::{MAX_ROWS, load, side, store};

/// The number of output pixels in a tile.
const TILE: usize = 64;

/// The maximum channel count: one transposed square must hold a group of taps for each channel.
const MAX_CHANNELS: usize = 4;

/// The transposed pass. Its groups of taps are aligned to the start of the row, not to each
/// output's first tap, so that outputs can share them.
#[derive(Debug)]
struct Transposed<D, const DIGITS: usize> {
    sum: Sum<D, DIGITS, 1>,
    channels: usize,
    /// The range of groups that each output pixel reads. All ranges have the same length.
    runs: Vec<Range<usize>>,
    /// The [`Group`]s of weights of each output pixel.
    weights: Vec<i32>,
    /// The maximum number of groups that one tile reads.
    max_groups: usize,
}

/// Whether this pass is faster than the window-based one. The threshold comes from benchmarks.
pub(super) fn suits(table: &Table, channels: usize) -> bool {
    const MAX_BYTES: usize = 256 << 10;
    let longest = table.inputs().max(table.outputs());
    channels <= MAX_CHANNELS
        && longest * channels <= MAX_BYTES
        && table.max_taps() * (channels + 1) > 64
}

pub(super) fn plan<D: Dot, const DIGITS: usize>(
    sum: Sum<D, DIGITS, 1>,
    mut table: Table,
    channels: usize,
) -> Result<Box<dyn Pass>, Error> {
    table.pad_front(|start| start - start % D::TAPS as i32)?;
    let (pixels, groups) = (table.outputs(), table.max_taps().div_ceil(D::TAPS));
    let firsts = table.starts().iter().map(|&start| start as usize / D::TAPS);
    let runs = memory::collect(pixels, firsts.map(|first| first..first + groups))?;
    let planes = pack_planes(
        sum.dot.simd(),
        table.weights(),
        [pixels, D::TAPS, DIGITS],
        #[inline(always)]
        move |batch, packed| sum.digits(batch, packed),
    )?;
    let weights = by_output(&planes, pixels)?;
    let max_groups = runs.chunks(TILE).map(|tile| span(tile).len()).max().unwrap_or(0);
    Ok(Box::new(Transposed { sum, channels, runs, weights, max_groups }))
}

impl<D: Dot, const DIGITS: usize> Pass for Transposed<D, DIGITS> {
    fn target_len(&self) -> usize {
        self.runs.len() * self.channels
    }

    fn batch_rows(&self) -> usize {
        Self::ROWS
    }

    fn scratch_len(&self) -> usize {
        ((self.max_groups * self.channels + side::<D>()) * D::Bytes::LEN).next_multiple_of(LINE)
    }

    fn footprint(&self) -> usize {
        size_of_val(&*self.runs) + size_of_val(&*self.weights)
    }

    fn run(&self, sources: &[&[u8]], mut targets: Strip<'_>, scratch: &mut [u8]) {
        for sources in sources[..targets.count()].chunks(Self::ROWS) {
            // In an incomplete batch, unused lanes read the first row and write to empty targets.
            let mut rows = [sources[0]; MAX_ROWS];
            rows[..sources.len()].copy_from_slice(sources);
            let mut own =
                targets.take(sources.len()).rows().map(|row| &mut row[..self.target_len()]);
            let targets = &mut array::from_fn(|_| own.next().unwrap_or_default());
            match self.channels {
                1 => self.resize::<1>(&rows, targets, scratch),
                2 => self.resize::<2>(&rows, targets, scratch),
                3 => self.resize::<3>(&rows, targets, scratch),
                _ => self.resize::<4>(&rows, targets, scratch),
            }
        }
    }
}

impl<D: Dot, const DIGITS: usize> Transposed<D, DIGITS> {
    const ROWS: usize = D::Lanes::LEN;

    fn resize<const CHANNELS: usize>(
        &self,
        rows: &[&[u8]; MAX_ROWS],
        targets: &mut [&mut [u8]; MAX_ROWS],
        scratch: &mut [u8],
    ) {
        let simd = self.sum.dot.simd();
        simd.vectorize(
            #[inline(always)]
            || {
                let (sum, groups) = (self.sum, self.runs[0].len());
                let (group_len, pixel_len) = (D::TAPS * CHANNELS, CHANNELS * D::Bytes::LEN);
                let mut totals = [[D::Lanes::splat(simd, 0); CHANNELS]; TILE];
                let mut weights = self.weights.as_chunks().0;
                for (tile, runs) in self.runs.chunks(TILE).enumerate() {
                    let read = span(runs);
                    load::<D, CHANNELS>(sum.dot, rows, read.clone(), scratch);

                    // Prefetch the next tile, one row at a time, while this one is summed.
                    let shares =
                        runs.chunks(TILE / Self::ROWS).zip(totals.chunks_mut(TILE / Self::ROWS));
                    for (row, (runs, totals)) in rows.iter().zip(shares) {
                        simd::prefetch(
                            simd.level(),
                            row,
                            read.end * group_len,
                            read.len() * group_len,
                        );
                        for (run, totals) in runs.iter().zip(totals) {
                            let own;
                            (own, weights) = weights.split_at(groups);
                            *totals = Self::pixel(
                                sum,
                                &scratch[(run.start - read.start) * pixel_len..],
                                own,
                            );
                        }
                    }
                    let len = (runs.len() * CHANNELS).next_multiple_of(4 * side::<D>());
                    store(sum.dot, &totals.as_flattened()[..len], targets, tile * TILE * CHANNELS);
                }
            },
        );
    }

    #[inline(always)]
    fn pixel<const CHANNELS: usize>(
        sum: Sum<D, DIGITS, 1>,
        mut taps: &[u8],
        weights: &[Group<DIGITS>],
    ) -> [D::Lanes; CHANNELS] {
        let mut sums = [sum.bias(); CHANNELS];
        for weights in weights {
            let (group, digits);
            ((group, taps), digits) = (taps.split_at(CHANNELS * D::Bytes::LEN), sum.splat(weights));
            for (sums, taps) in sums.iter_mut().zip(group.chunks_exact(D::Bytes::LEN)) {
                *sums = sum.multiply_add(*sums, D::Bytes::from_slice(sum.dot.simd(), taps), digits);
            }
        }
        let mut totals = [sums[0][0]; CHANNELS];
        totals.iter_mut().zip(sums).for_each(|(total, sums)| *total = sum.total(sums));
        totals
    }
}
