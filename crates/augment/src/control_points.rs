//! Image deformation by moving least squares with similarity transforms (Schaefer et al., 2006).

use std::num::NonZeroUsize;

use num_complex::Complex64;
use resample_ops::ShiftGrid;
use serde::Serialize;

use crate::Size;

/// The distance in pixels between the grid nodes at which the warp is evaluated, as in PaddleOCR.
/// Between nodes it is interpolated bilinearly.
const SPACING: NonZeroUsize = NonZeroUsize::new(100).unwrap();

/// A control point of a warp: it moves from one position to another, and nearby pixels move with
/// it. Positions are (x, y), with the origin at the centre of the top left pixel.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ControlPoint {
    /// The position in the source image.
    pub from: [f64; 2],
    /// The position in the result.
    pub to: [f64; 2],
}

/// Builds the warp that moves `points` in an image of `size`. It matches PaddleOCR's `WarpMLS`.
///
/// # Errors
/// If the size is empty or too large, or the points do not define a warp, for example because there
/// are fewer than two.
pub fn moving_least_squares(
    points: &[ControlPoint],
    size: Size,
) -> Result<ShiftGrid, resample_ops::Error> {
    ShiftGrid::new(size, SPACING, |node| {
        let position = complex(node.map(|it| it as f64));
        let shift = source_of(position, points) - position;
        [shift.re, shift.im]
    })
}

/// Returns the source position of the result's `position`. It fits a similarity transform (rotation,
/// scale and translation) to the control points by least squares, weighting each by the inverse of
/// its squared distance from `position`.
fn source_of(position: Complex64, points: &[ControlPoint]) -> Complex64 {
    let pairs = || points.iter().map(|point| (complex(point.from), complex(point.to)));
    if let Some((from, _)) = pairs().find(|&(_, to)| to == position) {
        return from;
    }
    let weighted = || pairs().map(|(from, to)| ((to - position).norm_sqr().recip(), from, to));
    let total: f64 = weighted().map(|(weight, ..)| weight).sum();
    let mean_from = weighted().map(|(weight, from, _)| weight * from).sum::<Complex64>() / total;
    let mean_to = weighted().map(|(weight, _, to)| weight * to).sum::<Complex64>() / total;

    let (mut covariance, mut variance) = (Complex64::ZERO, 0.0);
    for (weight, from, to) in weighted() {
        covariance += weight * (to - mean_to).conj() * (from - mean_from);
        variance += weight * (to - mean_to).norm_sqr();
    }
    mean_from + (position - mean_to) * covariance / variance
}

const fn complex([x, y]: [f64; 2]) -> Complex64 {
    Complex64::new(x, y)
}
