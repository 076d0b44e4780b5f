//! The pixels around each point of a block, and their weights.

use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::axis::{Axis, Ruler, Taps};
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
    /// On each axis.
    pub(super) taps: usize,
    /// For each tap on each axis, unless there is only one.
    weights: Vec<Line<R>>,
    /// The share of each point's weight that does not go to the fill.
    pub(super) covered: Line<R>,
    /// A bit for each [`CHUNK`] of points in which that is not all 1.
    pub(super) edge_chunks: u64,
    /// A bit for each point that names no place.
    lost: [u64; BLOCK / 64],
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
        let mut weights = Line::several(if taps > 1 { taps * axes.len().max(2) } else { 0 })?;
        if let Some(lone_row) = weights.get_mut(taps) {
            *lone_row = ones;
        }
        Ok(Self {
            axes: strided,
            count: 0,
            origins: Origins::new(),
            rows,
            taps,
            weights,
            covered: ones,
            edge_chunks: 0,
            lost: [0; BLOCK / 64],
        })
    }

    /// For each tap on an `axis`, counted from the innermost.
    #[inline(always)]
    pub(super) fn weights(&self, axis: usize) -> &[Line<R>] {
        &self.weights[axis * self.taps..][..self.taps]
    }

    /// The weights of row number `first` and the next. With more than two axes they are products,
    /// which are made in `spare`.
    pub(super) fn row_weights<'a>(
        &'a self,
        level: Level,
        first: usize,
        spare: &'a mut [Line<R>],
    ) -> &'a [Line<R>; 2] {
        let mut pair = &self.weights(1)[first % self.taps..][..2];
        if self.axes.len() > 2 {
            dispatch!(level, simd => for axis in 2..self.axes.len() {
                let tap = first / self.taps.pow(axis as u32 - 1) % self.taps;
                let factors = &self.weights(axis)[tap];
                for (product, own) in spare.iter_mut().zip(pair) {
                    for first in vectors::<R, _>(simd, self.count) {
                        let so_far = if axis == 2 { own } else { &*product }.load(simd, first);
                        product.store(first, so_far * factors.load(simd, first));
                    }
                }
            });
            pair = spare;
        }
        pair.first_chunk().expect("there are two lines")
    }

    /// Finds the cells of `count` points, with these `coordinates` on each axis.
    pub(super) fn place<C: Real>(&mut self, level: Level, coordinates: &[Line<C>], count: usize) {
        self.count = count;
        match self.taps {
            1 => dispatch!(level, simd => self.place_taps::<_, C, 1>(simd, coordinates)),
            2 => dispatch!(level, simd => self.place_taps::<_, C, 2>(simd, coordinates)),
            _ => dispatch!(level, simd => self.place_taps::<_, C, 4>(simd, coordinates)),
        }
    }

    /// Calls `visit` with each run of points that name no place.
    pub(super) fn for_each_lost_run(&self, mut visit: impl FnMut(Range<usize>)) {
        for (first, mut bits) in (0..self.count).step_by(64).zip(self.lost) {
            while bits != 0 {
                let start = bits.trailing_zeros();
                let end = start + (bits >> start).trailing_ones();
                bits &= u64::MAX.unbounded_shl(end);
                let [start, end] = [start, end].map(|bit| self.count.min(first + bit as usize));
                visit(start..end);
            }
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
        let count = self.count;
        self.lost.fill(0);
        while self.edge_chunks != 0 {
            let chunk = self.edge_chunks.trailing_zeros() as usize;
            self.covered[chunk * CHUNK..][..CHUNK].fill(R::from(true));
            self.edge_chunks &= self.edge_chunks - 1;
        }
        self.origins.update(
            #[inline(always)]
            |origins| {
                origins.fill(0);
                for (number, (&(axis, stride), us)) in self.axes.iter().zip(coordinates).enumerate()
                {
                    let kept = if TAPS > 1 { TAPS } else { 0 };
                    let lines = &mut self.weights[number * kept..][..kept];
                    let (ruler, mut edge_chunks) = (Ruler::<_, TAPS>::new(simd, axis), 0);
                    for first in vectors::<C, _>(simd, count) {
                        let us = us.load(simd, first);
                        if let Some(taps) = ruler.inner_taps(us) {
                            record::<S, C, R, TAPS>(taps, stride, first, origins, lines);
                            continue;
                        }
                        let (taps, covered) = ruler.padded_taps(us);
                        record::<S, C, R, TAPS>(taps, stride, first, origins, lines);
                        edge_chunks |= 1 << (first / CHUNK);
                        self.lost[first / 64] |= covered.is_nan().to_bitmask() << (first % 64);
                        let slots = self.covered[first..first + Lanes::<C, S>::LEN]
                            .iter_mut()
                            .zip(covered.as_slice());
                        slots.for_each(|(slot, &share)| *slot *= R::from_f64(share.into()));
                    }
                    self.edge_chunks |= edge_chunks;
                }
            },
        );
    }
}

/// Notes the `taps` of the points from `first`, on an axis whose pixels are `stride` bytes apart.
#[inline(always)]
fn record<S: Simd, C: Real, R: Real, const TAPS: usize>(
    taps: Taps<Lanes<C, S>, TAPS>,
    stride: usize,
    first: usize,
    origins: &mut [u32; BLOCK],
    lines: &mut [Line<R>],
) {
    let len = Lanes::<C, S>::LEN;
    C::add_products::<S>(taps.first, stride as u32, &mut origins[first..first + len]);
    for (tap, line) in lines.iter_mut().enumerate().take(TAPS) {
        let weights = taps.weights[tap];
        for lane in 0..len {
            line[first + lane] = R::from_f64(weights[lane].into());
        }
    }
}
