//! The one engine behind every separable resize.
//!
//! A convention supplies a [`Recipe`], which has a [`Table`] for each axis, and an [`Arithmetic`].
//! The innermost axis is resized [`across`] each row. Every other axis is a [`Sweep`], which sums
//! whole rows [`down`] that axis, and hands them to the pass for the axes within. The engine moves
//! bytes: only the arithmetic's kernels know what they stand for.

pub(crate) mod across;
mod build;
mod chain;
pub(crate) mod direct;
pub(crate) mod down;
pub(crate) mod groups;
mod pass;
mod ring;
mod stream;
mod sweep;
#[cfg(test)]
mod tests;
mod walk;

use std::ops::Range;

pub(crate) use pass::{Apply, Down, Map, Pass, Strip};
pub(crate) use sweep::Rows;

use crate::simd::LINE;
use crate::table::Table;
use crate::threads::Team;
use crate::{Error, memory};
use pass::Shelf;
use ring::Held;
use stream::Stream;
use sweep::{Sweep, batches};

/// Floats drift when many are added one by one, so their sums are settled after this many taps.
pub(crate) const SETTLED_TAPS: usize = 32;

/// How weights are applied to elements, and how the sums are rounded. Lengths count elements.
pub(crate) trait Arithmetic {
    /// The bytes in an element as it is stored, and after [`enter`](Self::enter).
    fn sizes(&self) -> (usize, usize);

    /// What is done to the source's rows before anything else.
    fn enter(&self, _len: usize) -> Option<Map> {
        None
    }

    /// What is done to the target's rows after everything else.
    fn leave(&self, _len: usize) -> Option<Map> {
        None
    }

    /// Whether [`down`](Self::down) can stand in for [`across`](Self::across).
    fn passes_are_alike(&self) -> bool {
        false
    }

    fn across(&self, table: &Table, channels: usize) -> Result<Box<dyn Pass>, Error>;

    /// What a [`Direct`](direct::Direct) pass over pixels of so many `channels` would do, to the
    /// same effect as [`across`](Self::across).
    fn direct(&self, _channels: usize) -> Option<direct::Apply> {
        None
    }

    /// `None` if each output is a copy of its one tap.
    fn down(&self, table: &Table, len: usize) -> Result<Option<Box<dyn Down>>, Error>;
}

/// What becomes of one axis.
#[derive(Debug, Clone)]
pub(crate) enum AxisPlan {
    /// These inputs are the outputs.
    Keep(Range<usize>),
    Resample(Table),
}

impl AxisPlan {
    /// An axis of `len` that does not change.
    pub(crate) fn whole(len: usize) -> (usize, Self) {
        (len, Self::Keep(0..len))
    }
}

/// Whether an axis is resized before or after those within it. It shows wherever the image between
/// the passes is rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PassOrder {
    WidthFirst,
    HeightFirst,
    /// Judged from the tables alone, so that every machine rounds alike.
    Cheapest,
}

/// All that a convention decides about one resize, but for the arithmetic.
#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    /// How many there are, if there are fewer than two axes.
    pub(crate) images: usize,
    /// From the outermost in, each with its length in the source.
    pub(crate) axes: Vec<(usize, AxisPlan)>,
    /// Elements side by side on the innermost axis.
    pub(crate) channels: usize,
    pub(crate) order: PassOrder,
    /// Whether it will run only once, on a few rows.
    pub(crate) is_brief: bool,
}

/// A resize between two fixed shapes, ready to run on any number of images.
#[derive(Debug)]
pub(crate) struct Engine {
    outermost: Sweep,
    /// The length of the outermost axis in the source.
    inputs: usize,
    /// Roughly how many multiplications an image takes.
    work: f64,
}

/// Jobs of fewer multiplications end before other threads could wake.
const LEAST_SHARED_WORK: f64 = 3e6;

const THIN_BAND: usize = 96;

impl Engine {
    /// The bytes in a row of the source, which spans all axes but the outermost.
    pub(crate) fn source_row_len(&self) -> usize {
        self.outermost.reader.stride
    }

    /// The bytes that its tables and its scratch space take.
    pub(crate) fn footprint(&self) -> usize {
        self.outermost.footprint().saturating_add(self.outermost.scratch_len())
    }

    /// Resizes as many images as `target` has room for.
    pub(crate) fn run(
        &self,
        source: Rows<'_>,
        target: &mut [u8],
        scratch: &mut Vec<u8>,
        parallel: bool,
    ) -> Result<(), Error> {
        let row_len = self.outermost.target_row_len();
        let rows = target.len() / row_len;
        let images = rows / self.outermost.outputs;
        let streams = Stream::suits(target.len(), self.outermost.target_shelf().len());
        let is_large = parallel && self.work * images as f64 >= LEAST_SHARED_WORK;
        let Some(team) = is_large.then(Team::gather).flatten() else {
            return self.run_band(source, 0, target, streams, scratch);
        };
        // Each band repeats a few rows of the first pass, so none is thin unless it must be.
        let height =
            rows.div_ceil(4 * team.threads).max(THIN_BAND.min(rows.div_ceil(team.threads)));
        team.share(target.chunks_mut(height * row_len).enumerate(), |bands| {
            let mut scratch = Vec::new();
            for (band, target) in bands {
                self.run_band(source, band * height, target, streams, &mut scratch)?;
            }
            Ok(())
        })
    }

    /// Makes the rows of `target`, which start at number `first` of all the images' together.
    fn run_band(
        &self,
        source: Rows<'_>,
        first: usize,
        target: &mut [u8],
        streams: bool,
        scratch: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (sweep, row_len) = (&self.outermost, self.outermost.target_row_len());
        let stage = if streams { sweep.target_shelf() } else { Shelf { rows: 0, stride: 0 } };
        let len = sweep.scratch_len().saturating_add(stage.len() + LINE);
        if scratch.len() < len {
            *scratch = memory::zeroed(&[len])?;
        }
        let misaligned = scratch.as_ptr().addr().wrapping_neg() % LINE;
        let (staged, scratch) = scratch[misaligned..].split_at_mut(stage.len());

        let images = self.images(source, first..first + target.len() / row_len);
        if streams {
            let mut stream = Stream::new(target);
            for (source, wanted) in images {
                let mut held = Held::default();
                for wanted in batches(wanted, stage.rows) {
                    let staged = &mut staged[..wanted.len() * row_len];
                    sweep.run(source, wanted, &mut held, Strip::new(staged, row_len), scratch);
                    stream.append(staged);
                }
            }
        } else {
            let mut targets = Strip::new(target, row_len);
            for (source, wanted) in images {
                let targets = targets.take(wanted.len());
                sweep.run(source, wanted, &mut Held::default(), targets, scratch);
            }
        }
        Ok(())
    }

    /// Each image that has some of these `rows` of the target, and which of its own they are.
    fn images<'a>(
        &self,
        source: Rows<'a>,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (Rows<'a>, Range<usize>)> {
        let outputs = self.outermost.outputs;
        (rows.start / outputs..rows.end.div_ceil(outputs)).map(move |image| {
            let own =
                rows.start.saturating_sub(image * outputs)..outputs.min(rows.end - image * outputs);
            (source.skip(image * self.inputs, self.source_row_len()), own)
        })
    }
}
