//! The pixels around each point of a block, and their weights.

use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::axis::{Axis, Ruler};
use super::line::{BLOCK, CHUNK, Line, vectors};
use super::origins::Origins;
use crate::Error;
use crate::element::{Lanes, Real};
use crate::simd::dispatch;

/// A point's cell is made of *rows*: runs of pixels along the innermost axis.
pub(super) struct Cells<R> {
    /// From the innermost out, each with the bytes from one pixel to the next.
    axes: Vec<(Axis, usize)>,
    /// Points in this block.
    pub(super) count: usize,
    pub(super) origins: Origins,
    /// Where each row starts in its cell, in bytes.
    pub(super) rows: Vec<usize>,
    pub(super) row_weights: Vec<Line<R>>,
    /// For each tap along a row.
    pub(super) tap_weights: Vec<Line<R>>,
    /// As [`Taps::covered`](super::axis::Taps::covered), over all axes.
    pub(super) covered: Line<R>,
    /// A bit for each [`CHUNK`] of points in which that is not all 1.
    pub(super) edge_chunks: u64,
    /// The points that name no place.
    pub(super) lost: Vec<usize>,
    /// The weights on an axis past the second, before they are multiplied in.
    outer_weights: Vec<Line<R>>,
}

impl<R: Real> Cells<R> {
    /// For `taps` on each of `axes`, which go from the innermost out, and pixels of `stride` bytes.
    pub(super) fn new(axes: &[Axis], taps: usize, mut stride: usize) -> Result<Self, Error> {
        let (mut strided, mut rows) = (Vec::new(), vec![0]);
        for &axis in axes {
            if !strided.is_empty() {
                // An axis with fewer pixels than taps gives the spare rows no weight.
                let offsets = (0..taps).map(|tap| tap.min(axis.len - 1) * stride);
                rows =
                    offsets.flat_map(|offset| rows.iter().map(move |row| row + offset)).collect();
            }
            strided.push((axis, stride));
            stride *= axis.len;
        }
        if rows.len() == 1 {
            // Rows are summed in pairs, so a lone one gets a twin of no weight.
            rows.push(0);
        }
        let ones = Line([R::from(true); BLOCK]);
        let lines = |count| Line::several(if taps > 1 { count } else { 0 });
        let mut row_weights = lines(rows.len())?;
        if let Some(first) = row_weights.first_mut() {
            *first = ones;
        }
        Ok(Self {
            count: 0,
            origins: Origins::new(),
            row_weights,
            rows,
            tap_weights: lines(taps)?,
            covered: ones,
            edge_chunks: 0,
            lost: Vec::new(),
            outer_weights: lines(if axes.len() > 2 { taps } else { 0 })?,
            axes: strided,
        })
    }

    /// Finds the cells of `count` points, with these `coordinates` on each axis.
    pub(super) fn place<C: Real>(&mut self, level: Level, coordinates: &[Line<C>], count: usize) {
        self.count = count;
        match self.tap_weights.len() {
            0 => dispatch!(level, simd => self.place_taps::<_, C, 1>(simd, coordinates)),
            2 => dispatch!(level, simd => self.place_taps::<_, C, 2>(simd, coordinates)),
            _ => dispatch!(level, simd => self.place_taps::<_, C, 4>(simd, coordinates)),
        }
    }

    /// The bytes of a plane that the next blocks may be the first to read, past those `fetched`.
    /// Most grids move down the image, but on a curve that the processor cannot follow.
    pub(super) fn upcoming(&self, fetched: &mut Option<usize>) -> Range<usize> {
        let (extent, pace) = (self.origins.extent(), 2 * self.count * self.axes[0].1);
        let start = fetched.unwrap_or(extent.start);
        let frontier = extent.end + self.rows[self.rows.len() - 1] + pace;
        start..*fetched.insert(frontier.clamp(start, start + pace))
    }

    #[inline(always)]
    fn place_taps<S: Simd, C: Real, const TAPS: usize>(
        &mut self,
        simd: S,
        coordinates: &[Line<C>],
    ) {
        let (count, mut any_lost) = (self.count, false);
        while self.edge_chunks != 0 {
            let chunk = self.edge_chunks.trailing_zeros() as usize;
            self.covered[chunk * CHUNK..][..CHUNK].fill(R::from(true));
            self.edge_chunks &= self.edge_chunks - 1;
        }
        self.origins.update(
            #[inline(always)]
            |origins| {
                for (number, (&(axis, stride), us)) in self.axes.iter().zip(coordinates).enumerate()
                {
                    let lines = match number {
                        0 => &mut self.tap_weights,
                        1 => &mut self.row_weights,
                        _ => &mut self.outer_weights,
                    };
                    let lines = &mut lines[..if TAPS > 1 { TAPS } else { 0 }];
                    let (ruler, mut edge_chunks) = (Ruler::<_, TAPS>::new(simd, axis), 0);
                    for first in vectors::<C, _>(simd, count) {
                        let (points, taps) =
                            (first..first + Lanes::<C, S>::LEN, ruler.taps(us.load(simd, first)));
                        C::add_products::<S>(
                            taps.first,
                            stride as u32,
                            number == 0,
                            &mut origins[points.clone()],
                        );
                        for (line, weights) in lines.iter_mut().zip(taps.weights) {
                            let slots = line[points.clone()].iter_mut().zip(weights.as_slice());
                            slots.for_each(|(slot, &weight)| *slot = R::from_f64(weight.into()));
                        }
                        if let Some(covered) = taps.covered {
                            edge_chunks |= 1 << (first / CHUNK);
                            any_lost |= covered.is_nan().any_true();
                            let slots = self.covered[points].iter_mut().zip(covered.as_slice());
                            slots.for_each(|(slot, &share)| *slot *= R::from_f64(share.into()));
                        }
                    }
                    self.edge_chunks |= edge_chunks;
                    if TAPS > 1 && number > 1 {
                        let so_far = TAPS.pow(number as u32 - 1);
                        multiply_in(
                            simd,
                            &mut self.row_weights,
                            so_far,
                            &self.outer_weights,
                            count,
                        );
                    }
                }
            },
        );
        self.lost.clear();
        if any_lost {
            self.lost.extend((0..count).filter(|&point| self.covered[point].into().is_nan()));
        }
    }
}

/// Splits each of the rows `so_far` into one for each of the `factors`.
#[inline(always)]
fn multiply_in<S: Simd, R: Real>(
    simd: S,
    rows: &mut [Line<R>],
    so_far: usize,
    factors: &[Line<R>],
    count: usize,
) {
    for row in 0..so_far {
        for first in vectors::<R, _>(simd, count) {
            let weights = rows[row].load(simd, first);
            for (tap, factor) in factors.iter().enumerate() {
                rows[tap * so_far + row].store(first, weights * factor.load(simd, first));
            }
        }
    }
}
