//! The kernel of `FaintNoise`.

use std::array;

use crate::Generator;

/// A word with 1 in each of its bytes.
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Subtracts 1 from each of `values` with probability 0.5, saturating at 0.
///
/// Each value consumes one random bit. The compiler auto-vectorises the loop for the baseline
/// instruction set.
pub(crate) fn decrement_half(mut generator: Generator, values: &mut [u8]) {
    for block in values.chunks_mut(u64::BITS as usize) {
        let bits = generator.next_u64();
        let noise: [_; 8] = array::from_fn(|shift| (bits >> shift & ONES).to_le_bytes());
        for (value, bit) in block.iter_mut().zip(noise.as_flattened()) {
            *value = value.saturating_sub(*bit);
        }
    }
}
