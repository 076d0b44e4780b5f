//! An order that mixes several data sets in given proportions.

use std::fmt;
use std::sync::Arc;

use super::permutation;
use crate::error::check_entries;
use crate::generator::Purpose;
use crate::settings::Digest;
use crate::{Error, Generator, Indices, Order, Settings};

/// Draws from each part of a concatenated data set at its own rate, and shuffles the draws
/// together.
///
/// An epoch has `round(size × ratio)` samples of each part, with ties to even. They are drawn
/// again in every epoch. Within an epoch, the counts of a part's samples differ by at most one.
///
/// ```
/// use sampling::{Mixture, Order};
///
/// // A tenth of 1,000 synthetic samples, and each of 50 real ones twice.
/// let order = Mixture::new(&[1000, 50], &[0.1, 2.0])?.seed(7);
/// assert_eq!(order.len(), 200);
/// assert_eq!(order.epoch(0).iter().filter(|&index| index == 1000).count(), 2);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Clone)]
pub struct Mixture {
    /// The parts that contribute at least one sample to an epoch.
    parts: Arc<[Part]>,
    data_len: usize,
    len: usize,
    seed: u64,
}

#[derive(Clone, Copy)]
struct Part {
    first_sample: usize,
    size: usize,
    /// Where this part's draws start among those of all parts, concatenated before shuffling.
    first_draw: usize,
    draws: usize,
}

impl Part {
    /// Whether all of the part's samples are drawn equally often, so that no random choice is
    /// needed.
    const fn is_even(&self) -> bool {
        self.draws.is_multiple_of(self.size)
    }
}

impl Mixture {
    /// Creates a mixture with seed 0, in which part `i` has `sizes[i]` samples and ratio
    /// `ratios[i]`.
    ///
    /// # Errors
    /// If the two differ in length, a ratio is negative or not finite, or there are more samples or
    /// draws than `isize::MAX`.
    pub fn new(sizes: &[usize], ratios: &[f64]) -> Result<Self, Error> {
        if sizes.len() != ratios.len() {
            return Err(Error::RatioCount { sizes: sizes.len(), ratios: ratios.len() });
        }
        let is_ratio = |ratio| (0.0..=f64::MAX).contains(&ratio);
        check_entries("ratios", ratios, "a finite number, 0 or more", is_ratio)?;
        let mut parts = Vec::new();
        let (mut data_len, mut len) = (0_usize, 0_usize);
        for (&size, &ratio) in sizes.iter().zip(ratios) {
            let draws = (size as f64 * ratio).round_ties_even() as usize;
            if draws > 0 {
                parts.push(Part { first_sample: data_len, size, first_draw: len, draws });
            }
            data_len = data_len.saturating_add(size);
            len = len.saturating_add(draws);
        }
        let (longest, most) = (len.max(data_len), isize::MAX as usize);
        if longest > most {
            return Err(Error::TooLong { what: "a mixture", len: longest, most });
        }
        Ok(Self { parts: parts.into(), data_len, len, seed: 0 })
    }

    /// Chooses the seed, which all ranks must share.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Order for Mixture {
    fn len(&self) -> usize {
        self.len
    }

    fn samples_needed(&self) -> Option<usize> {
        Some(self.data_len)
    }

    fn data_len(&self) -> Option<usize> {
        Some(self.data_len)
    }

    fn has_same_samples(&self) -> bool {
        self.parts.iter().all(Part::is_even)
    }

    fn may_repeat(&self) -> bool {
        self.parts.iter().any(|part| part.draws > part.size)
    }

    fn samples(&self) -> Option<Indices> {
        let parts = Arc::clone(&self.parts);
        let mut len = 0;
        let mut starts = Vec::new();
        for part in &*parts {
            starts.push(len);
            len += part.size;
        }
        Some(Indices::computed(len, move |slots| {
            for slot in slots {
                let number = starts.partition_point(|&start| start <= *slot) - 1;
                *slot = parts[number].first_sample + (*slot - starts[number]);
            }
        }))
    }

    fn random_seed(&self) -> Option<u64> {
        Some(self.seed)
    }

    fn settings(&self) -> Settings {
        let parts = self.parts.iter().flat_map(|part| [part.first_sample, part.size, part.draws]);
        Settings::default()
            .with("order", "mixture")
            .with("n", self.data_len)
            .with("sizes and ratios", Digest::of(parts.map(|number| number as u64)))
            .with("seed", self.seed)
    }

    fn epoch(&self, epoch: u64) -> Indices {
        let mut generator = Generator::new(Purpose::Order, &[self.seed, epoch]);
        let choose = |part: &Part| {
            let mut generator = generator.fork(part.first_sample as u64);
            (!part.is_even()).then(|| permutation(part.size, &mut generator))
        };
        let choices: Vec<_> = self.parts.iter().map(choose).collect();
        let shuffled = permutation(self.len, &mut generator);
        let parts = Arc::clone(&self.parts);
        Indices::computed(self.len, move |slots| {
            shuffled.look_up(slots);
            for slot in slots {
                let number = parts.partition_point(|part| part.first_draw <= *slot) - 1;
                let part = &parts[number];
                let mut place = [(*slot - part.first_draw) % part.size];
                if let Some(choice) = &choices[number] {
                    choice.look_up(&mut place);
                }
                *slot = part.first_sample + place[0];
            }
        })
    }
}

impl fmt::Debug for Mixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mixture").field(&self.settings()).finish()
    }
}
