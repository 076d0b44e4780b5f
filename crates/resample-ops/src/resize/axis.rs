//! One axis of ONNX's `Resize`: where its outputs lie, and what they tap.

use std::ops::Range;

use super::fraction::Fraction;
use super::{Coordinates, Resize, Rounding};
use crate::curve::Curve;
use crate::element::Real;
use crate::table::{Table, normalized};
use crate::{Error, Mode};

#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) scale: Fraction,
    /// From where to where the outputs run, as shares of the source.
    pub(super) roi: (f64, f64),
}

impl Axis {
    pub(super) const WHOLE: (f64, f64) = (0.0, 1.0);

    pub(super) fn unchanged(len: usize) -> Self {
        Self { inputs: len, outputs: len, scale: Fraction::new(1, 1), roi: Self::WHOLE }
    }

    /// Equal lengths are not enough: four pixels scaled by 1.2 are four other pixels.
    pub(super) fn is_unchanged(self) -> bool {
        self.scale.is_one() && self.roi == Self::WHOLE
    }

    /// Gives each output's coordinate in the source.
    fn coordinates(self, mode: Coordinates) -> impl Fn(f64) -> f64 {
        let (n, m, ratio) = (self.inputs as f64, self.outputs as f64, 1.0 / self.scale.to_f64());
        let (start, end) = self.roi;
        let (first, step) = match (mode, self.outputs) {
            (Coordinates::PytorchHalfPixel | Coordinates::AlignCorners, 1) => (0.0, 0.0),
            (Coordinates::TfCropAndResize, 1) => ((n - 1.0) * start.midpoint(end), 0.0),
            (Coordinates::HalfPixel | Coordinates::PytorchHalfPixel, _) => {
                ((ratio - 1.0) / 2.0, ratio)
            }
            (Coordinates::HalfPixelSymmetric, _) => ((n - 1.0 - (m - 1.0) * ratio) / 2.0, ratio),
            (Coordinates::Asymmetric, _) => (0.0, ratio),
            (Coordinates::TfHalfPixelForNn, _) => (ratio / 2.0, ratio),
            (Coordinates::AlignCorners | Coordinates::TfCropAndResize, _) => {
                ((n - 1.0) * start, (n - 1.0) * (end - start) / (m - 1.0))
            }
        };
        // Ties decide which pixel is the nearest, so rounding errors must not hide them.
        let tolerance = 1e-9_f64.max(n * 4.0 * f64::EPSILON);
        move |output| {
            let x = first + output * step;
            let tie = (2.0 * x + f64::ROUNDER - f64::ROUNDER) / 2.0;
            if (x - tie).abs() <= tolerance { tie } else { x }
        }
    }

    /// The outputs before and after those that lie in the source.
    pub(super) fn outside(self, mode: Coordinates) -> [Range<usize>; 2] {
        let (x, last) = (self.coordinates(mode), (self.inputs - 1) as f64);
        let inside = |&output: &usize| {
            mode != Coordinates::TfCropAndResize || (0.0..=last).contains(&x(output as f64))
        };
        let start = (0..self.outputs).find(inside).unwrap_or(self.outputs);
        let end = (start..self.outputs).rfind(inside).map_or(start, |output| output + 1);
        [0..start, end..self.outputs]
    }

    /// The mode's curve, and how many times as wide it is. `None` for the nearest.
    fn curve(self, resize: &Resize) -> Option<(Curve, f64)> {
        let stretch = if resize.antialias { (1.0 / self.scale.to_f64()).max(1.0) } else { 1.0 };
        match resize.mode {
            Mode::Nearest => None,
            Mode::Linear => Some((Curve::Triangle, stretch)),
            Mode::Cubic => Some((Curve::Cubic(resize.cubic_coeff_a), stretch)),
        }
    }

    pub(super) fn most_taps(self, resize: &Resize) -> usize {
        self.curve(resize)
            .map_or(1, |(curve, stretch)| (2.0 * curve.radius() * stretch) as usize + 2)
    }

    pub(super) fn table(self, resize: &Resize, wanted: Range<usize>) -> Result<Table, Error> {
        let coordinates = self.coordinates(resize.coordinates);
        // Only a point that will be extrapolated is further out.
        let beyond = self.inputs as f64;
        let x = move |output| coordinates(output).max(-1.0).min(beyond);
        let Some((curve, stretch)) = self.curve(resize) else {
            let (sign, added) = match resize.rounding {
                Rounding::RoundPreferFloor => (-1.0, 0.5),
                Rounding::RoundPreferCeil => (1.0, 0.5),
                Rounding::Simple if self.outputs < self.inputs => (-1.0, 0.0),
                Rounding::Floor | Rounding::Simple => (1.0, 0.0),
                Rounding::Ceil => (-1.0, 0.0),
            };
            let pick = move |output| sign * (sign * x(output) + added).floor();
            return Table::of_picks(self.inputs, wanted, pick);
        };
        if (curve, stretch, resize.exclude_outside) == (Curve::Triangle, 1.0, false) {
            // These two weights sum to 1 as they are.
            return Table::of_points(self.inputs, wanted, |it| Curve::Triangle.around::<2>(x(it)));
        }
        let counted =
            if resize.exclude_outside { 0..self.inputs as i64 } else { i64::MIN..i64::MAX };
        let squeeze = 1.0 / stretch;
        Table::new(self.inputs, wanted, self.most_taps(resize), |output, weights| {
            let x = x(output as f64);
            let taps = curve.taps(x, stretch);
            let taps = taps.start.max(counted.start)..taps.end.min(counted.end);
            normalized(taps, weights, |tap| curve.at((tap as f64 - x) * squeeze))
        })
    }
}
