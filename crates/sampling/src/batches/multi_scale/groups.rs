//! Steps whose samples have like aspect ratios.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::batches::checkpoint::Pace;
use crate::batches::plan::{Stock, retain_units};
use crate::batches::schedule::{Schedule, Share, Step};
use crate::error::check_entries;
use crate::memory::{self, Refused};
use crate::order::{check_stored, check_table, permutation};
use crate::settings::Digest;
use crate::sort::Sorter;
use crate::{Error, Generator, Indices, Order, Size};

/// The most steps whose samples are sorted together. More would save almost no padding.
const POOL_STEPS: usize = 256;

pub(crate) fn check_ratios(name: &'static str, ratios: &[f64]) -> Result<(), Error> {
    check_entries(name, ratios, "a finite number above 0", |ratio| ratio.is_finite() && ratio > 0.0)
}

/// How a step's width follows from its greatest ratio.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Widths {
    /// It stays that of the step's size.
    Kept,
    /// It is just wide enough, as a multiple of this, and at most that of the step's size.
    Narrowed { multiple_of: usize },
    /// It is a whole number of heights, as in PaddleOCR.
    WholeRatio { max_width: f64 },
}

/// A `ratio` rounded up, but not so far that `height` times it passes `max_width`, and at least 1.
pub(crate) fn whole_ratio(ratio: f64, height: usize, max_width: f64) -> f64 {
    ratio.ceil().min((max_width / height as f64).floor().max(1.0))
}

/// Each sample's width over its height.
pub(super) struct Ratios {
    values: Vec<f64>,
    widths: Widths,
}

impl Ratios {
    pub(super) fn new(order: &dyn Order, values: Vec<f64>, widths: Widths) -> Result<Self, Error> {
        check_stored("grouping by aspect_ratios", order.len())?;
        check_table(order, "aspect_ratios", values.len())?;
        check_ratios("aspect_ratios", &values)?;
        Ok(Self { values, widths })
    }

    pub(super) fn digest(&self) -> Digest {
        Digest::of(self.values.iter().map(|ratio| ratio.to_bits()))
    }

    /// Only an order that does not tell which samples it needs can lack a ratio.
    fn of(&self, index: usize) -> f64 {
        self.values.get(index).copied().unwrap_or(f64::MAX)
    }

    fn size(&self, size: Size, ratio: f64) -> Size {
        // In floats, as PaddleOCR resizes: 55 / 50 at a height of 50 takes a width of 56.
        let needed = |ratio: f64| (size.height as f64 * ratio).ceil() as usize;
        let width = match self.widths {
            Widths::Kept => size.width,
            Widths::Narrowed { multiple_of } => {
                let width = needed(ratio).checked_next_multiple_of(multiple_of);
                width.map_or(size.width, |width| width.min(size.width))
            }
            Widths::WholeRatio { max_width } => needed(whole_ratio(ratio, size.height, max_width)),
        };
        Size { width, ..size }
    }
}

impl fmt::Debug for Ratios {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ratios").field("len", &self.values.len()).finish_non_exhaustive()
    }
}

/// Single positions, arranged anew for each leg.
pub(super) struct Groups {
    ratios: Arc<Ratios>,
    indices: Indices,
    /// The position of each unit, which is at most [`MAX_STORED`](crate::MAX_STORED).
    positions: Vec<u32>,
}

impl Groups {
    pub(super) fn new(ratios: Arc<Ratios>, indices: Indices) -> Result<Self, Refused> {
        Ok(Self { ratios, positions: memory::collect(0..indices.len() as u32)?, indices })
    }

    /// It overwrites `positions`.
    fn ratios_at(&self, positions: &mut [usize]) -> impl Iterator<Item = f64> {
        self.indices.look_up(positions);
        positions.iter().map(|&index| self.ratios.of(index))
    }
}

impl Stock for Groups {
    fn begin_leg(&mut self, _: Pace) -> Result<usize, Refused> {
        Ok(self.positions.len())
    }

    /// Sorts pools of the order, each of which fills some steps. Positions that the tail drops are
    /// in no pool, so their ratios have no say in it.
    fn arrange(
        &mut self,
        schedule: &Schedule,
        generator: Option<&mut Generator>,
    ) -> Result<(), Refused> {
        let mut numbers = memory::collect(0..schedule.len())?;
        let mut pools = 1;
        if let Some(generator) = generator {
            // Steps are filled in a random order, or a ratio would always meet the same size. And
            // a single pool would make the same groups in every epoch.
            permutation(numbers.len(), generator).look_up(&mut numbers);
            pools = numbers.len().div_ceil(POOL_STEPS).max(2);
        }
        let units = |&number: &usize| schedule.fresh(&schedule.step(number));

        let mut arranged = memory::collect(self.positions.iter().copied())?;
        let (mut rest, mut scratch, mut sorter) =
            (&self.positions[..], Vec::new(), Sorter::default());
        for steps in numbers.chunks(numbers.len().div_ceil(pools).max(1)) {
            let pool;
            (pool, rest) = rest.split_at(steps.iter().map(|step| units(step).len()).sum());
            let pool = pool.iter().map(|&position| position as usize);
            memory::refill(&mut scratch, pool.clone())?;
            // Positive numbers compare as their bits do.
            let keys = self.ratios_at(&mut scratch).map(f64::to_bits);
            let mut pairs = sorter.sort(keys.zip(pool))?.iter();
            for step in steps {
                for (slot, &(_, position)) in arranged[units(step)].iter_mut().zip(&mut pairs) {
                    *slot = position as u32;
                }
            }
        }
        self.positions = arranged;
        Ok(())
    }

    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), Refused> {
        retain_units(&mut self.positions, units);
        self.positions.sort_unstable();
        Ok(())
    }

    fn extend(&self, units: Share, positions: &mut Vec<usize>) {
        positions.extend(units.map(|unit| self.positions[unit] as usize));
    }

    fn extend_again(&self, units: Share, positions: &mut Vec<usize>) {
        positions.extend(units.map(|unit| unit % self.indices.len()));
    }

    fn size(&self, schedule: &Schedule, step: &Step) -> (Option<Size>, Option<f64>) {
        // The step is sorted, so its last fresh sample is the widest of those.
        let fresh = schedule.fresh(step);
        let mut widest = vec![self.positions[fresh.end - 1] as usize];
        widest.extend(0..(step.units.end - fresh.end).min(self.indices.len()));
        let ratio = self.ratios_at(&mut widest).fold(0.0, f64::max);
        (step.size.map(|size| self.ratios.size(size, ratio)), Some(ratio))
    }
}
