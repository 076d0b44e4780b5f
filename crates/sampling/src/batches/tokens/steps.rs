//! Giving every epoch the same number of token batches.
//!
//! Frameworks read a sampler's length once and stop each epoch there. So the number is fixed when
//! the sampler is built, a little above what epoch 0 needs, and epochs that need fewer split some.

use std::ops::Range;

use crate::memory::{self, Refused};

/// How many batches every epoch gets, given the batches that epoch 0 needs and its number of pools.
pub(super) fn constant_count(
    first: &[Range<usize>],
    pools: usize,
    has_same_samples: bool,
) -> usize {
    // Each pool ends in a batch that is partly filled, by an amount that varies between epochs.
    let for_pools = (2 * pools.isqrt()).min(first.len() / 100);
    let for_draws = if has_same_samples { 0.0 } else { 7.0 * deviation(first) };
    first.len() + for_pools.max(for_draws.ceil() as usize)
}

/// The standard deviation of the number of batches, if every epoch draws its samples anew. That
/// number is the sum over the samples of each one's share of its batch. Seven deviations are five
/// of the difference between two epochs, which is passed less than once in a million.
fn deviation(batches: &[Range<usize>]) -> f64 {
    let samples = batches.last().map_or(1, |batch| batch.end) as f64;
    let squares: f64 = batches.iter().map(|batch| 1.0 / batch.len() as f64).sum();
    let count = batches.len() as f64;
    (squares - count * count / samples).max(0.0).sqrt()
}

/// Halves batches from the first on, until there are `count` or each has a single sample.
pub(super) fn split_to(batches: &mut Vec<Range<usize>>, count: usize) -> Result<(), Refused> {
    let mut before = 0;
    while before < batches.len() && batches.len() < count {
        before = batches.len();
        for number in 0..before {
            let Range { start, end } = batches[number];
            if end - start > 1 && batches.len() < count {
                let middle = start.midpoint(end);
                batches[number].end = middle;
                memory::push(batches, middle..end)?;
            }
        }
    }
    Ok(())
}
