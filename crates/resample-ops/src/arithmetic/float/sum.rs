//! The horizontal and vertical floating-point kernels.

use std::marker::PhantomData;
use std::ops::{Add, Sub};

use bytemuck::cast_slice;
use fearless_simd::prelude::*;

use crate::arithmetic::permute::{permute, set_index};
use crate::element::{Lanes, Real};
use crate::engine::groups::{Batch, MAX_TAPS, Packed};
use crate::engine::horizontal::{self, MAX_WINDOWS, ROW_BATCH};
use crate::engine::vertical;

/// A kernel that sums in the float type `R`. A horizontal window is one vector, or two if `WIDE`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sum<S, R, const WIDE: bool> {
    simd: S,
    uncompensated: bool,
    real: PhantomData<R>,
}

/// Knuth's two-sum: returns the rounded sum and its exact rounding error.
#[inline(always)]
pub(super) fn two_sum<T: Copy + Add<Output = T> + Sub<Output = T>>([a, b]: [T; 2]) -> [T; 2] {
    let sum = a + b;
    let added = sum - a;
    [sum, (a - (sum - added)) + (b - added)]
}

/// Two accumulators: the total up to the last compensation step, and the sum of the taps since.
type Sums<R, S> = [Lanes<R, S>; 2];

impl<S: Simd, R: Real, const WIDE: bool> Sum<S, R, WIDE> {
    pub(super) fn new(simd: S, uncompensated: bool) -> Self {
        Self { simd, uncompensated, real: PhantomData }
    }

    /// Returns -0, the identity of float addition, so that the compiler can drop the first
    /// addition.
    #[inline(always)]
    fn zero(self) -> Lanes<R, S> {
        Lanes::<R, S>::splat(self.simd, -R::default())
    }

    /// Folds the recent sum into the total, and restarts the recent sum from the rounding error.
    #[inline(always)]
    fn compensated(self, [total, recent]: Sums<R, S>) -> Sums<R, S> {
        if self.uncompensated {
            return [total, recent];
        }
        let [sum, lost] = two_sum([total, recent]);
        [sum, lost.is_finite().select(lost, self.zero())]
    }
}

impl<S: Simd, R: Real, const WIDE: bool> horizontal::Kernel for Sum<S, R, WIDE> {
    type Simd = S;
    type Indices = [S::u8s; 2];

    type Word = R;
    type Weights = [Lanes<R, S>; 2];
    type Sums = Sums<R, S>;
    type Results = [Lanes<R, S>; ROW_BATCH];

    const SIZES: (usize, usize) = (size_of::<R>(), size_of::<R>());
    const TAPS: usize = 2;
    const WORDS: usize = 2;
    const LANES: usize = Lanes::<R, S>::LEN;
    const WINDOW: usize = if WIDE { 2 * Self::LANES } else { Self::LANES };
    const COMPENSATED: bool = true;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    fn blank(self) -> (Self::Indices, Self::Weights) {
        ([S::u8s::splat(self.simd, 0); 2], [self.zero(); 2])
    }

    #[inline(always)]
    fn set_indices(indices: &mut Self::Indices, lane: usize, element: impl Fn(usize) -> u32) {
        for (tap, indices) in indices.iter_mut().enumerate() {
            set_index(indices.as_mut_slice(), lane, element(tap), size_of::<R>());
        }
    }

    #[inline(always)]
    fn pack(self, weights: Batch<S>, packed: &mut Packed<R>) {
        for (words, weights) in packed[..2].iter_mut().zip(weights) {
            *words = weights.to_array().map(R::from_f64);
        }
    }

    #[inline(always)]
    fn lanes(weights: &mut Self::Weights, word: usize) -> &mut [R] {
        weights[word].as_mut_slice()
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [self.zero(); 2]
    }

    #[inline(always)]
    fn add(
        self,
        [total, mut recent]: Self::Sums,
        [window, _]: [&[u8]; MAX_WINDOWS],
        indices: Self::Indices,
        weights: Self::Weights,
    ) -> Self::Sums {
        for (indices, weights) in indices.into_iter().zip(weights) {
            recent += R::weigh::<S>(R::from_bytes::<S>(permute(window, indices)), weights);
        }
        [total, recent]
    }

    #[inline(always)]
    fn compensate(self, sums: Self::Sums) -> Self::Sums {
        self.compensated(sums)
    }

    #[inline(always)]
    fn finish(self, [a, b, c, d]: [Self::Sums; ROW_BATCH]) -> Self::Results {
        [a[0] + a[1], b[0] + b[1], c[0] + c[1], d[0] + d[1]]
    }

    #[inline(always)]
    fn row(results: &Self::Results, row: usize) -> &[u8] {
        cast_slice(results[row].as_slice())
    }
}

impl<S: Simd, R: Real> vertical::Kernel for Sum<S, R, false> {
    type Simd = S;
    type Group = R;
    type Word = R;
    type Sums = Sums<R, S>;
    type Vector = Lanes<R, S>;
    type Bytes = S::u8s;

    const SIZES: (usize, usize) = (size_of::<R>(), size_of::<R>());
    const COMPENSATED: bool = true;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    #[inline(always)]
    fn pack(self, weights: Batch<S>, packed: &mut Packed<R>) {
        packed[0] = weights[0].to_array().map(R::from_f64);
    }

    fn groups(words: &[R]) -> &[R] {
        words
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [self.zero(); 2]
    }

    #[inline(always)]
    fn add(self, sums: Self::Sums, [row, ..]: [&[u8]; MAX_TAPS], &weight: &R) -> Self::Sums {
        [sums[0], sums[1] + R::from_bytes::<S>(S::u8s::from_slice(self.simd, row)) * weight]
    }

    #[inline(always)]
    fn compensate(self, sums: Self::Sums) -> Self::Sums {
        self.compensated(sums)
    }

    #[inline(always)]
    fn vectors(sums: &mut Self::Sums) -> &mut [Lanes<R, S>] {
        sums
    }

    #[inline(always)]
    fn finish(self, [total, recent]: Self::Sums) -> S::u8s {
        S::u8s::from_slice(self.simd, cast_slice((total + recent).as_slice()))
    }
}
