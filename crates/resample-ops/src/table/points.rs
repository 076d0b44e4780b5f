//! Tables with a few taps around one point for each output. A point takes a long chain of steps to
//! find, so a batch of them is found together, in vector code.

use std::ops::Range;

use super::Table;
use crate::element::Real;
use crate::simd::dispatch;
use crate::{Error, simd};

const BATCH: usize = 32;

impl Table {
    /// `point` gives each output's first tap, which is a whole number, and its weights. It is asked
    /// about the `wanted` outputs in order, and about a few more.
    pub(crate) fn of_points<const TAPS: usize>(
        inputs: usize,
        wanted: Range<usize>,
        mut point: impl FnMut(f64) -> (f64, [f64; TAPS]),
    ) -> Result<Self, Error> {
        let (level, start) = (simd::level()?, wanted.start);
        let mut batch = ([0; BATCH], [[0.0; BATCH]; TAPS]);
        Self::new(inputs, wanted, TAPS, |output, weights| {
            let lane = (output - start) % BATCH;
            if lane == 0 {
                batch = dispatch!(level, _ => find(output, &mut point));
            }
            for (weight, found) in weights.iter_mut().zip(&batch.1) {
                *weight = found[lane];
            }
            i64::from(batch.0[lane])..i64::from(batch.0[lane]) + TAPS as i64
        })
    }

    /// A table whose outputs each copy the input that `pick` rounds down to, or the nearest edge.
    pub(crate) fn of_picks(
        inputs: usize,
        wanted: Range<usize>,
        mut pick: impl FnMut(f64) -> f64,
    ) -> Result<Self, Error> {
        Self::of_points(
            inputs,
            wanted,
            #[inline(always)]
            move |output| (pick(output).floor(), [1.0]),
        )
    }
}

/// For the outputs from number `first` on.
#[inline(always)]
fn find<const TAPS: usize>(
    first: usize,
    point: &mut impl FnMut(f64) -> (f64, [f64; TAPS]),
) -> ([i32; BATCH], [[f64; BATCH]; TAPS]) {
    let (mut firsts, mut weights) = ([0; BATCH], [[0.0; BATCH]; TAPS]);
    for lane in 0..BATCH {
        let (tap, own) = point(first as f64 + f64::from(lane as i32));
        // A cast would saturate, which is no vector instruction.
        firsts[lane] = (tap + f64::ROUNDER).to_bits() as i32;
        for tap in 0..TAPS {
            weights[tap][lane] = own[tap];
        }
    }
    (firsts, weights)
}
