//! Draws with replacement, by Walker's alias method.

use std::hint::select_unpredictable;
use std::iter;
use std::sync::Arc;

use crate::Indices;
use crate::memory::{self, OutOfMemory};

/// The probability mass of one column of the table. Masses are integers, so that dividing them
/// among the columns is exact.
const FULL: u64 = 1 << 32;

/// An alias table, with one column for each sample. A draw picks a column and a 32-bit height, both
/// uniformly. It returns the column's own sample if the height is below the column's threshold (its
/// low 32 bits), and otherwise the column's alias (its high 32 bits).
pub(super) struct AliasTable(Vec<u64>);

impl AliasTable {
    pub(super) fn new(weights: &[f64], max_weight: f64) -> Result<Self, OutOfMemory> {
        let mut table = masses(weights, max_weight)?;
        let (samples, light_count) = light_then_heavy(&table)?;
        let (light, heavy) = samples.split_at(light_count);
        let column = |threshold: u64, alias: u32| u64::from(alias) << 32 | threshold;

        // A sample is light if its mass is less than a column's, and otherwise heavy. Each heavy
        // sample in turn fills up light columns as their alias, until it has become light itself
        // and the next one fills up its column. The masses add up exactly, so there always is a
        // next one.
        let mut heavy = heavy.iter().copied();
        let Some(mut donor) = heavy.next() else { return Ok(Self(table)) };
        let mut left = table[donor as usize];
        for &sample in light {
            let mass = table[sample as usize];
            table[sample as usize] = column(mass, donor);
            left -= FULL - mass;
            while left < FULL
                && let Some(next) = heavy.next()
            {
                table[donor as usize] = column(left, next);
                (donor, left) = (next, table[next as usize] - (FULL - left));
            }
        }
        for full in heavy.chain([donor]) {
            table[full as usize] = column(0, full);
        }
        Ok(Self(table))
    }

    /// Replaces each position in `slots` by a sample, drawn with the random word
    /// `random(position)`.
    pub(super) fn draw(&self, slots: &mut [usize], random: impl Fn(usize) -> u64) {
        const BLOCK: usize = 256;
        // The table is read in a loop of its own, so that many cache misses overlap.
        for block in slots.chunks_mut(BLOCK) {
            let mut heights = [0; BLOCK];
            for (slot, height) in block.iter_mut().zip(&mut heights) {
                let product = u128::from(random(*slot)) * self.0.len() as u128;
                (*slot, *height) = ((product >> 64) as usize, (product >> 32) as u32);
            }
            for (slot, &height) in block.iter_mut().zip(&heights) {
                *slot = self.pick(*slot, height);
            }
        }
    }

    #[inline]
    fn pick(&self, sample: usize, height: u32) -> usize {
        let column = self.0[sample];
        select_unpredictable(height < column as u32, sample, (column >> 32) as usize)
    }

    /// Lists every sample that can be drawn, possibly more than once.
    pub(super) fn outcomes(self: Arc<Self>) -> Indices {
        Indices::computed(2 * self.0.len(), move |slots| {
            for slot in slots {
                *slot = self.pick(*slot / 2, [0, u32::MAX][*slot % 2]);
            }
        })
    }
}

/// Scales the weights to integers whose mean is [`FULL`]. The running total is rounded rather than
/// each weight, so that errors do not accumulate and a weight of 0 gets a mass of 0.
fn masses(weights: &[f64], max_weight: f64) -> Result<Vec<u64>, OutOfMemory> {
    // Dividing by the largest weight keeps the sum from overflowing.
    let shares = || weights.iter().map(|weight| weight / max_weight);
    let total = weights.len() as u64 * FULL;
    let scale = total as f64 / shares().sum::<f64>();
    let (mut running, mut given) = (0.0, 0);
    let mass = |share| {
        running += share;
        let before = given;
        given = total.min((running * scale) as u64);
        given - before
    };
    let mut masses = memory::collect(shares().map(mass))?;
    if let Some(sample) = weights.iter().position(|&weight| weight == max_weight) {
        masses[sample] += total - given;
    }
    Ok(masses)
}

/// Partitions the samples: first those whose mass is below [`FULL`], then the others. Also returns
/// the size of the first group.
fn light_then_heavy(masses: &[u64]) -> Result<(Vec<u32>, usize), OutOfMemory> {
    let mut samples = memory::collect(iter::repeat_n(0, masses.len()))?;
    let (mut light, mut heavy) = (0, masses.len());
    for (sample, &mass) in (0..).zip(masses) {
        // Writing to both ends, and advancing only one, avoids an unpredictable branch.
        (samples[light], samples[heavy - 1]) = (sample, sample);
        light += usize::from(mass < FULL);
        heavy -= usize::from(mass >= FULL);
    }
    Ok((samples, light))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_columns_add_up_to_each_samples_mass() {
        let ramp: Vec<f64> = (0..1000).map(|step| f64::from(step % 37).powi(3)).collect();
        let tables: [&[f64]; 5] =
            [&[0.1; 7], &[0.0, 5e-324, 0.0], &[f64::MAX, 0.0, f64::MAX, 1.0], &[2.0], &ramp];
        for weights in tables {
            let max_weight = weights.iter().copied().fold(0.0, f64::max);
            let mut found = vec![0; weights.len()];
            let AliasTable(columns) = AliasTable::new(weights, max_weight).unwrap();
            for (sample, column) in columns.into_iter().enumerate() {
                found[sample] += column % FULL;
                found[(column / FULL) as usize] += FULL - column % FULL;
            }
            let sum: f64 = weights.iter().map(|weight| weight / max_weight).sum();
            for (&mass, weight) in found.iter().zip(weights) {
                let exact = weight / max_weight / sum * (weights.len() as u64 * FULL) as f64;
                assert!((mass as f64 - exact).abs() <= 2.0 && (mass == 0 || *weight > 0.0));
            }
        }
    }
}
