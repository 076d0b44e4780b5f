//! Interpolation kernels: the functions that give a pixel its weight, by its distance from the
//! point being sampled.

use std::f64::consts::PI;

use crate::element::Real;

/// The slope of [`Curve::Cubic`] in ONNX, OpenCV and PyTorch.
pub(crate) const SHARP: f64 = -0.75;

/// The slope of [`Curve::Cubic`] in Pillow's `resize`.
pub(crate) const CATMULL_ROM: f64 = -0.5;

/// The slope of [`Curve::Cubic`] in Pillow's `transform`.
pub(crate) const SHARPEST: f64 = -1.0;

/// An interpolation kernel. Its value is 0 beyond its radius.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Curve {
    Box,
    Triangle,
    Hamming,
    /// Keys's cubic convolution. The value is its parameter `a`, the slope at a distance of 1.
    Cubic(f64),
    Lanczos3,
}

impl Curve {
    pub(crate) fn radius(self) -> f64 {
        match self {
            Self::Box => 0.5,
            Self::Triangle | Self::Hamming => 1.0,
            Self::Cubic(_) => 2.0,
            Self::Lanczos3 => 3.0,
        }
    }

    /// The weight at `distance`. The order of the operations and the precision of the constants are
    /// Pillow's, so that the weights match it to the bit.
    #[inline(always)]
    pub(crate) fn at(self, distance: f64) -> f64 {
        match (self, distance.abs()) {
            (Self::Box, _) => f64::from(-0.5 < distance && distance <= 0.5),
            (Self::Triangle, d) => (1.0 - d).max(0.0),
            (_, 0.0) => 1.0,
            (Self::Hamming, d @ ..1.0) => {
                sinc(d) * (f64::from(0.54_f32) + f64::from(0.46_f32) * (d * PI).cos())
            }
            (Self::Cubic(a), d @ ..1.0) => ((a + 2.0) * d - (a + 3.0)) * d * d + 1.0,
            (Self::Cubic(a), d @ ..2.0) => a * (((d - 5.0) * d + 8.0) * d - 4.0),
            (Self::Lanczos3, d) if (-3.0..3.0).contains(&distance) => sinc(d) * sinc(d / 3.0),
            _ => 0.0,
        }
    }

    /// The position of the first of the `TAPS` pixels around `x`, and the weight of each.
    #[inline(always)]
    pub(crate) fn around<const TAPS: usize>(self, x: f64) -> (f64, [f64; TAPS]) {
        let (first, mut weights) = (x.floor() - (TAPS / 2 - 1) as f64, [0.0; TAPS]);
        for (tap, weight) in weights.iter_mut().enumerate() {
            *weight = self.at(first + tap as f64 - x);
        }
        (first, weights)
    }
}

fn sinc(x: f64) -> f64 {
    (x * PI).sin() / (x * PI)
}

/// Rounds `x` down to an integer, for `x` within 2^51 of 0. This is faster than `x.floor() as i64`,
/// which on baseline x86-64 calls the C library and then saturates.
#[inline]
pub(crate) fn floor(x: f64) -> i64 {
    let rounded = x + f64::ROUNDER;
    let nearest = rounded.to_bits().wrapping_sub(f64::ROUNDER.to_bits()).cast_signed();
    nearest.wrapping_sub((rounded - f64::ROUNDER > x).into())
}
