//! Shifts and horizontal shears. All the pixels in a row of their result have the same weights, so a
//! [`RowFilter`] makes them several times as fast as the sampler.

use super::Transform;
use crate::curve::{Curve, SHARPEST, floor};
use crate::element::TRUNCATING_BIAS;
use crate::row_filter::{Edge, RowFilter};
use crate::{Error, MAX_SIDE, Mode, Size};

/// How many pixels past an edge the taps of a point in the source can reach.
const REACH: usize = 2;

pub(super) fn suits(transform: &Transform) -> bool {
    let [[scale_x, shear_x, shift_x], [shear_y, scale_y, shift_y], _] = transform.backward;
    // Past this, rounding could make a step of one pixel uneven.
    let is_near = (shear_x * transform.size.height as f64).abs() + shift_x.abs() <= MAX_SIDE as f64;
    // Pillow rounds the nearest pixel in ways of its own, unless there is nothing to round.
    let is_whole =
        shear_x == 0.0 && scale_y == 1.0 && shift_x.fract() == 0.0 && shift_y.fract() == 0.0;
    let keeps_rows = transform.is_affine() && scale_x == 1.0 && shear_y == 0.0;
    keeps_rows && is_near && (is_whole || transform.mode != Mode::Nearest)
}

pub(super) fn run(
    transform: &Transform,
    source: &[u8],
    size: Size,
    channels: usize,
    target: &mut [u8],
) -> Result<(), Error> {
    let [[_, shear_x, shift_x], [_, scale_y, shift_y], _] = transform.backward;
    let width = transform.size.width;
    let fill = transform.fill[..channels].repeat(width);
    let mut filter = RowFilter::new(source, size, channels, Edge::Repeat, REACH, TRUNCATING_BIAS)?;
    for (row, target) in target.chunks_exact_mut(width * channels).enumerate() {
        let centre = row as f64 + 0.5;
        let x = |column: usize| column as f64 + 0.5 + shear_x * centre + shift_x;
        let y = scale_y * centre + shift_y;
        let [first, end] = [0.0, size.width as f64].map(|edge| first_reaching(edge, width, x));
        if first == end || !(0.0..size.height as f64).contains(&y) {
            target.copy_from_slice(&fill);
            continue;
        }
        target[..first * channels].copy_from_slice(&fill[..first * channels]);
        target[end * channels..].copy_from_slice(&fill[end * channels..]);
        let inside = &mut target[first * channels..end * channels];

        let (x, y) = (x(first) - 0.5, y - 0.5);
        let (left, top) = (floor(x), floor(y));
        if x == left as f64 && y == top as f64 {
            let start = (top as usize * size.width + left as usize) * channels;
            inside.copy_from_slice(&source[start..][..inside.len()]);
        } else {
            filter.run(taps(transform.mode, y), taps(transform.mode, x), inside);
        }
    }
    Ok(())
}

/// The first column whose `x` reaches `edge`, or else `width`. Rounding can move it off the estimate.
fn first_reaching(edge: f64, width: usize, x: impl Fn(usize) -> f64) -> usize {
    let estimate = (floor(edge - x(0)) - 1).clamp(0, width as i64) as usize;
    (estimate..width).find(|&column| x(column) >= edge).unwrap_or(width)
}

/// The pixels around `place` that have a weight, each with that weight.
fn taps(mode: Mode, place: f64) -> impl Iterator<Item = (i64, f32)> {
    let curve = if mode == Mode::Cubic { Curve::Cubic(SHARPEST) } else { Curve::Triangle };
    let (first, weights) = curve.around::<4>(place);
    (first as i64..).zip(weights.map(|weight| weight as f32)).filter(|&(_, weight)| weight != 0.0)
}
