//! The matrices of affine and perspective warps. Floating-point operations are in the same order as
//! in Pillow and torchvision, because a rounding difference can change which pixel is nearest.

use libm::{cos, sin, sincos, tan};
use serde::Serialize;

use crate::{Matrix, Size};

/// The geometry of a warp. Points are (x, y), and a `center` of `None` means the image's centre.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Distortion {
    /// Pillow's `rotate`, which is anticlockwise. `expand` enlarges the output to hold the whole
    /// rotated image.
    Rotate { degrees: f64, center: Option<[f64; 2]>, expand: bool },
    /// torchvision's `affine`, whose rotation is clockwise and whose shears are in degrees.
    Affine {
        degrees: f64,
        translate: [f64; 2],
        scale: f64,
        shear: [f64; 2],
        center: Option<[f64; 2]>,
    },
    /// Moves the four corner pixels to `corners`, which are listed clockwise from the top left.
    Perspective { corners: [[f64; 2]; 4] },
    /// Shifts each row left by `x` times its distance from the top, and each column up by `y` times
    /// its distance from the left.
    Shear { x: f64, y: f64 },
    /// Moves the image right by `x` and down by `y`.
    Translate { x: f64, y: f64 },
}

impl Distortion {
    /// Returns the inverse mapping (from output to input coordinates) for an input of `size`, and
    /// the output size.
    pub(super) fn backward(self, size: Size) -> (Matrix, Size) {
        let middle = [size.width as f64 / 2.0, size.height as f64 / 2.0];
        let matrix = match self {
            Self::Rotate { degrees, center, expand } => {
                let degrees = degrees.rem_euclid(360.0);
                let (sin, cos) = sincos(-degrees.to_radians());
                let [sin, cos] = [sin, cos].map(|it| (it * 1e15).round() / 1e15);
                let matrix = about([[cos, sin], [-sin, cos]], center.unwrap_or(middle), [0.0; 2]);
                if expand {
                    return expanded(matrix, size, center.is_none() && degrees % 180.0 == 90.0);
                }
                matrix
            }
            Self::Affine { degrees, translate, scale, shear, center } => {
                let angle = degrees.to_radians();
                let [shear_x, shear_y] = shear.map(f64::to_radians);
                let (sheared_sin, sheared_cos) = sincos(angle - shear_y);
                let slant = |part: f64| part * tan(shear_x) / cos(shear_y);
                let linear = [
                    [cos(angle) - slant(sheared_sin), slant(sheared_cos) + sin(angle)],
                    [-sheared_sin / cos(shear_y), sheared_cos / cos(shear_y)],
                ];
                let linear = linear.map(|row| row.map(|it| it / scale));
                about(linear, center.unwrap_or(middle), translate)
            }
            // Coinciding corners, as in an image of one row, define no homography.
            Self::Perspective { corners } => perspective(corners, size).unwrap_or(Matrix::IDENTITY),
            Self::Shear { x, y } => Matrix::affine([1.0, x, 0.0], [y, 1.0, 0.0]),
            Self::Translate { x, y } => Matrix::shift(-x, -y),
        };
        (matrix, size)
    }
}

/// Returns the matrix that subtracts `shift`, and then applies `linear` about `center`.
fn about(linear: [[f64; 2]; 2], center: [f64; 2], shift: [f64; 2]) -> Matrix {
    let row = |axis: usize| {
        let [of_x, of_y] = linear[axis];
        let offset = of_x * (-center[0] - shift[0]) + of_y * (-center[1] - shift[1]);
        [of_x, of_y, offset + center[axis]]
    };
    Matrix::affine(row(0), row(1))
}

/// Enlarges the output of a rotation so that it holds all four corners of the input.
fn expanded(mut matrix: Matrix, size: Size, is_right_angle: bool) -> (Matrix, Size) {
    let (height, width) = (size.height as f64, size.width as f64);
    let corners =
        [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]].map(|it| matrix.map(it));
    let span = |axis: usize| {
        let coordinates = corners.iter().map(|corner| corner[axis]);
        coordinates.clone().fold(f64::MIN, f64::max).ceil()
            - coordinates.fold(f64::MAX, f64::min).floor()
    };
    let [new_width, new_height] = if is_right_angle { [height, width] } else { [0, 1].map(span) };
    [matrix.0[0][2], matrix.0[1][2]] =
        matrix.map([(width - new_width) / 2.0, (height - new_height) / 2.0]);
    (matrix, Size { height: new_height as usize, width: new_width as usize })
}

/// Returns the homography from `corners` to the image's own corners, by way of the unit square.
fn perspective(corners: [[f64; 2]; 4], size: Size) -> Option<Matrix> {
    let [[x0, y0], [x1, y1], [x2, y2], [x3, y3]] = corners;
    let [bend_x, bend_y] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
    let determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
    let tilt_x = (bend_x * (y3 - y2) - bend_y * (x3 - x2)) / determinant;
    let tilt_y = (bend_y * (x1 - x2) - bend_x * (y1 - y2)) / determinant;
    let from_square = Matrix([
        [x1 - x0 + tilt_x * x1, x3 - x0 + tilt_y * x3, x0],
        [y1 - y0 + tilt_x * y1, y3 - y0 + tilt_y * y3, y0],
        [tilt_x, tilt_y, 1.0],
    ]);
    let to_image = Matrix::scale((size.width - 1) as f64, (size.height - 1) as f64);
    let Matrix(rows) = from_square.inverse()?.then(to_image);
    // torchvision passes Pillow eight `float32` coefficients, so they are rounded likewise.
    // Doubling all of them is exact and leaves the homography unchanged. It stops the sampler from
    // treating a parallelogram as an affine warp, which Pillow rounds differently.
    Matrix(rows.map(|row| row.map(|it| 2.0 * f64::from((it / rows[2][2]) as f32)))).finite()
}
