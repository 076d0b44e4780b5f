//! The engine behind every resize, whichever library it imitates.
//!
//! # How a resize works
//!
//! Resizing is separable: each axis is resampled in a pass of its own. The caller supplies a
//! [`Spec`], with a [`Table`] of weights for each axis, and an [`Arithmetic`], which fixes the
//! number format and the rounding. An input that an output reads is one of its *taps*. The
//! innermost axis gets the [`horizontal`] pass. Every other axis gets a [`Sweep`], which blends
//! whole rows with the [`vertical`] pass. The passes take turns on a few rows at a time, so the
//! intermediate image never exists in full, and its rows stay in the CPU cache.
//!
//! # An example
//!
//! Take a 4×4 grey image to 2×2 with Pillow's bilinear filter. Both axes have the same table:
//! output 0 reads inputs `0..3` with weights 3/7, 3/7 and 1/7, and output 1 reads inputs `1..4`
//! with 1/7, 3/7 and 3/7. In Pillow's 22-bit fixed point, 3/7 is 1,797,559 and 1/7 is 599,186.
//!
//! ```text
//!         source                     ring buffer                      target
//! row 0    0  70 140 210               50 160      rows 0, 1, 2
//! row 1   70  70  70  70  horizontal   70  70    ---- vertical --->   53 116
//! row 2    0   0  70 210  --------->   10 120    ---- vertical --->   14  61
//! row 3    0   0   0   0                0   0      rows 1, 2, 3
//! ```
//!
//! The first intermediate value is `(0 × 1797559 + 70 × 1797559 + 140 × 599186 + 2^21) >> 22`,
//! or 50. The first result blends 50, 70 and 10 in the same way, which gives 53. Both output rows
//! read rows 1 and 2, which the [ring buffer](ring) keeps, so that they are resized only once.
//!
//! # What must stay true
//!
//! - The result depends only on the [`Spec`] and the [`Arithmetic`]. The instruction set, the
//!   thread count and the choice of kernel never change a byte. `tests.rs` compares every kernel
//!   with a scalar reference.
//! - The order of the passes is part of the result, because intermediate rows are rounded. So it
//!   must never depend on the CPU.
//! - The engine only moves bytes. Element types are known to the arithmetic's kernels alone, so
//!   the code here is compiled once.
//! - Running allocates one scratch buffer for each thread, whose size does not grow with the
//!   number of rows. Its contents are arbitrary, so padding must only ever meet zero weights.

mod blender;
mod build;
mod chain;
pub(crate) mod direct;
pub(crate) mod groups;
pub(crate) mod horizontal;
mod pass;
mod reader;
mod ring;

mod sweep;
#[cfg(test)]
mod tests;
pub(crate) mod vertical;

use std::ops::Range;

pub(crate) use pass::{Apply, Map, Pass, Strip, VerticalPass};
pub(crate) use reader::Rows;

use crate::simd::LINE;
use crate::table::Table;
use crate::threads::Workers;
use crate::{Error, memory};

use sweep::Sweep;

/// Rounding errors build up in a long float sum, so a step of compensated summation (Knuth's
/// two-sum) is applied after every this many taps.
pub(crate) const COMPENSATION_INTERVAL: usize = 32;

/// A number format and its rounding rules, with the SIMD kernels that implement them. All `len`
/// arguments count elements, not bytes.
pub(crate) trait Arithmetic {
    /// Returns the size of an element in bytes: first as the caller stores it, then as the passes
    /// see it after [`preprocess`](Self::preprocess).
    fn sizes(&self) -> (usize, usize);

    /// Returns the conversion, if any, to apply to source rows before resampling, such as `u16` to
    /// `f32` or premultiplying by alpha.
    fn preprocess(&self, _len: usize) -> Option<Map> {
        None
    }

    /// Returns the conversion, if any, to apply to finished rows. It undoes
    /// [`preprocess`](Self::preprocess).
    fn postprocess(&self, _len: usize) -> Option<Map> {
        None
    }

    /// Whether the vertical and horizontal passes round identically, so that the engine may use
    /// either one for the innermost axis.
    fn passes_round_alike(&self) -> bool {
        false
    }

    /// Whether the horizontal pass can read stored elements, and so do the work of
    /// [`preprocess`](Self::preprocess) too.
    fn horizontal_converts(&self) -> bool {
        false
    }

