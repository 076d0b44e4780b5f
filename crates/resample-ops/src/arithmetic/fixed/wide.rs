//! OpenCV's arithmetic on `u8`. The horizontal pass produces wide integer sums, which are rounded
//! to bytes only after the vertical pass.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::dot::Dot;
use super::sum::to_fixed_point;
use super::{plan_exact, plan_windows};
use crate::Error;
use crate::element::Real;
use crate::engine::groups::{Batch, MAX_TAPS, Packed};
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
    Truncate(Vec<f64>),
}

impl Arithmetic for WideSums {
    fn sizes(&self) -> (usize, usize) {
        (1, 1)
    }

    fn horizontal(&self, table: Table, channels: usize, _: bool) -> Result<Box<dyn Pass>, Error> {
        match self.finish {
            Finish::Truncate(_) => {
                plan_windows::<false, 2, 2>(self.level, table, channels, self.precision)
            }
            _ => plan_windows::<false, 4, 4>(self.level, table, channels, self.precision),
        }
    }

    fn vertical(&self, table: &Table, len: usize) -> Result<Option<Box<dyn VerticalPass>>, Error> {
        let Finish::Truncate(pairs) = &self.finish else {
            return plan_exact(self, table, len).map(Some);
        };
        let (precision, outputs) = (self.precision, table.outputs());
        dispatch!(self.level, simd => {
            vertical::plan(Truncating { simd, precision }, pairs, outputs, len).map(Some)
        })
    }
}

impl WideSums {
    pub(super) fn exact<D: Dot>(&self, dot: D) -> Exact<D> {
        let (shift, scale) = match self.finish {
            Finish::Shift(shift) => (shift, None),
            Finish::Scale(scale) => (0, Some(scale)),
            Finish::Truncate(_) => unreachable!("truncated sums have a kernel of their own"),
        };
        Exact { dot, precision: self.precision, shift, scale }
    }
}

/// A vertical kernel that sums rows of `i32` exactly.
#[derive(Debug, Clone, Copy)]
pub(super) struct Exact<D> {
    dot: D,
    precision: u32,
    shift: u32,
    scale: Option<f32>,
}

impl<D: Dot> vertical::Kernel for Exact<D> {
    type Simd = D::Simd;
    type Group = i32;
    type Word = i32;
    type Sums = [D::Lanes; 4];
    type Vector = D::Lanes;
    type Bytes = D::Bytes;

    const SIZES: (usize, usize) = (4, 1);

    #[inline(always)]
    fn simd(self) -> D::Simd {
        self.dot.simd()
    }

    #[inline(always)]
    fn pack(self, weights: Batch<D::Simd>, packed: &mut Packed<i32>) {
        packed[0] = to_fixed_point(weights[0], self.precision).to_array();
    }

    fn groups(words: &[i32]) -> &[i32] {
        words
    }

    #[inline(always)]
    fn start(self) -> Self::Sums {
        [D::Lanes::splat(self.dot.simd(), 1 << self.shift >> 1); 4]
    }

    #[inline(always)]
    fn add(self, mut sums: Self::Sums, [row, ..]: [&[u8]; MAX_TAPS], &weight: &i32) -> Self::Sums {
        for (sums, bytes) in sums.iter_mut().zip(row.chunks_exact(D::Bytes::LEN)) {
            *sums += D::Bytes::from_slice(self.dot.simd(), bytes).bitcast::<D::Lanes>() * weight;
        }
        sums
    }

    #[inline(always)]
    fn vectors(sums: &mut Self::Sums) -> &mut [D::Lanes] {
        sums
    }

    #[inline(always)]
    fn finish(self, mut sums: Self::Sums) -> D::Bytes {
        match self.scale {
            None => sums.iter_mut().for_each(
                #[inline(always)]
                |sums| *sums >>= self.shift,
            ),
            Some(scale) => {
                for sums in &mut sums {
                    let rounded =
                        |lane: usize| (sums[lane] as f32 * scale + f32::ROUNDER).to_bits() as i32;
                    *sums =
                        D::Lanes::from_fn(self.dot.simd(), rounded) - f32::ROUNDER.to_bits() as i32;
                }
            }
        }
        self.dot.narrow(sums)
    }
}

/// A vertical kernel for [`Finish::Truncate`]: it multiplies two rows of `u16` by their weights,
/// and adds the high 16 bits of the products.
#[derive(Debug, Clone, Copy)]
struct Truncating<S> {
    simd: S,
    precision: u32,
}

impl<S: Simd> vertical::Kernel for Truncating<S> {
    type Simd = S;
    type Group = [u16; 2];
    type Word = u16;
    type Sums = [S::u16s; 2];
    type Vector = S::u16s;
    type Bytes = S::u8s;

    const SIZES: (usize, usize) = (2, 1);
    const TAPS: usize = 2;

    #[inline(always)]
    fn simd(self) -> S {
        self.simd
    }

    #[inline(always)]
    fn pack(self, weights: Batch<S>, packed: &mut Packed<u16>) {
        for (words, weights) in packed[..2].iter_mut().zip(weights) {
            let (low, high) = to_fixed_point(weights, self.precision).cast_unsigned().split();
            *words = low.relaxed_narrow(high).to_array();
        }
    }

    fn groups(words: &[u16]) -> &[[u16; 2]] {
        words.as_chunks().0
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
                *sums += multiply_high::<S>(taps, weight);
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

/// Returns the high 16 bits of each product. This is x86's `pmulhuw`, but with a loop-invariant
/// weight LLVM widens the operands to 32 bits, even if given the intrinsic. So it is in assembly.
#[inline(always)]
fn multiply_high<S: Simd>(taps: S::u16s, weight: u16) -> S::u16s {
    let simd = taps.token();
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return S::u16s::from_slice(
            simd,
            super::vnni::multiply_high(avx512, taps.as_slice(), weight).as_slice(),
        );
    } else if let Some(avx2) = simd.level().as_avx2() {
        return S::u16s::from_slice(
            simd,
            super::avx2::multiply_high(avx2, taps.as_slice(), weight).as_slice(),
        );
    }
    S::u16s::from_fn(simd, |lane| ((u32::from(taps[lane]) * u32::from(weight)) >> 16) as u16)
}
