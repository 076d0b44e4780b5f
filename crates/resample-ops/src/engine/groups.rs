//! Converts a table's `f64` weights into the packed groups of taps that a SIMD kernel multiplies
//! by.

use bytemuck::Pod;
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::{Error, memory};

/// The most taps that any kernel has in a group. Generic code cannot use a kernel's own count as an
/// array length.
pub(crate) const MAX_TAPS: usize = 4;

/// The number of outputs that are packed at once.
const BATCH: usize = 8;

/// The weights of one group of taps for a batch of outputs: a vector for each tap.
pub(crate) type Batch<S> = [f64x8<S>; MAX_TAPS];

/// The most words that any kernel packs a group into.
const MAX_WORDS: usize = 4;

/// A [`Batch`] in a kernel's own format: each word of the group, for each output.
pub(crate) type Packed<W> = [[W; BATCH]; MAX_WORDS];

/// Packs `weights`, which are in the order of [`Table::weights`](crate::table::Table::weights).
///
/// The taps of each of the `outputs` are split into groups of `taps`, the last padded with zeros.
/// `pack` turns each group into a number of `words`. The result has one plane of `outputs` words
/// for each word of each group.
pub(crate) fn pack_planes<S: Simd, W: Pod>(
    simd: S,
    weights: &[f64],
    [outputs, taps, words]: [usize; 3],
    pack: impl Fn(Batch<S>, &mut Packed<W>),
) -> Result<Vec<W>, Error> {
    let len = weights.len().div_ceil(outputs * taps) * words * outputs;
    let mut planes = memory::zeroed(&[len + BATCH])?;
    simd.vectorize(
        #[inline(always)]
        || {
            for (group, weights) in weights.chunks(outputs * taps).enumerate() {
                let planes = &mut planes[group * words * outputs..];
                // The last batch of outputs spills into the next plane. It is therefore written
                // first, so that the next plane's own words overwrite the excess.
                for first in (0..outputs.div_ceil(BATCH)).rev().map(|batch| batch * BATCH) {
                    let mut batch = [f64x8::splat(simd, 0.0); MAX_TAPS];
                    for (tap, vector) in batch.iter_mut().enumerate() {
                        match weights.get(tap * outputs + first..).unwrap_or_default() {
                            [] => {}
                            rest if rest.len() < BATCH => *vector = padded(rest).simd_into(simd),
                            rest => *vector = f64x8::from_slice(simd, &rest[..BATCH]),
                        }
                    }
                    let mut packed = [[W::zeroed(); BATCH]; MAX_WORDS];
                    pack(batch, &mut packed);
                    for (word, packed) in packed.iter().enumerate().filter(|it| it.0 < words) {
                        planes[word * outputs + first..][..BATCH].copy_from_slice(packed);
                    }
                }
            }
        },
    );
    planes.truncate(len);
    Ok(planes)
}

/// Reorders `planes` from [`pack_planes`], so that all the words of one output are adjacent.
pub(crate) fn by_output<W: Pod>(planes: &[W], outputs: usize) -> Result<Vec<W>, Error> {
    let (mut words, count) = (memory::zeroed(&[planes.len()])?, planes.len() / outputs);
    for (number, plane) in planes.chunks_exact(outputs).enumerate() {
        for (own, &word) in words.chunks_exact_mut(count).zip(plane) {
            own[number] = word;
        }
    }
    Ok(words)
}

#[cold]
fn padded(weights: &[f64]) -> [f64; BATCH] {
    let mut padded = [0.0; BATCH];
    padded[..weights.len()].copy_from_slice(weights);
    padded
}
