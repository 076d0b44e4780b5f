//! The pass along an outer axis: each output is a weighted sum of whole rows.

mod steps;

use std::fmt::Debug;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::pass::{Down, Strip};
use crate::table::Table;
use crate::{Error, memory};
use steps::Steps;

/// The upper bound of [`Kernel::TAPS`], which generic code cannot use as an array length.
pub(crate) const MAX_TAPS: usize = 4;

/// An arithmetic's steps, on as many columns as make one vector of the target.
pub(crate) trait Kernel: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    /// The weights of a group of taps.
    type Group: Copy + Debug + Send + Sync;
    type Sums;
    type Bytes: SimdBase<Self::Simd, Element = u8>;

    /// Bytes in an element of the source, and of the target.
    const SIZES: (usize, usize);
    /// Taps in a group. A short one's spare slots repeat its last row.
    const TAPS: usize = 1;

    fn simd(self) -> Self::Simd;

    /// From the `weight` of each tap.
    fn pack(self, weight: impl Fn(usize) -> f64) -> Self::Group;

    fn start(self) -> Self::Sums;

    fn add(self, sums: Self::Sums, rows: [&[u8]; MAX_TAPS], weights: &Self::Group) -> Self::Sums;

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
    let mut packed = memory::with_capacity(&[outputs, groups])?;
    for own in weights {
        let weight = |tap: usize| *own.get(tap).unwrap_or(&0.0);
        packed.extend((0..groups).map(|group| kernel.pack(|tap| weight(group * K::TAPS + tap))));
    }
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
        let weights = &self.weights[first * self.groups..];
        let mut work = Work { runs, first_row, rows, weights, targets };
        while let Some(run) = work.runs.first() {
            // The usual counts get loops of their own, which keep all in registers.
            match run.len() {
                _ if self.len < Steps::<K>::COLUMNS && !self.fits(&work) => {
                    self.sum_padded(&mut work);
                }
                1 => self.sum_while::<1>(&mut work),
                2 => self.sum_while::<2>(&mut work),
                3 => self.sum_while::<3>(&mut work),
                4 => self.sum_while::<4>(&mut work),
                _ => self.sum_while::<0>(&mut work),
            }
        }
    }
}

/// The outputs that are yet to be made.
struct Work<'a, K: Kernel> {
    runs: &'a [Range<usize>],
    first_row: usize,
    rows: &'a [&'a [u8]],
    weights: &'a [K::Group],
    targets: Strip<'a>,
}

impl<'a, K: Kernel> Work<'a, K> {
    #[inline(always)]
    fn taps(&self) -> &'a [&'a [u8]] {
        &self.rows[self.runs[0].start - self.first_row..][..self.runs[0].len()]
    }

    #[inline(always)]
    fn advance(&mut self, groups: usize) {
        (self.runs, self.weights) = (&self.runs[1..], &self.weights[groups..]);
        self.targets.take(1);
    }
}

impl<K: Kernel> Pass<K> {
    fn steps(&self) -> Steps<K> {
        Steps { kernel: self.kernel, len: self.len.max(Steps::<K>::COLUMNS) }
    }

    /// Whether a row that is shorter than a step can spill into the next, which is yet to be made.
    #[inline(always)]
    fn fits(&self, work: &Work<'_, K>) -> bool {
        self.steps().fit(work.taps(), work.targets.bytes)
    }

    fn sum_padded(&self, work: &mut Work<'_, K>) {
        self.steps().sum_padded(
            work.taps(),
            work.weights,
            &mut work.targets.bytes[..self.target_len()],
        );
        work.advance(self.groups);
    }

    /// Makes outputs for as long as they have `TAPS` taps, or if that is 0 more than a few.
    fn sum_while<const TAPS: usize>(&self, shared: &mut Work<'_, K>) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                // Copies, which the compiler knows that no store changes.
                let (steps, groups, is_short) =
                    (self.steps(), self.groups, self.len < Steps::<K>::COLUMNS);
                let mut work = Work { targets: shared.targets.take_all(), ..*shared };
                while let [run, later @ ..] = work.runs
                    && (if TAPS == 0 { run.len() > MAX_TAPS } else { run.len() == TAPS })
                    && (!is_short || self.fits(&work))
                {
                    let (taps, target) =
                        (work.taps(), &mut work.targets.bytes[..steps.len * K::SIZES.1]);
                    if const { TAPS == 0 } {
                        let end = later.first().map_or(0, |next| next.end - work.first_row);
                        let upcoming =
                            work.rows.get(run.end - work.first_row..end).unwrap_or_default();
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
