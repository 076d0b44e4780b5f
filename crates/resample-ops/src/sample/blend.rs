//! The weighted sum over each point's cell.
//!
//! A cell's row is read as 64-bit words, whatever the type and the channel count. Summing the rows
//! gives a *column* for each element in a row, and summing each channel's columns gives the pixel.

use bytemuck::{cast_slice_mut, pod_read_unaligned};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::cells::Cells;
use super::line::{BLOCK, Line, vectors};
use super::origins::{Reader, Spare};
use crate::Error;
use crate::element::{Bits, Lanes, Number, Real};

const WORD: usize = size_of::<u64>();

pub(super) struct Blender<R> {
    level: Level,
    columns: Vec<Line<R>>,
    /// A sum and a fill for each channel.
    sums: Vec<Line<R>>,
    fill: Vec<R>,
    spare: Option<Box<Spare>>,
}

impl<R: Real> Blender<R> {
    /// For pixels of `channels` numbers, whose `fill` repeats these bytes.
    pub(super) fn new<T: Number<Real = R>>(
        level: Level,
        taps: usize,
        channels: usize,
        fill: &[u8],
    ) -> Result<Self, Error> {
        let (columns, sums) = (Line::several(taps * channels)?, Line::several(channels)?);
        let fill =
            fill.chunks_exact(size_of::<T>()).map(|it| pod_read_unaligned::<T>(it).to_real());
        Ok(Self { level, columns, sums, fill: fill.cycle().take(channels).collect(), spare: None })
    }

    /// Samples `image`, which may run on past its end, into a pixel of `target` for each point.
    pub(super) fn run<T: Number<Real = R>>(
        &mut self,
        cells: &Cells<R>,
        image: &[u8],
        target: &mut [u8],
    ) {
        let (level, per_word) = (self.level, WORD / size_of::<T>());
        let pairs = cells.rows.as_chunks::<2>().0.iter().zip(cells.row_weights.as_chunks().0);
        for (number, (rows, weights)) in pairs.enumerate() {
            for (word, columns) in self.columns.chunks_mut(per_word).enumerate() {
                let rows = rows.map(|row| image.get(row + word * WORD..).unwrap_or_default());
                let words = cells.origins.words(rows, &mut self.spare);
                let pair =
                    Pair { level, words, weights, count: cells.count, is_first: number == 0 };
                // There are 2 or 4 taps, so the count is even unless a word holds one element.
                match (per_word, columns.len()) {
                    (1, _) => pair.add_to::<T, 1>(columns),
                    (2, _) | (_, 2) => pair.add_to::<T, 2>(columns),
                    (4, _) | (_, 4) => pair.add_to::<T, 4>(columns),
                    (_, 6) => pair.add_to::<T, 6>(columns),
                    _ => pair.add_to::<T, 8>(columns),
                }
            }
        }
        match cells.tap_weights.len() {
            2 => self.sum_columns::<2>(cells),
            _ => self.sum_columns::<4>(cells),
        }
        store::<T>(level, &self.sums, cast_slice_mut(target));
    }

    fn sum_columns<const TAPS: usize>(&mut self, cells: &Cells<R>) {
        let channels = self.sums.len();
        dispatch!(self.level, simd => {
            for (channel, (sums, &fill)) in self.sums.iter_mut().zip(&self.fill).enumerate() {
                let taps: [_; TAPS] = std::array::from_fn(|tap| (&self.columns[tap * channels + channel], &cells.tap_weights[tap]));
                let filled = cells.edge_chunks != 0 && fill != R::default();
                sum_taps(simd, taps, filled.then_some((fill, &cells.covered)), cells.count, sums);
            }
        });
    }
}

#[inline(always)]
fn sum_taps<S: Simd, R: Real, const TAPS: usize>(
    simd: S,
    taps: [(&Line<R>, &Line<R>); TAPS],
    fill: Option<(R, &Line<R>)>,
    count: usize,
    sums: &mut Line<R>,
) {
    let splat = |value: R| Lanes::<R, S>::splat(simd, value);
    for first in vectors::<R, S>(count) {
        let mut sum = splat(-R::default());
        for (column, weights) in taps {
            sum += R::weigh::<S>(column.load(simd, first), weights.load(simd, first));
        }
        if let Some((fill, covered)) = fill {
            sum += R::weigh::<S>(splat(fill), splat(R::from(true)) - covered.load(simd, first));
        }
        sums.store::<S>(first, sum);
    }
}

/// One word of two rows of each cell.
struct Pair<'a, R> {
    level: Level,
    words: Reader<'a, u64, 2>,
    weights: &'a [Line<R>; 2],
    count: usize,
    /// Whether the columns are yet to be started.
    is_first: bool,
}

impl<R: Real> Pair<'_, R> {
    /// Adds the first `USED` elements of the word to their columns.
    fn add_to<T: Number<Real = R>, const USED: usize>(self, columns: &mut [Line<R>]) {
        dispatch!(self.level, simd => self.add_with::<_, T, USED>(simd, columns));
    }

    #[inline(always)]
    fn add_with<S: Simd, T: Number<Real = R>, const USED: usize>(
        self,
        simd: S,
        columns: &mut [Line<R>],
    ) {
        let (Self { words, weights, count, is_first, .. }, columns) = (self, &mut columns[..USED]);
        for first in vectors::<R, S>(count) {
            let rows = R::split_words::<S>(
                #[inline(always)]
                |lane| words.vectors(simd, first + lane),
            );
            let weights = [weights[0].load(simd, first), weights[1].load(simd, first)];
            for (element, column) in columns.iter_mut().enumerate() {
                let sum = weigh::<S, T>(rows[0], element, weights[0])
                    + weigh::<S, T>(rows[1], element, weights[1]);
                column
                    .store::<S>(first, if is_first { sum } else { column.load(simd, first) + sum });
            }
        }
    }
}

/// The product of `weights` and one `element` of each lane's word.
#[inline(always)]
fn weigh<S: Simd, T: Number>(
    halves: [Bits<T::Real, S>; 2],
    element: usize,
    weights: Lanes<T::Real, S>,
) -> Lanes<T::Real, S> {
    let (bit, lane_bits) = (element * 8 * size_of::<T>(), 8 * size_of::<T::Real>());
    let values = T::unpack::<S>(halves[bit / lane_bits], (bit % lane_bits) as u32);
    if T::ALWAYS_FINITE { values * weights } else { T::Real::weigh::<S>(values, weights) }
}

fn store<T: Number>(level: Level, sums: &[Line<T::Real>], target: &mut [T]) {
    #[inline(always)]
    fn interleave<T: Number, const CHANNELS: usize>(sums: &[Line<T::Real>], target: &mut [T]) {
        let sums = &sums[..CHANNELS];
        for (point, pixel) in (0..BLOCK).zip(target.as_chunks_mut::<CHANNELS>().0) {
            for (slot, sums) in pixel.iter_mut().zip(sums) {
                *slot = T::from_real(sums[point]);
            }
        }
    }
    // A known count lets the loop be vectorised.
    dispatch!(level, _simd => match sums.len() {
        1 => interleave::<T, 1>(sums, target),
        2 => interleave::<T, 2>(sums, target),
        3 => interleave::<T, 3>(sums, target),
        4 => interleave::<T, 4>(sums, target),
        channels => {
            for (point, pixel) in (0..BLOCK).zip(target.chunks_exact_mut(channels)) {
                pixel.iter_mut().zip(sums).for_each(|(slot, sums)| *slot = T::from_real(sums[point]));
            }
        }
    });
}
