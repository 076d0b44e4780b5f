//! Shifts hue by converting to Pillow's 8-bit HSV and back.
//!
//! Pillow converts with a mix of `f32` and `f64`, but its results equal those of exact arithmetic,
//! except for the hues in [`ROUNDED_DOWN`]. This kernel can therefore compare and select on bytes,
//! and use floats only to multiply and divide. The tests check both conversions on all 2^24 inputs.

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16};
use resample_ops::simd::dispatch;

use super::ChannelOrder;
use super::lanes::{
    Planes, distance, even_and_odd, high_bytes, pack, three, truncate, unpack, unpack_wide,
};

/// A third of the circle of hues. Red is at 0 and 255, green at 85 and blue at 170.
const THIRD: u8 = 85;

/// The hues at which Pillow's floating-point result is slightly too low. If a colour's exact hue is
/// one of these integers, Pillow truncates it to the integer below.
const ROUNDED_DOWN: [u8; 64] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    27, 28, 29, 30, 31, 88, 92, 96, 100, 104, 129, 131, 133, 135, 137, 139, 141, 143, 145, 147,
    149, 153, 157, 161, 165, 169, 173, 176, 177, 181, 184, 185, 189, 193, 197, 201, 205, 209,
];

/// [`ROUNDED_DOWN`] as a set of bits: hue `h` is bit `h / 32` of byte `h % 32`.
const ROUNDED_DOWN_BITS: [u8; 32] = {
    let mut bits = [0; 32];
    let mut index = 0;
    while index < ROUNDED_DOWN.len() {
        let hue = ROUNDED_DOWN[index] as usize;
        bits[hue % 32] |= 1 << (hue / 32);
        index += 1;
    }
    bits
};

/// Adds `shift` to each pixel's hue, modulo 256, as torchvision's `adjust_hue` does. The round trip
/// through HSV is lossy, so even a `shift` of zero changes pixels.
pub(crate) fn shift_hue(
    level: Level,
    order: ChannelOrder,
    shift: u8,
    source: &[u8],
    target: &mut [u8],
) {
    dispatch!(level, simd => shift_hue_with(simd, order, shift, source, target));
}

#[inline(always)]
fn shift_hue_with<S: Simd>(
    simd: S,
    order: ChannelOrder,
    shift: u8,
    source: &[u8],
    target: &mut [u8],
) {
    let planes = Planes::new(simd);
    // The two conversions run in separate loops. Combined, their dependency chain is too long for
    // the CPU to overlap consecutive iterations.
    let mut hsv = [[S::u8s::splat(simd, 0); 3]; 16];
    let run = hsv.len() * Planes::<S>::BLOCK;
    for (from, to) in source.chunks(run).zip(target.chunks_mut(run)) {
        for (block, hsv) in from.chunks(Planes::<S>::BLOCK).zip(&mut hsv) {
            *hsv = to_hsv::<S>(order.arrange(planes.load(block)));
        }
        for (block, &[hue, saturation, value]) in to.chunks_mut(Planes::<S>::BLOCK).zip(&hsv) {
            planes.store(order.arrange(from_hsv::<S>([hue + shift, saturation, value])), block);
        }
    }
}

/// Pillow's `convert("HSV")`.
#[inline(always)]
pub(super) fn to_hsv<S: Simd>([red, green, blue]: [S::u8s; 3]) -> [S::u8s; 3] {
    let simd = red.token();
    let value = red.max(green).max(blue);
    let chroma = value - red.min(green).min(blue);
    let saturation = pack::<S>(
        #[inline(always)]
        |quarter| truncate::<S>(ratio::<S>(255.0, chroma, value, quarter)),
    );

    // The hue is within a sixth of the circle of the largest channel's hue, on the side of the
    // second largest channel.
    let is_red = red.simd_eq(value);
    let is_green = green.simd_eq(value);
    let next = is_red.select(green, is_green.select(blue, red));
    let previous = is_red.select(blue, is_green.select(red, green));
    let forward = next.simd_ge(previous);
    let primary = is_red.select(
        forward.select(S::u8s::splat(simd, 0), S::u8s::splat(simd, 3 * THIRD)),
        is_green.select(S::u8s::splat(simd, THIRD), S::u8s::splat(simd, 2 * THIRD)),
    );
    let lead = distance::<S>(next, previous);
    let floor_plus_ceiling = pack::<S>(
        #[inline(always)]
        |quarter| {
            // A non-integer offset is at least 1/510 from the nearest integer, so adding 0.999 and
            // truncating gives its ceiling.
            let offset = ratio::<S>(f32::from(THIRD) / 2.0, lead, chroma, quarter);
            truncate::<S>(offset) + truncate::<S>(offset + 0.999)
        },
    );
    let floor = floor_plus_ceiling >> 1;
    let ceiling = floor_plus_ceiling - floor;
    let hue = forward.select(primary + floor, primary - ceiling);
    let falls_short = floor.simd_eq(ceiling) & is_rounded_down::<S>(hue);
    [falls_short.select(hue - 1, hue), saturation, value]
}

