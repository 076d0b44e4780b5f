//! Keeping a sample's copies out of each other's batches.
//!
//! Copies have the same length, so sorting would gather them. Instead the epoch is divided into
//! layers that are batched apart: every sample's first copy, then every second copy, and so on.

use crate::Indices;
use crate::memory::{self, Refused};

/// The positions of each layer, in rising order. `samples` is how many the indices refer to.
pub(super) fn layers(indices: &Indices, samples: usize) -> Result<Vec<Vec<usize>>, Refused> {
    // An order that does not tell which samples it needs can stray. Its strays share a count.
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
