//! Gives every epoch the same number of token batches.
//!
//! Training frameworks read a sampler's length once, and stop every epoch after that many batches.
//! So the number is fixed when the sampler is built, a little above what epoch 0 needs. An epoch
//! that needs fewer batches splits some of them in two.

use super::packing::{Effort, Packer};
use crate::{Error, Order};

/// How many batches every epoch of `order` gets.
pub(super) fn constant_count(packer: &Packer, order: &dyn Order) -> Result<usize, Error> {
    let indices = order.try_epoch(0)?.truncated(order.len());
    let first = packer.pack(&indices, Effort::Pools(packer.pool_size))?.batches;

    // The first margin covers each pool's last batch, which is only partly filled, by an amount
    // that varies between epochs.
    let pools = order.len().div_ceil(packer.pool_size);
    let pool_margin = if packer.is_packed {
        // Packed batches also each leave a few tokens unused, which adds a term. With a single pool
        // the last batch hardly varies, so one pool is not counted.
        2 * (pools.saturating_sub(1) + first.len() / 1024).isqrt()
    } else {
        2 * pools.isqrt()
    };
    let deviation = match (order.has_same_samples(), packer.is_packed) {
        (true, _) => 0.0,
        (false, true) => deviation(indices.iter().map(|index| packed_share(packer, index))),
        (false, false) => {
            deviation(first.iter().flat_map(|it| it.clone().map(|_| 1.0 / it.len() as f64)))
        }
    };
    // The second margin covers orders that draw different samples in each epoch. The difference
    // between an epoch's count and epoch 0's has √2 times this standard deviation, so a margin of 7
    // × `deviation` is about 5 sigma. Fewer than one epoch in a million exceeds it.
    let draw_margin = (7.0 * deviation).ceil() as usize;
    let count = first.len() + pool_margin.min(first.len() / 100).max(draw_margin);
    if !packer.is_packed {
        return Ok(count);
    }
    // Bin packing is a heuristic, so the fallback (`Effort::Tightest`) may need more batches than
    // the normal packing. The count must allow for it.
    Ok(count.max(packer.pack(&indices, Effort::Tightest)?.batches.len()))
}

/// The fraction of a packed batch that sample `index` takes up.
fn packed_share(packer: &Packer, index: usize) -> f64 {
    let of_tokens = packer.padded(packer.length(index)) as f64 / packer.max_tokens as f64;
    of_tokens.clamp(1.0 / packer.max_batch_size as f64, 1.0)
}

/// The standard deviation of the number of batches, if every epoch draws its samples anew. That
/// number is the sum over the samples of each one's share of its batch.
fn deviation(shares: impl Iterator<Item = f64>) -> f64 {
    let add =
        |(count, sum, squares), share: f64| (count + 1.0, sum + share, squares + share * share);
    let (count, sum, squares) = shares.fold((0.0, 0.0, 0.0), add);
    (squares - sum * sum / f64::max(count, 1.0)).max(0.0).sqrt()
}