/// Pillow's `convert("RGB")` from HSV.
#[inline(always)]
pub(super) fn from_hsv<S: Simd>([hue, saturation, value]: [S::u8s; 3]) -> [S::u8s; 3] {
    // Each channel is `value * (1 - saturation / 255 * fade / THIRD)`, rounded. `fade` is 0 within
    // a sixth of the circle from the channel's own hue, and rises linearly to `THIRD` at a third.
    // So one channel always has fade 0 and another has `THIRD`, and only the third needs the full
    // formula.
    let distances = [hue.min(!hue), distance::<S>(hue, THIRD), distance::<S>(hue, 2 * THIRD)];
    let fades = three(
        #[inline(always)]
        |channel| (distances[channel].min(THIRD) << 1).saturating_sub(THIRD),
    );
    let partial_fade = fades[0] + fades[1] + fades[2] - THIRD;

    let values = even_and_odd::<S>(value);
    let saturations = even_and_odd::<S>(saturation);
    let products = [values[0] * saturations[0], values[1] * saturations[1]];
    let least = value - high_bytes::<S>([over_255::<S>(products[0]), over_255::<S>(products[1])]);
    let partial_loss = pack::<S>(
        #[inline(always)]
        |quarter| {
            let exact = unpack_wide::<S>(products, quarter) * unpack::<S>(partial_fade, quarter);
            truncate::<S>(exact * (1.0 / (255.0 * f32::from(THIRD))) + 0.5)
        },
    );
    let middle = value - partial_loss;
    three(
        #[inline(always)]
        |channel| {
            let fade = fades[channel];
            fade.simd_eq(0).select(value, fade.simd_eq(THIRD).select(least, middle))
        },
    )
}

/// A number whose high byte is `product / 255`, rounded.
#[inline(always)]
fn over_255<S: Simd>(product: S::u16s) -> S::u16s {
    let biased = product + 128;
    biased + (biased >> 8)
}

/// Computes `scale * part / whole` for one quarter of the lanes (see [`unpack`]), with 0 / 0 as 0.
/// Only the division rounds, so integer results are exact.
#[inline(always)]
fn ratio<S: Simd>(scale: f32, part: S::u8s, whole: S::u8s, quarter: u32) -> S::f32s {
    unpack::<S>(part, quarter) * scale / unpack::<S>(whole.max(1), quarter)
}

/// The lanes whose hue is one of [`ROUNDED_DOWN`].
#[inline(always)]
fn is_rounded_down<S: Simd>(hue: S::u8s) -> S::mask8s {
    let simd = hue.token();
    let low = S::u8s::block_splat(u8x16::from_slice(simd, &ROUNDED_DOWN_BITS[..16]));
    let high = S::u8s::block_splat(u8x16::from_slice(simd, &ROUNDED_DOWN_BITS[16..]));
    let powers = S::u8s::block_splat(u8x16::from_fn(simd, |bit| 1 << (bit % 8)));
    let byte = (hue & 16)
        .simd_eq(0)
        .select(low.swizzle_dyn_within_blocks(hue & 15), high.swizzle_dyn_within_blocks(hue & 15));
    let bit = powers.swizzle_dyn_within_blocks(hue >> 5);
    (byte & bit).simd_eq(bit)
}
