//! What a coordinate means on one axis: which pixels it taps, and how much.

use fearless_simd::prelude::*;

use crate::Padding;
use crate::element::Real;
use crate::kernel::SHARP;

/// One spatial axis of the image being sampled.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) padding: Padding,
    pub(super) units: Units,
}

/// What a point's coordinates count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Units {
    /// From -1 to 1 between the outer edges of the first and the last pixel.
    Edges,
    /// From -1 to 1 between their centres.
    Centres,
    /// Pixels. An infinity names no place, whatever the padding.
    Pixels,
}

/// `TAPS` neighbouring pixels for each point, all in the image if it has that many. The weight of a
/// tap outside has gone to the pixel that it reads.
pub(super) struct Taps<V, const TAPS: usize> {
    pub(super) first: V,
    pub(super) weights: [V; TAPS],
    /// Unless all points are well inside: the share of the weight that does not go to the fill, or
    /// NaN for a point that names no place.
    pub(super) covered: Option<V>,
}

#[inline(always)]
fn splat<S: Simd, V: SimdFloat<S, Element: Real>>(like: V, value: f64) -> V {
    V::splat(like.token(), V::Element::from_f64(value))
}

impl Axis {
    #[inline(always)]
    pub(super) fn taps<S: Simd, V: SimdFloat<S, Element: Real>, const TAPS: usize>(
        self,
        u: V,
    ) -> Taps<V, TAPS> {
        let x = self.in_pixels::<S, V, TAPS>(u);
        let (first, weights) = around::<S, V, TAPS>(x);
        let last_first = splat(u, self.len as f64 - TAPS as f64);
        if (first.simd_ge(splat(u, 0.0)) & first.simd_le(last_first)).all_true() {
            return Taps { first, weights, covered: None };
        }
        self.padded_taps(u, x)
    }

    #[inline(always)]
    fn in_pixels<S: Simd, V: SimdFloat<S, Element: Real>, const TAPS: usize>(self, u: V) -> V {
        let centre = (self.len - 1) as f64 / 2.0;
        let (scale, offset) = match self.units {
            Units::Edges => (centre + 0.5, centre),
            Units::Centres => (centre, centre),
            Units::Pixels => (1.0, 0.0),
        };
        let x = u * splat(u, scale) + splat(u, offset);
        if TAPS == 1 { x.round_ties_even() } else { x }
    }

    /// Gives the points that are well inside just what [`taps`](Self::taps) would.
    #[inline(always)]
    fn padded_taps<S: Simd, V: SimdFloat<S, Element: Real>, const TAPS: usize>(
        self,
        u: V,
        mut x: V,
    ) -> Taps<V, TAPS> {
        let (zero, last) = (splat(u, 0.0), splat(u, (self.len - 1) as f64));
        let mirrors = self.padding == Padding::Reflection;
        let nowhere =
            if mirrors || self.units == Units::Pixels { !u.is_finite() } else { u.is_nan() };
        if mirrors && self.units != Units::Pixels {
            // Whole periods go first, exactly, or a far point would lose its fraction.
            x = self.in_pixels::<S, V, TAPS>(u - (u * splat(u, 0.25)).trunc() * splat(u, 4.0));
        }
        // An infinity stays one even where the scale is 0.
        x = nowhere.select(zero, x.is_nan().select(u, x));
        x = if mirrors { self.mirror(x) } else { x.max(splat(u, -2.0)).min(last + splat(u, 2.0)) };

        let (mut tap, own_weights) = around::<S, V, TAPS>(x);
        let first = tap.min(splat(u, self.len as f64 - TAPS as f64)).max(zero);
        let (mut weights, mut covered) = ([zero; TAPS], splat(u, 1.0));
        for weight in own_weights {
            let pixel = if mirrors { self.mirror(tap) } else { tap }.max(zero).min(last);
            let mut read = weight;
            if self.padding == Padding::Zeros {
                read = pixel.simd_eq(tap).select(weight, zero);
                covered -= weight - read;
            }
            for (slot, weight) in weights.iter_mut().enumerate() {
                *weight += (pixel - first).simd_eq(splat(u, slot as f64)).select(read, zero);
            }
            tap += splat(u, 1.0);
        }
        Taps { first, weights, covered: Some(nowhere.select(splat(u, f64::NAN), covered)) }
    }

    #[inline(always)]
    fn mirror<S: Simd, V: SimdFloat<S, Element: Real>>(self, x: V) -> V {
        let (last, margin) =
            ((self.len - 1) as f64, if self.units == Units::Edges { 0.5 } else { 0.0 });
        let (period, margin) = (splat(x, (2.0 * last + 4.0 * margin).max(1.0)), splat(x, margin));
        let (zero, last, shifted) = (splat(x, 0.0), splat(x, last), x + margin);
        let phase = shifted - (shifted / period).floor() * period;
        let mirrored = phase.min(period - phase).max(zero) - margin;
        (x.simd_ge(zero) & x.simd_le(last)).select(x, mirrored)
    }
}

/// The first tap around `x`, and the weight of each. A single tap's `x` is already whole.
#[inline(always)]
fn around<S: Simd, V: SimdFloat<S, Element: Real>, const TAPS: usize>(x: V) -> (V, [V; TAPS]) {
    let (one, floor) = (splat(x, 1.0), if TAPS == 1 { x } else { x.floor() });
    let (past, short) = (x - floor, one - (x - floor));
    let mut weights = [one; TAPS];
    match TAPS {
        1 => (floor, weights),
        2 => {
            weights.copy_from_slice(&[short, past]);
            (floor, weights)
        }
        _ => {
            let (cubed, squared) = (splat(x, SHARP + 2.0), splat(x, SHARP + 3.0));
            let lobes = splat(x, SHARP) * past * short;
            weights.copy_from_slice(&[
                lobes * short,
                (cubed * past - squared) * past * past + one,
                (cubed * short - squared) * short * short + one,
                lobes * past,
            ]);
            (floor - one, weights)
        }
    }
}
