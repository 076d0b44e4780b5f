//! Sums the taps of an output row a chunk at a time, keeping the partial sums in memory. This is
//! the path for outputs with very many taps, and for rows shorter than a vector.

use std::array;

use fearless_simd::prelude::*;

use super::steps::Steps;
use super::{Kernel, MAX_TAPS};
use crate::engine::COMPENSATION_INTERVAL;
use crate::simd::{self, LINE};

/// Adds the rows in `taps`, of `len` elements each, to the partial sums in `kept`. `first` is the
/// index of `taps[0]` among the output's taps.
pub(super) fn add<K: Kernel>(
    steps: Steps<K>,
    len: usize,
    first: usize,
    taps: &[&[u8]],
    weights: &[K::Group],
    kept: &mut [u8],
) {
    /// How many bytes ahead to prefetch. The hardware prefetcher cannot track this many rows.
    const AHEAD: usize = 4 * LINE;

    let (kernel, simd) = (steps.kernel, steps.kernel.simd());
    simd.vectorize(
        #[inline(always)]
        || {
            let is_short = taps.iter().any(|row| row.len() < steps.source_len());
            for (column, kept) in steps.columns(0).zip(kept.chunks_exact_mut(size_of::<K::Sums>()))
            {
                let mut sums = match (first, first % COMPENSATION_INTERVAL) {
                    (0, _) => kernel.start(),
                    (_, 0) => kernel.compensate(load(kernel, kept)),
                    _ => load(kernel, kept),
                };
                let start = column * K::SIZES.0;
                if is_short {
                    sums = add_padded(steps, sums, len * K::SIZES.0, taps, weights);
                } else {
                    for row in taps {
                        simd::prefetch(simd.level(), row, start + AHEAD, Steps::<K>::BYTES);
                    }
                    sums = steps.add_all(sums, taps, weights, start);
                }
                let places = kept.chunks_exact_mut(size_of::<K::Vector>());
                for (vector, place) in K::vectors(&mut sums).iter().zip(places) {
                    vector.to_bytes().store_slice(place);
                }
            }
        },
    );
}

/// Adds rows of `len` bytes, which is less than one step, by copying them into padded buffers.
#[inline(always)]
fn add_padded<K: Kernel>(
    steps: Steps<K>,
    mut sums: K::Sums,
    len: usize,
    taps: &[&[u8]],
    weights: &[K::Group],
) -> K::Sums {
    let mut padded = [[0; 4 * LINE]; MAX_TAPS];
    for (group, weights) in taps.chunks(K::TAPS).zip(weights) {
        for (copy, row) in padded.iter_mut().zip(group) {
            copy[..len].copy_from_slice(&row[..len]);
        }
        let rows = array::from_fn(|slot| &padded[slot.min(group.len() - 1)][..Steps::<K>::BYTES]);
        sums = steps.kernel.add(sums, rows, weights);
    }
    sums
}

pub(super) fn finish<K: Kernel>(steps: Steps<K>, kept: &[u8], target: &mut [u8]) {
    steps.kernel.simd().vectorize(
        #[inline(always)]
        || {
            let len = target.len().min(K::Bytes::LEN);
            for (column, kept) in steps.columns(0).zip(kept.chunks_exact(size_of::<K::Sums>())) {
                let results = steps.kernel.finish(load(steps.kernel, kept));
                target[column * K::SIZES.1..][..len].copy_from_slice(&results.as_slice()[..len]);
            }
        },
    );
}

#[inline(always)]
fn load<K: Kernel>(kernel: K, kept: &[u8]) -> K::Sums {
    let mut sums = kernel.start();
    let places = kept.chunks_exact(size_of::<K::Vector>());
    for (vector, place) in K::vectors(&mut sums).iter_mut().zip(places) {
        *vector = Bytes::from_bytes(SimdBase::from_slice(kernel.simd(), place));
    }
    sums
}
