//! The horizontal and vertical fixed-point kernels, generic over the dot-product instruction.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x8, i32x16};

use super::dot::Dot;
use crate::element::Real;
use crate::engine::groups::{Batch, MAX_TAPS, Packed};
use crate::engine::horizontal::{self, MAX_WINDOWS, ROW_BATCH};
use crate::engine::vertical;

/// A fixed-point kernel for weights of `DIGITS` digits. Each result has `SIZE` bytes: 1 for a
/// rounded pixel, 2 for the sum without its low 4 bits, and 4 for the exact sum.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sum<D, const DIGITS: usize, const SIZE: usize> {
    pub(super) dot: D,
    pub(super) precision: u32,
}

/// The weights of one group of taps. Word `d` holds digit `d` of each tap's weight.
pub(super) type Group<const DIGITS: usize> = [i32; DIGITS];

/// One vector for each digit position, least significant first.
type ByDigit<D, const DIGITS: usize> = [<D as Dot>::Lanes; DIGITS];

/// Rounds `weights` to integers with `precision` fractional bits, with ties away from zero.
#[inline(always)]
pub(super) fn to_fixed_point<S: Simd>(weights: f64x8<S>, precision: u32) -> i32x8<S> {
    let half = f64x8::splat(weights.token(), 0.5).copysign(weights);
    let whole = (weights * f64::from(1 << precision) + half).trunc();
    let (low, high) = (whole + f64::ROUNDER).bitcast::<i32x16<S>>().split();
    low.unzip_low(high)
}

impl<D: Dot, const DIGITS: usize, const SIZE: usize> Sum<D, DIGITS, SIZE> {
    const SLOT_BITS: u32 = 32 / D::TAPS as u32;

    #[inline(always)]
    pub(super) fn digits(self, weights: Batch<D::Simd>, packed: &mut Packed<i32>) {
        let mut group = [i32x8::splat(self.dot.simd(), 0); DIGITS];
        let spare_bits = 32 - D::DIGIT_BITS;
        for (tap, &weights) in (0..).zip(&weights[..D::TAPS]) {
            let mut rest = to_fixed_point(weights, self.precision);
            for (place, word) in group.iter_mut().enumerate() {
                let is_top = place + 1 == DIGITS;
                let digit = if is_top { rest } else { rest << spare_bits >> spare_bits };
                *word |= (digit & ((1 << Self::SLOT_BITS) - 1)) << (tap * Self::SLOT_BITS);
                rest = (rest - digit) >> D::DIGIT_BITS;
            }
        }
        for (words, vector) in packed.iter_mut().zip(group) {
            vector.store_array(words);
        }
    }

    #[inline(always)]
    pub(super) fn splat(self, words: &Group<DIGITS>) -> ByDigit<D, DIGITS> {
        let mut vectors = [D::Lanes::splat(self.dot.simd(), 0); DIGITS];
        for (vector, &word) in vectors.iter_mut().zip(words) {
            *vector = D::Lanes::splat(self.dot.simd(), word);
        }
        vectors
    }

    /// Returns the initial accumulators, which hold the rounding offset of one half if results are
    /// rounded.
    #[inline(always)]
    pub(super) fn bias(self) -> ByDigit<D, DIGITS> {
        let mut words = [0; DIGITS];
        words[0] = if SIZE == 1 { 1 << (self.precision - 1) } else { 0 };
        self.splat(&words)
    }

    #[inline(always)]
    pub(super) fn multiply_add(
        self,
        mut sums: ByDigit<D, DIGITS>,
        taps: D::Bytes,
        digits: ByDigit<D, DIGITS>,
    ) -> ByDigit<D, DIGITS> {
        for (sum, &digits) in sums.iter_mut().zip(&digits) {
            *sum = self.dot.multiply_add(*sum, taps, digits);
        }
        sums
    }

    #[inline(always)]
    pub(super) fn total(self, sums: ByDigit<D, DIGITS>) -> D::Lanes {
        let mut total = sums[0];
        for (place, &sum) in (1..).zip(&sums[1..]) {
            total += sum << (place * D::DIGIT_BITS);
        }
        match SIZE {
            1 => total >> self.precision,
            2 => total >> 4,
            _ => total,
        }
    }

    #[inline(always)]
    fn totals(self, [a, b, c, d]: [ByDigit<D, DIGITS>; 4]) -> [D::Lanes; 4] {
        [self.total(a), self.total(b), self.total(c), self.total(d)]
    }
}

impl<D: Dot, const DIGITS: usize, const SIZE: usize> horizontal::Kernel for Sum<D, DIGITS, SIZE> {
    type Simd = D::Simd;
    type Indices = D::Lanes;

