//! The filters that take a fixed number of taps. Each step has OpenCV's precision, which shows in
//! 8-bit results.

use std::array;
use std::f64::consts::FRAC_PI_4;

use crate::Error;
use crate::convention::Stretch;
use crate::element::Real;
use crate::kernel::{Kernel, SHARP, floor};
use crate::table::Table;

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
        Table::new(stretch.inputs, stretch.wanted.clone(), 8, |output, weights| {
            self.of(stretch, output, precision, is_width, weights)
        })
    }

    /// Adds the weights of `output` to an empty list, each rounded to any `precision`, and gives the
    /// first tap.
    pub(super) fn of(
        self,
        stretch: &Stretch,
        output: usize,
        precision: Option<u32>,
        is_width: bool,
        weights: &mut Vec<f64>,
    ) -> i64 {
        let exact = (output as f64 + 0.5) * ratio(stretch) - 0.5;
        let before = floor(f64::from(exact as f32));
        let past = exact as f32 - before as f32;
        let mut linear = |before: i64, past: f32| {
            let at_an_edge = !(0..stretch.inputs as i64 - 1).contains(&before);
            let past = if is_width && at_an_edge { 0.0 } else { past };
            weights.extend([1.0 - past, past].map(f64::from));
            before
        };
        let first = match self {
            Self::Linear => linear(before, past),
            Self::GrowingArea => {
                let before = (output as f64 * ratio(stretch)) as i64;
                let past = ((output + 1) as f64 - (before + 1) as f64 * scale(stretch)) as f32;
                linear(before, past.max(0.0).fract())
            }
            Self::LinearExact => Kernel::Triangle.around(exact, 1.0, weights),
            Self::Cubic => before + Kernel::Cubic(SHARP).around(past.into(), 1.0, weights),
            Self::Lanczos4 => {
                weights.extend(lanczos4(past).map(f64::from));
                before - 3
            }
        };
        if let Some(one) = precision.map(|bits| f64::from(1 << bits)) {
            for weight in weights {
                *weight = (*weight * one + f64::ROUNDER - f64::ROUNDER) / one;
            }
        }
        first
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
