//! Both passes, on any dot-product instruction.

use fearless_simd::prelude::*;

use super::dot::{Dot, MAX_DIGITS};
use crate::engine::across::{self, MAX_WINDOWS, TOGETHER};
use crate::engine::down::{self, MAX_TAPS};

/// Weights that are not `LONG` take one digit less. The results have `SIZE` bytes: rounded pixels
/// if that is 1, the sums without their low 4 bits if 2, and the whole sums if 4.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sum<D, const LONG: bool, const SIZE: usize> {
    pub(super) dot: D,
    pub(super) precision: u32,
}

/// One lane's worth of weights: for each digit, that digit of each tap in a group.
type Group = [i32; MAX_DIGITS];

/// A vector for each digit.
type ByDigit<D> = [<D as Dot>::Lanes; MAX_DIGITS];

impl<D: Dot, const LONG: bool, const SIZE: usize> Sum<D, LONG, SIZE> {
    const DIGITS: usize = if LONG { D::DIGITS } else { D::DIGITS - 1 };
    const SLOT_BITS: usize = 32 / D::TAPS;

    fn digits(self, weights: &[f64]) -> Group {
        let (one, spare_bits) = (f64::from(1 << self.precision), 32 - D::DIGIT_BITS);
        let mut group = Group::default();
        for (tap, &weight) in weights.iter().enumerate() {
            let mut rest = (weight * one + 0.5_f64.copysign(weight)) as i32;
            for (place, word) in group[..Self::DIGITS].iter_mut().enumerate() {
                let is_top = place + 1 == Self::DIGITS;
                let digit = if is_top { rest } else { rest << spare_bits >> spare_bits };
                *word |= (digit & ((1 << Self::SLOT_BITS) - 1)) << (tap * Self::SLOT_BITS);
                rest = (rest - digit) >> D::DIGIT_BITS;
            }
        }
        group
    }

    #[inline(always)]
    fn splat(self, words: Group) -> ByDigit<D> {
        let simd = self.dot.simd();
        [
            D::Lanes::splat(simd, words[0]),
            D::Lanes::splat(simd, words[1]),
            D::Lanes::splat(simd, words[2]),
        ]
    }

    /// Half a step, if the sums are to be rounded.
    #[inline(always)]
    fn bias(self) -> ByDigit<D> {
        self.splat([if SIZE == 1 { 1 << (self.precision - 1) } else { 0 }, 0, 0])
    }

    #[inline(always)]
    fn multiply_add(self, mut sums: ByDigit<D>, taps: D::Bytes, digits: ByDigit<D>) -> ByDigit<D> {
        for (sum, &digits) in sums.iter_mut().zip(&digits[..Self::DIGITS]) {
            *sum = self.dot.multiply_add(*sum, taps, digits);
        }
        sums
    }

    #[inline(always)]
    fn total(self, sums: ByDigit<D>) -> D::Lanes {
        let mut total = sums[0];
        for (place, &sum) in (1..).zip(&sums[1..Self::DIGITS]) {
            total += sum << (place * D::DIGIT_BITS);
        }
        match SIZE {
            1 => total >> self.precision,
            2 => total >> 4,
            _ => total,
        }
    }

    #[inline(always)]
    fn totals(self, [a, b, c, d]: [ByDigit<D>; 4]) -> [D::Lanes; 4] {
        [self.total(a), self.total(b), self.total(c), self.total(d)]
    }
}

impl<D: Dot, const LONG: bool, const SIZE: usize> across::Kernel for Sum<D, LONG, SIZE> {
    type Simd = D::Simd;
    type Picks = D::Lanes;
    type Group = Group;
    type Weights = ByDigit<D>;
    type Sums = ByDigit<D>;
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

    fn blank(self) -> (D::Lanes, ByDigit<D>) {
        let zeros = self.splat(Group::default());
        (zeros[0], zeros)
    }

    fn set_pick(picks: &mut D::Lanes, lane: usize, tap: usize, element: usize) {
        picks[lane] |= (element as i32) << (tap * Self::SLOT_BITS);
    }

    fn pack(self, weights: &[f64]) -> Group {
        self.digits(weights)
    }

    fn set_weights(weights: &mut ByDigit<D>, lane: usize, group: Group) {
        for (digit, word) in weights[..Self::DIGITS].iter_mut().zip(group) {
            digit[lane] = word;
        }
    }

    #[inline(always)]
    fn start(self) -> ByDigit<D> {
        self.bias()
    }

    #[inline(always)]
    fn add(
        self,
        sums: ByDigit<D>,
        windows: [&[u8]; MAX_WINDOWS],
        picks: D::Lanes,
        weights: ByDigit<D>,
    ) -> ByDigit<D> {
        self.multiply_add(sums, self.dot.gather(windows, picks), weights)
    }

    #[inline(always)]
    fn finish(self, sums: [ByDigit<D>; TOGETHER]) -> [D::Bytes; SIZE] {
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

impl<D: Dot, const LONG: bool> down::Kernel for Sum<D, LONG, 1> {
    type Simd = D::Simd;
    type Group = Group;
    type Sums = [ByDigit<D>; 4];
    type Bytes = D::Bytes;

    const SIZES: (usize, usize) = (1, 1);
    const TAPS: usize = D::TAPS;

    #[inline(always)]
    fn simd(self) -> D::Simd {
        self.dot.simd()
    }

    fn pack(self, weights: &[f64]) -> Group {
        self.digits(weights)
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [self.bias(); 4]
    }

    #[inline(always)]
    fn add(self, mut sums: Self::Sums, rows: [&[u8]; MAX_TAPS], weights: Group) -> Self::Sums {
        let mut loaded = [D::Bytes::splat(self.dot.simd(), 0); MAX_TAPS];
        for (vector, row) in loaded[..D::TAPS].iter_mut().zip(rows) {
            *vector = D::Bytes::from_slice(self.dot.simd(), row);
        }
        let digits = self.splat(weights);
        for (sums, &columns) in sums.iter_mut().zip(&self.dot.spread(loaded)) {
            *sums = self.multiply_add(*sums, columns, digits);
        }
        sums
    }

    #[inline(always)]
    fn finish(self, sums: Self::Sums) -> D::Bytes {
        self.dot.unspread(self.totals(sums))
    }
}
