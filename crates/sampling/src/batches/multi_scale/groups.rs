//! Groups samples of similar aspect ratio into the same step, so that batches need little padding.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::batches::checkpoint::BatchLayout;
use crate::batches::plan::{Remaining, retain_units};
use crate::batches::schedule::{Schedule, Share, Step};
use crate::error::check_entries;
use crate::memory::{self, OutOfMemory};
use crate::order::{check_stored, check_table, permutation};
use crate::settings::Digest;
use crate::sort::Sorter;
use crate::{Error, Generator, Indices, Order, Size};

/// The maximum number of steps whose samples are sorted together as one pool. Larger pools would
/// save almost no more padding.
const POOL_STEPS: usize = 256;

pub(crate) fn check_ratios(name: &'static str, ratios: &[f64]) -> Result<(), Error> {
    check_entries(name, ratios, "a finite number above 0", |ratio| ratio.is_finite() && ratio > 0.0)
}

/// How a step's image width is computed from the greatest aspect ratio among its samples.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Widths {
    /// The width is the one that was given in the step's size.
    Kept,
    /// The width is the smallest multiple of `multiple_of` that fits the widest sample, but at most
    /// the one given in the step's size.
    Narrowed { multiple_of: usize },
    /// The width is an integer multiple of the height, as in PaddleOCR.
    WholeRatio { max_width: f64 },
}

/// Rounds `ratio` up to an integer, capped so that `height` times it is at most `max_width`. The
/// cap is never below 1.
pub(crate) fn whole_ratio(ratio: f64, height: usize, max_width: f64) -> f64 {
    ratio.ceil().min((max_width / height as f64).floor().max(1.0))
}

/// Each sample's aspect ratio (width / height), and the rule that turns a ratio into a width.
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

    /// The aspect ratio of sample `index`. A custom order without [`Order::samples_needed`] can
    /// yield an index that has no ratio, and such a sample counts as the widest.
    fn of(&self, index: usize) -> f64 {
        self.values.get(index).copied().unwrap_or(f64::MAX)
    }

    fn size(&self, size: Size, ratio: f64) -> Size {
        // This is computed in floating point, as PaddleOCR's resize is, so that the resized image
        // always fits: rounding error makes a ratio of 55 / 50 at height 50 need a width of 56.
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

/// The positions that the epoch has not used yet, one for each unit of the schedule. They are
/// regrouped by aspect ratio whenever the epoch resumes with another batch layout.
pub(super) struct Groups {
    ratios: Arc<Ratios>,
    indices: Indices,
    /// The position of each unit. [`MAX_STORED`](crate::MAX_STORED) ensures that it fits a `u32`.
    positions: Vec<u32>,
}

impl Groups {
    pub(super) fn new(ratios: Arc<Ratios>, indices: Indices) -> Result<Self, OutOfMemory> {
        Ok(Self { ratios, positions: memory::collect(0..indices.len() as u32)?, indices })
    }

    /// The ratios of the samples at `positions`. The slice is overwritten with their indices.
    fn ratios_at(&self, positions: &mut [usize]) -> impl Iterator<Item = f64> {
        self.indices.look_up(positions);
        positions.iter().map(|&index| self.ratios.of(index))
    }
}

impl Remaining for Groups {
    fn begin_leg(&mut self, _: BatchLayout) -> Result<usize, OutOfMemory> {
        Ok(self.positions.len())
    }

    /// Splits the positions into pools, sorts each pool by ratio, and fills some steps from it.
    /// Positions that the tail drops are in no pool, so which samples are dropped does not depend
    /// on their ratios.
    fn arrange(
        &mut self,
        schedule: &Schedule,
        generator: Option<&mut Generator>,
    ) -> Result<(), OutOfMemory> {
        let mut numbers = memory::collect(0..schedule.len())?;
        let mut pools = 1;
        if let Some(generator) = generator {
            // Steps are filled in a random order, because otherwise a given ratio would always get
            // the same size. There are at least two pools, because sorting the whole epoch together
            // would make the same groups every time.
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
            // Positive floats sort in the same order as their bit patterns.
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

    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), OutOfMemory> {
        retain_units(&mut self.positions, units);
        self.positions.sort_unstable();
        Ok(())
    }

    fn extend(&self, units: Share, positions: &mut Vec<usize>) {
        positions.extend(units.map(|unit| self.positions[unit] as usize));
    }

    fn extend_repeats(&self, units: Share, positions: &mut Vec<usize>) {
        positions.extend(units.map(|unit| unit % self.indices.len()));
    }

    fn size(&self, schedule: &Schedule, step: &Step) -> (Option<Size>, Option<f64>) {
        // The step is sorted by ratio, so its widest sample is either the last new one, or one of
        // the repeats that pad it.
        let fresh = schedule.fresh(step);
        let mut widest = vec![self.positions[fresh.end - 1] as usize];
        widest.extend(0..(step.units.end - fresh.end).min(self.indices.len()));
        let ratio = self.ratios_at(&mut widest).fold(0.0, f64::max);
        (step.size.map(|size| self.ratios.size(size, ratio)), Some(ratio))
    }
}
