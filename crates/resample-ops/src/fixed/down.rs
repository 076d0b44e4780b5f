//! The pass along the height: a weighted sum of whole rows.

use fearless_simd::prelude::*;

use super::dot::{Dot, Group, MAX_DIGITS, MAX_TAPS, Sums, pack};
use crate::engine::Down;
use crate::table::Table;
use crate::{Error, memory};

#[derive(Debug)]
struct Pass<D> {
    dot: D,
    precision: u32,
    /// `stride` groups for each output.
    weights: Vec<Group>,
    stride: usize,
}

pub(super) fn plan<D: Dot>(
    dot: D,
    table: &Table,
    precision: u32,
) -> Result<Box<dyn Down<u8>>, Error> {
    let stride = table.most_taps().div_ceil(D::TAPS);
    let mut weights = memory::filled(&[table.runs().len(), stride], Group::default())?;
    for ((_, taps), groups) in table.taps().zip(weights.chunks_exact_mut(stride)) {
        pack::<D>(taps, 0, precision, groups);
    }
    Ok(Box::new(Pass { dot, precision, weights, stride }))
}

impl<D: Dot> Down<u8> for Pass<D> {
    fn run(&self, output: usize, taps: &[&[u8]], target: &mut [u8]) {
        let weights = &self.weights[output * self.stride..][..taps.len().div_ceil(D::TAPS)];
        let (simd, width) = (self.dot.simd(), D::Bytes::LEN);
        simd.vectorize(
            #[inline(always)]
            || {
                let Some(last) = target.len().checked_sub(width) else {
                    return self.run_narrow(weights, taps, target);
                };
                for start in (0..target.len()).step_by(width) {
                    // The last vector overlaps the one before it.
                    let start = start.min(last);
                    let sum = self.sum(
                        weights,
                        taps,
                        #[inline(always)]
                        |row| D::Bytes::from_slice(simd, &row[start..start + width]),
                    );
                    sum.store_slice(&mut target[start..start + width]);
                }
            },
        );
    }
}

impl<D: Dot> Pass<D> {
    /// For rows that do not fill one vector.
    #[inline(always)]
    fn run_narrow(&self, weights: &[Group], taps: &[&[u8]], target: &mut [u8]) {
        let sum = self.sum(
            weights,
            taps,
            #[inline(always)]
            |row| {
                let mut padded = D::Bytes::splat(self.dot.simd(), 0);
                padded.as_mut_slice()[..row.len()].copy_from_slice(row);
                padded
            },
        );
        target.copy_from_slice(&sum.as_slice()[..target.len()]);
    }

    #[inline(always)]
    fn sum(&self, weights: &[Group], taps: &[&[u8]], load: impl Fn(&[u8]) -> D::Bytes) -> D::Bytes {
        let simd = self.dot.simd();
        let mut sums = Sums::new(self.dot, self.precision);
        for (group, taps) in weights.iter().zip(taps.chunks(D::TAPS)) {
            let mut rows = [D::Bytes::splat(simd, 0); MAX_TAPS];
            for (slot, row) in rows[..D::TAPS].iter_mut().enumerate() {
                // A short group's spare slots weigh nothing, so any row will do for them.
                *row = load(taps.get(slot).unwrap_or(&taps[0]));
            }
            let mut digits = [D::Lanes::splat(simd, 0); MAX_DIGITS];
            for (digit, &word) in digits.iter_mut().zip(group) {
                *digit = D::Lanes::splat(simd, word);
            }
            for (vector, &columns) in self.dot.spread(rows).iter().enumerate() {
                sums.add(vector, columns, &digits);
            }
        }
        self.dot.unspread(sums.finish())
    }
}
