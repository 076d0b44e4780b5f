//! Helpers that the sampling tests share.

#![allow(dead_code, reason = "each test binary uses only some of these items")]

use sampling::{Batch, Generator, Shard};

pub(crate) fn shards(world_size: usize) -> impl Iterator<Item = Shard> {
    (0..world_size).map(move |rank| Shard::new(rank, world_size).unwrap())
}

pub(crate) fn indices(epoch: impl Iterator<Item = Batch>) -> Vec<Vec<usize>> {
    epoch.map(|batch| batch.indices().to_vec()).collect()
}

/// Random numbers from 1 to `most`, skewed towards small values as real lengths and aspect ratios
/// are.
pub(crate) fn skewed(len: usize, most: f64) -> Vec<f64> {
    let mut generator = Generator::for_sample(0, 0, len);
    let skew = |unit: f64| 1.0 + (most - 1.0) * unit * unit * unit;
    (0..len).map(|_| skew(generator.between(0.0, 1.0))).collect()
}

pub(crate) fn lengths(len: usize, most: usize) -> Vec<usize> {
    skewed(len, most as f64).into_iter().map(|length| length as usize).collect()
}