    type Word = i32;
    type Weights = ByDigit<D, DIGITS>;
    type Sums = ByDigit<D, DIGITS>;
    type Results = [D::Bytes; SIZE];

    const SIZES: (usize, usize) = (1, SIZE);
    const TAPS: usize = D::TAPS;
    const WORDS: usize = DIGITS;
    const WINDOWS: usize = D::WINDOWS;
    const LANES: usize = D::Lanes::LEN / D::WINDOWS;
    const WINDOW: usize = D::WINDOW;

    #[inline(always)]
    fn simd(self) -> D::Simd {
        self.dot.simd()
    }

    fn blank(self) -> (D::Lanes, ByDigit<D, DIGITS>) {
        (D::Lanes::splat(self.dot.simd(), D::indices(|_| 0)), self.splat(&[0; DIGITS]))
    }

    #[inline(always)]
    fn set_indices(indices: &mut D::Lanes, lane: usize, element: impl Fn(usize) -> u32) {
        indices[lane] = D::indices(element);
    }

    #[inline(always)]
    fn pack(self, weights: Batch<D::Simd>, packed: &mut Packed<i32>) {
        self.digits(weights, packed);
    }

    #[inline(always)]
    fn lanes(weights: &mut ByDigit<D, DIGITS>, word: usize) -> &mut [i32] {
        weights[word].as_mut_slice()
    }

    #[inline(always)]
    fn start(self) -> ByDigit<D, DIGITS> {
        self.bias()
    }

    #[inline(always)]
    fn add(
        self,
        sums: ByDigit<D, DIGITS>,
        windows: [&[u8]; MAX_WINDOWS],
        indices: D::Lanes,
        weights: ByDigit<D, DIGITS>,
    ) -> ByDigit<D, DIGITS> {
        self.multiply_add(sums, self.dot.gather(windows, indices), weights)
    }

    #[inline(always)]
    fn finish(self, sums: [ByDigit<D, DIGITS>; ROW_BATCH]) -> [D::Bytes; SIZE] {
        let totals = self.totals(sums);
        let mut results = [totals[0].to_bytes(); SIZE];
        for (vector, result) in results.iter_mut().enumerate() {
            *result = match SIZE {
                1 => self.dot.narrow(totals),
                2 => totals[2 * vector].relaxed_narrow(totals[2 * vector + 1]).to_bytes(),
                _ => totals[vector].to_bytes(),
            };
        }
        results
    }

    #[inline(always)]
    fn row(results: &[D::Bytes; SIZE], row: usize) -> &[u8] {
        let start = row * SIZE * D::Lanes::LEN;
        &results[start / D::Bytes::LEN].as_slice()[start % D::Bytes::LEN..]
    }
}

impl<D: Dot, const DIGITS: usize> vertical::Kernel for Sum<D, DIGITS, 1> {
    type Simd = D::Simd;
    type Group = Group<DIGITS>;
    type Word = i32;
    type Sums = [ByDigit<D, DIGITS>; 4];
    type Vector = D::Lanes;
    type Bytes = D::Bytes;

    const SIZES: (usize, usize) = (1, 1);
    const TAPS: usize = D::TAPS;

    #[inline(always)]
    fn simd(self) -> D::Simd {
        self.dot.simd()
    }

    #[inline(always)]
    fn pack(self, weights: Batch<D::Simd>, packed: &mut Packed<i32>) {
        self.digits(weights, packed);
    }

    fn groups(words: &[i32]) -> &[Group<DIGITS>] {
        words.as_chunks().0
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [self.bias(); 4]
    }

    #[inline(always)]
    fn add(
        self,
        mut sums: Self::Sums,
        rows: [&[u8]; MAX_TAPS],
        weights: &Group<DIGITS>,
    ) -> Self::Sums {
        let mut loaded = [D::Bytes::splat(self.dot.simd(), 0); MAX_TAPS];
        for (vector, row) in loaded[..D::TAPS].iter_mut().zip(rows) {
            *vector = D::Bytes::from_slice(self.dot.simd(), row);
        }
        let digits = self.splat(weights);
        for (sums, &columns) in sums.iter_mut().zip(&self.dot.interleave_rows(loaded)) {
            *sums = self.multiply_add(*sums, columns, digits);
        }
        sums
    }

    #[inline(always)]
    fn vectors(sums: &mut Self::Sums) -> &mut [D::Lanes] {
        sums.as_flattened_mut()
    }

    #[inline(always)]
    fn finish(self, sums: Self::Sums) -> D::Bytes {
        self.dot.narrow_columns(self.totals(sums))
    }
}
