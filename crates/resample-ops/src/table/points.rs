//! Builds tables in which each output has a fixed number of taps around one source position.
//! Computing a position is a long dependency chain, so a batch is computed at once with SIMD.

use std::ops::Range;

use super::Table;
use crate::element::Real;
use crate::simd::dispatch;
use crate::{Error, simd};

const BATCH: usize = 32;

impl Table {
    /// Builds a table from `point`, which maps an output index to its first tap (a whole number)
    /// and its weights. It is called for the `wanted` outputs in order, and for a few past the end.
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

    /// Builds a nearest-neighbour table: each output copies input `floor(pick(output))`, clamped to
    /// the edges.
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

/// Evaluates `point` for a batch of outputs starting at `first`.
#[inline(always)]
fn find<const TAPS: usize>(
    first: usize,
    point: &mut impl FnMut(f64) -> (f64, [f64; TAPS]),
) -> ([i32; BATCH], [[f64; BATCH]; TAPS]) {
    let (mut firsts, mut weights) = ([0; BATCH], [[0.0; BATCH]; TAPS]);
    for lane in 0..BATCH {
        let (tap, own) = point(first as f64 + f64::from(lane as i32));
        // Rust's float-to-integer cast saturates, which prevents auto-vectorisation.
        firsts[lane] = (tap + f64::ROUNDER).to_bits() as i32;
        for tap in 0..TAPS {
            weights[tap][lane] = own[tap];
        }
    }
    (firsts, weights)
}
