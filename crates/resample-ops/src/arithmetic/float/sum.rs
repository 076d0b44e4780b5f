//! Both passes, in floats.

use std::marker::PhantomData;
use std::ops::{Add, Sub};

use bytemuck::cast_slice;
use fearless_simd::prelude::*;

use crate::arithmetic::permute::{permute, set_pick};
use crate::element::{Lanes, Real};
use crate::engine::across::{self, MAX_WINDOWS, TOGETHER};
use crate::engine::down::{self, MAX_TAPS};

/// Sums in `R`. Along the width, from a window of one vector or, if `WIDE`, of two.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sum<S, R, const WIDE: bool> {
    simd: S,
    drifts: bool,
    real: PhantomData<R>,
}

/// Knuth's two-sum: the sum, and just what it has rounded away.
#[inline(always)]
pub(super) fn two_sum<T: Copy + Add<Output = T> + Sub<Output = T>>([a, b]: [T; 2]) -> [T; 2] {
    let sum = a + b;
    let added = sum - a;
    [sum, (a - (sum - added)) + (b - added)]
}

/// What has been settled, and what is being added to.
type Sums<R, S> = [Lanes<R, S>; 2];

impl<S: Simd, R: Real, const WIDE: bool> Sum<S, R, WIDE> {
    pub(super) fn new(simd: S, drifts: bool) -> Self {
        Self { simd, drifts, real: PhantomData }
    }

    /// Adding to -0 changes nothing, so the compiler drops that step.
    #[inline(always)]
    fn nothing(self) -> Lanes<R, S> {
        Lanes::<R, S>::splat(self.simd, -R::default())
    }

    /// Adds the two, and goes on from what that rounded away.
    #[inline(always)]
    fn settled(self, [settled, recent]: Sums<R, S>) -> Sums<R, S> {
        if self.drifts {
            return [settled, recent];
        }
        let [sum, lost] = two_sum([settled, recent]);
        [sum, lost.is_finite().select(lost, self.nothing())]
    }
}

impl<S: Simd, R: Real, const WIDE: bool> across::Kernel for Sum<S, R, WIDE> {
    type Simd = S;
    type Picks = [S::u8s; 2];
    type Group = [R; 2];
    type Weights = [Lanes<R, S>; 2];
    type Sums = Sums<R, S>;
    type Results = [Lanes<R, S>; TOGETHER];

    const SIZES: (usize, usize) = (size_of::<R>(), size_of::<R>());
    const TAPS: usize = 2;
    const LANES: usize = Lanes::<R, S>::LEN;
    const WINDOW: usize = if WIDE { 2 * Self::LANES } else { Self::LANES };
    const DRIFTS: bool = true;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    fn blank(self) -> (Self::Picks, Self::Weights) {
        ([S::u8s::splat(self.simd, 0); 2], [self.nothing(); 2])
    }

    fn set_picks(picks: &mut Self::Picks, lane: usize, element: impl Fn(usize) -> usize) {
        for (tap, picks) in picks.iter_mut().enumerate() {
            set_pick(picks.as_mut_slice(), lane, element(tap), size_of::<R>());
        }
    }

    #[inline(always)]
    fn pack(self, [first, second, ..]: [f64; MAX_TAPS]) -> [R; 2] {
        [R::from_f64(first), R::from_f64(second)]
    }

    fn set_weights(weights: &mut Self::Weights, lane: usize, group: [R; 2]) {
        [weights[0][lane], weights[1][lane]] = group;
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [self.nothing(); 2]
    }

    #[inline(always)]
    fn add(
        self,
        [settled, mut recent]: Self::Sums,
        [window, _]: [&[u8]; MAX_WINDOWS],
        picks: Self::Picks,
        weights: Self::Weights,
    ) -> Self::Sums {
        for (picks, weights) in picks.into_iter().zip(weights) {
            recent += R::weigh::<S>(R::from_bytes::<S>(permute(window, picks)), weights);
        }
        [settled, recent]
    }

    #[inline(always)]
    fn settle(self, sums: Self::Sums) -> Self::Sums {
        self.settled(sums)
    }

    #[inline(always)]
    fn finish(self, [a, b, c, d]: [Self::Sums; TOGETHER]) -> Self::Results {
        [a[0] + a[1], b[0] + b[1], c[0] + c[1], d[0] + d[1]]
    }

    #[inline(always)]
    fn row(results: &Self::Results, row: usize) -> &[u8] {
        cast_slice(results[row].as_slice())
    }
}

impl<S: Simd, R: Real> down::Kernel for Sum<S, R, false> {
    type Simd = S;
    type Group = R;
    type Sums = Sums<R, S>;
    type Vector = Lanes<R, S>;
    type Bytes = S::u8s;

    const SIZES: (usize, usize) = (size_of::<R>(), size_of::<R>());
    const DRIFTS: bool = true;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    #[inline(always)]
    fn pack(self, [weight, ..]: [f64; MAX_TAPS]) -> R {
        R::from_f64(weight)
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [self.nothing(); 2]
    }

    #[inline(always)]
    fn add(self, sums: Self::Sums, [row, ..]: [&[u8]; MAX_TAPS], &weight: &R) -> Self::Sums {
        [sums[0], sums[1] + R::from_bytes::<S>(S::u8s::from_slice(self.simd, row)) * weight]
    }

    #[inline(always)]
    fn settle(self, sums: Self::Sums) -> Self::Sums {
        self.settled(sums)
    }

    #[inline(always)]
    fn vectors(sums: &mut Self::Sums) -> &mut [Lanes<R, S>] {
        sums
    }

    #[inline(always)]
    fn finish(self, [settled, recent]: Self::Sums) -> S::u8s {
        S::u8s::from_slice(self.simd, cast_slice((settled + recent).as_slice()))
    }
}
