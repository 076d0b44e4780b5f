//! The vertical pass, used for every axis but the innermost: each output row is a weighted sum of
//! whole input rows.

mod chunks;
mod steps;

use std::fmt::Debug;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::COMPENSATION_INTERVAL;
use super::groups::{Batch, MAX_TAPS, Packed, by_output, pack_planes};
use super::pass::{Strip, VerticalPass};
use crate::Error;
use crate::simd::LINE;

use steps::Steps;

/// The SIMD operations of one [`Arithmetic`](super::Arithmetic) for the vertical pass. One *step*
/// sums as many columns as fill one vector of output.
pub(crate) trait Kernel: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    /// The packed weights of one group of taps.
    type Group: Copy;
    /// The type that a `Group` is an array of.
    type Word: Pod + Debug + Send + Sync;
    type Sums: Copy;
    /// The vector type that `Sums` consists of.
    type Vector: SimdBase<Self::Simd>;
    type Bytes: SimdBase<Self::Simd, Element = u8>;

    /// The size in bytes of a source element and of a target element.
    const SIZES: (usize, usize);
    /// The number of taps that one [`add`](Self::add) handles. An incomplete group is padded by
    /// repeating its last row.
    const TAPS: usize = 1;
    /// Whether long sums need [`compensate`](Self::compensate), as floats do.
    const COMPENSATED: bool = false;

    fn simd(self) -> Self::Simd;

    fn pack(self, weights: Batch<Self::Simd>, packed: &mut Packed<Self::Word>);

    /// Views packed words as groups.
    fn groups(words: &[Self::Word]) -> &[Self::Group];

    fn start(self) -> Self::Sums;

    fn add(self, sums: Self::Sums, rows: [&[u8]; MAX_TAPS], weights: &Self::Group) -> Self::Sums;

    /// Applies a step of compensated summation. It is called after every [`COMPENSATION_INTERVAL`]
    /// taps.
    #[inline(always)]
    fn compensate(self, sums: Self::Sums) -> Self::Sums {
        sums
    }

    fn vectors(sums: &mut Self::Sums) -> &mut [Self::Vector];

    fn finish(self, sums: Self::Sums) -> Self::Bytes;
}

#[derive(Debug)]
struct Pass<K: Kernel> {
    kernel: K,
    /// The weights: `groups` consecutive groups for each output row.
    weights: Vec<K::Word>,
    groups: usize,
    /// The number of elements in a row.
    len: usize,
}

/// Builds the vertical pass that makes `outputs` rows of `len` elements. The `weights` are in the
/// order of [`Table::weights`](crate::table::Table::weights).
pub(crate) fn plan<K: Kernel>(
    kernel: K,
    weights: &[f64],
    outputs: usize,
    len: usize,
) -> Result<Box<dyn VerticalPass>, Error> {
    let planes = pack_planes(
        kernel.simd(),
        weights,
        [outputs, K::TAPS, size_of::<K::Group>() / size_of::<K::Word>()],
        #[inline(always)]
        move |batch, packed| kernel.pack(batch, packed),
    )?;
    let weights = by_output(&planes, outputs)?;
    Ok(Box::new(Pass { kernel, groups: K::groups(&weights).len() / outputs, weights, len }))
}

impl<K: Kernel> VerticalPass for Pass<K> {
    fn target_len(&self) -> usize {
        self.len * K::SIZES.1
    }

    fn footprint(&self) -> usize {
        size_of_val(&*self.weights)
    }

    fn run(
        &self,
        first: usize,
        runs: &[Range<usize>],
        first_row: usize,
        rows: &[&[u8]],
        targets: Strip<'_>,
    ) {
        /// The cache budget in bytes for one tile of columns, summed over the rows that one output
        /// reads.
        const CACHED: usize = 16 << 10;

        // If consecutive outputs share rows that are too long for the L1 cache, tile the columns,
        // and compute all outputs for one tile before the next.
        let tile = (CACHED / K::SIZES.0 / runs[0].len().max(8)).next_multiple_of(4 * LINE);
        let shares_rows = runs.get(1).is_some_and(|next| next.start < runs[0].end);
        let overflows = self.len * K::SIZES.0 * (runs[0].len() + 1) > 4 * CACHED;
        let tiles = if shares_rows && overflows { (self.len / tile).max(1) } else { 1 };
        let weights = &K::groups(&self.weights)[first * self.groups..];
        for number in 0..tiles {
            let mut steps = Steps { first: number * tile, ..self.steps() };
            steps.end = if number + 1 < tiles { steps.first + tile } else { steps.end };
            let targets = Strip::new(targets.bytes, targets.stride);
            self.sum(first, Work { steps, runs, first_row, rows, weights, targets });
        }
    }

