//! What a coordinate means on one axis: which two pixels it taps, and how much.

use fearless_simd::prelude::*;

use crate::Padding;

/// One spatial axis of the image being sampled.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) padding: Padding,
    /// Whether the mirrors stand on the centres of the edge pixels, rather than just outside them.
    pub(super) mirror_on_centres: bool,
    /// Whether a coordinate that is not finite reads the fill, whatever the padding.
    pub(super) fill_if_lost: bool,
}

/// Two neighbouring pixels for each point. Both are in the image, unless it has only one.
pub(super) struct Pair<S: Simd> {
    pub(super) first: S::u32s,
    pub(super) weights: [S::f32s; 2],
    /// The sum of the weights. The rest goes to the fill.
    pub(super) covered: S::f32s,
}

impl Axis {
    /// `x` is in pixels. With linear weights, padding it is the same as padding each tap.
    #[inline(always)]
    pub(super) fn pair<S: Simd>(self, simd: S, mut x: S::f32s) -> Pair<S> {
        let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
        let last = (self.len - 1) as f32;
        if self.padding == Padding::Reflection {
            let margin = if self.mirror_on_centres { 0.0 } else { 0.5 };
            let period = (2.0 * last + 4.0 * margin).max(1.0);
            x += margin;
            x -= (x / period).floor() * period;
            x = x.min(S::f32s::splat(simd, period) - x) - margin;
        }
        let inside = x.simd_gt(0.0).select(x, zero).min(last);

        // A NaN goes through to the weights.
        let mut covered = if self.padding == Padding::Zeros {
            let distance = (x - inside).abs();
            distance.simd_ge(1.0).select(zero, one - distance)
        } else {
            x.is_nan().select(x, one)
        };
        if self.fill_if_lost {
            covered = x.is_finite().select(covered, zero);
        }
        let first = inside.floor().min((last - 1.0).max(0.0));
        let fraction = inside - first;
        let weights = [(one - fraction) * covered, fraction * covered];
        Pair { first: first.to_int::<S::i32s>().cast_unsigned(), weights, covered }
    }
}
