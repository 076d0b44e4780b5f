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

    /// Up to a group's worth of weights.
    fn pack(self, weights: &[f64]) -> Self::Group;

    fn start(self) -> Self::Sums;

    fn add(self, sums: Self::Sums, rows: [&[u8]; MAX_TAPS], weights: Self::Group) -> Self::Sums;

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
    let mut packed = memory::filled(&[outputs, groups], kernel.pack(&[]))?;
    for (weights, packed) in weights.zip(packed.chunks_exact_mut(groups)) {
        weights.chunks(K::TAPS).zip(packed).for_each(|(group, slot)| *slot = kernel.pack(group));
    }
    Ok(Box::new(Pass { kernel, weights: packed, groups, len }))
}

impl<K: Kernel> Down for Pass<K> {
    fn target_len(&self) -> usize {
        self.len * K::SIZES.1
    }

    fn run(
        &self,
        first: usize,
        runs: &[Range<usize>],
        first_row: usize,
        rows: &[&[u8]],
        targets: Strip<'_>,
    ) {
        self.kernel.simd().vectorize(
            #[inline(always)]
            move || {
                // Copies, which the compiler knows that no store changes.
                let Self { kernel, groups, len, .. } = *self;
                let Strip { mut bytes, stride } = targets;
                let (steps, mut weights) = (
                    Steps { kernel, len: len.max(Steps::<K>::COLUMNS) },
                    &self.weights[first * groups..],
                );
                let taps_of = move |run: &Range<usize>| run.start - first_row..run.end - first_row;

                for (output, run) in runs.iter().enumerate() {
                    // A short row spills into the next, which is yet to be made.
                    let taps = &rows[taps_of(run)];
                    if steps.len > len && !steps.fit(taps, bytes) {
                        steps.sum_padded(taps, weights, &mut bytes[..len * K::SIZES.1]);
                    } else {
                        let target = &mut bytes[..steps.len * K::SIZES.1];
                        match taps.len() {
                            2 => steps.sum_few::<2>(taps, weights, target),
                            4 => steps.sum_few::<4>(taps, weights, target),
                            1 => steps.sum_few::<1>(taps, weights, target),
                            3 => steps.sum_few::<3>(taps, weights, target),
                            _ => {
                                let next = runs.get(output + 1).map_or(0, |next| taps_of(next).end);
                                let upcoming = rows.get(taps_of(run).end..next).unwrap_or_default();
                                steps.sum_many(taps, weights, upcoming, target);
                            }
                        }
                    }
                    (weights, bytes) = (&weights[groups..], &mut bytes[stride..]);
                }
            },
        );
    }
}
