//! One axis of ONNX's `Resize`: the source coordinate of each output, and the table of input pixels
//! and weights (filter taps) that each output sums.

use std::ops::Range;

use super::fraction::Fraction;
use super::{Coordinates, Resize, Rounding};
use crate::curve::Curve;
use crate::element::Real;
use crate::table::{Draft, Table};
use crate::{Error, Mode};

/// How one axis is resized.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) input_len: usize,
    pub(super) output_len: usize,
    pub(super) scale: Fraction,
    /// The start and the end of the region of interest, where 0 is the first pixel and 1 the last.
    pub(super) roi: (f64, f64),
}

impl Axis {
    /// The region of interest that covers the whole axis.
    pub(super) const WHOLE: (f64, f64) = (0.0, 1.0);

    pub(super) fn unchanged(len: usize) -> Self {
        Self { input_len: len, output_len: len, scale: Fraction::new(1, 1), roi: Self::WHOLE }
    }

    /// Whether the axis can simply be copied. Equal lengths are not enough for that: scaling 4
    /// pixels by 1.2 also gives 4 pixels, but sampled at other coordinates.
    pub(super) fn is_unchanged(self) -> bool {
        self.scale.is_one() && self.roi == Self::WHOLE
    }

    /// Returns a function from an output's index to its coordinate in the source.
    fn coordinates(self, mode: Coordinates) -> impl Fn(f64) -> f64 + Copy {
        let (n, m, ratio) =
            (self.input_len as f64, self.output_len as f64, 1.0 / self.scale.to_f64());
        let (start, end) = self.roi;
        let (first, step) = match (mode, self.output_len) {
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
        // A coordinate within rounding error of a multiple of 0.5 is snapped to it. Nearest modes
        // switch pixels exactly there, so a tiny error would pick the wrong one.
        let tolerance = 1e-9_f64.max(n * 4.0 * f64::EPSILON);
        move |output| {
            let x = first + output * step;
            let tie = (2.0 * x + f64::ROUNDER - f64::ROUNDER) / 2.0;
            if (x - tie).abs() <= tolerance { tie } else { x }
        }
    }

    /// The outputs at either end of the axis whose coordinates are outside the source. They get the
    /// extrapolation value. Only `tf_crop_and_resize` has any.
    pub(super) fn outside(self, mode: Coordinates) -> [Range<usize>; 2] {
        let (x, last) = (self.coordinates(mode), (self.input_len - 1) as f64);
        let inside = |&output: &usize| {
            mode != Coordinates::TfCropAndResize || (0.0..=last).contains(&x(output as f64))
        };
        let start = (0..self.output_len).find(inside).unwrap_or(self.output_len);
        let end = (start..self.output_len).rfind(inside).map_or(start, |output| output + 1);
        [0..start, end..self.output_len]
    }

    /// The mode's filter, and the factor by which antialiasing widens it. `None` for nearest.
    fn curve(self, resize: &Resize) -> Option<(Curve, f64)> {
        let stretch = if resize.antialias { (1.0 / self.scale.to_f64()).max(1.0) } else { 1.0 };
        match resize.mode {
            Mode::Nearest => None,
            Mode::Linear => Some((Curve::Triangle, stretch)),
            Mode::Cubic => Some((Curve::Cubic(resize.cubic_coeff_a), stretch)),
        }
    }

    /// An upper bound on the number of inputs that one output reads.
    pub(super) fn max_taps(self, resize: &Resize) -> usize {
        self.curve(resize)
            .map_or(1, |(curve, stretch)| (2.0 * curve.radius() * stretch) as usize + 2)
    }

    /// Computes the taps of the outputs in `wanted`.
    pub(super) fn table(self, resize: &Resize, wanted: Range<usize>) -> Result<Table, Error> {
        let coordinates = self.coordinates(resize.coordinates);
        // Clamping keeps the taps near the source. It only affects outputs that are later
        // overwritten with the extrapolation value.
        let beyond = self.input_len as f64;
        let x = move |output| coordinates(output).max(-1.0).min(beyond);
        let Some((curve, stretch)) = self.curve(resize) else {
            // Every rounding is written with `floor`, using `ceil(x) == -floor(-x)`.
            let (sign, added) = match resize.rounding {
                Rounding::RoundPreferFloor => (-1.0, 0.5),
                Rounding::RoundPreferCeil => (1.0, 0.5),
                Rounding::Simple if self.output_len < self.input_len => (-1.0, 0.0),
                Rounding::Floor | Rounding::Simple => (1.0, 0.0),
                Rounding::Ceil => (-1.0, 0.0),
            };
            let pick = move |output| sign * (sign * x(output) + added).floor();
            return Table::of_picks(self.input_len, wanted, pick);
        };
        if (curve, stretch, resize.exclude_outside) == (Curve::Triangle, 1.0, false) {
            // The two weights of plain linear interpolation sum to 1 without normalizing.
            let point = move |output| Curve::Triangle.around::<2>(x(output));
            return Draft::of_points(wanted, point)?.finish(self.input_len);
        }
        let counted = if resize.exclude_outside { 0.0..beyond } else { f64::MIN..f64::MAX };
        let (reach, squeeze) = (curve.radius() * stretch, 1.0 / stretch);
        let taps = move |output| {
            let first = (x(output) - reach).floor() + 1.0;
            first.max(counted.start)..((x(output) + reach).floor() + 1.0).min(counted.end)
        };
        let distance = move |output, input: f64| (input - x(output)) * squeeze;
        Draft::of_curve(wanted, self.max_taps(resize), curve, taps, distance)?
            .finish(self.input_len)
    }
}
