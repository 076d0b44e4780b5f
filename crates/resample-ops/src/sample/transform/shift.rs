//! Shifts and horizontal shears. All pixels in a row of their result have the same weights, so a
//! [`RowFilter`] or a plain copy computes them several times as fast as the general sampler.

use std::ops::Range;

use fearless_simd::Level;

use super::Transform;
use crate::curve::{Curve, SHARPEST, floor};
use crate::element::TRUNCATING_BIAS;
use crate::row_filter::{Edge, RowFilter};
use crate::{Error, MAX_SIDE, Mode, Size};

/// How many pixels past an edge the taps of a point in the source can reach.
const REACH: usize = 2;

/// Whether `transform` is a bilinear or bicubic warp that [`filter`] can compute.
pub(super) fn can_filter(transform: &Transform) -> bool {
    let [[scale_x, shear_x, shift_x], [shear_y, ..], _] = transform.backward;
    // With larger coordinates, rounding could make the steps between pixels differ from 1.
    let is_near = (shear_x * transform.size.height as f64).abs() + shift_x.abs() <= MAX_SIDE as f64;
    let keeps_rows = transform.is_affine() && scale_x == 1.0 && shear_y == 0.0;
    keeps_rows && is_near && transform.mode != Mode::Nearest
}

/// Copies each row of `target` from the run of source pixels that begins at its `row_start`, an
/// `[x, y]` that may be outside the source.
pub(super) fn copy(
    transform: &Transform,
    row_start: impl Fn(usize) -> [i64; 2],
    source: &[u8],
    size: Size,
    channels: usize,
    target: &mut [u8],
) {
    let width = transform.size.width;
    let fill = transform.fill[..channels].repeat(width);
    for (row, target) in target.chunks_exact_mut(width * channels).enumerate() {
        let [x, y] = row_start(row);
        let [first, end] = [-x, size.width as i64 - x].map(|it| it.clamp(0, width as i64) as usize);
        let is_inside = (0..size.height as i64).contains(&y);
        if let Some(inside) =
            fill_around(target, &fill, first * channels..end * channels, is_inside)
        {
            let start = (y as usize * size.width + (x + first as i64) as usize) * channels;
            inside.copy_from_slice(&source[start..][..inside.len()]);
        }
    }
}

/// Copies `fill` to a `row`, except for the `span` of bytes that comes from the source, which it
/// returns. There is no such span if it is empty or the source row is not inside the image.
fn fill_around<'a>(
    row: &'a mut [u8],
    fill: &[u8],
    span: Range<usize>,
    is_inside: bool,
) -> Option<&'a mut [u8]> {
    if span.is_empty() || !is_inside {
        row.copy_from_slice(fill);
        return None;
    }
    row[..span.start].copy_from_slice(&fill[..span.start]);
    row[span.end..].copy_from_slice(&fill[span.end..]);
    Some(&mut row[span])
}

/// Computes each row of `target` with a [`RowFilter`], or by copying where the shift is whole.
pub(super) fn filter(
    level: Level,
    transform: &Transform,
    source: &[u8],
    size: Size,
    channels: usize,
    target: &mut [u8],
) -> Result<(), Error> {
    let [[_, shear_x, shift_x], [_, scale_y, shift_y], _] = transform.backward;
    let width = transform.size.width;
    let fill = transform.fill[..channels].repeat(width);
    let mut filter =
        RowFilter::new(level, source, size, channels, Edge::Repeat, REACH, TRUNCATING_BIAS)?;
    for (row, target) in target.chunks_exact_mut(width * channels).enumerate() {
        let centre = row as f64 + 0.5;
        let x = |column: usize| column as f64 + 0.5 + shear_x * centre + shift_x;
        let y = scale_y * centre + shift_y;
        let [first, end] = [0.0, size.width as f64].map(|edge| first_reaching(edge, width, x));
        let is_inside = (0.0..size.height as f64).contains(&y);
        let Some(inside) = fill_around(target, &fill, first * channels..end * channels, is_inside)
        else {
            continue;
        };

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

/// The first column whose source coordinate `x` is at least `edge`, or `width` if there is none.
/// The search starts just before an estimate, because rounding can make that off by one.
fn first_reaching(edge: f64, width: usize, x: impl Fn(usize) -> f64) -> usize {
    let estimate = (floor(edge - x(0)) - 1).clamp(0, width as i64) as usize;
    (estimate..width).find(|&column| x(column) >= edge).unwrap_or(width)
}

/// The index and the weight of each pixel around `position` whose weight is not 0.
fn taps(mode: Mode, position: f64) -> impl Iterator<Item = (i64, f32)> {
    let curve = if mode == Mode::Cubic { Curve::Cubic(SHARPEST) } else { Curve::Triangle };
    let (first, weights) = curve.around::<4>(position);
    (first as i64..).zip(weights.map(|weight| weight as f32)).filter(|&(_, weight)| weight != 0.0)
}
