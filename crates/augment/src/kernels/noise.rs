//! Noise of one level.

use std::array;

use crate::Generator;

/// A word with 1 in each of its bytes.
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Takes 1 off each of the `levels` with a chance of a half, and stops at 0.
///
/// Each uses one random bit. The compiler vectorises the loop for the baseline processor.
pub(crate) fn decrement_half(mut generator: Generator, levels: &mut [u8]) {
    for block in levels.chunks_mut(u64::BITS as usize) {
        let bits = generator.next_u64();
        let noise: [_; 8] = array::from_fn(|shift| (bits >> shift & ONES).to_le_bytes());
        for (level, bit) in block.iter_mut().zip(noise.as_flattened()) {
            *level = level.saturating_sub(*bit);
        }
    }
}
