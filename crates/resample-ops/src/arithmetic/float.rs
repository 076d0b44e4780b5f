//! Sums in floating point, of elements of any numeric type.
//!
//! Products are added one by one, in the order of the taps and never fused, so that every
//! instruction set gives the same result. OpenCV's 8-bit `area` needs just that.

mod permute;

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::Error;
use crate::element::{Lanes, Number, Real, Scalar, with_number};
use crate::engine::across::{self, MAX_WINDOWS, TOGETHER};
use crate::engine::down::{self, MAX_TAPS};
use crate::engine::{Apply, Arithmetic, Down, Map, Pass};
use crate::simd::dispatch;
use crate::table::Table;
use permute::permute;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Floating {
    pub(crate) level: Level,
    pub(crate) scalar: Scalar,
}

impl Floating {
    fn is_double(self) -> bool {
        self.scalar.real_size() == size_of::<f64>()
    }

    fn converts(self) -> bool {
        !matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }
}

impl Arithmetic for Floating {
    fn sizes(&self) -> (usize, usize) {
        (self.scalar.size(), self.scalar.real_size())
    }

    fn enter(&self, len: usize) -> Option<Map> {
        let apply: Apply = with_number!(self.scalar, T => |level, source, target| {
            convert(level, source, target, T::to_real);
        });
        let (level, (stored, real)) = (self.level, self.sizes());
        self.converts().then_some(Map {
            level,
            source_len: len * stored,
            target_len: len * real,
            apply,
        })
    }

    fn leave(&self, len: usize) -> Option<Map> {
        let apply: Apply = with_number!(self.scalar, T => |level, source, target| {
            convert(level, source, target, T::from_real);
        });
        let (level, (stored, real)) = (self.level, self.sizes());
        self.converts().then_some(Map {
            level,
            source_len: len * real,
            target_len: len * stored,
            apply,
        })
    }

    fn passes_are_alike(&self) -> bool {
        true
    }

    fn across(&self, table: &Table, channels: usize) -> Result<Box<dyn Pass>, Error> {
        fn plan<S: Simd, R: Real>(
            simd: S,
            table: &Table,
            channels: usize,
        ) -> Result<Box<dyn Pass>, Error> {
            if across::fills_its_lanes::<Sum<S, R, false>>(table, channels) {
                across::plan(Sum::<S, R, false>(simd, PhantomData), table, channels)
            } else {
                across::plan(Sum::<S, R, true>(simd, PhantomData), table, channels)
            }
        }
        dispatch!(self.level, simd => {
            if self.is_double() { plan::<_, f64>(simd, table, channels) } else { plan::<_, f32>(simd, table, channels) }
        })
    }

    fn down(&self, table: &Table, len: usize) -> Result<Option<Box<dyn Down>>, Error> {
        dispatch!(self.level, simd => if self.is_double() {
            down::plan(Sum::<_, f64, false>(simd, PhantomData), table, len).map(Some)
        } else {
            down::plan(Sum::<_, f32, false>(simd, PhantomData), table, len).map(Some)
        })
    }
}

fn convert<A: Number, B: Number>(
    level: Level,
    source: &[u8],
    target: &mut [u8],
    change: impl Fn(A) -> B,
) {
    let (source, target): (&[A], &mut [B]) = (cast_slice(source), cast_slice_mut(target));
    dispatch!(level, _ => {
        for (target, &source) in target.iter_mut().zip(source) {
            *target = change(source);
        }
    });
}

/// Sums in `R`. Along the width, from a window of one vector or, if `WIDE`, of two.
#[derive(Debug, Clone, Copy)]
struct Sum<S, R, const WIDE: bool>(S, PhantomData<R>);

impl<S: Simd, R: Real, const WIDE: bool> Sum<S, R, WIDE> {
    /// Adding to -0 changes nothing, so the compiler drops that step.
    #[inline(always)]
    fn nothing(self) -> Lanes<R, S> {
        Lanes::<R, S>::splat(self.0, -R::default())
    }
}

impl<S: Simd, R: Real, const WIDE: bool> across::Kernel for Sum<S, R, WIDE> {
    type Simd = S;
    type Picks = [S::u8s; 2];
    type Group = [R; 2];
    type Weights = [Lanes<R, S>; 2];
    type Sums = Lanes<R, S>;
    type Results = [Lanes<R, S>; TOGETHER];

    const SIZES: (usize, usize) = (size_of::<R>(), size_of::<R>());
    const TAPS: usize = 2;
    const LANES: usize = Lanes::<R, S>::LEN;
    const WINDOW: usize = if WIDE { 2 * Self::LANES } else { Self::LANES };

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn blank(self) -> (Self::Picks, Self::Weights) {
        ([S::u8s::splat(self.0, 0); 2], [self.nothing(); 2])
    }

    fn set_picks(picks: &mut Self::Picks, lane: usize, element: impl Fn(usize) -> usize) {
        let size = size_of::<R>();
        for (tap, picks) in picks.iter_mut().enumerate() {
            let bytes =
                0x0706_0504_0302_0100 + 0x0101_0101_0101_0101 * (element(tap) * size) as u64;
            picks.as_mut_slice()[lane * size..][..size]
                .copy_from_slice(&bytes.to_le_bytes()[..size]);
        }
    }

    fn pack(self, weight: impl Fn(usize) -> f64) -> [R; 2] {
        [R::from_f64(weight(0)), R::from_f64(weight(1))]
    }

    fn set_weights(weights: &mut Self::Weights, lane: usize, group: [R; 2]) {
        [weights[0][lane], weights[1][lane]] = group;
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        self.nothing()
    }

    #[inline(always)]
    fn add(
        self,
        mut sums: Self::Sums,
        [window, _]: [&[u8]; MAX_WINDOWS],
        picks: Self::Picks,
        weights: Self::Weights,
    ) -> Self::Sums {
        for (picks, weights) in picks.into_iter().zip(weights) {
            sums += R::weigh::<S>(R::from_bytes::<S>(permute::<S>(window, picks)), weights);
        }
        sums
    }

    #[inline(always)]
    fn finish(self, sums: Self::Results) -> Self::Results {
        sums
    }

    #[inline(always)]
    fn row(results: &Self::Results, row: usize) -> &[u8] {
        cast_slice(results[row].as_slice())
    }
}

impl<S: Simd, R: Real> down::Kernel for Sum<S, R, false> {
    type Simd = S;
    type Group = R;
    type Sums = Lanes<R, S>;
    type Bytes = S::u8s;

    const SIZES: (usize, usize) = (size_of::<R>(), size_of::<R>());

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn pack(self, weight: impl Fn(usize) -> f64) -> R {
        R::from_f64(weight(0))
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        self.nothing()
    }

    #[inline(always)]
    fn add(self, sums: Self::Sums, [row, ..]: [&[u8]; MAX_TAPS], &weight: &R) -> Self::Sums {
        sums + R::from_bytes::<S>(S::u8s::from_slice(self.0, row)) * weight
    }

    #[inline(always)]
    fn finish(self, sums: Self::Sums) -> S::u8s {
        S::u8s::from_slice(self.0, cast_slice(sums.as_slice()))
    }
}
