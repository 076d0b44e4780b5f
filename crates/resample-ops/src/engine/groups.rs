//! Converts a table's `f64` weights into the packed groups of taps that a SIMD kernel multiplies
//! by.

use std::mem;

use fearless_simd::Simd;

use crate::{Error, memory};

/// The most taps that any kernel has in a group. Generic code cannot use a kernel's own count as an
/// array length.
pub(crate) const MAX_TAPS: usize = 4;

/// Packs the weights of each of `outputs` into `groups` groups of `taps` taps, padded with zeros.
/// For each output, `weights` yields the number of zeros to put in front, and the weights.
pub(crate) fn pack<'a, G: Copy>(
    simd: impl Simd,
    [outputs, groups, taps]: [usize; 3],
    mut weights: impl Iterator<Item = (usize, &'a [f64])>,
    pack: impl Fn([f64; MAX_TAPS]) -> G + Copy,
) -> Result<Vec<G>, Error> {
    /// The number of groups to gather before packing them in one auto-vectorised loop.
    const BATCH: usize = 128;

    let mut packed = memory::filled(&[outputs, groups], pack([0.0; MAX_TAPS]))?;
    let together = (BATCH / groups).clamp(1, outputs);
    let mut laid = memory::zeroed::<[f64; MAX_TAPS]>(&[together, groups])?;
    for packed in packed.chunks_mut(laid.len()) {
        for (slots, (spare, own)) in laid.chunks_exact_mut(groups).zip(&mut weights) {
            let (mut group, mut tap) =
                if spare == 0 { (0, 0) } else { (spare / taps, spare % taps) };
            for &weight in own {
                slots[group][tap % MAX_TAPS] = weight;
                (group, tap) = if tap + 1 == taps { (group + 1, 0) } else { (group, tap + 1) };
            }
        }
        let laid = laid.as_mut_slice();
        simd.vectorize(
            #[inline(always)]
            move || {
                for (packed, laid) in packed.iter_mut().zip(laid) {
                    *packed = pack(mem::take(laid));
                }
            },
        );
    }
    Ok(packed)
}
