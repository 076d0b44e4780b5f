//! Draws without replacement, by the method of Efraimidis and Spirakis.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
use std::sync::Arc;

use crate::memory::{self, Refused};
use crate::{Error, Generator, Indices};

/// Each sample finishes after an exponential time, at a rate of its weight. The order of finishing
/// is that of drawing one by one from those that are left.
pub(super) struct Race {
    /// The rate of each sample whose weight is above 0, and its index.
    runners: Vec<(f64, usize)>,
    places: usize,
}

impl Race {
    pub(super) fn new(weights: &[f64], heaviest: f64, places: usize) -> Result<Self, Error> {
        let drawable = weights.iter().zip(0..).filter(|&(&weight, _)| weight > 0.0);
        let runners = memory::collect(drawable.map(|(weight, index)| (weight / heaviest, index)))?;
        if runners.len() < places {
            return Err(Error::TooFewWeights { draws: places, drawable: runners.len() });
        }
        Ok(Self { runners, places })
    }

    pub(super) fn runners(self: Arc<Self>) -> Indices {
        Indices::computed(self.runners.len(), move |slots| {
            for slot in slots {
                *slot = self.runners[*slot].1;
            }
        })
    }

    /// The first to finish, in order.
    pub(super) fn run(&self, generator: &mut Generator) -> Result<Vec<usize>, Refused> {
        let finish = |&(rate, index): &(f64, usize)| {
            let between_0_and_1 = (generator.next_u64() >> 11 | 1) as f64 / (1_u64 << 53) as f64;
            let time = -ln(between_0_and_1) / rate;
            // Positive numbers compare as their bits do.
            u128::from(time.to_bits()) << 64 | index as u128
        };
        let mut finishes = memory::collect(self.runners.iter().map(finish))?;
        if self.places < finishes.len() {
            finishes.select_nth_unstable(self.places);
            finishes.truncate(self.places);
        }
        finishes.sort_unstable();
        memory::collect(finishes.iter().map(|&finish| finish as u64 as usize))
    }
}

/// The logarithm of a normal positive number. Unlike [`f64::ln`], it is the same on every platform.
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
