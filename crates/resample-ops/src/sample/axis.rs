//! Converts coordinates on one axis into taps: the pixels to read, and their weights. All padding
//! rules are here.

use fearless_simd::ExtractToken;
use fearless_simd::prelude::*;

use crate::Padding;
use crate::element::Real;

/// One spatial axis of the image being sampled.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) padding: Padding,
    pub(super) units: Units,
    /// The slope of the [cubic curve](crate::curve::Curve::Cubic).
    pub(super) slope: f64,
}

/// The units of a point's coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Units {
    /// Coordinates run from -1 to 1 between the outer edges of the first and the last pixel.
    Edges,
    /// Coordinates run from -1 to 1 between the centres of the first and the last pixel.
    Centres,
    /// Pixels, with their centres at integers. A point at infinity is undefined, whatever the
    /// padding.
    Pixels,
}

/// The position of the first of `TAPS` neighbouring pixels, and the weight of each, for a vector of
/// points.
#[derive(Clone, Copy)]
pub(super) struct Taps<V, const TAPS: usize> {
    pub(super) first: V,
    pub(super) weights: [V; TAPS],
}

/// Computes the [`Taps`] on an [`Axis`], whose constants it holds broadcast to vectors of type `V`.
#[derive(Clone, Copy)]
pub(super) struct TapFinder<V, const TAPS: usize> {
    axis: Axis,
    /// A coordinate times `scale` plus `offset` is a position in pixels.
    scale: V,
    offset: V,
    /// The position of the last pixel.
    last: V,
    /// The last pixel that a run of taps can start at.
    last_first: V,
    /// How far outside the centres of the edge pixels the lines of reflection are.
    margin: V,
    /// The distance in pixels after which the reflected image repeats.
    period: V,
    slope: V,
}

#[inline(always)]
fn splat<S: Simd, V: SimdFloat<S, Element: Real>>(simd: S, value: f64) -> V {
    V::splat(simd, V::Element::from_f64(value))
}

