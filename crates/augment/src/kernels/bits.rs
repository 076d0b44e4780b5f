//! Solarising and posterising. They are bit operations, and so faster than a look-up table.
//!
//! The loops are scalar code that the compiler auto-vectorises for each instruction set.

use fearless_simd::Level;
use resample_ops::simd::dispatch;

/// Copies `source` to `target`, inverting the values that are at least `threshold`.
pub(crate) fn invert_from(level: Level, threshold: u8, source: &[u8], target: &mut [u8]) {
    dispatch!(level, _ => {
        for (result, &value) in target.iter_mut().zip(source) {
            *result = if value < threshold { value } else { !value };
        }
    });
}

/// Copies `source` to `target`, keeping only the bits that are set in `mask`.
pub(crate) fn keep_bits(level: Level, mask: u8, source: &[u8], target: &mut [u8]) {
    dispatch!(level, _ => {
        for (result, &value) in target.iter_mut().zip(source) {
            *result = value & mask;
        }
    });
}
