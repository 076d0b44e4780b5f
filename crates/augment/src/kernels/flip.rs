//! Horizontal flipping.

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16};
use resample_ops::simd::dispatch;

/// For each (source, target) pair of `rows`, writes the source's pixels from last to first.
pub(crate) fn flip_rows<'a>(
    level: Level,
    channels: usize,
    rows: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
) {
    match channels {
        1 => dispatch!(level, simd => flip::<_, 1>(simd, rows)),
        3 => dispatch!(level, simd => flip::<_, 3>(simd, rows)),
        _ => dispatch!(level, simd => flip::<_, 4>(simd, rows)),
    }
}

#[inline(always)]
fn flip<'a, S: Simd, const CHANNELS: usize>(
    simd: S,
    rows: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
) {
    for (source, target) in rows {
        let (source, target) = flip_vectors::<S, S::u8s, CHANNELS>(simd, source, target);
        let (source, target) = flip_vectors::<S, u8x16<S>, CHANNELS>(simd, source, target);
        let pixels = source.as_chunks::<CHANNELS>().0.iter().rev();
        for (target, pixel) in target.as_chunks_mut().0.iter_mut().zip(pixels) {
            *target = *pixel;
        }
    }
}

/// Flips as many whole vectors as fit, and returns the unprocessed parts of `source` and `target`.
/// A vector may end in part of a pixel, whose bytes the next store overwrites.
#[inline(always)]
fn flip_vectors<
    'a,
    S: Simd,
    V: SimdBase<S, Element = u8, ByteVector = V>,
    const CHANNELS: usize,
>(
    simd: S,
    mut source: &'a [u8],
    target: &'a mut [u8],
) -> (&'a [u8], &'a mut [u8]) {
    let mut target = &mut target[..source.len()];
    let step = V::LEN / CHANNELS * CHANNELS;
    let picks = V::from_fn(simd, |lane| {
        (V::LEN + lane % CHANNELS).saturating_sub((lane / CHANNELS + 1) * CHANNELS) as u8
    });
    while source.len() >= V::LEN {
        let last = V::from_slice(simd, &source[source.len() - V::LEN..]);
        last.swizzle_dyn(picks).store_slice(&mut target[..V::LEN]);
        source = &source[..source.len() - step];
        target = &mut target[step..];
    }
    (source, target)
}
