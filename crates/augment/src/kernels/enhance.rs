//! Pillow's `ImageEnhance` operations, which interpolate between an image and a degenerate (grey or
//! smoothed) version of it.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use resample_ops::simd::dispatch;

use super::ChannelOrder;
use super::gray::luma;
use super::lanes::{
    Planes, WIDEST, even_and_odd, load, pack_clamped, store, three, truncate, unpack, unpack_wide,
};

/// Pillow's `Image.blend`: `from` at a `factor` of 0 and `to` at 1, truncated but not yet
/// clamped. Pillow rounds the product before adding it, so a fused multiply-add would differ.
#[inline(always)]
fn blend_lanes<S: Simd>(from: S::f32s, to: S::f32s, factor: f32) -> S::i32s {
    // The factor is clamped to ±256 so that the conversion to integers cannot overflow. Any larger
    // factor would give the same bytes.
    truncate::<S>(from + (to - from) * factor.clamp(-256.0, 256.0))
}

/// Blends the constant `from` with each value. This is `ImageEnhance.Brightness` if `from` is 0, and
/// `ImageEnhance.Contrast` if it is the image's mean luma.
pub(crate) fn blend_from(level: Level, from: u8, factor: f32, source: &[u8], target: &mut [u8]) {
    dispatch!(level, simd => blend_from_with(simd, from, factor, source, target));
}

#[inline(always)]
fn blend_from_with<S: Simd>(simd: S, from: u8, factor: f32, source: &[u8], target: &mut [u8]) {
    let from = S::f32s::splat(simd, f32::from(from));
    for (source, target) in source.chunks(S::u8s::LEN).zip(target.chunks_mut(S::u8s::LEN)) {
        let [values] = load(simd, source);
        let blended = pack_clamped::<S>(
            #[inline(always)]
            |quarter| blend_lanes::<S>(from, unpack::<S>(values, quarter), factor),
        );
        store::<S, 1>([blended], target);
    }
}

/// `ImageEnhance.Color`, which blends each pixel with its luma.
pub(crate) fn saturate(
    level: Level,
    order: ChannelOrder,
    factor: f32,
    source: &[u8],
    target: &mut [u8],
) {
    dispatch!(level, simd => saturate_with(simd, order, factor, source, target));
}

#[inline(always)]
fn saturate_with<S: Simd>(
    simd: S,
    order: ChannelOrder,
    factor: f32,
    source: &[u8],
    target: &mut [u8],
) {
    Planes::new(simd).map(
        source,
        target,
        #[inline(always)]
        |channels| {
            let gray = luma::<S>(order, channels);
            three(
                #[inline(always)]
                |channel| blend_bytes::<S>(gray, channels[channel], factor),
            )
        },
    );
}

#[inline(always)]
fn blend_bytes<S: Simd>(from: S::u8s, to: S::u8s, factor: f32) -> S::u8s {
    pack_clamped::<S>(
        #[inline(always)]
        |quarter| blend_lanes::<S>(unpack::<S>(from, quarter), unpack::<S>(to, quarter), factor),
    )
}

/// `ImageEnhance.Sharpness`, which blends an image with its `ImageFilter.SMOOTH`. The outermost
/// rows and columns are copied.
pub(crate) fn sharpen(
    level: Level,
    factor: f32,
    source: &[u8],
    target: &mut [u8],
    width: usize,
    channels: usize,
) {
    let stride = width * channels;
    if width < 3 || source.len() < 3 * stride {
        return target.copy_from_slice(source);
    }
    // The image is filtered as one long row. That gives wrong values in the first and last columns,
    // which are restored from the source afterwards.
    let margin = stride + channels;
    let end = source.len() - margin;
    let inner = &mut target[margin..end];
    let sharpen_windows = |source: &[u8], inner: &mut [u8]| {
        dispatch!(level, simd => sharpen_with(simd, factor, source, inner, stride, channels));
    };
    if inner.len() >= WIDEST {
        sharpen_windows(source, inner);
    } else {
        // A tiny image is padded to fill one vector.
        let padded = [source, &[0; WIDEST]].concat();
        let mut vector = [0; WIDEST];
        sharpen_windows(&padded, &mut vector);
        inner.copy_from_slice(&vector[..inner.len()]);
    }
    target[..margin].copy_from_slice(&source[..margin]);
    target[end..].copy_from_slice(&source[end..]);
    for row_start in (2 * stride..end).step_by(stride) {
        let seam = row_start - channels..row_start + channels;
        target[seam.clone()].copy_from_slice(&source[seam]);
    }
}

/// Sets `inner[i]` to the sharpened centre of the 3×3 window whose top left corner is `source[i]`.
/// `inner` must be at least one vector long.
#[inline(always)]
fn sharpen_with<S: Simd>(
    simd: S,
    factor: f32,
    source: &[u8],
    inner: &mut [u8],
    stride: usize,
    channels: usize,
) {
    let len = S::u8s::LEN;
    for start in (0..inner.len()).step_by(len) {
        // The last vector overlaps the one before.
        let start = start.min(inner.len() - len);
        let window = &source[start..][..2 * (stride + channels) + len];
        // The smoothing kernel has weight 5/13 at the centre, and 1/13 at each neighbour.
        let centre = S::u8s::from_slice(simd, &window[stride + channels..][..len]);
        let mut sums = even_and_odd::<S>(centre);
        sums = [sums[0] << 2, sums[1] << 2];
        for row in 0..3 {
            for column in 0..3 {
                let bytes = &window[row * stride + column * channels..][..len];
                let [even, odd] = even_and_odd::<S>(S::u8s::from_slice(simd, bytes));
                sums = [sums[0] + even, sums[1] + odd];
            }
        }
        let sharpened = pack_clamped::<S>(
            #[inline(always)]
            |quarter| {
                // A multiple of 1/13 is never close to a rounding tie, so this rounds like Pillow's
                // floating-point sum.
                let smooth = (unpack_wide::<S>(sums, quarter) * (1.0 / 13.0)).round_ties_even();
                blend_lanes::<S>(smooth, unpack::<S>(centre, quarter), factor)
            },
        );
        sharpened.store_slice(&mut inner[start..][..len]);
    }
}
