//! Conversion between colour and grey. Grey is ITU-R BT.601 luma, rounded as in Pillow's
//! `convert("L")`.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use resample_ops::simd::dispatch;

use super::ChannelOrder;
use super::lanes::{Planes, even_and_odd, high_bytes, load, store, three};

/// The weights of red and blue, out of 65536. Green has the rest, 38470.
const RED_WEIGHT: i16 = 19595;
const BLUE_WEIGHT: i16 = 7471;

/// Writes the luma of each pixel of `rgb` to `gray`.
pub(crate) fn to_gray(level: Level, order: ChannelOrder, rgb: &[u8], gray: &mut [u8]) {
    debug_assert_eq!(rgb.len(), 3 * gray.len());
    dispatch!(level, simd => to_gray_with(simd, order, rgb, gray));
}

#[inline(always)]
fn to_gray_with<S: Simd>(simd: S, order: ChannelOrder, rgb: &[u8], gray: &mut [u8]) {
    let len = S::u8s::LEN;
    let planes = Planes::new(simd);
    let lanes = S::u8s::from_fn(simd, |pixel| (3 * pixel % len) as u8);
    for (rgb, gray) in rgb.chunks(3 * len).zip(gray.chunks_mut(len)) {
        store::<S, 1>([luma::<S>(order, planes.load(rgb)).swizzle_dyn(lanes)], gray);
    }
}

/// Repeats each byte of `gray` in the three channels of `rgb`.
pub(crate) fn from_gray(level: Level, gray: &[u8], rgb: &mut [u8]) {
    debug_assert_eq!(rgb.len(), 3 * gray.len());
    dispatch!(level, simd => from_gray_with(simd, gray, rgb));
}

#[inline(always)]
fn from_gray_with<S: Simd>(simd: S, gray: &[u8], rgb: &mut [u8]) {
    let len = S::u8s::LEN;
    let picks = three(
        #[inline(always)]
        |vector| S::u8s::from_fn(simd, |lane| ((vector * len + lane) / 3) as u8),
    );
    for (gray, rgb) in gray.chunks(len).zip(rgb.chunks_mut(3 * len)) {
        let [gray] = load(simd, gray);
        let repeated = three(
            #[inline(always)]
            |vector| gray.swizzle_dyn(picks[vector]),
        );
        store::<S, 3>(repeated, rgb);
    }
}

/// The sum of the pixels' luma. With one channel, that is the sum of the bytes.
pub(crate) fn luma_sum(level: Level, order: ChannelOrder, pixels: &[u8], channels: usize) -> u64 {
    dispatch!(level, simd => luma_sum_with(simd, order, pixels, channels))
}

#[inline(always)]
fn luma_sum_with<S: Simd>(simd: S, order: ChannelOrder, pixels: &[u8], channels: usize) -> u64 {
    let planes = Planes::new(simd);
    let block = channels * S::u8s::LEN;
    let mut total = 0;
    // A 16-bit lane can hold the sum of 128 pairs of bytes.
    for run in pixels.chunks(128 * block) {
        let mut sums = S::u16s::splat(simd, 0);
        if channels == 1 {
            for gray in run.chunks(S::u8s::LEN) {
                sums += load::<S, 1>(simd, gray)[0].pairwise_widening_add();
            }
        } else {
            for rgb in run.chunks(Planes::<S>::BLOCK) {
                sums += luma::<S>(order, planes.load(rgb)).pairwise_widening_add();
            }
        }
        total += u64::from(sums.pairwise_widening_add().reduce_sum());
    }
    total
}

/// Computes the rounded luma of three channel vectors, entirely in 16-bit lanes.
///
/// The weights add up to 1, so luma is green plus a weighted sum of red − green and blue − green.
/// Each weight is split into `256 * high + low`, with `low` from −128 to 127, and the two parts are
/// summed separately so that neither sum overflows.
#[inline(always)]
pub(super) fn luma<S: Simd>(order: ChannelOrder, channels: [S::u8s; 3]) -> S::u8s {
    let [reds, greens, blues] = order.arrange(three(
        #[inline(always)]
        |channel| even_and_odd::<S>(channels[channel]),
    ));
    let high = |weight: i16| (weight + 128) >> 8;
    let low = |weight: i16| weight - 256 * high(weight);
    let mut sums = greens;
    for half in 0..2 {
        let red = (reds[half] - greens[half]).cast_signed();
        let blue = (blues[half] - greens[half]).cast_signed();
        let low_sum = red * low(RED_WEIGHT) + blue * low(BLUE_WEIGHT);
        let high_sum = red * high(RED_WEIGHT) + blue * high(BLUE_WEIGHT);
        sums[half] = (high_sum + (low_sum >> 8) + 128).cast_unsigned();
    }
    channels[1] + high_bytes::<S>(sums)
}
