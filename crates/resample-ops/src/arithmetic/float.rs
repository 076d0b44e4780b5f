//! Sums in floating point, of elements of any numeric type.
//!
//! Products are added one by one, in the order of the taps and never fused, so that every
//! instruction set gives the same result.

mod sum;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::Error;
use crate::element::{Number, Real, Scalar, with_number};
use crate::engine::{Apply, Arithmetic, Down, Map, Pass, SETTLED_TAPS, across, direct, down};
use crate::simd::dispatch;
use crate::table::Table;
use sum::{Sum, two_sum};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Floating {
    pub(crate) level: Level,
    pub(crate) scalar: Scalar,
    /// Whether long sums are left to drift, as in OpenCV's 8-bit `area`.
    pub(crate) drifts: bool,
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
            drifts: bool,
            table: &Table,
            channels: usize,
        ) -> Result<Box<dyn Pass>, Error> {
            if across::fills_its_lanes::<Sum<S, R, false>>(table, channels) {
                across::plan(Sum::<S, R, false>::new(simd, drifts), table, channels)
            } else {
                across::plan(Sum::<S, R, true>::new(simd, drifts), table, channels)
            }
        }
        dispatch!(self.level, simd => if self.is_double() {
            plan::<_, f64>(simd, self.drifts, table, channels)
        } else {
            plan::<_, f32>(simd, self.drifts, table, channels)
        })
    }

    fn direct(&self, _: usize) -> Option<direct::Apply> {
        let apply = if self.is_double() { sum_directly::<f64> } else { sum_directly::<f32> };
        (!self.drifts).then_some(apply)
    }

    fn down(&self, table: &Table, len: usize) -> Result<Option<Box<dyn Down>>, Error> {
        dispatch!(self.level, simd => if self.is_double() {
            down::plan(Sum::<_, f64, false>::new(simd, self.drifts), table, len).map(Some)
        } else {
            down::plan(Sum::<_, f32, false>::new(simd, self.drifts), table, len).map(Some)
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

fn sum_directly<R: Real>(table: &Table, channels: usize, source: &[u8], target: &mut [u8]) {
    let (source, target): (&[R], &mut [R]) = (cast_slice(source), cast_slice_mut(target));
    for channel in 0..channels {
        for ((first, weights), slot) in
            table.taps().zip(target[channel..].iter_mut().step_by(channels))
        {
            let start = first * channels + channel;
            let term = |tap: usize| {
                let weight = R::from_f64(weights[tap]);
                // Without weight, even a NaN adds nothing.
                if weight == R::default() {
                    weight
                } else {
                    source[start + tap * channels] * weight
                }
            };
            *slot = if weights.len() == 2 {
                term(0) + term(1)
            } else {
                settled_sum(weights.len(), term)
            };
        }
    }
}

/// As [`Sum`] adds up so many `taps`.
fn settled_sum<R: Real>(taps: usize, term: impl Fn(usize) -> R) -> R {
    let (mut settled, mut recent) = (-R::default(), -R::default());
    for tap in 0..taps {
        if tap > 0 && tap.is_multiple_of(SETTLED_TAPS) {
            [settled, recent] = two_sum([settled, recent]);
            recent = if recent.into().is_finite() { recent } else { -R::default() };
        }
        recent += term(tap);
    }
    settled + recent
}
