//! From a table's weights to the groups that a kernel takes.

use std::mem;

use fearless_simd::Simd;

use super::down::MAX_TAPS;
use crate::{Error, memory};

/// Gives each of the `outputs` the same number of `groups`, of `taps` each. `weights` has each
/// one's own, and how many spare taps go before them. A spare tap weighs 0.
pub(crate) fn pack<'a, G: Copy>(
    simd: impl Simd,
    [outputs, groups, taps]: [usize; 3],
    mut weights: impl Iterator<Item = (usize, &'a [f64])>,
    pack: impl Fn([f64; MAX_TAPS]) -> G + Copy,
) -> Result<Vec<G>, Error> {
    /// Groups that are laid out before they are packed, in a loop that becomes vector code.
    const AT_A_TIME: usize = 128;

    let mut packed = memory::filled(&[outputs, groups], pack([0.0; MAX_TAPS]))?;
    let together = (AT_A_TIME / groups).clamp(1, outputs);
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
