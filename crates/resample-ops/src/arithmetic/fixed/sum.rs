//! The horizontal and vertical fixed-point kernels, generic over the dot-product instruction.

use fearless_simd::prelude::*;

use super::dot::Dot;
use crate::element::Real;
use crate::engine::groups::MAX_TAPS;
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

impl<D: Dot, const DIGITS: usize, const SIZE: usize> Sum<D, DIGITS, SIZE> {
    const SLOT_BITS: usize = 32 / D::TAPS;

    #[inline(always)]
    pub(super) fn digits(self, weights: [f64; MAX_TAPS]) -> Group<DIGITS> {
        let (one, spare_bits) = (f64::from(1 << self.precision), 32 - D::DIGIT_BITS);
        let mut group = [0; DIGITS];
        for (tap, &weight) in weights[..D::TAPS].iter().enumerate() {
            // Rust's float-to-integer cast saturates, which prevents auto-vectorisation.
            let whole = (weight * one + 0.5_f64.copysign(weight)).trunc();
            let mut rest = (whole + f64::ROUNDER).to_bits() as i32;
            for (place, word) in group.iter_mut().enumerate() {
                let is_top = place + 1 == DIGITS;
                let digit = if is_top { rest } else { rest << spare_bits >> spare_bits };
                *word |= (digit & ((1 << Self::SLOT_BITS) - 1)) << (tap * Self::SLOT_BITS);
                rest = (rest - digit) >> D::DIGIT_BITS;
            }
        }
        group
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
    type Group = Group<DIGITS>;
    type Weights = ByDigit<D, DIGITS>;
    type Sums = ByDigit<D, DIGITS>;
    type Results = [D::Bytes; SIZE];

    const SIZES: (usize, usize) = (1, SIZE);
    const TAPS: usize = D::TAPS;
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

    fn set_indices(indices: &mut D::Lanes, lane: usize, element: impl Fn(usize) -> usize) {
        indices[lane] = D::indices(element);
    }

    #[inline(always)]
    fn pack(self, weights: [f64; MAX_TAPS]) -> Group<DIGITS> {
        self.digits(weights)
    }

    fn set_weights(weights: &mut ByDigit<D, DIGITS>, lane: usize, group: Group<DIGITS>) {
        for (digit, word) in weights.iter_mut().zip(group) {
            digit[lane] = word;
        }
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
    fn pack(self, weights: [f64; MAX_TAPS]) -> Group<DIGITS> {
        self.digits(weights)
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
