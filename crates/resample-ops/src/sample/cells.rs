//! Turns the coordinates of a block of points into cells: the pixels around each point, and their
//! weights.

mod interior;
mod point_set;

use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use self::point_set::PointSet;
use super::axis::{Axis, TapFinder};
use super::line::{CHUNK, Line, vectors};
use super::origins::Origins;
use crate::element::{Lanes, Real};
use crate::simd::dispatch;
use crate::{Error, Padding};

/// The cells of one block of points. A cell consists of *rows*, which are runs of `taps` pixels
/// along the innermost axis. It always lies inside the image: padding only changes its weights.
pub(super) struct Cells<R> {
    /// The axes from the innermost out, each with its stride in bytes.
    axes: Vec<(Axis, usize)>,
    /// How many points this block has.
    pub(super) count: usize,
    pub(super) origins: Origins,
    /// The byte offset of each row of pixels around a point, from the first of those pixels.
    pub(super) rows: Vec<usize>,
    /// How many pixels each point reads along each axis.
    pub(super) taps: usize,
    /// The weights: one buffer for each tap of each axis, with a value for each point.
    /// Nearest-neighbour sampling has none.
    weights: Vec<Line<R>>,
    /// The share of each point's weight that falls on the image. The rest goes to the fill value.
    /// Nearest-neighbour sampling uses `filled` instead.
    pub(super) covered: Line<R>,
    /// A bit for each [`CHUNK`] of points, set if `covered` may be other than 1 there.
    pub(super) edge_chunks: u32,
    /// The points whose nearest pixel is outside the image, and which get the fill value.
    pub(super) filled: PointSet,
    /// The points that are not sampled but given a fixed value, even if they are also `filled`.
    pub(super) unsampled: PointSet,
    /// A bit for each [`CHUNK`] of points, set if any of them reads the image.
    pub(super) sampled_chunks: u32,
}

