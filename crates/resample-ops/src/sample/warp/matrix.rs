//! Where each pixel of a warp's result comes from.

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

/// The most steps that are taken in `f32` from one exact place.
const STEPS: usize = 256;

/// Past any image, and yet finite in `f32` after those steps.
const FAR: f64 = 1e35;

/// The map from a result that is `width` wide to the source.
#[derive(Clone, Copy)]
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

    /// Writes the coordinates of a run of pixels that starts at `[column, row]` into `slots` of the
    /// `lines`. Only the first is computed in `f64`. The others are steps from it, in `C`.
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

impl Points for Backward {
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
