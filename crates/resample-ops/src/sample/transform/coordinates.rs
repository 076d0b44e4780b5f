//! Where each pixel of a [`Transform`]'s result comes from. The arithmetic is Pillow's to the bit,
//! because it decides which pixel is the nearest, and which points are outside the source.

use std::iter::successors;
use std::ops::Range;

use fearless_simd::Level;

use super::Transform;
use crate::element::Real;
use crate::sample::line::{Line, row_segments};
use crate::sample::sampler::{F32_SIDE, Points};
use crate::simd::dispatch;
use crate::{Error, Mode, Size, memory};

/// One row of the matrix, applied to every pixel: `columns[column] + rows[row] + constant`.
struct Component {
    columns: Vec<f64>,
    rows: Vec<f64>,
    constant: f64,
}

impl Component {
    /// Multiplies the centre of each pixel.
    fn multiplied([by_column, by_row, constant]: [f64; 3], size: Size) -> Result<Self, Error> {
        let products = |factor: f64, len| {
            memory::collect(len, (0..len as i32).map(|pixel| factor * (f64::from(pixel) + 0.5)))
        };
        let (columns, rows) = (products(by_column, size.width)?, products(by_row, size.height)?);
        Ok(Self { columns, rows, constant })
    }

    /// Adds up steps from the centre of the first pixel, for a component that follows one axis only.
    fn accumulated([by_column, by_row, constant]: [f64; 3], size: Size) -> Result<Self, Error> {
        let sums = |start: f64, step: f64, len| {
            let sums = successors(Some(start + step * 0.5), |sum| Some(sum + step));
            memory::collect(len, sums.take(len))
        };
        let (left, top) = if by_row == 0.0 { (constant, 0.0) } else { (0.0, constant) };
        let (columns, rows) = (sums(left, by_column, size.width)?, sums(top, by_row, size.height)?);
        Ok(Self { columns, rows, constant: 0.0 })
    }

    #[inline(always)]
    fn along(&self, row: usize, columns: Range<usize>) -> impl Iterator<Item = f64> {
        let (row, constant) = (self.rows[row], self.constant);
        self.columns[columns].iter().map(move |column| column + row + constant)
    }
}

/// Whether a component stays within the range of 16.16 fixed point over a result of `size`.
fn fits_fixed_point([by_column, by_row, constant]: [f64; 3], size: Size) -> bool {
    let (width, height) = (size.width as f64, size.height as f64);
    let corners = [(0.0, 0.0), (width, 0.0), (0.0, height), (width, height)];
    corners.iter().all(|(x, y)| (x * by_column + y * by_row + constant).abs() < 32768.0)
}

/// Rounds the steps, and the value at the centre of the first pixel, to 16.16 fixed point. Sums of
/// such numbers are exact in `f64`.
fn to_fixed_point([by_column, by_row, constant]: [f64; 3]) -> [f64; 3] {
    let round = |value: f64| (value * 65536.0 + 0.5).floor() / 65536.0;
    let first = round(constant + by_column * 0.5 + by_row * 0.5);
    let (by_column, by_row) = (round(by_column), round(by_row));
    [by_column, by_row, first - by_column * 0.5 - by_row * 0.5]
}

pub(super) struct Coordinates {
    x: Component,
    y: Component,
    /// `None` for an affine warp.
    divisor: Option<Component>,
    source: Size,
    is_nearest: bool,
}

impl Coordinates {
    pub(super) fn new(transform: &Transform, source: Size) -> Result<Self, Error> {
        let Transform { backward: [x, y, divisor], size, mode, .. } = *transform;
        let (is_nearest, is_affine) = (mode == Mode::Nearest, transform.is_affine());
        let only_scales = x[1] == 0.0 && y[0] == 0.0;
        let fits = fits_fixed_point(x, size) && fits_fixed_point(y, size);
        let component = |row| match is_nearest && is_affine {
            true if only_scales => Component::accumulated(row, size),
            true if fits => Component::multiplied(to_fixed_point(row), size),
            _ => Component::multiplied(row, size),
        };
        let divisor = (!is_affine).then(|| component(divisor)).transpose()?;
        Ok(Self { x: component(x)?, y: component(y)?, divisor, source, is_nearest })
    }

    /// Writes `points` as the sampler counts them, with pixel centres at whole numbers.
    #[inline(always)]
    fn write<C: Real>(&self, points: impl Iterator<Item = (f64, f64)>, xs: &mut [C], ys: &mut [C]) {
        let (width, height) = (self.source.width as f64, self.source.height as f64);
        let is_nearest = self.is_nearest;
        let centred = |place: f64| if is_nearest { place.floor() } else { place - 0.5 };
        for ((x, y), (x_slot, y_slot)) in points.zip(xs.iter_mut().zip(ys)) {
            let is_inside = (0.0..width).contains(&x) & (0.0..height).contains(&y);
            // One infinity gives a point the fill. A row clear of the edge is the quickest to place.
            *x_slot = C::from_f64(if is_inside { centred(x) } else { f64::INFINITY });
            *y_slot = C::from_f64(if is_inside { centred(y) } else { 1.0 });
        }
    }
}

impl Points for Coordinates {
    fn are_double(&self) -> bool {
        self.source.height.max(self.source.width) > F32_SIDE
    }

    fn locate<C: Real>(&self, level: Level, _: usize, points: Range<usize>, lines: &mut [Line<C>]) {
        let [xs, ys] = lines else { return };
        dispatch!(level, _ => for (row, columns, slots) in row_segments(points, self.x.columns.len()) {
            let (xs, ys) = (&mut xs[slots.clone()], &mut ys[slots]);
            let points = self.x.along(row, columns.clone()).zip(self.y.along(row, columns.clone()));
            if let Some(divisor) = &self.divisor {
                let points = points.zip(divisor.along(row, columns));
                self.write(points.map(|((x, y), divisor)| (x / divisor, y / divisor)), xs, ys);
            } else {
                self.write(points, xs, ys);
            }
        });
    }
}
