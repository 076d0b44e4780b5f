//! The general weighted sum over each point's cell (the pixels around it), with one point in each
//! SIMD lane. It handles any element type and any number of axes. Pixels with many channels go to
//! [`pixels`](super::pixels).
//!
//! Each row of a cell is read as 64-bit words. The weighted sum of the rows gives one *column* for
//! each element of a row, and the weighted sum of a channel's columns gives that channel of the
//! result.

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

/// The settings and scratch buffers of the weighted sum, which are reused from block to block.
pub(super) struct Blender<R> {
    level: Level,
    /// The result of blending the pixel rows around each point vertically. There is one buffer for
    /// each element of such a row, with a value for each point.
    columns: Vec<Line<R>>,
    /// The unrounded results, with one buffer for each channel.
    sums: Vec<Line<R>>,
    /// The value outside the image, for each channel.
    fill: Vec<R>,
    /// The value that each sum starts from. About -0.5 turns rounding into truncation.
    bias: R,
    copies: Option<Box<WordCopies>>,
    row_weights: Vec<Line<R>>,
}

impl<R: Real> Blender<R> {
    /// A blender for pixels of `channels` numbers of type `T`. `fill` is the bytes of one element.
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

    /// Writes a pixel of `target` for each point. `image` starts with the plane to sample, and may
    /// go on into later planes, which lets more words be read in place.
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
        // The buffers are allocated on first use, since a bilinear job usually never needs them.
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

    /// Blends each channel's column sums horizontally, with the weights of the innermost axis.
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

/// Sums `taps`, each a column and its weights, into `sums`. `fill` is the fill value and the share
/// of each point's weight that falls on the image.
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

/// Rounds the `sums` of each channel to `T`, and interleaves them in `target`.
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
    // A constant channel count lets the compiler vectorise the loop. Four-channel pixels of types
    // wider than a byte go to `pixels` instead.
    dispatch!(level, _ => match sums.len() {
        4 if const { size_of::<T>() == 1 } => interleave::<T, 4>(sums, target),
        3 => interleave::<T, 3>(sums, target),
        2 => interleave::<T, 2>(sums, target),
        _ => interleave::<T, 1>(sums, target),
    });
}
