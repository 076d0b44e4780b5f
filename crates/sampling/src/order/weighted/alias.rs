//! Draws with replacement, by Walker's alias method.

use std::hint::select_unpredictable;
use std::iter;
use std::sync::Arc;

use crate::Indices;
use crate::memory::{self, Refused};

/// The mass of one column. Masses are whole numbers, so that they are shared out exactly.
const FULL: u64 = 1 << 32;

/// A column for each sample, all equally likely. A column gives its own sample below a threshold,
/// which is its low half, and otherwise the alias in its high half.
pub(super) struct AliasTable(Vec<u64>);

impl AliasTable {
    pub(super) fn new(weights: &[f64], heaviest: f64) -> Result<Self, Refused> {
        let mut table = masses(weights, heaviest)?;
        let (samples, light_count) = light_then_heavy(&table)?;
        let (light, heavy) = samples.split_at(light_count);
        let column = |threshold: u64, alias: u32| u64::from(alias) << 32 | threshold;

        // One heavy sample after another tops up light columns. Once it is light itself, the next
        // tops it up. The masses add up exactly, so there is always a next.
        let mut heavy = heavy.iter().copied();
        let Some(mut giver) = heavy.next() else { return Ok(Self(table)) };
        let mut left = table[giver as usize];
        for &sample in light {
            let mass = table[sample as usize];
            table[sample as usize] = column(mass, giver);
            left -= FULL - mass;
            while left < FULL
                && let Some(next) = heavy.next()
            {
                table[giver as usize] = column(left, next);
                (giver, left) = (next, table[next as usize] - (FULL - left));
            }
        }
        for full in heavy.chain([giver]) {
            table[full as usize] = column(0, full);
        }
        Ok(Self(table))
    }

    /// Replaces each slot by the sample that its `random` word picks.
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

    /// Every sample that can be drawn, at least once.
    pub(super) fn outcomes(self: Arc<Self>) -> Indices {
        Indices::computed(2 * self.0.len(), move |slots| {
            for slot in slots {
                *slot = self.pick(*slot / 2, [0, u32::MAX][*slot % 2]);
            }
        })
    }
}

/// The weights as whole numbers that average [`FULL`]. Rounding the running total, and not each
/// weight, keeps the errors from adding up and leaves a weight of 0 with nothing.
fn masses(weights: &[f64], heaviest: f64) -> Result<Vec<u64>, Refused> {
    // As shares of the heaviest, no weights are too large to add.
    let shares = || weights.iter().map(|weight| weight / heaviest);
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
    if let Some(sample) = weights.iter().position(|&weight| weight == heaviest) {
        masses[sample] += total - given;
    }
    Ok(masses)
}

/// The samples that do not fill their column and then the others, and how many the first are.
fn light_then_heavy(masses: &[u64]) -> Result<(Vec<u32>, usize), Refused> {
    let mut samples = memory::collect(iter::repeat_n(0, masses.len()))?;
    let (mut light, mut heavy) = (0, masses.len());
    for (sample, &mass) in (0..).zip(masses) {
        // Writing both ends spares a branch that no processor could predict.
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
    fn columns_share_out_each_mass_exactly() {
        let ramp: Vec<f64> = (0..1000).map(|step| f64::from(step % 37).powi(3)).collect();
        let tables: [&[f64]; 5] =
            [&[0.1; 7], &[0.0, 5e-324, 0.0], &[f64::MAX, 0.0, f64::MAX, 1.0], &[2.0], &ramp];
        for weights in tables {
            let heaviest = weights.iter().copied().fold(0.0, f64::max);
            let mut found = vec![0; weights.len()];
            let AliasTable(columns) = AliasTable::new(weights, heaviest).unwrap();
            for (sample, column) in columns.into_iter().enumerate() {
                found[sample] += column % FULL;
                found[(column / FULL) as usize] += FULL - column % FULL;
            }
            let sum: f64 = weights.iter().map(|weight| weight / heaviest).sum();
            for (&mass, weight) in found.iter().zip(weights) {
                let exact = weight / heaviest / sum * (weights.len() as u64 * FULL) as f64;
                assert!((mass as f64 - exact).abs() <= 2.0 && (mass == 0 || *weight > 0.0));
            }
        }
    }
}
