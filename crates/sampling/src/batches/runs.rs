use std::ops::Range;

use super::checkpoint::Pace;
use super::plan::Stock;
use super::schedule::Share;
use crate::memory::{self, Refused};

/// Single positions in rising order. They are held as unbroken runs, so their number costs nothing.
pub(super) struct Runs {
    runs: Vec<Run>,
    /// In the whole epoch.
    positions: usize,
}

struct Run {
    units: Range<usize>,
    /// From a unit to its position: how many positions before it are used up.
    offset: usize,
}

impl Runs {
    pub(super) fn new(positions: usize) -> Self {
        Self { runs: vec![Run { units: 0..positions, offset: 0 }], positions }
    }

    /// The runs from the one that holds `unit`.
    fn onward(&self, unit: usize) -> &[Run] {
        &self.runs[self.runs.partition_point(|run| run.units.end <= unit)..]
    }
}

impl Stock for Runs {
    fn begin_leg(&mut self, _: Pace) -> Result<usize, Refused> {
        Ok(self.runs.last().map_or(0, |run| run.units.end))
    }

    fn retain(&mut self, units: &[Range<usize>]) -> Result<(), Refused> {
        let (mut runs, mut count) = (memory::with_capacity(self.runs.len() + units.len())?, 0);
        for kept in units {
            for run in self.onward(kept.start).iter().take_while(|run| run.units.start < kept.end) {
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
            let run = &self.onward(unit)[0];
            let (inside, after) = rest.split_at_mut(rest.partition_point(|&it| it < run.units.end));
            for unit in inside {
                *unit += run.offset;
            }
            rest = after;
        }
    }

    fn extend_again(&self, units: Share, positions: &mut Vec<usize>) {
        positions.extend(units.map(|unit| unit % self.positions));
    }
}
