//! Applies look-up tables to hue, saturation and value, in OpenCV's 8-bit HSV colour space.
//!
//! The conversion to HSV must match OpenCV exactly, because an error of 1 in hue changes a channel
//! by up to 8. The conversion back rounds down as OpenCV's SIMD code does, but from exact
//! arithmetic, so it can differ from OpenCV by 1.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use resample_ops::simd::dispatch;

use super::lanes::{Planes, WIDEST, distance, pack, three, truncate, unpack};
use super::{ChannelOrder, Table, look_up};

/// The number of hue values in OpenCV's 8-bit HSV. Red is 0, green is 60 and blue is 120.
pub(crate) const HUES: u8 = 180;
const SIXTH: u8 = HUES / 6;

/// OpenCV divides by multiplying with a reciprocal that has this many fractional bits.
const FRACTION_BITS: u32 = 12;
const ONE: f32 = (1 << FRACTION_BITS) as f32;

/// The number of bytes that go through all three passes together, chosen to fit in the L1 cache.
const RUN: usize = 3 * WIDEST * 32;

/// Maps each pixel's hue, saturation and value through the three `tables`.
pub(crate) fn look_up_hsv(
    level: Level,
    order: ChannelOrder,
    tables: &[Table; 3],
    source: &[u8],
    target: &mut [u8],
) {
    let mut mapped = [0; RUN];
    for (from, to) in source.chunks(RUN).zip(target.chunks_mut(RUN)) {
        let mapped = &mut mapped[..from.len()];
        dispatch!(level, simd => to_hsv(simd, order, from, to));
        look_up(level, tables, to, mapped);
        dispatch!(level, simd => from_hsv(simd, order, mapped, to));
    }
}

#[inline(always)]
pub(super) fn to_hsv<S: Simd>(simd: S, order: ChannelOrder, source: &[u8], target: &mut [u8]) {
    Planes::new(simd).map(
        source,
        target,
        #[inline(always)]
        |channels| {
            let [red, green, blue] = order.arrange(channels);
            let value = red.max(green).max(blue);
            let chroma = value - red.min(green).min(blue);
            let saturation = pack::<S>(
                #[inline(always)]
                |quarter| ratio::<S>(255.0, unpack::<S>(chroma, quarter), value, quarter),
            );

            // The hue is within a sixth of the circle of the largest channel's hue.
            let (is_red, is_green) = (red.simd_eq(value), green.simd_eq(value));
            let next = is_red.select(green, is_green.select(blue, red));
            let previous = is_red.select(blue, is_green.select(red, green));
            let splat = |number: u8| S::u8s::splat(simd, number);
            let sixths = is_red.select(splat(0), is_green.select(splat(2), splat(4)));
            let hue = pack::<S>(
                #[inline(always)]
                |quarter| {
                    let start = unpack::<S>(sixths, quarter) * unpack::<S>(chroma, quarter);
                    let place = start + unpack::<S>(next, quarter) - unpack::<S>(previous, quarter);
                    let hue = ratio::<S>(f32::from(SIXTH), place, chroma, quarter);
                    hue + ((hue >> 31) & i32::from(HUES))
                },
            );
            [hue, saturation, value]
        },
    );
}

/// Computes `scale * part / whole` in OpenCV's fixed-point arithmetic, for one quarter of the lanes
/// (see [`unpack`]). `f32` represents every intermediate value exactly.
#[inline(always)]
fn ratio<S: Simd>(scale: f32, part: S::f32s, whole: S::u8s, quarter: u32) -> S::i32s {
    let dividend = S::f32s::splat(part.token(), scale * ONE);
    let reciprocal = (dividend / unpack::<S>(whole.max(1), quarter) + 0.5).trunc();
    truncate::<S>(part * reciprocal + ONE / 2.0) >> FRACTION_BITS
}

#[inline(always)]
pub(super) fn from_hsv<S: Simd>(simd: S, order: ChannelOrder, source: &[u8], target: &mut [u8]) {
    Planes::new(simd).map(
        source,
        target,
        #[inline(always)]
        |[hue, saturation, value]| {
            // Each channel is `value * (1 - saturation / 255 * fade / SIXTH)`. `fade` is 0 within a
            // sixth of the circle from the channel's own hue, and rises linearly to `SIXTH` at two
            // sixths. So one channel always has fade 0 and another has `SIXTH`, and only the third
            // needs the full formula.
            let distances = [
                hue.min(distance::<S>(hue, HUES)),
                distance::<S>(hue, 2 * SIXTH),
                distance::<S>(hue, 4 * SIXTH),
            ];
            let fades = three(
                #[inline(always)]
                |channel| distances[channel].saturating_sub(SIXTH).min(SIXTH),
            );
            let partial_fade = fades[0] + fades[1] + fades[2] - SIXTH;
            let least = value - loss::<S>(value, saturation, S::u8s::splat(simd, SIXTH));
            let middle = value - loss::<S>(value, saturation, partial_fade);
            order.arrange(three(
                #[inline(always)]
                |channel| {
                    let fade = fades[channel];
                    fade.simd_eq(0).select(value, fade.simd_eq(SIXTH).select(least, middle))
                },
            ))
        },
    );
}

/// `value * saturation * fade / (255 * SIXTH)`, rounded up.
#[inline(always)]
fn loss<S: Simd>(value: S::u8s, saturation: S::u8s, fade: S::u8s) -> S::u8s {
    let full = 255.0 * f32::from(SIXTH);
    pack::<S>(
        #[inline(always)]
        |quarter| {
            let chroma = unpack::<S>(value, quarter) * unpack::<S>(saturation, quarter);
            truncate::<S>((chroma * unpack::<S>(fade, quarter) + (full - 0.5)) * (1.0 / full))
        },
    )
}
