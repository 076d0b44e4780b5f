//! The one engine behind every separable resize.
//!
//! A convention supplies a [`Table`] for each axis, the order of the passes and an [`Arithmetic`].
//! The engine runs the passes in strips that stay in cache, and touches only what some output
//! reads.

#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::ops::Range;

use ndarray::{ArrayRef3, ArrayViewMut, Axis, Slice};
use rayon::prelude::*;

use crate::table::{Table, span};
use crate::{Error, memory, threads};

/// Output rows made at a time.
const STRIP: usize = 32;

/// Jobs of fewer multiplications end before other threads could wake.
const LEAST_SHARED_WORK: usize = 8 << 20;

/// The most channels that the pass along the width takes interleaved.
pub(crate) const MAX_CHANNELS: usize = 4;

/// How weights are applied to elements of type `T`, and how the sums are rounded.
pub(crate) trait Arithmetic<T> {
    fn across(&self, table: &Table, channels: usize) -> Result<Box<dyn Across<T>>, Error>;
    fn down(&self, table: &Table) -> Result<Box<dyn Down<T>>, Error>;
}

/// The pass along the width.
pub(crate) trait Across<T>: Debug + Send + Sync {
    /// Resizes each of `sources` into the matching one of `targets`.
    fn run(&self, sources: &[&[T]], targets: &mut [&mut [T]]);
}

/// The pass along the height.
pub(crate) trait Down<T>: Debug + Send + Sync {
    /// Makes row number `output` from the rows that it taps.
    fn run(&self, output: usize, taps: &[&[T]], target: &mut [T]);
}

/// What becomes of one axis.
#[derive(Debug, Clone)]
pub(crate) enum AxisPlan {
    /// These inputs are the outputs.
    Keep(Range<usize>),
    Resample(Table),
}

/// Which pass comes first. It shows wherever the image between the passes is rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PassOrder {
    WidthFirst,
    HeightFirst,
}

/// All that a convention decides about one resize, but for the arithmetic.
#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    pub(crate) height: AxisPlan,
    pub(crate) width: AxisPlan,
    pub(crate) order: PassOrder,
}

/// A resize between two fixed sizes, ready to run.
#[derive(Debug)]
pub(crate) struct Engine<T> {
    /// The source's rows and columns that are read. The passes see only these.
    rows: Vec<usize>,
    columns: Range<usize>,
    across: Option<Box<dyn Across<T>>>,
    down: Option<Box<dyn Down<T>>>,
    /// The rows that each output row taps.
    runs: Vec<Range<usize>>,
    order: PassOrder,
    multiplications: usize,
}

impl<T: Copy + Default + Send + Sync> Engine<T> {
    pub(crate) fn new(
        recipe: Recipe,
        channels: usize,
        arithmetic: &impl Arithmetic<T>,
    ) -> Result<Self, Error> {
        let (columns, across, taps_across) = match recipe.width {
            AxisPlan::Keep(columns) => (columns.clone(), None, columns.len()),
            AxisPlan::Resample(mut table) => {
                let taps = table.runs().len() * table.most_taps();
                (table.crop(), Some(arithmetic.across(&table, channels)?), taps)
            }
        };
        let (rows, down, runs) = match recipe.height {
            AxisPlan::Keep(rows) => {
                let runs = memory::collect(rows.len(), (0..rows.len()).map(|row| row..row + 1))?;
                (memory::collect(rows.len(), rows)?, None, runs)
            }
            AxisPlan::Resample(mut table) => {
                (table.compact()?, Some(arithmetic.down(&table)?), table.into_runs())
            }
        };
        let multiplications = rows.len().max(runs.len()).saturating_mul(taps_across * channels);
        Ok(Self { rows, columns, across, down, runs, order: recipe.order, multiplications })
    }

    /// Roughly how much memory the tables take, in weights.
    pub(crate) fn table_len(&self) -> usize {
        let height = self.rows.len().max(self.runs.len());
        self.multiplications / height + self.runs.iter().map(Range::len).sum::<usize>()
    }

