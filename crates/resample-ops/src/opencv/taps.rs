//! The filters that take a fixed number of taps. Each step has OpenCV's precision, which shows in
//! 8-bit results.

use std::array;
use std::f64::consts::FRAC_PI_4;

use crate::convention::Stretch;
use crate::curve::{Curve, SHARP};
use crate::element::Real;
use crate::table::Table;
use crate::{Error, memory};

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
    /// Each weight is rounded to any `precision`.
    pub(super) fn table(
        self,
        stretch: &Stretch,
        precision: Option<u32>,
        is_width: bool,
    ) -> Result<Table, Error> {
        let (inputs, wanted) = (stretch.inputs, stretch.wanted.clone());
        let axis = Axis::new(stretch, precision, is_width);
        match self {
            Self::Linear | Self::GrowingArea => Table::of_points(
                inputs,
                wanted,
                #[inline(always)]
                |output| axis.linear(self, output),
            ),
            Self::LinearExact => Table::of_points(inputs, wanted, |output| {
                axis.rounded(Curve::Triangle.around::<2>(axis.exact(output)))
            }),
            Self::Cubic => Table::of_points(
                inputs,
                wanted,
                #[inline(always)]
                |output| axis.rounded(Curve::Cubic(SHARP).around::<4>(axis.x(output))),
            ),
            Self::Lanczos4 => Table::of_points(inputs, wanted, |output| {
                let x = axis.x(output);
                axis.rounded((x.floor() - 3.0, lanczos4((x - x.floor()) as f32).map(f64::from)))
            }),
        }
    }

    /// The two weights of each output row of a linear filter, before any is folded.
    pub(super) fn pairs(self, height: &Stretch, precision: u32) -> Result<Vec<[f64; 2]>, Error> {
        let axis = Axis::new(height, Some(precision), false);
        let pairs = height.wanted.clone().map(|output| axis.linear(self, output as f64).1);
        memory::collect(height.wanted.len(), pairs)
    }
}

#[derive(Clone, Copy)]
struct Axis {
    scale: f64,
    ratio: f64,
    /// Between these pixels, an output of a linear filter has two taps.
    blended: (f64, f64),
    /// Adding this rounds to the precision, half to even.
    bias: f64,
}

impl Axis {
    fn new(stretch: &Stretch, precision: Option<u32>, is_width: bool) -> Self {
        let last = stretch.inputs as f64 - 1.0;
        Self {
            scale: scale(stretch),
            ratio: ratio(stretch),
            blended: if is_width { (0.0, last) } else { (f64::MIN, f64::MAX) },
            bias: precision.map_or(0.0, |bits| f64::ROUNDER / f64::from(1 << bits)),
        }
    }

    #[inline(always)]
    fn exact(self, output: f64) -> f64 {
        (output + 0.5) * self.ratio - 0.5
    }

    #[inline(always)]
    fn x(self, output: f64) -> f64 {
        f64::from(self.exact(output) as f32)
    }

    #[inline(always)]
    fn linear(self, taps: Taps, output: f64) -> (f64, [f64; 2]) {
        let (before, past) = if matches!(taps, Taps::GrowingArea) {
            let before = (output * self.ratio).floor();
            (before, ((output + 1.0 - (before + 1.0) * self.scale) as f32).max(0.0).fract())
        } else {
            let x = self.x(output);
            (x.floor(), (x - x.floor()) as f32)
        };
        let past = if (self.blended.0..self.blended.1).contains(&before) { past } else { 0.0 };
        self.rounded((before, [(1.0 - past).into(), past.into()]))
    }

    #[inline(always)]
    fn rounded<const TAPS: usize>(
        self,
        (first, mut weights): (f64, [f64; TAPS]),
    ) -> (f64, [f64; TAPS]) {
        for weight in &mut weights {
            *weight = *weight + self.bias - self.bias;
        }
        (first, weights)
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
