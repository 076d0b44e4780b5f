//! Weighted random sampling, with or without replacement.

mod alias;
mod distinct;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use alias::AliasTable;
use distinct::DistinctDraws;

use super::check_stored;
use crate::error::check_entries;
use crate::generator::{Purpose, split_mix};
use crate::memory::OutOfMemory;
use crate::settings::Digest;
use crate::{Error, Generator, Indices, Order, Settings};

/// Builds [`Draws`] of samples in proportion to their weights.
///
/// ```
/// use sampling::{Order, Weighted};
///
/// let order = Weighted::new(&[0.0, 3.0, 1.0]).num_samples(1000).seed(7).build()?;
/// let ones = order.epoch(0).iter().filter(|&index| index == 1).count();
/// assert!((700..800).contains(&ones));
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Weighted<'a> {
    weights: Cow<'a, [f64]>,
    num_samples: usize,
    replacement: bool,
    seed: u64,
}

impl<'a> Weighted<'a> {
    /// Starts with as many draws as there are `weights`, with replacement, and with seed 0.
    pub fn new(weights: impl Into<Cow<'a, [f64]>>) -> Self {
        let weights = weights.into();
        Self { num_samples: weights.len(), weights, replacement: true, seed: 0 }
    }

    /// Weights the samples so that every class among their `labels` is equally likely.
    pub fn balanced(labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        let (mut classes, mut counts) = (HashMap::new(), Vec::new());
        let count = |label| {
            let class = *classes.entry(label).or_insert(counts.len());
            counts.resize(classes.len(), 0.0);
            counts[class] += 1.0;
            class
        };
        let labels: Vec<_> = labels.into_iter().map(count).collect();
        Self::new(labels.into_iter().map(|class| 1.0 / counts[class]).collect::<Vec<_>>())
    }

    /// The weight of each sample.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Sets how many draws an epoch has. With replacement, memory does not grow with this number.
    pub fn num_samples(self, num_samples: usize) -> Self {
        Self { num_samples, ..self }
    }

    /// Whether a sample can be drawn again in the same epoch.
    pub fn replacement(self, replacement: bool) -> Self {
        Self { replacement, ..self }
    }

    /// Chooses the seed, which all ranks must share.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Checks the settings once, so that drawing cannot fail.
    ///
    /// # Errors
    /// If a weight is negative or not finite, or too few are above 0 for the draws.
    pub fn build(self) -> Result<Draws, Error> {
        let Self { weights, num_samples, replacement, seed } = self;
        check_stored("weights", weights.len())?;
        let is_weight = |weight| (0.0..=f64::MAX).contains(&weight);
        check_entries("weights", &weights, "a finite number, 0 or more", is_weight)?;
        // Non-negative floats compare in the same order as their bit patterns, which is faster.
        let max_weight = weights.iter().map(|weight| weight.abs().to_bits()).max().unwrap_or(0);
        if max_weight == 0 && (num_samples > 0 || !weights.is_empty()) {
            return Err(Error::NoWeight);
        }

        let max_weight = f64::from_bits(max_weight);
        let method = if replacement {
            Method::Independent(Arc::new(AliasTable::new(&weights, max_weight)?))
        } else {
            Method::Distinct(Arc::new(DistinctDraws::new(&weights, max_weight, num_samples)?))
        };
        let digest = Digest::of(weights.iter().map(|weight| weight.abs().to_bits()));
        Ok(Draws { method, samples: weights.len(), len: num_samples, seed, digest })
    }
}

/// An order of weighted draws, as built by [`Weighted`]. A weight of 0 is never drawn.
#[derive(Clone)]
pub struct Draws {
    method: Method,
    samples: usize,
    len: usize,
    seed: u64,
    digest: Digest,
}

#[derive(Clone)]
enum Method {
    Independent(Arc<AliasTable>),
    Distinct(Arc<DistinctDraws>),
}

impl Draws {
    fn draw(&self, epoch: u64) -> Result<Indices, OutOfMemory> {
        let mut generator = Generator::new(Purpose::Draws, &[self.seed, epoch]);
        let table = match &self.method {
            Method::Distinct(draws) => return draws.draw(&mut generator).map(Indices::from),
            Method::Independent(table) => Arc::clone(table),
        };
        // Each draw's random word is a hash of its position, so a rank computes only its own draws.
        let [first, second] = [generator.next_u64(), generator.next_u64()];
        Ok(Indices::computed(self.len, move |slots| {
            table.draw(slots, |position| split_mix(split_mix(position as u64 ^ first) ^ second));
        }))
    }
}

impl Order for Draws {
    fn len(&self) -> usize {
        self.len
    }

    fn samples_needed(&self) -> Option<usize> {
        Some(self.samples)
    }

    fn data_len(&self) -> Option<usize> {
        Some(self.samples)
    }

    fn samples(&self) -> Option<Indices> {
        Some(match self.method.clone() {
            Method::Independent(table) => table.outcomes(),
            Method::Distinct(draws) => draws.outcomes(),
        })
    }

    fn random_seed(&self) -> Option<u64> {
        Some(self.seed)
    }

    fn settings(&self) -> Settings {
        Settings::default()
            .with("order", "weighted")
            .with("weights", self.digest)
            .with("num_samples", self.len)
            .with("replacement", matches!(self.method, Method::Independent(_)))
            .with("seed", self.seed)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        self.draw(epoch).unwrap_or_else(OutOfMemory::abort)
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, Error> {
        Ok(self.draw(epoch)?)
    }
}

impl fmt::Debug for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Draws").field(&self.settings()).finish()
    }
}
