//! Draws without replacement, by the method of Efraimidis and Spirakis.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
use std::sync::Arc;

use crate::memory::{self, OutOfMemory};
use crate::{Error, Generator, Indices};

/// Gives each sample a random key, exponentially distributed with its weight as the rate, and takes
/// the samples with the smallest keys. This is equivalent to drawing one sample at a time from
/// those that remain.
pub(super) struct DistinctDraws {
    /// The rate of each sample whose weight is above 0, and its index.
    candidates: Vec<(f64, usize)>,
    draws: usize,
}

impl DistinctDraws {
    pub(super) fn new(weights: &[f64], max_weight: f64, draws: usize) -> Result<Self, Error> {
        let drawable = weights.iter().zip(0..).filter(|&(&weight, _)| weight > 0.0);
        let candidates =
            memory::collect(drawable.map(|(weight, index)| (weight / max_weight, index)))?;
        if candidates.len() < draws {
            return Err(Error::TooFewWeights { draws, drawable: candidates.len() });
        }
        Ok(Self { candidates, draws })
    }

    /// Lists every sample that can be drawn.
    pub(super) fn outcomes(self: Arc<Self>) -> Indices {
        Indices::computed(self.candidates.len(), move |slots| {
            for slot in slots {
                *slot = self.candidates[*slot].1;
            }
        })
    }

    /// Draws one epoch: the samples with the smallest keys, in the order of their keys.
    pub(super) fn draw(&self, generator: &mut Generator) -> Result<Vec<usize>, OutOfMemory> {
        let entry = |&(rate, index): &(f64, usize)| {
            let between_0_and_1 = (generator.next_u64() >> 11 | 1) as f64 / (1_u64 << 53) as f64;
            let key = -ln(between_0_and_1) / rate;
            // Positive floats sort as their bit patterns do, so key and index pack into one
            // integer.
            u128::from(key.to_bits()) << 64 | index as u128
        };
        let mut entries = memory::collect(self.candidates.iter().map(entry))?;
        if self.draws < entries.len() {
            entries.select_nth_unstable(self.draws);
            entries.truncate(self.draws);
        }
        entries.sort_unstable();
        memory::collect(entries.iter().map(|&entry| entry as u64 as usize))
    }
}

/// The natural logarithm of a positive number that is not subnormal. Unlike [`f64::ln`], it gives
/// the same bits on every platform.
fn ln(number: f64) -> f64 {
    let exponent = (number.to_bits() as i64 - FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let near_1 = f64::from_bits((number.to_bits() as i64 - (exponent << 52)) as u64);
    // ln x = 2 artanh((x - 1) / (x + 1)), whose series is short for x near 1.
    let ratio = (near_1 - 1.0) / (near_1 + 1.0);
    let terms = [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0];
    let series = terms.iter().fold(0.0, |sum, odd| sum * (ratio * ratio) + 1.0 / odd);
    exponent as f64 * LN_2 + 2.0 * ratio * series
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_is_good_to_eleven_digits() {
        let numbers = (1..1000).map(|step| f64::from(step) / 1000.0).chain([1e-16, 1.0 - 1e-16]);
        for number in numbers {
            assert!((super::ln(number) / number.ln() - 1.0).abs() < 1e-11, "{number}");
        }
    }
}
