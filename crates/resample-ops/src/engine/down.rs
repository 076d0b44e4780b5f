//! The pass along an outer axis: each output is a weighted sum of whole rows.

use std::array;
use std::fmt::Debug;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::pass::{Down, LINE, List, Strip};
use crate::table::Table;
use crate::{Error, memory};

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
    /// Taps in a group. A short one's spare slots repeat its first row.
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
        let len = self.len.max(Self::COLUMNS);
        self.kernel.simd().vectorize(
            #[inline(always)]
            || {
                for (output, run) in runs.iter().enumerate() {
                    let taps = &rows[run.start - first_row..run.end - first_row];
                    let weights = &self.weights[(first + output) * self.groups..];
                    // A short row spills into the next, which is yet to be made.
                    let target = &mut targets.bytes[output * targets.stride..];
                    if len > self.len
                        && (target.len() < K::Bytes::LEN
                            || taps.iter().any(|row| row.len() < len * K::SIZES.0))
                    {
                        self.sum_padded(taps, weights, target);
                        continue;
                    }
                    // The usual counts get loops of their own, which keep all in registers.
                    match taps.len() {
                        2 => self.sum_few::<2>(taps, weights, len, target),
                        3 => self.sum_few::<3>(taps, weights, len, target),
                        4 => self.sum_few::<4>(taps, weights, len, target),
                        _ => self.sum(taps, weights, len, target),
                    }
                }
            },
        );
    }
}

impl<K: Kernel> Pass<K> {
    /// Columns in one step.
    const COLUMNS: usize = K::Bytes::LEN / K::SIZES.1;

    #[inline(always)]
    fn sum_few<const TAPS: usize>(
        &self,
        taps: &[&[u8]],
        weights: &[K::Group],
        len: usize,
        target: &mut [u8],
    ) {
        let taps: [_; TAPS] = array::from_fn(|tap| &taps[tap][..len * K::SIZES.0]);
        let weights: [_; TAPS] = array::from_fn(|group| weights[group.min((TAPS - 1) / K::TAPS)]);
        self.sum(&taps, &weights, len, target);
    }

    #[inline(always)]
    fn sum(&self, taps: &[&[u8]], weights: &[K::Group], len: usize, target: &mut [u8]) {
        let (kernel, (source_size, target_size)) = (self.kernel, K::SIZES);
        let (target, last) = (&mut target[..len * target_size], len - Self::COLUMNS);
        let mut column = 0;
        loop {
            let mut sums = kernel.start();
            for (group, &weights) in taps.chunks(K::TAPS).zip(weights) {
                let mut rows = [&[][..]; MAX_TAPS];
                for (slot, row) in rows[..K::TAPS].iter_mut().enumerate() {
                    let whole = group.get(slot).unwrap_or(&group[0]);
                    *row = &whole[column * source_size..(column + Self::COLUMNS) * source_size];
                }
                sums = kernel.add(sums, rows, weights);
            }
            let place = column * target_size..(column + Self::COLUMNS) * target_size;
            kernel.finish(sums).store_slice(&mut target[place]);
            if column == last {
                break;
            }
            // The last step overlaps the one before it.
            column = last.min(column + Self::COLUMNS);
        }
    }

    /// For rows that do not fill a step, and have nothing after them.
    #[cold]
    fn sum_padded(&self, taps: &[&[u8]], weights: &[K::Group], target: &mut [u8]) {
        let (len, step) = (self.len * K::SIZES.0, Self::COLUMNS * K::SIZES.0);
        let mut padded = vec![0; taps.len() * step];
        for (copy, row) in padded.chunks_exact_mut(step).zip(taps) {
            copy[..len].copy_from_slice(&row[..len]);
        }
        let (taps, mut sums): (List<'_>, _) = (padded.chunks_exact(step).collect(), [0; LINE]);
        self.kernel.simd().vectorize(
            #[inline(always)]
            || self.sum(&taps, weights, Self::COLUMNS, &mut sums),
        );
        target[..self.target_len()].copy_from_slice(&sums[..self.target_len()]);
    }
}
