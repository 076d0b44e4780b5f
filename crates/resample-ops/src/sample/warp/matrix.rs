//! Computes where in the source each pixel of a [`Warp`](super::Warp)'s result comes from.

use std::array;
use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::Error;
use crate::element::{Lanes, Real};
use crate::sample::line::{Line, lane_indices, vectors};
use crate::sample::sampler::{Points, Sampler};
use crate::simd::dispatch;

pub(super) type Matrix = [[f64; 3]; 3];

/// The most pixels whose coordinates are stepped in `f32` from one that is computed in `f64`. This
/// bounds the rounding error. Changing it would change results.
const STEPS: usize = 256;

/// A coordinate that is outside any image, but stays finite in `f32` over [`STEPS`] steps.
const FAR: f64 = 1e35;

/// The map from the pixels of a result that is `width` pixels wide to the source.
#[derive(Clone, Copy)]
pub(super) struct InverseMap {
    matrix: Matrix,
    width: usize,
}

impl InverseMap {
    /// Checks the `given` matrix, and inverts it unless it already `is_inverse`.
    pub(super) fn new(given: Matrix, is_inverse: bool, width: usize) -> Result<Self, Error> {
        let is_finite = |matrix: &Matrix| matrix.as_flattened().iter().all(|it| it.is_finite());
        if !is_finite(&given) {
            return Err(Error::MatrixNotFinite { matrix: given });
        }
        let matrix = if is_inverse { given } else { inverse(&normalized(given)) };
        if !is_finite(&matrix) {
            return Err(Error::MatrixSingular { matrix: given });
        }
        Ok(Self { matrix: normalized(matrix), width })
    }

    /// Runs `sampler` on these points. This function is not generic, so the kernels are compiled
    /// once, in this crate, rather than in each caller's.
    pub(super) fn sample(
        &self,
        sampler: &Sampler<'_>,
        source: &[u8],
        target: &mut [u8],
    ) -> Result<(), Error> {
        sampler.run(self, source, target)
    }

    /// Writes the coordinates of a run of pixels that starts at `[column, row]` into `slots` of the
    /// `lines`. Only the first is computed in `f64`. The others are multiples of `step` from it, in
    /// `C`. `step` is the change per column of x, y and the perspective divisor.
    #[inline(always)]
    fn trace<S: Simd, C: Real>(
        &self,
        simd: S,
        [column, row]: [usize; 2],
        (step, is_affine): ([C; 3], bool),
        slots: Range<usize>,
        [xs, ys]: [&mut Line<C>; 2],
    ) {
        let (column, row) = (f64::from(column as i32), f64::from(row as i32));
        let start = |axis: usize| {
            let [by_column, by_row, constant] = self.matrix[axis];
            limited::<C>(by_column * column + by_row * row + constant)
        };
        let start = [start(0), start(1), start(2)];
        let mut steps = lane_indices::<C, S>(simd);
        for offset in vectors::<C, S>(simd, slots.len()) {
            let (mut x, mut y) = (steps * step[0] + start[0], steps * step[1] + start[1]);
            if !is_affine {
                let one = Lanes::<C, S>::splat(simd, C::from(true));
                let scale = one / (steps * step[2] + start[2]);
                (x, y) = (x * scale, y * scale);
            }
            xs.store(slots.start + offset, x);
            ys.store(slots.start + offset, y);
            steps += C::from(Lanes::<C, S>::LEN as u8);
        }
    }
}

impl Points for InverseMap {
    fn need_f64(&self) -> bool {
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
        dispatch!(level, simd => {
            // Local copies stay in registers, which the closure's captured references do not.
            let (this, count) = (*self, points.len());
            let (mut row, mut column) = (points.start / this.width, points.start % this.width);
            let [x, y, divisor] = this.matrix;
            let step = [limited(x[0]), limited(y[0]), limited(divisor[0])];
            let is_affine = divisor == [0.0, 0.0, 1.0];
            let mut done = 0;
            while done < count {
                let end = count.min(done + this.width - column).min((done / STEPS + 1) * STEPS);
                this.trace(simd, [column, row], (step, is_affine), done..end, [&mut *xs, &mut *ys]);
                (column, done) = (column + end - done, end);
                if column == this.width {
                    (row, column) = (row + 1, 0);
                }
            }
        });
    }
}

/// Converts `value` to `C`, limited to [`FAR`].
#[inline(always)]
fn limited<C: Real>(value: f64) -> C {
    C::from_f64(value.clamp(-FAR, FAR))
}

/// The inverse of `matrix`. Its entries are not finite if the matrix is singular.
fn inverse(matrix: &Matrix) -> Matrix {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| matrix[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let mut determinant: f64 = (0..3).map(|column| matrix[2][column] * cofactor(2, column)).sum();
    // A determinant that is no larger than the rounding error of its terms counts as 0.
    let terms = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let size: f64 =
        terms.map(|[a, b, c]| (matrix[0][a] * matrix[1][b] * matrix[2][c]).abs()).iter().sum();
    if determinant.abs() <= 2.0 * f64::EPSILON * size {
        determinant = 0.0;
    }
    array::from_fn(|row| array::from_fn(|column| cofactor(column, row) / determinant))
}

/// Scales `matrix` so that the largest entry of its last row is near 1, which prevents overflow.
/// That describes the same warp, and is exact because the factor is a power of two.
fn normalized(matrix: Matrix) -> Matrix {
    let greatest = matrix[2].iter().fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
    let scale = f64::from_bits(greatest.to_bits() & f64::INFINITY.to_bits());
    matrix.map(|row| row.map(|it| it / scale))
}