    /// Builds the pass that resamples the innermost axis of rows with `channels` interleaved. It
    /// must read stored elements if `converts` is set, which
    /// [`horizontal_converts`](Self::horizontal_converts) allows.
    fn horizontal(
        &self,
        table: Table,
        channels: usize,
        converts: bool,
    ) -> Result<Box<dyn Pass>, Error>;

    /// Returns a scalar function with the same results as [`horizontal`](Self::horizontal), if
    /// there is one for this many `channels`. See [`direct`].
    fn direct(&self, _channels: usize) -> Option<direct::Apply> {
        None
    }

    /// Builds the pass that blends rows of `len` elements. Returns `None` for nearest-neighbour,
    /// where the engine only has to select rows.
    fn vertical(&self, table: &Table, len: usize) -> Result<Option<Box<dyn VerticalPass>>, Error>;
}

/// What the engine does to one axis.
#[derive(Debug, Clone)]
pub(crate) enum AxisPlan {
    /// Crops the axis to this range of inputs, without resampling.
    Keep(Range<usize>),
    Resample(Table),
}

impl AxisPlan {
    /// Returns the [`Spec::axes`] entry for an axis of length `len` that is left unchanged.
    pub(crate) fn whole(len: usize) -> (usize, Self) {
        (len, Self::Keep(0..len))
    }
}

/// The order in which axes are resampled. It affects the result, because the intermediate image is
/// rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PassOrder {
    WidthFirst,
    HeightFirst,
    /// Whichever order takes fewer multiplications. The estimate ignores the CPU, so that all
    /// machines give the same result.
    Cheapest,
}

/// The geometry of one resize. With an [`Arithmetic`], it fully determines the result.
#[derive(Debug, Clone)]
pub(crate) struct Spec {
    /// The number of independent arrays in the source. It is only used if there are fewer than two
    /// `axes`, where it becomes the number of rows.
    pub(crate) images: usize,
    /// The source length and the plan of each axis, outermost first.
    pub(crate) axes: Vec<(usize, AxisPlan)>,
    /// The number of interleaved elements at each position of the innermost axis.
    pub(crate) channels: usize,
    pub(crate) order: PassOrder,
    /// Whether the engine will run once on a few rows, so that costly setup would not pay off.
    pub(crate) single_use: bool,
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

/// A job with fewer multiplications than this runs on one thread, because it would finish before
/// other threads woke up.
const MIN_PARALLEL_WORK: f64 = 3e6;

/// The preferred minimum number of output rows in one thread's task.
const MIN_BAND_ROWS: usize = 96;

impl Engine {
    /// Returns the length in bytes of a source row, which spans all axes but the outermost.
    pub(crate) fn source_row_len(&self) -> usize {
        self.outermost.reader.stride
    }

    /// Returns the memory used by the tables and the scratch buffer, in bytes.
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
        let is_large = parallel && self.work * images as f64 >= MIN_PARALLEL_WORK;
        let Some(workers) = is_large.then(Workers::available).flatten() else {
            return self.run_band(source, 0, target, scratch);
        };
        // Adjacent bands both compute the intermediate rows at their boundary, so short bands waste
        // work. Use them only if a thread would otherwise be idle.
        let height = rows
            .div_ceil(4 * workers.threads)
            .max(MIN_BAND_ROWS.min(rows.div_ceil(workers.threads)));
        workers.share(target.chunks_mut(height * row_len).enumerate(), |bands| {
            let mut scratch = Vec::new();
            for (band, target) in bands {
                self.run_band(source, band * height, target, &mut scratch)?;
            }
            Ok(())
        })
    }

    /// Computes one band of output rows into `target`. `first` is the index of its first row,
    /// counting through all the images of the batch.
    fn run_band(
        &self,
        source: Rows<'_>,
        first: usize,
        target: &mut [u8],

        scratch: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (sweep, row_len) = (&self.outermost, self.outermost.target_row_len());
        let len = sweep.scratch_len().saturating_add(LINE);
        if scratch.len() < len {
            *scratch = memory::zeroed(&[len])?;
        }
        let misaligned = scratch.as_ptr().addr().wrapping_neg() % LINE;
        let images = self.images(source, first..first + target.len() / row_len);
        let mut targets = Strip::new(target, row_len);
        for (source, wanted) in images {
            let targets = targets.take(wanted.len());
            sweep.run(source, wanted, targets, &mut scratch[misaligned..]);
        }
        Ok(())
    }

    /// Splits a range of output `rows`, counted through the whole batch, by image. Yields each
    /// image's source rows and its own range of output rows.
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
