//! Keeps the copies of a repeated sample in different batches.
//!
//! Copies have the same length, so sorting by length would put them in one batch. To prevent that,
//! the epoch is divided into layers that are batched separately: the first copy of every sample,
//! then the second copy of every sample, and so on.

use crate::Indices;
use crate::memory::{self, OutOfMemory};

/// The positions in each layer, in ascending order. `samples` is the number of samples in the data.
pub(super) fn layers(indices: &Indices, samples: usize) -> Result<Vec<Vec<usize>>, OutOfMemory> {
    // A custom order may yield indices that are out of range. They all share one extra counter.
    let mut copies_seen = memory::collect((0..=samples).map(|_| 0_u32))?;
    let mut layers = Vec::new();
    for (position, index) in indices.iter().enumerate() {
        let seen = &mut copies_seen[index.min(samples)];
        if *seen as usize == layers.len() {
            memory::push(&mut layers, Vec::new())?;
        }
        memory::push(&mut layers[*seen as usize], position)?;
        *seen += 1;
    }
    Ok(layers)
}
