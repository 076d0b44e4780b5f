//! Tracks the unused positions of an epoch, for fixed-size batches and for multi-scale batches
//! without aspect ratios.

use std::ops::Range;

use super::checkpoint::BatchLayout;
use super::plan::Remaining;
use super::schedule::Share;
use crate::memory::{self, OutOfMemory};

/// Unused positions in ascending order, one for each unit. They are stored as contiguous ranges, so
/// memory does not grow with the number of samples.
pub(super) struct Runs {
    runs: Vec<Run>,
    /// The number of positions in the whole epoch, including the used ones.
    positions: usize,
}

/// Consecutive units whose positions are consecutive too.
struct Run {
    units: Range<usize>,
    /// What to add to a unit to get its position: the number of used positions before this run.
    offset: usize,
}

impl Runs {
    pub(super) fn new(positions: usize) -> Self {
        Self { runs: vec![Run { units: 0..positions, offset: 0 }], positions }
    }

    /// The run that contains `unit`, and all the runs after it.
    fn runs_from(&self, unit: usize) -> &[Run] {
        &self.runs[self.runs.partition_point(|run| run.units.end <= unit)..]
    }
}

impl Remaining for Runs {
    fn begin_leg(&mut self, _: BatchLayout) -> Result<usize, OutOfMemory> {
        Ok(self.runs.last().map_or(0, |run| run.units.end))
    }

    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), OutOfMemory> {
        let (mut runs, mut count) = (memory::with_capacity(self.runs.len() + units.len())?, 0);
        for kept in units {
            for run in
                self.runs_from(kept.start).iter().take_while(|run| run.units.start < kept.end)
            {
                let start = run.units.start.max(kept.start);
                let len = run.units.end.min(kept.end) - start;
                runs.push(Run { units: count..count + len, offset: start + run.offset - count });
                count += len;
            }
        }
        self.runs = runs;
        Ok(())
    }

    fn extend(&self, units: Share, positions: &mut Vec<usize>) {
        if let [only] = &self.runs[..] {
            return positions.extend(units.map(|unit| unit + only.offset));
        }
        let filled = positions.len();
        positions.extend(units);
        let mut rest = &mut positions[filled..];
        while let Some(&unit) = rest.first() {
            let run = &self.runs_from(unit)[0];
            let (inside, after) = rest.split_at_mut(rest.partition_point(|&it| it < run.units.end));
            for unit in inside {
                *unit += run.offset;
            }
            rest = after;
        }
    }

    fn extend_repeats(&self, units: Share, positions: &mut Vec<usize>) {
        positions.extend(units.map(|unit| unit % self.positions));
    }
}
