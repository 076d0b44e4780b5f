//! Image deformation by moving least squares with similarities, after Schaefer and others (2006).

use std::num::NonZeroUsize;

use num_complex::Complex64;
use resample_ops::ShiftGrid;
use serde::Serialize;

use crate::Size;

/// How many pixels apart the map is worked out, as in PaddleOCR. It is bilinear in between.
const SPACING: NonZeroUsize = NonZeroUsize::new(100).unwrap();

/// A point of a picture that a warp moves, and which drags its surroundings along. Both places are
/// (x, y), counted from the centre of the first pixel.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ControlPoint {
    /// Where it is in the source.
    pub from: [f64; 2],
    /// Where it is in the result.
    pub to: [f64; 2],
}

/// The warp of a picture of `size` that moves `points`, which is PaddleOCR's `WarpMLS`.
///
/// # Errors
/// If the size is empty or too large, or the points define no map, as when there are not two.
pub fn moving_least_squares(
    points: &[ControlPoint],
    size: Size,
) -> Result<ShiftGrid, resample_ops::Error> {
    ShiftGrid::new(size, SPACING, |node| {
        let place = complex(node.map(|it| it as f64));
        let shift = source_of(place, points) - place;
        [shift.re, shift.im]
    })
}

/// Where `place` of the result comes from. That is by the rotation, scale and shift that best take
/// the control points back, with each weighed by the inverse of its squared distance from `place`.
fn source_of(place: Complex64, points: &[ControlPoint]) -> Complex64 {
    let pairs = || points.iter().map(|point| (complex(point.from), complex(point.to)));
    if let Some((from, _)) = pairs().find(|&(_, to)| to == place) {
        return from;
    }
    let weighed = || pairs().map(|(from, to)| ((to - place).norm_sqr().recip(), from, to));
    let total: f64 = weighed().map(|(weight, ..)| weight).sum();
    let mean_from = weighed().map(|(weight, from, _)| weight * from).sum::<Complex64>() / total;
    let mean_to = weighed().map(|(weight, _, to)| weight * to).sum::<Complex64>() / total;

    let (mut covariance, mut variance) = (Complex64::ZERO, 0.0);
    for (weight, from, to) in weighed() {
        covariance += weight * (to - mean_to).conj() * (from - mean_from);
        variance += weight * (to - mean_to).norm_sqr();
    }
    mean_from + (place - mean_to) * covariance / variance
}

const fn complex([x, y]: [f64; 2]) -> Complex64 {
    Complex64::new(x, y)
}