    fn max_taps(&self) -> usize {
        /// The most rows that are summed at once. More would make the row lists long, and overflow
        /// the TLB.
        const MAX_ROWS: usize = 1024;
        if K::COMPENSATED { COMPENSATION_INTERVAL } else { MAX_ROWS }
    }

    fn sums_len(&self) -> usize {
        (self.len.div_ceil(Steps::<K>::COLUMNS) * size_of::<K::Sums>()).next_multiple_of(LINE)
    }

    fn add(&self, output: usize, first: usize, rows: &[&[u8]], sums: &mut [u8]) {
        let weights = &K::groups(&self.weights)[output * self.groups + first / K::TAPS..];
        chunks::add(self.steps(), self.len, first, rows, weights, sums);
    }

    fn finish(&self, sums: &[u8], target: &mut [u8]) {
        chunks::finish(self.steps(), sums, &mut target[..self.target_len()]);
    }
}

/// The output rows that remain to be computed in one call.
struct Work<'a, K: Kernel> {
    steps: Steps<K>,
    runs: &'a [Range<usize>],
    first_row: usize,
    rows: &'a [&'a [u8]],
    weights: &'a [K::Group],
    targets: Strip<'a>,
}

impl<K: Kernel> Work<'_, K> {
    #[inline(always)]
    fn advance(&mut self, groups: usize) {
        (self.runs, self.weights) = (&self.runs[1..], &self.weights[groups..]);
        self.targets.take(1);
    }
}

impl<K: Kernel> Pass<K> {
    /// Returns the steps that cover a row. A row shorter than one step is overwritten past its end,
    /// which is harmless because the next row is computed later.
    fn steps(&self) -> Steps<K> {
        Steps { kernel: self.kernel, first: 0, end: self.len.max(Steps::<K>::COLUMNS) }
    }

    /// Computes the outputs in `work`, the first of which is output number `first`.
    fn sum(&self, first: usize, mut work: Work<'_, K>) {
        let count = work.runs.len();
        while let Some(run) = work.runs.first() {
            let left = work.runs.len();
            // Common tap counts get specialised loops that keep rows and weights in registers.
            match run.len().next_multiple_of(K::TAPS) {
                1 if const { K::TAPS == 1 } => self.sum_while::<1>(&mut work),
                2 if const { K::TAPS <= 2 } => self.sum_while::<2>(&mut work),
                3 if const { K::TAPS == 1 } => self.sum_while::<3>(&mut work),
                4 => self.sum_while::<4>(&mut work),
                _ => self.sum_while::<0>(&mut work),
            }
            if work.runs.len() == left {
                // No progress: the row is shorter than one step, and the target or a source row has
                // no slack after it. Use the chunked path, which pads.
                let taps = &work.rows[run.start - work.first_row..][..run.len()];
                let sums = &mut [0; 12 * LINE];
                self.add(first + count - left, 0, taps, sums);
                self.finish(sums, work.targets.bytes);
                work.advance(self.groups);
            }
        }
    }

    /// Computes outputs while their taps, rounded up to whole groups, number `TAPS` (more than
    /// [`MAX_TAPS`], if `TAPS` is 0), and their rows are long enough for a whole step.
    fn sum_while<const TAPS: usize>(&self, shared: &mut Work<'_, K>) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                // Local copies can stay in registers, because stores to the target cannot alias
                // them.
                let (steps, groups) = (shared.steps, self.groups);
                let mut work = Work { targets: shared.targets.take_all(), ..*shared };
                while let [run, later @ ..] = work.runs
                    && let count = run.end - run.start
                    && (if TAPS == 0 {
                        count > MAX_TAPS
                    } else {
                        count.next_multiple_of(K::TAPS) == TAPS
                    })
                    && let (taps, rest) = work.rows[run.start - work.first_row..].split_at(count)
                    && taps.iter().all(|row| row.len() >= steps.source_len())
                    && let Some(target) = work.targets.bytes.get_mut(..steps.target_len())
                {
                    if const { TAPS == 0 } {
                        let fresh = later.first().map_or(0, |it| it.end.saturating_sub(run.end));
                        let upcoming = rest.get(..fresh).unwrap_or_default();
                        steps.sum_many(taps, work.weights, upcoming, target);
                    } else {
                        steps.sum_few::<TAPS>(taps, work.weights, target);
                    }
                    work.advance(groups);
                }
                *shared = work;
            },
        );
    }
}
