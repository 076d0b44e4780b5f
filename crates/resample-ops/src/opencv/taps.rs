//! The filters that take a fixed number of taps. Each step has OpenCV's precision, which shows in
//! 8-bit results.

use std::array;
use std::f64::consts::FRAC_PI_4;
use std::ops::Range;

use crate::Error;
use crate::convention::Stretch;
use crate::curve::{Curve, SHARP, floor};
use crate::element::Real;
use crate::table::{Table, weighed};

#[derive(Debug, Clone, Copy)]
pub(super) enum Taps {
    Linear,
    LinearExact,
    GrowingArea,
    Cubic,
    Lanczos4,
}

fn scale(stretch: &Stretch) -> f64 {
    stretch.outputs as f64 / stretch.inputs as f64
}

/// Not quite the inputs over the outputs.
pub(super) fn ratio(stretch: &Stretch) -> f64 {
    1.0 / scale(stretch)
}

impl Taps {
    pub(super) fn table(
        self,
        stretch: &Stretch,
        precision: Option<u32>,
        is_width: bool,
    ) -> Result<Table, Error> {
        let most_taps = if matches!(self, Self::Lanczos4) { 8 } else { 5 };
        Table::new(
            stretch.inputs,
            stretch.wanted.clone(),
            most_taps,
            self.weigher(stretch, precision, is_width),
        )
    }

    /// Gives what writes the weights of an output, each rounded to any `precision`.
    pub(super) fn weigher(
        self,
        stretch: &Stretch,
        precision: Option<u32>,
        is_width: bool,
    ) -> impl Fn(usize, &mut [f64]) -> Range<i64> {
        let (scale, ratio, last) = (scale(stretch), ratio(stretch), stretch.inputs as i64 - 1);
        // Adding this rounds to the precision, half to even.
        let bias = precision.map_or(0.0, |bits| f64::ROUNDER / f64::from(1 << bits));
        move |output, weights| {
            let rounded = |weight: f64| weight + bias - bias;
            let mut linear = |before: i64, past: f32| {
                let past = if is_width && !(0..last).contains(&before) { 0.0 } else { past };
                weights[..2].copy_from_slice(&[rounded((1.0 - past).into()), rounded(past.into())]);
                before..before + 2
            };
            let exact = (output as f64 + 0.5) * ratio - 0.5;
            let x = f64::from(exact as f32);
            let (before, past) = (floor(x), (x - floor(x) as f64) as f32);
            match self {
                Self::Linear => linear(before, past),
                Self::GrowingArea => {
                    let before = floor(output as f64 * ratio);
                    let past = ((output + 1) as f64 - (before + 1) as f64 * scale) as f32;
                    linear(before, past.max(0.0).fract())
                }
                Self::LinearExact => weighed(Curve::Triangle.taps(exact, 1.0), weights, |tap| {
                    rounded(Curve::Triangle.at(tap as f64 - exact))
                }),
                Self::Cubic => weighed(before - 1..before + 3, weights, |tap| {
                    rounded(Curve::Cubic(SHARP).at(tap as f64 - x))
                }),
                Self::Lanczos4 => {
                    let own = lanczos4(past);
                    weighed(before - 3..before + 5, weights, |tap| {
                        rounded(own[(tap + 3 - before) as usize].into())
                    })
                }
            }
        }
    }
}

fn lanczos4(past: f32) -> [f32; 8] {
    let distances: [_; 8] = array::from_fn(|tap| past + 3.0 - tap as f32);
    if let Some(hit) = distances.iter().position(|distance| distance.abs() < 1e-6) {
        return array::from_fn(|tap| (tap == hit).into());
    }
    // The other factor of each weight is the same for all but for its sign.
    let weights: [_; 8] = array::from_fn(|tap| {
        let angle = f64::from(distances[tap]) * FRAC_PI_4;
        (angle.sin() / (angle * angle)) as f32 * if tap % 2 == 0 { 1.0 } else { -1.0 }
    });
    let scale = 1.0 / weights.iter().sum::<f32>();
    weights.map(|weight| weight * scale)
}
