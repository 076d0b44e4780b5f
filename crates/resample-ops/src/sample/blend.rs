//! The weighted sum over each point's cell.
//!
//! A cell's row is read as 64-bit words, whatever the type and the channel count. Summing the rows
//! gives a *column* for each element in a row, and summing each channel's columns gives the pixel.

use bytemuck::{cast_slice_mut, pod_read_unaligned};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::cells::Cells;
use super::line::{BLOCK, Line, vectors};
use crate::Error;
use crate::element::{Lanes, Number, Real};

const WORD: usize = size_of::<u64>();

pub(super) struct Blender<R> {
    level: Level,
    columns: Vec<Line<R>>,
    /// A sum and a fill for each channel.
    sums: Vec<Line<R>>,
    fill: Vec<R>,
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
        Ok(Self { level, columns, sums, fill: fill.cycle().take(channels).collect() })
    }

    /// Samples `image`, which may run on past its end, into a pixel of `target` for each point.
    pub(super) fn run<T: Number<Real = R>>(
        &mut self,
        cells: &Cells<R>,
        image: &[u8],
        target: &mut [u8],
    ) {
        let (level, per_word) = (self.level, WORD / size_of::<T>());
        for (word, columns) in self.columns.chunks_mut(per_word).enumerate() {
            let image = image.get(word * WORD..).unwrap_or_default();
            // There are 2 or 4 taps, so the count is even unless a word holds one element.
            match (per_word, columns.len()) {
                (1, _) => sum_rows::<T, 1>(level, cells, image, columns),
                (2, _) | (_, 2) => sum_rows::<T, 2>(level, cells, image, columns),
                (4, _) | (_, 4) => sum_rows::<T, 4>(level, cells, image, columns),
                (_, 6) => sum_rows::<T, 6>(level, cells, image, columns),
                _ => sum_rows::<T, 8>(level, cells, image, columns),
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
                let filled = cells.near_an_edge && fill != R::default();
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

/// Makes the columns for the first `USED` elements of the word at the start of each row.
fn sum_rows<T: Number, const USED: usize>(
    level: Level,
    cells: &Cells<T::Real>,
    image: &[u8],
    columns: &mut [Line<T::Real>],
) {
    #[inline(always)]
    fn run<S: Simd, T: Number, const USED: usize>(
        simd: S,
        cells: &Cells<T::Real>,
        image: &[u8],
        columns: &mut [Line<T::Real>],
    ) {
        let (columns, lane_bits) = (&mut columns[..USED], 8 * size_of::<T::Real>());
        for first in vectors::<T::Real, S>(cells.count) {
            let mut sums = [Lanes::<T::Real, S>::splat(simd, -T::Real::default()); USED];
            for (&row, weights) in cells.rows.iter().zip(&cells.row_weights) {
                let (row, weights) =
                    (image.get(row..).unwrap_or_default(), weights.load(simd, first));
                let halves = T::Real::split_words::<S>(
                    #[inline(always)]
                    |lane| cells.origins.words(simd, row, first + lane),
                );
                for (element, sum) in sums.iter_mut().enumerate() {
                    let bit = element * 8 * size_of::<T>();
                    let values = T::unpack::<S>(halves[bit / lane_bits], (bit % lane_bits) as u32);
                    *sum += if T::ALWAYS_FINITE {
                        values * weights
                    } else {
                        T::Real::weigh::<S>(values, weights)
                    };
                }
            }
            for (column, sum) in columns.iter_mut().zip(sums) {
                column.store::<S>(first, sum);
            }
        }
    }
    dispatch!(level, simd => run::<_, T, USED>(simd, cells, image, columns));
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
