//! The kernel of `FaintNoise`.

use std::array;

use crate::Generator;

/// A word with 1 in each of its bytes.
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Copies `source` to `target`, subtracting 1 from each value with probability 0.5. Zero stays zero.
///
/// Each value consumes one random bit. The compiler auto-vectorises the loop for the baseline
/// instruction set.
pub(crate) fn decrement_half(mut generator: Generator, source: &[u8], target: &mut [u8]) {
    let block = u64::BITS as usize;
    for (from, to) in source.chunks(block).zip(target.chunks_mut(block)) {
        let bits = generator.next_u64();
        let noise: [_; 8] = array::from_fn(|shift| (bits >> shift & ONES).to_le_bytes());
        for ((result, value), bit) in to.iter_mut().zip(from).zip(noise.as_flattened()) {
            *result = value.saturating_sub(*bit);
        }
    }
}
