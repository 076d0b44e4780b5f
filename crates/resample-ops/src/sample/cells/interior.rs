//! The fast first pass of finding cells (the pixels around each point), for 2-D images and `f32`
//! coordinates. It handles both axes in one loop without branches, and reports the points that
//! need more padding than a clamp.

use bytemuck::cast_slice;
use fearless_simd::prelude::*;

use super::PointSet;
use crate::Padding;
use crate::element::Real;
use crate::sample::axis::{Axis, TapFinder, Units};
use crate::sample::line::{BLOCK, Line};

/// The longest side for which adding [`Real::ROUNDER`] turns every pixel's index into an integer.
const MAX_LEN: usize = 1 << 22;

/// Whether clamping the coordinates is all the padding needed: for linear sampling with a border.
const fn clamps<const TAPS: usize>(axis: Axis) -> bool {
    TAPS == 2 && matches!(axis.padding, Padding::Border)
}

/// Whether the points that [`place`] leaves need no sampling. They are either undefined, or outside
/// the image in a nearest-neighbour warp with a fill value.
pub(super) fn is_complete<const TAPS: usize>(axis: Axis) -> bool {
    clamps::<TAPS>(axis)
        || TAPS == 1 && axis.padding == Padding::Zeros && axis.units == Units::Pixels
}

/// Writes the `origins` and `weights` of the cells that lie inside the image, after any clamp.
/// Returns the points that are left to do, whose origins are set to 0, or `None` if this pass does
/// not apply.
#[inline(always)]
pub(super) fn place<S: Simd, C: Real, R: Real, const TAPS: usize>(
    simd: S,
    axes: &[(Axis, usize)],
    coordinates: &[Line<C>],
    origins: &mut [u32],
    weights: &mut [Line<R>],
) -> Option<PointSet> {
    // The constant test keeps the clamping loop from being compiled for other numbers of taps.
    if const { TAPS == 2 } && clamps::<TAPS>(axes[0].0) {
        place_all::<S, C, R, TAPS, true>(simd, axes, coordinates, origins, weights)
    } else {
        place_all::<S, C, R, TAPS, false>(simd, axes, coordinates, origins, weights)
    }
}

#[inline(always)]
fn place_all<S: Simd, C: Real, R: Real, const TAPS: usize, const CLAMPS: bool>(
    simd: S,
    axes: &[(Axis, usize)],
    coordinates: &[Line<C>],
    origins: &mut [u32],
    weights: &mut [Line<R>],
) -> Option<PointSet> {
    if const { size_of::<C>() != size_of::<f32>() } {
        return None;
    }
    let (&[(x_axis, x_stride), (y_axis, y_stride)], [xs, ys]) = (axes, coordinates) else {
        return None;
    };
    if x_axis.len.min(y_axis.len) < TAPS || x_axis.len.max(y_axis.len) > MAX_LEN {
        return None;
    }
    let weights = &mut weights[..if TAPS > 1 { 2 * TAPS } else { 0 }];
    let (xs, ys): (&[f32], &[f32]) = (cast_slice(&xs[..]), cast_slice(&ys[..]));
    let x_finder = TapFinder::<_, TAPS>::new(simd, x_axis);
    let y_finder = TapFinder::<_, TAPS>::new(simd, y_axis);
    let lanes = S::f32s::LEN;
    let mut outside = PointSet::default();

    for (vector, origins) in (0..BLOCK / lanes).zip(origins.chunks_exact_mut(lanes)) {
        let first = vector * lanes;
        let mut x = S::f32s::from_slice(simd, &xs[first..first + lanes]);
        let mut y = S::f32s::from_slice(simd, &ys[first..first + lanes]);
        let is_defined = if x_axis.units == Units::Pixels {
            x.is_finite() & y.is_finite()
        } else {
            (x, y) = (x_finder.in_pixels(x), y_finder.in_pixels(y));
            !(x.is_nan() | y.is_nan())
        };
        let (x, y) = if CLAMPS {
            let zero = S::f32s::splat(simd, 0.0);
            let (x, y) = (is_defined.select(x, zero), is_defined.select(y, zero));
            (x_finder.clamped_taps(x), y_finder.clamped_taps(y))
        } else {
            (x_finder.unpadded_taps(x), y_finder.unpadded_taps(y))
        };
        if TAPS > 1 {
            for tap in 0..TAPS {
                weights[tap].store(first, x.weights[tap]);
                weights[TAPS + tap].store(first, y.weights[tap]);
            }
        }
        let (column, row) = (index::<S>(x.first), index::<S>(y.first));
        let is_inside = if CLAMPS {
            is_defined
        } else {
            column.simd_le((x_axis.len - TAPS) as u32) & row.simd_le((y_axis.len - TAPS) as u32)
        };
        let origin = column * x_stride as u32 + row * y_stride as u32;
        is_inside.select(origin, S::u32s::splat(simd, 0)).store_slice(origins);
        outside.insert(first, is_inside.to_bitmask() ^ ((1 << lanes) - 1));
    }
    Some(outside)
}

/// Rounds `position` to an integer. A negative or non-finite one gives an index past [`MAX_LEN`],
/// so a single unsigned comparison checks both ends of an axis.
#[inline(always)]
fn index<S: Simd>(position: S::f32s) -> S::u32s {
    (position + f32::ROUNDER).to_bits() - f32::ROUNDER.to_bits()
}
