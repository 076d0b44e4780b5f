//! The pass along an outer axis: each output is a weighted sum of whole rows.

mod pieces;
mod steps;

use std::fmt::Debug;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::SETTLED_TAPS;
use super::groups::pack;
use super::pass::{Down, Strip};
use crate::Error;
use crate::simd::LINE;
use crate::table::Table;
use steps::Steps;

/// The upper bound of [`Kernel::TAPS`], which generic code cannot use as an array length.
pub(crate) const MAX_TAPS: usize = 4;

/// An arithmetic's steps, on as many columns as make one vector of the target.
pub(crate) trait Kernel: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    /// The weights of a group of taps.
    type Group: Copy + Debug + Send + Sync;
    type Sums: Copy;
    /// What the sums are made of.
    type Vector: SimdBase<Self::Simd>;
    type Bytes: SimdBase<Self::Simd, Element = u8>;

    /// Bytes in an element of the source, and of the target.
    const SIZES: (usize, usize);
    /// Taps in a group. A short one's spare slots repeat its last row.
    const TAPS: usize = 1;
    /// Whether long sums need [settling](Self::settle).
    const DRIFTS: bool = false;

    fn simd(self) -> Self::Simd;

    fn pack(self, weights: [f64; MAX_TAPS]) -> Self::Group;

    fn start(self) -> Self::Sums;

    fn add(self, sums: Self::Sums, rows: [&[u8]; MAX_TAPS], weights: &Self::Group) -> Self::Sums;

    /// Comes between each [`SETTLED_TAPS`] taps and the next.
    #[inline(always)]
    fn settle(self, sums: Self::Sums) -> Self::Sums {
        sums
    }

    fn vectors(sums: &mut Self::Sums) -> &mut [Self::Vector];

    fn finish(self, sums: Self::Sums) -> Self::Bytes;
}

#[derive(Debug)]
struct Pass<K: Kernel> {
    kernel: K,
    /// `groups` for each output.
    weights: Vec<K::Group>,
    groups: usize,
    /// Elements in a row.
    len: usize,
}

/// For rows of `len` elements.
pub(crate) fn plan<K: Kernel>(
    kernel: K,
    table: &Table,
    len: usize,
) -> Result<Box<dyn Down>, Error> {
    plan_with(
        kernel,
        table.most_taps(),
        table.taps().map(|(_, weights)| weights),
        table.runs().len(),
        len,
    )
}

/// As [`plan`], with the `weights` of each of the `outputs` given apart from any table.
pub(crate) fn plan_with<'a, K: Kernel>(
    kernel: K,
    most_taps: usize,
    weights: impl Iterator<Item = &'a [f64]>,
    outputs: usize,
    len: usize,
) -> Result<Box<dyn Down>, Error> {
    let groups = most_taps.div_ceil(K::TAPS);
    let weights = weights.map(|own| (0, own));
    let packed = pack(
        kernel.simd(),
        [outputs, groups, K::TAPS],
        weights,
        #[inline(always)]
        move |it| kernel.pack(it),
    )?;
    Ok(Box::new(Pass { kernel, weights: packed, groups, len }))
}

impl<K: Kernel> Down for Pass<K> {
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
        /// The bytes of all the rows that one output taps, in a stretch that stays in the cache.
        const CACHED: usize = 16 << 10;

        // Where outputs share long rows, they all take one stretch of them before the next.
        let stretch = (CACHED / K::SIZES.0 / runs[0].len().max(8)).next_multiple_of(4 * LINE);
        let shares_rows = runs.get(1).is_some_and(|next| next.start < runs[0].end);
        let overflows = self.len * K::SIZES.0 * (runs[0].len() + 1) > 4 * CACHED;
        let stretches = if shares_rows && overflows { (self.len / stretch).max(1) } else { 1 };
        let weights = &self.weights[first * self.groups..];
        for number in 0..stretches {
            let mut steps = Steps { first: number * stretch, ..self.steps() };
            steps.end = if number + 1 < stretches { steps.first + stretch } else { steps.end };
            let targets = Strip::new(targets.bytes, targets.stride);
            self.sum(first, Work { steps, runs, first_row, rows, weights, targets });
        }
    }

    fn most_taps(&self) -> usize {
        /// More would make long lists of rows, and outrun the processor's table of pages.
        const MOST_TAPS: usize = 1024;
        if K::DRIFTS { SETTLED_TAPS } else { MOST_TAPS }
    }

    fn sums_len(&self) -> usize {
        (self.len.div_ceil(Steps::<K>::COLUMNS) * size_of::<K::Sums>()).next_multiple_of(LINE)
    }

    fn add(&self, output: usize, first: usize, rows: &[&[u8]], sums: &mut [u8]) {
        let weights = &self.weights[output * self.groups + first / K::TAPS..];
        pieces::add(self.steps(), self.len, first, rows, weights, sums);
    }

    fn finish(&self, sums: &[u8], target: &mut [u8]) {
        pieces::finish(self.steps(), sums, &mut target[..self.target_len()]);
    }
}

/// The outputs that are yet to be made.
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
    /// A row that is shorter than a step spills into the next, which is yet to be made.
    fn steps(&self) -> Steps<K> {
        Steps { kernel: self.kernel, first: 0, end: self.len.max(Steps::<K>::COLUMNS) }
    }

    /// Makes the outputs from number `first` on.
    fn sum(&self, first: usize, mut work: Work<'_, K>) {
        let count = work.runs.len();
        while let Some(run) = work.runs.first() {
            let left = work.runs.len();
            // The usual counts get loops of their own, which keep all in registers.
            match run.len() {
                1 => self.sum_while::<1>(&mut work),
                2 => self.sum_while::<2>(&mut work),
                3 => self.sum_while::<3>(&mut work),
                4 => self.sum_while::<4>(&mut work),
                _ => self.sum_while::<0>(&mut work),
            }
            if work.runs.len() == left {
                // The row is shorter than a step, and it or a tap has nothing after it.
                let taps = &work.rows[run.start - work.first_row..][..run.len()];
                let sums = &mut [0; 12 * LINE];
                self.add(first + count - left, 0, taps, sums);
                self.finish(sums, work.targets.bytes);
                work.advance(self.groups);
            }
        }
    }

    /// Makes outputs for as long as they have `TAPS` taps, or if that is 0 more than a few, and
    /// there is room for whole steps.
    fn sum_while<const TAPS: usize>(&self, shared: &mut Work<'_, K>) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                // Copies, which the compiler knows that no store changes.
                let (steps, groups) = (shared.steps, self.groups);
                let mut work = Work { targets: shared.targets.take_all(), ..*shared };
                while let [run, later @ ..] = work.runs
                    && let count = run.end - run.start
                    && (if TAPS == 0 { count > MAX_TAPS } else { count == TAPS })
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
