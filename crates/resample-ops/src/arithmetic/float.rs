//! Floating-point arithmetic, for elements of any numeric type.
//!
//! Products are added one at a time in tap order, without fused multiply-add, so that every
//! instruction set gives the same result.

mod bytes;
mod sum;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::Error;
use crate::element::{Number, Real, Scalar, with_number};
use crate::engine::{
    Apply, Arithmetic, COMPENSATION_INTERVAL, Map, Pass, VerticalPass, direct, horizontal, vertical,
};
use crate::simd::dispatch;
use crate::table::Table;
use bytes::ByteSum;
use sum::{Sum, two_sum};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Floating {
    pub(crate) level: Level,
    pub(crate) scalar: Scalar,
    /// Whether to skip compensated summation, which is needed to match OpenCV's 8-bit `area`.
    pub(crate) uncompensated: bool,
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

    fn preprocess(&self, len: usize) -> Option<Map> {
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

    fn postprocess(&self, len: usize) -> Option<Map> {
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

    fn passes_round_alike(&self) -> bool {
        true
    }

    fn horizontal(
        &self,
        table: Table,
        channels: usize,
        converts: bool,
    ) -> Result<Box<dyn Pass>, Error> {
        fn plan<S: Simd, R: Real>(
            simd: S,
            uncompensated: bool,
            table: Table,
            channels: usize,
        ) -> Result<Box<dyn Pass>, Error> {
            if horizontal::fills_its_lanes::<Sum<S, R, false>>(&table, channels) {
                horizontal::plan(Sum::<S, R, false>::new(simd, uncompensated), table, channels)
            } else {
                horizontal::plan(Sum::<S, R, true>::new(simd, uncompensated), table, channels)
            }
        }
        dispatch!(self.level, simd => if converts {
            horizontal::plan(ByteSum(simd), table, channels)
        } else if self.is_double() {
            plan::<_, f64>(simd, self.uncompensated, table, channels)
        } else {
            plan::<_, f32>(simd, self.uncompensated, table, channels)
        })
    }

    fn horizontal_converts(&self) -> bool {
        self.scalar == Scalar::U8 && self.uncompensated
    }

    fn direct(&self, _: usize) -> Option<direct::Apply> {
        let apply = if self.is_double() { sum_directly::<f64> } else { sum_directly::<f32> };
        (!self.uncompensated).then_some(apply)
    }

    fn vertical(&self, table: &Table, len: usize) -> Result<Option<Box<dyn VerticalPass>>, Error> {
        let (weights, outputs) = (table.weights(), table.outputs());
        let pass = dispatch!(self.level, simd => if self.is_double() {
            let kernel = Sum::<_, f64, false>::new(simd, self.uncompensated);
            vertical::plan(kernel, weights, outputs, len)
        } else {
            let kernel = Sum::<_, f32, false>::new(simd, self.uncompensated);
            vertical::plan(kernel, weights, outputs, len)
        });
        pass.map(Some)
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
    let (outputs, weights) = (table.outputs(), table.weights());
    // A tap with zero weight adds nothing, even if it is NaN.
    let term = |at: usize, weight: f64, zero: R| match R::from_f64(weight) {
        weight if weight == R::default() => zero,
        weight => source[at] * weight,
    };
    if (channels, table.max_taps()) == (1, 2) {
        // Linear interpolation of a signal is common, and three times as fast in a loop of its own.
        let weights = weights.iter().zip(&weights[outputs..]);
        for ((slot, &start), (&first, &second)) in
            target.iter_mut().zip(table.starts()).zip(weights)
        {
            let start = start as usize;
            *slot = term(start, first, R::default()) + term(start + 1, second, -R::default());
        }
        return;
    }
    for channel in 0..channels {
        let slots = target[channel..].iter_mut().step_by(channels);
        for ((output, run), slot) in table.runs().enumerate().zip(slots) {
            let term = |tap: usize| {
                term(
                    (run.start + tap) * channels + channel,
                    weights[tap * outputs + output],
                    R::default(),
                )
            };
            *slot =
                if run.len() == 2 { term(0) + term(1) } else { compensated_sum(run.len(), term) };
        }
    }
}

/// Adds up `taps` terms with the same order and compensation as the SIMD kernel, [`Sum`].
fn compensated_sum<R: Real>(taps: usize, term: impl Fn(usize) -> R) -> R {
    let (mut total, mut recent) = (-R::default(), -R::default());
    for tap in 0..taps {
        if tap > 0 && tap.is_multiple_of(COMPENSATION_INTERVAL) {
            [total, recent] = two_sum([total, recent]);
            recent = if recent.into().is_finite() { recent } else { -R::default() };
        }
        recent += term(tap);
    }
    total + recent
}
