//! Builds a [`Table`] from a formula for its taps and weights.
//!
//! The formulas take and give indices as `f64`, because SIMD code converts slowly between 64-bit
//! integers and floats. They are inlined into loops over outputs, so they should avoid branches.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::{array, mem};

use fearless_simd::Level;

use super::Table;
use crate::curve::Curve;
use crate::element::Real;
use crate::simd::dispatch;
use crate::{Error, memory, simd};

/// A [`Table`] whose taps may still lie outside the source. Every output has the same number.
#[derive(Debug)]
pub(crate) struct Draft {
    level: Level,
    starts: Vec<i32>,
    /// The weights, in the order of [`Table::weights`].
    pub(crate) weights: Vec<f64>,
}

impl Draft {
    /// Drafts the `wanted` outputs. `taps(output)` is the range of up to `max_taps` inputs that an
    /// output reads, and `weigh(output, input)` is the weight of one of them.
    pub(crate) fn new(
        wanted: Range<usize>,
        max_taps: usize,
        taps: impl Fn(f64) -> Range<f64>,
        weigh: impl Fn(f64, f64) -> f64,
    ) -> Result<Self, Error> {
        Self::padded_with(0.0, wanted, max_taps, taps, weigh)
    }

    /// Like [`new`](Self::new), but each weight is `curve` at `distance(output, input)`, and each
    /// output's weights are normalised to sum to 1 unless they sum to 0.
    pub(crate) fn of_curve(
        wanted: Range<usize>,
        max_taps: usize,
        curve: Curve,
        taps: impl Fn(f64) -> Range<f64>,
        distance: impl Fn(f64, f64) -> f64,
    ) -> Result<Self, Error> {
        // Every curve is 0 at an infinite distance.
        Self::padded_with(f64::INFINITY, wanted, max_taps, taps, distance)?.weigh_distances(curve)
    }

    /// Drafts the `wanted` outputs, each from the four inputs around its `position`. `weigh` maps a
    /// tap's distance from that position to its weight.
    pub(crate) fn of_four_taps(
        wanted: Range<usize>,
        position: impl Fn(f64) -> f64 + Copy,
        weigh: impl Fn(f64) -> f64,
    ) -> Result<Self, Error> {
        let taps = move |output| position(output).floor() - 1.0..position(output).floor() + 3.0;
        Self::new(
            wanted,
            4,
            taps,
            #[inline(always)]
            move |output, input| weigh(input - position(output)),
        )
    }

    /// Drafts the `wanted` outputs from `point`, which maps an output to its first tap and its
    /// weights. It is called once for each, in order.
    pub(crate) fn of_points<const TAPS: usize>(
        wanted: Range<usize>,
        point: impl FnMut(f64) -> (f64, [f64; TAPS]),
    ) -> Result<Self, Error> {
        let mut draft = Self::zeroed(wanted.len(), TAPS)?;
        let (first, starts) = (wanted.start as i32, draft.starts.as_mut_slice());
        let mut planes = draft.weights.chunks_exact_mut(starts.len());
        let planes: [_; TAPS] = array::from_fn(|_| planes.next().unwrap_or_default());
        dispatch!(draft.level, _ => fill_points(first, starts, planes, point));
        Ok(draft)
    }

    fn zeroed(outputs: usize, taps: usize) -> Result<Self, Error> {
        let (starts, weights) = (memory::zeroed(&[outputs])?, memory::zeroed(&[taps, outputs])?);
        Ok(Self { level: simd::level()?, starts, weights })
    }

    /// Like [`new`](Self::new), with `padding` as the value of taps past an output's last.
    fn padded_with(
        padding: f64,
        wanted: Range<usize>,
        max_taps: usize,
        taps: impl Fn(f64) -> Range<f64>,
        value: impl Fn(f64, f64) -> f64,
    ) -> Result<Self, Error> {
        let mut draft = Self::zeroed(wanted.len(), max_taps)?;
        let mut ends = memory::zeroed::<i32>(&[wanted.len()])?;
        let (first, starts) = (wanted.start as i32, draft.starts.as_mut_slice());
        dispatch!(draft.level, _ => {
            // Moving the closures here lets the compiler keep what they capture in registers.
            let (taps, value) = (taps, value);
            for (offset, (start, end)) in starts.iter_mut().zip(&mut ends).enumerate() {
                let taps = taps((first + offset as i32).into());
                (*start, *end) = (to_i32(taps.start), to_i32(taps.end));
            }
            for (tap, plane) in (0..).zip(draft.weights.chunks_exact_mut(starts.len())) {
                let runs = starts.iter().zip(&ends);
                for (offset, (slot, (&start, &end))) in plane.iter_mut().zip(runs).enumerate() {
                    let value = value((first + offset as i32).into(), (start + tap).into());
                    *slot = select_unpredictable(start + tap < end, value, padding);
                }
            }
        });
        Ok(draft)
    }

    /// Replaces the distances in `self.weights` by the normalised values of `curve`.
    fn weigh_distances(mut self, curve: Curve) -> Result<Self, Error> {
        let mut sums = memory::zeroed::<f64>(&[self.starts.len()])?;
        let weights = self.weights.as_mut_slice();
        dispatch!(self.level, _ => {
            // The polynomial curves get loops of their own, which vectorise.
            match curve {
                Curve::Triangle => apply(Curve::Triangle, weights),
                Curve::Cubic(slope) => apply(Curve::Cubic(slope), weights),
                other => apply(other, weights),
            }
            for plane in weights.chunks_exact(sums.len()) {
                sums.iter_mut().zip(plane).for_each(|(sum, weight)| *sum += weight);
            }
            for plane in weights.chunks_exact_mut(sums.len()) {
                for (weight, &sum) in plane.iter_mut().zip(&sums) {
                    *weight /= if sum == 0.0 { 1.0 } else { sum };
                }
            }
        });
        Ok(self)
    }

