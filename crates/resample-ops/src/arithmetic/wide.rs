//! OpenCV's arithmetic on `u8`. The horizontal pass produces wide integer sums, which are rounded
//! to bytes only after the vertical pass.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::fixed::plan_windows;
use crate::Error;
use crate::engine::groups::MAX_TAPS;
use crate::engine::vertical;
use crate::engine::{Arithmetic, Pass, VerticalPass};
use crate::simd::dispatch;
use crate::table::Table;

/// Integer arithmetic with unrounded intermediate rows. The horizontal pass must run first, and
/// both axes must be resampled.
#[derive(Debug, Clone)]
pub(crate) struct WideSums {
    pub(crate) level: Level,
    /// The number of fractional bits in a weight, from 0 to 11.
    pub(crate) precision: u32,
    pub(crate) finish: Finish,
}

/// How the vertical pass turns sums into pixels.
#[derive(Debug, Clone)]
pub(crate) enum Finish {
    /// Shifts right by this many bits, rounding half up.
    Shift(u32),
    /// Multiplies by this in `f32`, and rounds half to even.
    Scale(f32),
    /// Truncates each of two products before adding them, as OpenCV's linear filter does. This
    /// holds both weights of each output row, because a [`Table`] merges them at the image's edges,
    /// which would change the result.
    Truncate(Vec<[f64; 2]>),
}

impl Arithmetic for WideSums {
    fn sizes(&self) -> (usize, usize) {
        (1, 1)
    }

    fn horizontal(&self, table: &Table, channels: usize) -> Result<Box<dyn Pass>, Error> {
        match self.finish {
            Finish::Truncate(_) => {
                plan_windows::<false, 2>(self.level, table, channels, self.precision)
            }
            _ => plan_windows::<false, 4>(self.level, table, channels, self.precision),
        }
    }

    fn vertical(&self, table: &Table, len: usize) -> Result<Option<Box<dyn VerticalPass>>, Error> {
        let one = f64::from(1 << self.precision);
        let pass = dispatch!(self.level, simd => match &self.finish {
            &Finish::Shift(shift) => vertical::plan(Exact { simd, one, shift, scale: None }, table, len),
            &Finish::Scale(scale) => vertical::plan(Exact { simd, one, shift: 0, scale: Some(scale) }, table, len),
            Finish::Truncate(pairs) => {
                let weights = pairs.iter().map(<[f64; 2]>::as_slice);
                vertical::plan_with(Truncating { simd, one }, 2, weights, pairs.len(), len)
            }
        });
        pass.map(Some)
    }
}

/// A vertical kernel that sums rows of `i32` exactly.
#[derive(Debug, Clone, Copy)]
struct Exact<S> {
    simd: S,
    one: f64,
    shift: u32,
    scale: Option<f32>,
}

impl<S: Simd> Exact<S> {
    #[inline(always)]
    fn round(self, sums: S::i32s) -> S::i32s {
        match self.scale {
            Some(scale) => (sums.to_float::<S::f32s>() * scale).round_ties_even().to_int(),
            None => sums >> self.shift,
        }
    }

    #[inline(always)]
    fn clip(self, low: S::i32s, high: S::i32s) -> S::u16s {
        self.round(low).saturating_narrow(self.round(high)).max(0).cast_unsigned()
    }
}

impl<S: Simd> vertical::Kernel for Exact<S> {
    type Simd = S;
    type Group = i32;
    type Sums = [S::i32s; 4];
    type Vector = S::i32s;
    type Bytes = S::u8s;

    const SIZES: (usize, usize) = (4, 1);

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    fn pack(self, [weight, ..]: [f64; MAX_TAPS]) -> i32 {
        (weight * self.one) as i32
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [S::i32s::splat(self.simd, 1 << self.shift >> 1); 4]
    }

    #[inline(always)]
    fn add(self, mut sums: Self::Sums, [row, ..]: [&[u8]; MAX_TAPS], &weight: &i32) -> Self::Sums {
        for (sums, bytes) in sums.iter_mut().zip(row.chunks_exact(S::u8s::LEN)) {
            *sums += S::u8s::from_slice(self.simd, bytes).bitcast::<S::i32s>() * weight;
        }
        sums
    }

    #[inline(always)]
    fn vectors(sums: &mut Self::Sums) -> &mut [S::i32s] {
        sums
    }

    #[inline(always)]
    fn finish(self, [a, b, c, d]: Self::Sums) -> S::u8s {
        self.clip(a, b).saturating_narrow(self.clip(c, d))
    }
}

/// A vertical kernel for [`Finish::Truncate`]: it multiplies two rows of `u16` by their weights,
/// and adds the high 16 bits of the products.
#[derive(Debug, Clone, Copy)]
struct Truncating<S> {
    simd: S,
    one: f64,
}

impl<S: Simd> vertical::Kernel for Truncating<S> {
    type Simd = S;
    type Group = [u16; 2];
    type Sums = [S::u16s; 2];
    type Vector = S::u16s;
    type Bytes = S::u8s;

    const SIZES: (usize, usize) = (2, 1);
    const TAPS: usize = 2;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    fn pack(self, [first, second, ..]: [f64; MAX_TAPS]) -> [u16; 2] {
        [first, second].map(|weight| (weight * self.one) as u16)
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [S::u16s::splat(self.simd, 2); 2]
    }

    #[inline(always)]
    fn add(self, mut sums: Self::Sums, rows: [&[u8]; MAX_TAPS], weights: &[u16; 2]) -> Self::Sums {
        for (row, &weight) in rows.into_iter().zip(weights) {
            for (sums, bytes) in sums.iter_mut().zip(row.chunks_exact(S::u8s::LEN)) {
                let taps: S::u16s = S::u8s::from_slice(self.simd, bytes).bitcast();
                let high_half = |lane| ((u32::from(taps[lane]) * u32::from(weight)) >> 16) as u16;
                *sums += S::u16s::from_fn(self.simd, high_half);
            }
        }
        sums
    }

    #[inline(always)]
    fn vectors(sums: &mut Self::Sums) -> &mut [S::u16s] {
        sums
    }

    #[inline(always)]
    fn finish(self, [low, high]: Self::Sums) -> S::u8s {
        (low >> 2).saturating_narrow(high >> 2)
    }
}