    /// Resizes one image of height, width and channels. `between` is scratch space.
    pub(crate) fn run(
        &self,
        source: &ArrayRef3<T>,
        target: &mut ArrayRef3<T>,
        between: &mut Vec<T>,
        parallel: bool,
    ) -> Result<(), Error> {
        let source = source.slice_axis(Axis(1), Slice::from(self.columns.clone()));
        let source = memory::readable(&source, has_packed_rows(&source))?;
        let row = |&number: &usize| source.index_axis(Axis(0), number).to_slice();
        let sources = memory::collect(self.rows.len(), self.rows.iter().filter_map(row))?;

        let fits = has_packed_rows(target);
        memory::write_through(target, fits, |target| {
            let targets = target.into_outer_iter_mut().filter_map(ArrayViewMut::into_slice);
            let mut targets = memory::collect(self.runs.len(), targets)?;
            if parallel && self.multiplications >= LEAST_SHARED_WORK {
                let shared =
                    threads::in_pool(|threads| self.share(&sources, &mut targets, threads));
                if let Some(result) = shared {
                    return result;
                }
            }
            self.run_band(&sources, 0, &mut targets, between)
        })
    }

    fn share(
        &self,
        sources: &[&[T]],
        targets: &mut [&mut [T]],
        threads: usize,
    ) -> Result<(), Error> {
        let height = targets.len().div_ceil(threads).max(STRIP / 2);
        targets.par_chunks_mut(height).enumerate().try_for_each(|(band, targets)| {
            self.run_band(sources, band * height, targets, &mut Vec::new())
        })
    }

    /// Makes the output rows from number `first`, as many as there are `targets`.
    fn run_band(
        &self,
        sources: &[&[T]],
        first: usize,
        targets: &mut [&mut [T]],
        between: &mut Vec<T>,
    ) -> Result<(), Error> {
        let mut held = 0..0;
        for (targets, first) in targets.chunks_mut(STRIP).zip((first..).step_by(STRIP)) {
            let needed = span(&self.runs[first..first + targets.len()]);
            match (self.across.as_deref(), self.down.as_deref(), self.order) {
                (None, None, _) => {
                    for (target, source) in targets.iter_mut().zip(&sources[needed]) {
                        target.copy_from_slice(source);
                    }
                }
                (Some(across), None, _) => across.run(&sources[needed], targets),
                (None, Some(down), _) => self.run_down(down, sources, 0, first, targets),
                (Some(across), Some(down), PassOrder::HeightFirst) => {
                    let len = sources[0].len();
                    let strip = memory::grow(between, &[targets.len(), len], T::default())?;
                    let mut rows: Vec<_> = strip.chunks_exact_mut(len).collect();
                    self.run_down(down, sources, 0, first, &mut rows);
                    across.run(&strip.chunks_exact(len).collect::<Vec<_>>(), targets);
                }
                (Some(across), Some(down), PassOrder::WidthFirst) => {
                    let len = targets[0].len();
                    // The rows that the last strip needed too move to the front.
                    let mut kept = 0;
                    if held.contains(&needed.start) {
                        kept = held.end.min(needed.end) - needed.start;
                        let from = (needed.start - held.start) * len;
                        between.copy_within(from..from + kept * len, 0);
                    }
                    let strip = memory::grow(between, &[needed.len(), len], T::default())?;
                    let mut fresh =
                        memory::collect(needed.len(), strip.chunks_exact_mut(len).skip(kept))?;
                    across.run(&sources[needed.start + kept..needed.end], &mut fresh);
                    let rows = memory::collect(needed.len(), strip.chunks_exact(len))?;
                    self.run_down(down, &rows, needed.start, first, targets);
                    held = needed;
                }
            }
        }
        Ok(())
    }

    /// `rows` start at input number `first_row`, and `targets` at output number `first_output`.
    fn run_down(
        &self,
        down: &dyn Down<T>,
        rows: &[&[T]],
        first_row: usize,
        first_output: usize,
        targets: &mut [&mut [T]],
    ) {
        for (output, target) in (first_output..).zip(targets) {
            let run = &self.runs[output];
            down.run(output, &rows[run.start - first_row..run.end - first_row], target);
        }
    }
}

fn has_packed_rows<T>(image: &ArrayRef3<T>) -> bool {
    image.index_axis(Axis(0), 0).is_standard_layout()
}
