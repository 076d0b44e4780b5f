//! Per-channel histograms, minima and maxima.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use resample_ops::simd::dispatch;

use super::lanes::{Planes, load};

/// Counts each value in each channel. With one channel, the other two histograms are zero.
pub(crate) fn histograms(pixels: &[u8], channels: usize) -> [[u64; 256]; 3] {
    // Neighbouring values are often equal, and incrementing one counter twice in a row stalls on
    // store forwarding. So byte `i` goes to counter `i % WAYS` of its value.
    const WAYS: usize = 6;
    let mut totals = [[0; 256]; 3];
    // The counters are 32 bits wide, which is faster. A run is too short to overflow them.
    for run in pixels.chunks(WAYS << 28) {
        let mut counts = [[0_u32; WAYS]; 256];
        let (groups, rest) = run.as_chunks::<WAYS>();
        for group in groups {
            for way in 0..WAYS {
                counts[usize::from(group[way])][way] += 1;
            }
        }
        for (way, &value) in rest.iter().enumerate() {
            counts[usize::from(value)][way] += 1;
        }
        for way in 0..WAYS {
            for (total, counts) in totals[way % channels].iter_mut().zip(&counts) {
                *total += u64::from(counts[way]);
            }
        }
    }
    totals
}

/// Returns the (minimum, maximum) of each channel. With one channel, the other two are `(255, 0)`.
pub(crate) fn extremes(level: Level, pixels: &[u8], channels: usize) -> [(u8, u8); 3] {
    dispatch!(level, simd => extremes_with(simd, pixels, channels))
}

#[inline(always)]
fn extremes_with<S: Simd>(simd: S, pixels: &[u8], channels: usize) -> [(u8, u8); 3] {
    let blocks = pixels.chunks_exact(Planes::<S>::BLOCK);
    let rest = blocks.remainder();
    let mut least = [S::u8s::splat(simd, u8::MAX); 3];
    let mut greatest = [S::u8s::splat(simd, 0); 3];
    for block in blocks {
        let vectors = load::<S, 3>(simd, block);
        for index in 0..3 {
            least[index] = least[index].min(vectors[index]);
            greatest[index] = greatest[index].max(vectors[index]);
        }
    }
    let planes = Planes::new(simd);
    let least = planes.split(least);
    let greatest = planes.split(greatest);
    let mut ranges = [(u8::MAX, 0); 3];
    let mut include = |index: usize, low: u8, high: u8| {
        let range = &mut ranges[if channels == 1 { 0 } else { index % 3 }];
        *range = (low.min(range.0), high.max(range.1));
    };
    for index in 0..3 {
        include(index, least[index].reduce_min(), greatest[index].reduce_max());
    }
    for (index, &value) in rest.iter().enumerate() {
        include(index, value, value);
    }
    ranges
}