    /// Makes the table for an axis with this many `inputs`. The weight of a tap outside the source
    /// is added to that of the nearest edge. Leading and trailing zero weights are dropped, but one
    /// tap always remains.
    #[expect(clippy::needless_bitwise_bool, reason = "branches prevent auto-vectorisation")]
    pub(crate) fn finish(self, inputs: usize) -> Result<Table, Error> {
        /// The number of outputs that are checked at once for needing scalar code.
        const BATCH: usize = 32;

        let Self { level, mut starts, mut weights } = self;
        let (outputs, inputs) = (starts.len(), inputs as i32);
        let mut lens = memory::filled(&[outputs], 1)?;
        let (mut first, mut end, mut max_taps) = (inputs, 0, 0);
        dispatch!(level, _ => {
            for (count, plane) in (1..).zip(weights.chunks_exact(outputs)).skip(1) {
                for (len, &weight) in lens.iter_mut().zip(plane) {
                    *len = (*len).max(if weight == 0.0 { 0 } else { count });
                }
            }
            let is_irregular = |start: i32, len: i32, first_weight: f64| {
                (start < 0) | (start + len > inputs) | (first_weight == 0.0)
            };
            let batches = starts.chunks_mut(BATCH).zip(lens.chunks_mut(BATCH));
            for (base, (starts, lens)) in (0..).step_by(BATCH).zip(batches) {
                let runs = starts.iter().zip(&*lens).zip(&weights[base..]);
                let flags = runs.map(|((&start, &len), &weight)| is_irregular(start, len, weight));
                if !flags.fold(false, |any, flag| any | flag) {
                    continue;
                }
                for (output, (start, len)) in (base..).zip(starts.iter_mut().zip(lens)) {
                    let own = &mut weights[output..];
                    if is_irregular(*start, *len, own[0]) {
                        (*start, *len) = trim(*start, *len, inputs, own, outputs);
                    }
                }
            }
            let runs = starts.iter().zip(&lens);
            (first, end, max_taps) = runs.fold((first, end, max_taps), |all, (&start, &len)| {
                (all.0.min(start), all.1.max(start + len), all.2.max(len))
            });
        });
        weights.truncate(max_taps as usize * outputs);
        Ok(Table { level, starts, lens, weights, read: first as usize..end as usize })
    }
}

impl Table {
    /// Builds a nearest-neighbour table: each output copies input `floor(pick(output))`, clamped to
    /// the edges.
    pub(crate) fn of_picks(
        inputs: usize,
        wanted: Range<usize>,
        mut pick: impl FnMut(f64) -> f64,
    ) -> Result<Self, Error> {
        let point = move |output| (pick(output).floor(), [1.0]);
        Draft::of_points(wanted, point)?.finish(inputs)
    }
}

/// Converts an `f64` that holds a whole number to `i32`. Rust's own cast saturates, which prevents
/// auto-vectorisation.
#[inline(always)]
fn to_i32(whole: f64) -> i32 {
    (whole + f64::ROUNDER).to_bits() as i32
}

#[inline(always)]
fn fill_points<const TAPS: usize>(
    first: i32,
    starts: &mut [i32],
    mut planes: [&mut [f64]; TAPS],
    mut point: impl FnMut(f64) -> (f64, [f64; TAPS]),
) {
    assert!(planes.iter().all(|plane| plane.len() == starts.len()));
    for offset in 0..starts.len() {
        let (start, weights) = point((first + offset as i32).into());
        starts[offset] = to_i32(start);
        for (plane, weight) in planes.iter_mut().zip(weights) {
            plane[offset] = weight;
        }
    }
}

#[inline(always)]
fn apply(curve: Curve, distances: &mut [f64]) {
    for distance in distances {
        *distance = curve.at(*distance);
    }
}

/// Does the work of [`Draft::finish`] for one output, whose weights are `stride` apart. Returns the
/// new start and length of its run.
#[cold]
fn trim(start: i32, len: i32, inputs: i32, weights: &mut [f64], stride: usize) -> (i32, i32) {
    let (mut first, mut new_len, mut sum) = (start.clamp(0, inputs - 1), 0, 0.0);
    for tap in 0..len {
        sum += mem::take(&mut weights[tap as usize * stride]);
        let input = (start + tap).clamp(0, inputs - 1);
        let merges_with_next = tap + 1 < len && input == (start + tap + 1).clamp(0, inputs - 1);
        if !merges_with_next && sum != 0.0 {
            first = if new_len == 0 { input } else { first };
            new_len = input - first + 1;
            weights[(input - first) as usize * stride] = mem::take(&mut sum);
        }
    }
    (first, new_len.max(1))
}

#[cfg(test)]
#[test]
fn outside_taps_join_the_edge_and_zero_weights_are_trimmed() {
    let points = [
        (-2.0, [1.0, 2.0, 4.0, 8.0]),
        (0.0, [0.0, 3.0, 5.0, 0.0]),
        (3.0, [1.0, 2.0, 4.0, 8.0]),
        (9.0, [0.0; 4]),
    ];
    let table =
        Draft::of_points(0..4, |output| points[output as usize]).unwrap().finish(5).unwrap();
    assert_eq!(table.runs().collect::<Vec<_>>(), [0..2, 1..3, 3..5, 4..5]);
    assert_eq!(table.weights(), [7.0, 3.0, 1.0, 0.0, 8.0, 5.0, 14.0, 0.0]);
}
