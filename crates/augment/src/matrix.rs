//! 3×3 homography matrices, which record how steps have moved an image.

use std::array;

use serde::Serialize;

/// A projective transform (homography), applied to the column vector (x, y, 1). Coordinates are
/// continuous: pixel `i` covers the interval from `i` to `i + 1`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Matrix(pub [[f64; 3]; 3]);

impl Matrix {
    /// The identity transform.
    pub const IDENTITY: Self = Self::shift(0.0, 0.0);

    pub(crate) const fn affine(first: [f64; 3], second: [f64; 3]) -> Self {
        Self([first, second, [0.0, 0.0, 1.0]])
    }

    pub(crate) const fn shift(x: f64, y: f64) -> Self {
        Self::affine([1.0, 0.0, x], [0.0, 1.0, y])
    }

    pub(crate) const fn scale(x: f64, y: f64) -> Self {
        Self::affine([x, 0.0, 0.0], [0.0, y, 0.0])
    }

    /// Transforms the point (x, y).
    pub fn map(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [x, y, divisor] = self.0.map(|row| row[0] * x + row[1] * y + row[2]);
        [x / divisor, y / divisor]
    }

    /// Returns the transform that applies this one and then `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        let entry = |row: [f64; 3], column| (0..3).map(|k| row[k] * self.0[k][column]).sum();
        Self(next.0.map(|row| array::from_fn(|column| entry(row, column))))
    }

    /// Returns the inverse transform, or `None` if the matrix is singular.
    pub fn inverse(self) -> Option<Self> {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor =
            |i, j| at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
        let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
        Self(array::from_fn(|i| array::from_fn(|j| cofactor(j, i) / determinant))).finite()
    }

    pub(crate) fn finite(self) -> Option<Self> {
        self.0.as_flattened().iter().all(|entry| entry.is_finite()).then_some(self)
    }
}