impl<R: Real> Cells<R> {
    /// Makes room for cells of `taps` pixels on each of `axes`, which go from the innermost out.
    /// `stride` is the size of a pixel in bytes.
    pub(super) fn new(axes: &[Axis], taps: usize, mut stride: usize) -> Result<Self, Error> {
        let mut strided = Vec::new();
        let mut rows = vec![0];
        for &axis in axes {
            if !strided.is_empty() {
                // If the axis has fewer pixels than taps, its last pixel repeats with a weight of
                // 0.
                let offsets = (0..taps).map(|tap| tap.min(axis.len - 1) * stride);
                rows =
                    offsets.flat_map(|offset| rows.iter().map(move |row| row + offset)).collect();
            }
            strided.push((axis, stride));
            stride *= axis.len;
        }
        if rows.len() == 1 {
            // Rows are summed in pairs, so a point in a 1-D array gets a second row with a weight
            // of 0.
            rows.push(0);
        }
        let ones = Line([R::from(true); _]);
        let mut weights = Line::several(if taps > 1 { taps * axes.len().max(2) } else { 0 })?;
        if let ([_], Some(only_row)) = (axes, weights.get_mut(taps)) {
            *only_row = ones;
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
            filled: PointSet::default(),
            unsampled: PointSet::default(),
            sampled_chunks: 0,
        })
    }

    /// The weights of each tap on `axis`, where axis 0 is the innermost.
    #[inline(always)]
    pub(super) fn weights(&self, axis: usize) -> &[Line<R>] {
        &self.weights[axis * self.taps..][..self.taps]
    }

    /// The weights of rows `first` and `first + 1`. With more than two axes, a row's weight is a
    /// product over the outer axes, which is computed in `scratch`.
    pub(super) fn row_weights<'a>(
        &'a self,
        level: Level,
        first: usize,
        scratch: &'a mut [Line<R>],
    ) -> &'a [Line<R>; 2] {
        let mut pair = &self.weights(1)[first % self.taps..][..2];
        if self.axes.len() > 2 {
            dispatch!(level, simd => for axis in 2..self.axes.len() {
                let tap = first / self.taps.pow(axis as u32 - 1) % self.taps;
                let factors = &self.weights(axis)[tap];
                for (product, own) in scratch.iter_mut().zip(pair) {
                    for first in vectors::<R, _>(simd, self.count) {
                        let so_far = if axis == 2 { own } else { &*product }.load(simd, first);
                        product.store(first, so_far * factors.load(simd, first));
                    }
                }
            });
            pair = scratch;
        }
        pair.first_chunk().expect("there are two lines")
    }

    /// Finds the cells (the surrounding pixels and their weights) of `count` points. `coordinates`
    /// has one buffer for each axis.
    pub(super) fn place<C: Real>(&mut self, level: Level, coordinates: &[Line<C>], count: usize) {
        self.count = count;
        (self.filled, self.unsampled) = Default::default();
        for chunk in set_bits(self.edge_chunks) {
            self.covered[chunk * CHUNK..][..CHUNK].fill(R::from(true));
        }
        self.edge_chunks = 0;
        match self.taps {
            1 => dispatch!(level, simd => self.place_taps::<_, C, 1>(simd, coordinates)),
            2 => dispatch!(level, simd => self.place_taps::<_, C, 2>(simd, coordinates)),
            _ => dispatch!(level, simd => self.place_taps::<_, C, 4>(simd, coordinates)),
        }
    }

    /// The bytes of a plane to prefetch for the next blocks. `fetched` records where the last such
    /// range ended. Most grids move down the image, but along a curve that the hardware prefetcher
    /// cannot follow.
    pub(super) fn upcoming(&self, fetched: &mut Option<usize>) -> Range<usize> {
        let extent = self.origins.extent();
        let max_len = 2 * self.count * self.axes[0].1;
        let start = fetched.unwrap_or(extent.start);
        let frontier = extent.end + self.rows[self.rows.len() - 1] + max_len;
        start..*fetched.insert(frontier.clamp(start, start + max_len))
    }

    #[inline(always)]
    fn place_taps<S: Simd, C: Real, const TAPS: usize>(
        &mut self,
        simd: S,
        coordinates: &[Line<C>],
    ) {
        let Self { axes, count, weights, covered, edge_chunks, filled, unsampled, .. } = self;
        let (chunks, lanes) = (count.div_ceil(CHUNK), Lanes::<C, S>::LEN);
        let all_chunks = ((1_u64 << chunks) - 1) as u32;
        let lines_per_axis = if TAPS > 1 { TAPS } else { 0 };
        self.origins.update(
            #[inline(always)]
            |origins| {
                origins[chunks * CHUNK..].fill(0);
                let origins = &mut origins[..chunks * CHUNK];
                let mut remaining = all_chunks;
                if let Some(outside) =
                    interior::place::<S, C, R, TAPS>(simd, axes, coordinates, origins, weights)
                {
                    if interior::is_complete::<TAPS>(axes[0].0) {
                        *unsampled = outside;
                        return;
                    }
                    remaining = outside.chunks(simd).simd_ne(0).to_bitmask() as u32;
                    let only_fills = TAPS == 1 && axes[0].0.padding == Padding::Zeros;
                    if only_fills && !has_nan(simd, coordinates, remaining) {
                        *filled = outside;
                        return;
                    }
                }
                set_bits(remaining).for_each(|chunk| origins[chunk * CHUNK..][..CHUNK].fill(0));
                for (number, (&(axis, stride), line)) in axes.iter().zip(coordinates).enumerate() {
                    let weights = &mut weights[number * lines_per_axis..][..lines_per_axis];
                    let finder = TapFinder::<_, TAPS>::new(simd, axis);
                    for chunk in set_bits(remaining) {
                        for vector in 0..CHUNK / lanes {
                            let first = chunk * CHUNK + vector * lanes;
                            let coordinate = line.load(simd, first);
                            let taps = if let Some(taps) = finder.inner_taps(coordinate) {
                                taps
                            } else if finder.is_all_fill(coordinate) {
                                unsampled.insert(first, (1 << lanes) - 1);
                                continue;
                            } else {
                                let (taps, share) = finder.padded_taps(coordinate);
                                unsampled.insert(first, share.is_nan().to_bitmask());
                                if TAPS == 1 {
                                    filled.insert(first, share.simd_eq(C::default()).to_bitmask());
                                } else {
                                    *edge_chunks |= 1 << chunk;
                                    let slots = covered[first..first + lanes].iter_mut();
                                    for (slot, &share) in slots.zip(share.as_slice()) {
                                        *slot *= R::from_f64(share.into());
                                    }
                                }
                                taps
                            };
                            let origins = &mut origins[first..first + lanes];
                            C::add_products::<S>(taps.first, stride as u32, origins);
                            for (line, weight) in weights.iter_mut().zip(taps.weights) {
                                line.store(first, weight);
                            }
                        }
                    }
                }
            },
        );
        let sampled = (filled.chunks(simd) | unsampled.chunks(simd)).simd_ne(u16::MAX).to_bitmask();
        self.sampled_chunks = sampled as u32 & all_chunks;
    }
}

/// Whether any coordinate is NaN in the chunks whose bits are set in `chunks`.
#[inline(always)]
fn has_nan<S: Simd, C: Real>(simd: S, coordinates: &[Line<C>], chunks: u32) -> bool {
    let mut found = false;
    for line in coordinates {
        for chunk in set_bits(chunks) {
            for vector in vectors::<C, S>(simd, CHUNK) {
                found |= line.load(simd, chunk * CHUNK + vector).is_nan().any_true();
            }
        }
    }
    found
}

/// The index of each bit that is set in `bits`, from the lowest up.
#[inline(always)]
pub(super) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