impl<S: Simd, V: ExtractToken<S = S> + SimdFloat<S, Element: Real>, const TAPS: usize>
    TapFinder<V, TAPS>
{
    #[inline(always)]
    pub(super) fn new(simd: S, axis: Axis) -> Self {
        let last = (axis.len - 1) as f64;
        let (scale, offset, margin) = match axis.units {
            Units::Edges => (last / 2.0 + 0.5, last / 2.0, 0.5),
            Units::Centres => (last / 2.0, last / 2.0, 0.0),
            Units::Pixels => (1.0, 0.0, 0.0),
        };
        Self {
            axis,
            scale: splat(simd, scale),
            offset: splat(simd, offset),
            last: splat(simd, last),
            last_first: splat(simd, axis.len as f64 - TAPS as f64),
            margin: splat(simd, margin),
            period: splat(simd, (2.0 * last + 4.0 * margin).max(1.0)),
            slope: splat(simd, axis.slope),
        }
    }

    /// Converts coordinate `u` to a position in pixels.
    #[inline(always)]
    pub(super) fn in_pixels(&self, u: V) -> V {
        u * self.scale + self.offset
    }

    /// As [`in_pixels`](Self::in_pixels), but rounded if there is only one tap.
    #[inline(always)]
    fn position(&self, u: V) -> V {
        if TAPS == 1 { self.in_pixels(u).round_ties_even() } else { self.in_pixels(u) }
    }

    /// The taps around position `x`, in pixels, as if the image had no edges.
    #[inline(always)]
    pub(super) fn unpadded_taps(&self, x: V) -> Taps<V, TAPS> {
        let (first, weights) = around(x, self.slope);
        Taps { first, weights }
    }

    /// The linear taps around position `x`, in pixels, once it is clamped to the image. They are
    /// exactly what [`padded_taps`](Self::padded_taps) gives for [`Padding::Border`].
    #[inline(always)]
    pub(super) fn clamped_taps(&self, x: V) -> Taps<V, TAPS> {
        let x = x.max(V::Element::default()).min(self.last);
        let first = x.floor().min(self.last_first);
        let mut weights = [x - first; TAPS];
        weights[0] = splat::<S, V>(x.token(), 1.0) - weights[0];
        Taps { first, weights }
    }

    /// The taps around coordinate `u`, or `None` unless every tap of every lane is in the image.
    #[inline(always)]
    pub(super) fn inner_taps(&self, u: V) -> Option<Taps<V, TAPS>> {
        let taps = self.unpadded_taps(self.position(u));
        let inside =
            taps.first.simd_ge(V::Element::default()) & taps.first.simd_le(self.last_first);
        inside.all_true().then_some(taps)
    }

    /// Whether every lane of `u` belongs to a warp and simply gets its fill value.
    #[inline(always)]
    pub(super) fn is_all_fill(&self, u: V) -> bool {
        let reach = splat::<S, V>(u.token(), 2.0);
        self.axis.units == Units::Pixels
            && if self.axis.padding == Padding::Zeros {
                (u.simd_le(-reach) | u.simd_ge(self.last + reach)).all_true()
            } else {
                u.is_finite().all_false()
            }
    }

    /// The taps around coordinate `u`, with padding applied. The taps are moved into the image, and
    /// the weight of a tap that was outside goes to the pixel that the padding reads for it. Points
    /// that need no padding get exactly what [`inner_taps`](Self::inner_taps) gives.
    ///
    /// Also returns the share of the weight that falls on the image rather than on the fill value,
    /// or NaN for a point whose position is undefined.
    #[inline(always)]
    pub(super) fn padded_taps(&self, u: V) -> (Taps<V, TAPS>, V) {
        let mut x = self.position(u);
        let (simd, Axis { padding, units, .. }) = (u.token(), self.axis);
        let [zero, one, two]: [V; 3] = [splat(simd, 0.0), splat(simd, 1.0), splat(simd, 2.0)];
        let mirrors = padding == Padding::Reflection;
        let is_undefined =
            if mirrors || units == Units::Pixels { !u.is_finite() } else { u.is_nan() };
        if mirrors && units != Units::Pixels {
            // Subtract whole periods before scaling. That is exact, whereas scaling a large
            // coordinate first would round its fraction away.
            let periods = (u * splat::<S, V>(simd, 0.25)).trunc();
            x = self.position(u - periods * (two + two));
        }
        // An axis of one pixel can have a scale of 0, which turned an infinite `u` into NaN. Undo
        // that.
        x = is_undefined.select(zero, x.is_nan().select(u, x));
        x = if mirrors { self.mirror(x) } else { x.max(-two).min(self.last + two) };

        let (mut tap, own_weights) = around::<S, V, TAPS>(x, self.slope);
        let first = tap.min(self.last_first).max(zero);
        let (mut weights, mut covered) = ([zero; TAPS], one);
        for weight in own_weights {
            let pixel = if mirrors { self.mirror(tap) } else { tap }.max(zero).min(self.last);
            let mut read = weight;
            if padding == Padding::Zeros {
                read = pixel.simd_eq(tap).select(weight, zero);
                covered -= weight - read;
            }
            for (slot, weight) in weights.iter_mut().enumerate() {
                *weight +=
                    (pixel - first).simd_eq(splat::<S, V>(simd, slot as f64)).select(read, zero);
            }
            tap += one;
        }
        (Taps { first, weights }, is_undefined.select(splat(simd, f64::NAN), covered))
    }

    /// Reflects position `x` into the image.
    #[inline(always)]
    fn mirror(&self, x: V) -> V {
        let (zero, shifted) = (V::Element::default(), x + self.margin);
        let phase = shifted - (shifted / self.period).floor() * self.period;
        let mirrored = phase.min(self.period - phase).max(zero) - self.margin;
        (x.simd_ge(zero) & x.simd_le(self.last)).select(x, mirrored)
    }
}

/// The first of the taps around position `x`, and the weight of each. With one tap, `x` is returned
/// as it is, and the caller rounds it.
#[inline(always)]
fn around<S: Simd, V: SimdFloat<S, Element: Real>, const TAPS: usize>(
    x: V,
    slope: V,
) -> (V, [V; TAPS]) {
    let (one, floor) = (splat::<S, V>(x.token(), 1.0), if TAPS == 1 { x } else { x.floor() });
    let (fraction, complement) = (x - floor, one - (x - floor));
    let mut weights = [one; TAPS];
    match TAPS {
        1 => (floor, weights),
        2 => {
            weights.copy_from_slice(&[complement, fraction]);
            (floor, weights)
        }
        _ => {
            let cubed = slope + splat::<S, V>(x.token(), 2.0);
            let squared = slope + splat::<S, V>(x.token(), 3.0);
            let lobes = slope * fraction * complement;
            weights.copy_from_slice(&[
                lobes * complement,
                (cubed * fraction - squared) * fraction * fraction + one,
                (cubed * complement - squared) * complement * complement + one,
                lobes * fraction,
            ]);
            (floor - one, weights)
        }
    }
}
