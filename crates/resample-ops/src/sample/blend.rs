//! The weighted sum over each point's cell, with a point in each lane. Longer pixels have
//! [their own way](super::pixels).
//!
//! A cell's row is read as 64-bit words, whatever the type and the channel count. Summing the rows
//! gives a *column* for each element in a row, and summing each channel's columns gives the pixel.

use bytemuck::{cast_slice_mut, pod_read_unaligned};
use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::bilinear;
use super::cells::Cells;
use super::line::{BLOCK, Line, vectors};
use super::origins::WordCopies;
use super::pair::{Pair, WORD};
use crate::Error;
use crate::element::{Lanes, Number, Real};
use crate::simd::dispatch;

pub(super) struct Blender<R> {
    level: Level,
    columns: Vec<Line<R>>,
    /// A sum and a fill for each channel.
    sums: Vec<Line<R>>,
    fill: Vec<R>,
    /// Each sum starts from this, which decides how it is rounded.
    bias: R,
    copies: Option<Box<WordCopies>>,
    row_weights: Vec<Line<R>>,
}

impl<R: Real> Blender<R> {
    /// For pixels of `channels` numbers, whose `fill` repeats these bytes.
    pub(super) fn new<T: Number<Real = R>>(
        level: Level,
        axes: usize,
        channels: usize,
        fill: &[u8],
        bias: R,
    ) -> Result<Self, Error> {
        let fill =
            fill.chunks_exact(size_of::<T>()).map(|it| pod_read_unaligned::<T>(it).to_real());
        let fill = fill.cycle().take(channels).collect();
        let row_weights = Line::several(if axes > 2 { 2 } else { 0 })?;
        Ok(Self {
            level,
            columns: Vec::new(),
            sums: Vec::new(),
            fill,
            bias,
            copies: None,
            row_weights,
        })
    }

    /// Samples `image`, which may run on past its end, into a pixel of `target` for each point.
    pub(super) fn run<T: Number<Real = R>>(
        &mut self,
        cells: &Cells<R>,
        image: &[u8],
        target: &mut [u8],
    ) {
        let (level, per_word) = (self.level, WORD / size_of::<T>());
        let words = |rows: &[usize; 2], word: usize| {
            rows.map(|row| image.get(row + word * WORD..).unwrap_or_default())
        };
        if bilinear::run::<T>(
            level,
            cells,
            image,
            (&self.fill, self.bias),
            &mut self.copies,
            target,
        ) {
            return;
        }
        // Allocating these only now saves a tenth of the time of a small bilinear warp.
        let zeros = || Line([R::default(); _]);
        self.columns.resize_with(cells.taps * self.fill.len(), zeros);
        self.sums.resize_with(self.fill.len(), zeros);
        for (number, rows) in cells.rows.as_chunks::<2>().0.iter().enumerate() {
            let weights = cells.row_weights(level, 2 * number, &mut self.row_weights);
            for (word, columns) in self.columns.chunks_mut(per_word).enumerate() {
                let words = cells.origins.words(words(rows, word), &mut self.copies);
                Pair { level, words, weights, count: cells.count }
                    .add_to::<T>(columns, number == 0);
            }
        }
        match cells.taps {
            2 => self.sum_columns::<2>(cells),
            _ => self.sum_columns::<4>(cells),
        }
        store::<T>(level, &self.sums, cast_slice_mut(target));
    }

    fn sum_columns<const TAPS: usize>(&mut self, cells: &Cells<R>) {
        let channels = self.sums.len();
        dispatch!(self.level, simd => {
            for (channel, (sums, &fill)) in self.sums.iter_mut().zip(&self.fill).enumerate() {
                let tap = |tap| (&self.columns[tap * channels + channel], &cells.weights(0)[tap]);
                let taps: [_; TAPS] = std::array::from_fn(tap);
                let filled = cells.edge_chunks != 0 && fill != R::default();
                let fill = filled.then_some((fill, &cells.covered));
                sum_taps(simd, taps, fill, self.bias, cells.count, sums);
            }
        });
    }
}

#[inline(always)]
fn sum_taps<S: Simd, R: Real, const TAPS: usize>(
    simd: S,
    taps: [(&Line<R>, &Line<R>); TAPS],
    fill: Option<(R, &Line<R>)>,
    bias: R,
    count: usize,
    sums: &mut Line<R>,
) {
    let splat = |value: R| Lanes::<R, S>::splat(simd, value);
    for first in vectors::<R, _>(simd, count) {
        let mut sum = splat(bias);
        for (column, weights) in taps {
            sum += R::weigh::<S>(column.load(simd, first), weights.load(simd, first));
        }
        if let Some((fill, covered)) = fill {
            sum += R::weigh::<S>(splat(fill), splat(R::from(true)) - covered.load(simd, first));
        }
        sums.store(first, sum);
    }
}

pub(super) fn store<T: Number>(level: Level, sums: &[Line<T::Real>], target: &mut [T]) {
    #[inline(always)]
    fn interleave<T: Number, const CHANNELS: usize>(sums: &[Line<T::Real>], target: &mut [T]) {
        let sums = &sums[..CHANNELS];
        for (point, pixel) in (0..BLOCK).zip(target.as_chunks_mut::<CHANNELS>().0) {
            for (slot, sums) in pixel.iter_mut().zip(sums) {
                *slot = T::from_real(sums[point]);
            }
        }
    }
    // A known count lets the loop be vectorised. Only bytes come here four at a time.
    dispatch!(level, _ => match sums.len() {
        4 if const { size_of::<T>() == 1 } => interleave::<T, 4>(sums, target),
        3 => interleave::<T, 3>(sums, target),
        2 => interleave::<T, 2>(sums, target),
        _ => interleave::<T, 1>(sums, target),
    });
}
