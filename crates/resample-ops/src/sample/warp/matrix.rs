//! Where each pixel of a warp's result comes from.

use std::array;
use std::ops::Range;

use fearless_simd::Level;

use crate::Error;
use crate::element::Real;
use crate::sample::line::Line;
use crate::sample::sampler::{Points, Sampler};
use crate::simd::dispatch;

pub(super) type Matrix = [[f64; 3]; 3];

/// The most steps that are taken in `f32` from one exact place.
const STEPS: usize = 256;

/// Past any image, and yet finite in `f32` after those steps.
const FAR: f64 = 1e35;

/// The map from a result that is `width` wide to the source.
pub(super) struct Backward {
    matrix: Matrix,
    width: usize,
}

impl Backward {
    pub(super) fn new(given: Matrix, is_backward: bool, width: usize) -> Result<Self, Error> {
        let is_finite = |matrix: &Matrix| matrix.as_flattened().iter().all(|it| it.is_finite());
        if !is_finite(&given) {
            return Err(Error::MatrixNotFinite { matrix: given });
        }
        let matrix = if is_backward { given } else { inverse(&normalized(given)) };
        if !is_finite(&matrix) {
            return Err(Error::MatrixSingular { matrix: given });
        }
        Ok(Self { matrix: normalized(matrix), width })
    }

    /// Not being generic, this keeps the kernels in this crate.
    pub(super) fn sample(
        &self,
        sampler: &Sampler<'_>,
        source: &[u8],
        target: &mut [u8],
    ) -> Result<(), Error> {
        sampler.run(self, source, target)
    }

    /// Writes the coordinates of the pixels from `column` on, as many as `xs` and `ys` have room
    /// for. They start from an exact place, and are few enough for `f32` steps from there.
    #[inline(always)]
    fn trace<C: Real>(&self, row: usize, column: usize, xs: &mut [C], ys: &mut [C]) {
        let start = self.matrix.map(|[by_column, by_row, constant]| {
            C::from_f64(
                (by_column * column as f64 + by_row * row as f64 + constant).clamp(-FAR, FAR),
            )
        });
        let by_column = self.matrix.map(|[by_column, ..]| C::from_f64(by_column.clamp(-FAR, FAR)));
        let is_affine = self.matrix[2] == [0.0, 0.0, 1.0];
        for (steps, (x, y)) in (0..STEPS as i32).zip(xs.iter_mut().zip(ys)) {
            let component =
                |axis: usize| start[axis] + by_column[axis] * C::from_f64((steps as f32).into());
            let scale = if is_affine { C::from(true) } else { C::from(true) / component(2) };
            (*x, *y) = (component(0) * scale, component(1) * scale);
        }
    }
}

impl Points for Backward {
    fn are_double(&self) -> bool {
        false
    }

    fn locate<C: Real>(
        &self,
        level: Level,
        _: usize,
        points: Range<usize>,
        coordinates: &mut [Line<C>],
    ) {
        let [xs, ys] = coordinates else { return };
        let (mut row, mut column, mut done) =
            (points.start / self.width, points.start % self.width, 0);
        dispatch!(level, _ => while done < points.len() {
            let end = points.len().min(done + self.width - column).min((done / STEPS + 1) * STEPS);
            self.trace(row, column, &mut xs[done..end], &mut ys[done..end]);
            (column, done) = (column + end - done, end);
            if column == self.width {
                (row, column) = (row + 1, 0);
            }
        });
    }
}

/// Not finite if there is none.
fn inverse(matrix: &Matrix) -> Matrix {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| matrix[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let mut determinant: f64 = (0..3).map(|column| matrix[2][column] * cofactor(2, column)).sum();
    // What is left where the terms cancel is only their rounding.
    let terms = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let size: f64 =
        terms.map(|[a, b, c]| (matrix[0][a] * matrix[1][b] * matrix[2][c]).abs()).iter().sum();
    if determinant.abs() <= 2.0 * f64::EPSILON * size {
        determinant = 0.0;
    }
    array::from_fn(|row| array::from_fn(|column| cofactor(column, row) / determinant))
}

/// The same warp at about the scale of an affine one, so that nothing overflows. A power of two
/// changes no digit.
fn normalized(matrix: Matrix) -> Matrix {
    let greatest = matrix[2].iter().fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
    let scale = f64::from_bits(greatest.to_bits() & f64::INFINITY.to_bits());
    matrix.map(|row| row.map(|it| it / scale))
}
