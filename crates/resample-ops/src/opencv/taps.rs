//! The OpenCV filters that have a fixed number of taps. Each step uses the same float precision as
//! OpenCV, because the rounding is visible in 8-bit results.

use std::array;
use std::f64::consts::FRAC_PI_4;

use crate::Error;
use crate::convention::AxisJob;
use crate::curve::{Curve, SHARP};
use crate::element::Real;
use crate::table::Draft;

#[derive(Debug, Clone, Copy)]
pub(super) enum Taps {
    Linear,
    LinearExact,
    GrowingArea,
    Cubic,
    Lanczos4,
}

fn scale(axis_job: &AxisJob) -> f64 {
    axis_job.outputs as f64 / axis_job.inputs as f64
}

/// Returns inputs per output as OpenCV computes it, which can differ from `inputs / outputs` in the
/// last bit.
pub(super) fn ratio(axis_job: &AxisJob) -> f64 {
    1.0 / scale(axis_job)
}

impl Taps {
    /// Drafts the table of one axis. If `precision` is given, weights are rounded to that many
    /// fractional bits.
    pub(super) fn draft(
        self,
        axis_job: &AxisJob,
        precision: Option<u32>,
        is_width: bool,
    ) -> Result<Draft, Error> {
        let wanted = axis_job.wanted.clone();
        let axis = Axis::new(axis_job, precision, is_width);
        match self {
            Self::Linear => Draft::of_points(
                wanted,
                #[inline(always)]
                move |output| axis.linear(Self::Linear, output),
            ),
            Self::GrowingArea => Draft::of_points(
                wanted,
                #[inline(always)]
                move |output| axis.linear(Self::GrowingArea, output),
            ),
            Self::LinearExact => Draft::of_points(wanted, |output| {
                axis.rounded(Curve::Triangle.around::<2>(axis.exact(output)))
            }),
            Self::Cubic => Draft::of_four_taps(
                wanted,
                move |output| axis.x(output),
                #[inline(always)]
                move |distance| axis.round(Curve::Cubic(SHARP).at(distance)),
            ),
            Self::Lanczos4 => Draft::of_points(wanted, |output| {
                let x = axis.x(output);
                axis.rounded((x.floor() - 3.0, lanczos4((x - x.floor()) as f32).map(f64::from)))
            }),
        }
    }
}

#[derive(Clone, Copy)]
struct Axis {
    scale: f64,
    ratio: f64,
    /// The range of source positions in which a linear filter blends two taps. Outside it, the edge
    /// pixel is copied.
    blended: (f64, f64),
    /// Adding and then subtracting this constant rounds a weight to the precision, ties to even.
    bias: f64,
}

impl Axis {
    fn new(axis_job: &AxisJob, precision: Option<u32>, is_width: bool) -> Self {
        let last = axis_job.inputs as f64 - 1.0;
        Self {
            scale: scale(axis_job),
            ratio: ratio(axis_job),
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
    fn round(self, weight: f64) -> f64 {
        weight + self.bias - self.bias
    }

    #[inline(always)]
    fn rounded<const TAPS: usize>(
        self,
        (first, mut weights): (f64, [f64; TAPS]),
    ) -> (f64, [f64; TAPS]) {
        for weight in &mut weights {
            *weight = self.round(*weight);
        }
        (first, weights)
    }
}

fn lanczos4(past: f32) -> [f32; 8] {
    let distances: [_; 8] = array::from_fn(|tap| past + 3.0 - tap as f32);
    if let Some(hit) = distances.iter().position(|distance| distance.abs() < 1e-6) {
        return array::from_fn(|tap| (tap == hit).into());
    }
    // Lanczos is a product of two sines. One has the same magnitude for all eight taps and cancels
    // when normalising, so only its alternating sign is kept.
    let weights: [_; 8] = array::from_fn(|tap| {
        let angle = f64::from(distances[tap]) * FRAC_PI_4;
        (angle.sin() / (angle * angle)) as f32 * if tap % 2 == 0 { 1.0 } else { -1.0 }
    });
    let scale = 1.0 / weights.iter().sum::<f32>();
    weights.map(|weight| weight * scale)
}
