use std::array;

use fearless_simd::{Level, dispatch};
use ndarray::{Array, ArrayRef, Dimension};

use super::axis::Axis;
use super::taps::{BLOCK, Taps};
use crate::{Element, Error, Layout, Padding, Size, memory, simd};

type Matrix = [[f64; 3]; 3];

/// An affine or perspective warp with linear sampling, like OpenCV's `warpAffine` and
/// `warpPerspective`. Matrices act on `(column, row, 1)`, where whole numbers are pixel centres.
///
/// ```
/// use ndarray::array;
/// use resample_ops::{Size, Warp};
///
/// let one_to_the_right = [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]];
/// let warp = Warp::affine(one_to_the_right, Size { height: 1, width: 3 }).fill(9.0);
/// assert_eq!(warp.run(&array![[1_u8, 2, 3]])?, array![[9, 1, 2]]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Warp {
    matrix: Matrix,
    size: Size,
    inverse: bool,
    padding: Padding,
    fill: f32,
    layout: Layout,
}

impl Warp {
    /// A warp whose `matrix` maps the source to a result of `size`.
    pub fn affine([first, second]: [[f64; 3]; 2], size: Size) -> Self {
        Self::perspective([first, second, [0.0, 0.0, 1.0]], size)
    }

    /// A warp whose `matrix` maps the source to a result of `size`, dividing by the third
    /// component.
    pub fn perspective(matrix: [[f64; 3]; 3], size: Size) -> Self {
        let (padding, layout) = (Padding::default(), Layout::default());
        Self { matrix, size, inverse: false, padding, fill: 0.0, layout }
    }

    /// Says that the matrix maps the result to the source instead.
    pub fn inverse(self, inverse: bool) -> Self {
        Self { inverse, ..self }
    }

    /// Chooses what taps outside the source read. Reflection does not repeat the edge pixel.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// The value that [`Padding::Zeros`] reads on every channel, as do points at infinity.
    pub fn fill(self, fill: f32) -> Self {
        Self { fill, ..self }
    }

    /// Says where the channels are.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Warps `source` into a new array.
    ///
    /// # Errors
    /// If the matrix is not finite or cannot be inverted, or a size is empty or too large.
    pub fn run<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
    ) -> Result<Array<T, D>, Error> {
        let mut target = memory::zeros(&self.layout.resized(source.raw_dim(), self.size)?)?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Warps `source` into `target`.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `target` has the wrong shape.
    pub fn run_into<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        let shape = self.layout.resized(source.raw_dim(), self.size)?;
        Error::check_shape("output", shape.slice(), target.shape())?;
        let (level, backward) = (simd::level()?, normalized(self.backward()?));
        let (source, target) = (source.view().into_dyn(), target.view_mut().into_dyn());
        let planes = self.layout == Layout::Chw;
        self.layout.for_each_image(source, target, planes, &mut |source, mut target| {
            let (height, width, channels) = source.dim();
            let padding = self.padding;
            let axis = |len| Axis { len, padding, mirror_on_centres: true, fill_if_lost: true };
            let taps = Taps::new::<T>(&[axis(width), axis(height)], channels)?;
            let source = memory::readable(&source, source.is_standard_layout())?;
            let fits = target.is_standard_layout();
            memory::write_through(&mut target, fits, |mut target| {
                let (image, target) =
                    (memory::elements(&source), memory::elements_mut(&mut target));
                self.sample(level, &backward, taps, channels, image, target);
                Ok(())
            })
        })
    }

    fn sample<T: Element>(
        &self,
        level: Level,
        backward: &Matrix,
        mut taps: Taps,
        channels: usize,
        image: &[T],
        target: &mut [T],
    ) {
        let mut coordinates = [[0.0; BLOCK]; 2];
        dispatch!(level, simd => {
            for (block, target) in target.chunks_mut(BLOCK * channels).enumerate() {
                trace(backward, self.size.width, block * BLOCK, &mut coordinates);
                taps.place(simd, &coordinates);
                taps.blend(simd, image, T::from_f32(self.fill), target);
            }
        });
    }

    /// The matrix from the result to the source.
    fn backward(&self) -> Result<Matrix, Error> {
        let is_finite = |matrix: &Matrix| matrix.as_flattened().iter().all(|it| it.is_finite());
        let matrix = self.matrix;
        if !is_finite(&matrix) {
            return Err(Error::MatrixNotFinite { matrix });
        }
        if self.inverse {
            return Ok(matrix);
        }
        let cofactor = |row: usize, column: usize| {
            let at = |down: usize, right: usize| matrix[(row + down) % 3][(column + right) % 3];
            at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
        };
        let determinant: f64 = (0..3).map(|column| matrix[2][column] * cofactor(2, column)).sum();
        let inverse =
            array::from_fn(|row| array::from_fn(|column| cofactor(column, row) / determinant));
        if is_finite(&inverse) { Ok(inverse) } else { Err(Error::MatrixSingular { matrix }) }
    }
}

/// The same warp at the scale of an affine one, since [`trace`] works in `f32`.
fn normalized(matrix: Matrix) -> Matrix {
    let scale = matrix[2].iter().fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
    matrix.map(|row| row.map(|it| it / scale))
}

/// Finds where a block of the result's pixels, from number `first`, comes from in the source.
#[inline(always)]
fn trace(backward: &Matrix, width: usize, first: usize, [xs, ys]: &mut [[f32; BLOCK]; 2]) {
    let mut done = 0;
    while done < BLOCK {
        let (row, column) = ((first + done) / width, (first + done) % width);
        let count = (width - column).min(BLOCK - done);
        let points = xs[done..done + count].iter_mut().zip(&mut ys[done..done + count]);
        // The stretch starts from an exact place, and is short enough for `f32` steps from there.
        let start = backward.map(|[by_column, by_row, constant]| {
            (by_column * column as f64 + by_row * row as f64 + constant) as f32
        });
        let by_column = backward.map(|[by_column, ..]| by_column as f32);
        for (steps, (x, y)) in (0..BLOCK as i32).zip(points) {
            let component = |axis: usize| start[axis] + by_column[axis] * steps as f32;
            let scale = 1.0 / component(2);
            (*x, *y) = (component(0) * scale, component(1) * scale);
        }
        done += count;
    }
}
