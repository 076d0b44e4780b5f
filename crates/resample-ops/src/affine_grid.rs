//! Builds the sampling grid of an affine map: ONNX's `AffineGrid` and PyTorch's `affine_grid`.

use ndarray::{Array, ArrayD, ArrayRef, ArrayRef3, Dimension, IxDyn};
use serde::{Deserialize, Serialize};

use crate::element::{Number, Real, Scalar, with_number};
use crate::simd::dispatch;
use crate::{Error, Float, memory, packed, simd};

/// ONNX's `AffineGrid`, which is PyTorch's `affine_grid`: the grid with which
/// [`GridSample`](crate::GridSample) applies an affine map to each image.
///
/// `theta` is `(N, 2, 3)` for a size of `(N, C, H, W)`, and the grid `(N, H, W, 2)`. Volumes have
/// `(N, 3, 4)`, `(N, C, D, H, W)` and `(N, D, H, W, 3)`.
///
/// ```
/// use ndarray::array;
/// use resample_ops::AffineGrid;
///
/// let mirror = array![[[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]];
/// let grid = AffineGrid::new([1, 3, 1, 2]).run(&mirror)?;
/// assert_eq!(grid, array![[[[0.5, 0.0], [-0.5, 0.0]]]].into_dyn());
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct AffineGrid {
    size: Vec<usize>,
    #[serde(default, deserialize_with = "crate::flag::deserialize")]
    align_corners: bool,
}

impl AffineGrid {
    /// A grid for results of `size`.
    pub fn new(size: impl Into<Vec<usize>>) -> Self {
        Self { size: size.into(), align_corners: false }
    }

    /// Puts -1 and 1 on the centres of the edge pixels, rather than on their outer edges.
    pub fn align_corners(self, align_corners: bool) -> Self {
        Self { align_corners, ..self }
    }

    /// The shape of the grid for a `theta` of this shape.
    ///
    /// # Errors
    /// If `theta_shape` does not match the size, or a side is 0.
    pub fn result_shape(&self, theta_shape: &[usize]) -> Result<IxDyn, Error> {
        match (theta_shape, self.size.as_slice()) {
            (&[count, rank @ (2 | 3), columns], [images, _, sides @ ..])
                if (count, rank, columns) == (*images, sides.len(), rank + 1)
                    && !sides.contains(&0) =>
            {
                let shape = [&[count], sides, &[rank]].concat();
                memory::check_possible(&shape)?;
                Ok(IxDyn(&shape))
            }
            _ => Err(Error::ThetaShape { theta: theta_shape.to_vec(), size: self.size.clone() }),
        }
    }

    /// Computes the grid into a new array.
    ///
    /// # Errors
    /// As [`result_shape`](Self::result_shape), or if the grid does not fit in memory.
    pub fn run<T: Float>(&self, theta: &ArrayRef3<T>) -> Result<ArrayD<T>, Error> {
        let mut grid: Array<T, _> = memory::zeros(self.result_shape(theta.shape())?)?;
        self.run_into(theta, &mut grid)?;
        Ok(grid)
    }

    /// Computes the grid into `grid`.
    ///
    /// # Errors
    /// As [`result_shape`](Self::result_shape), or if `grid` has the wrong shape.
    pub fn run_into<T: Float, D: Dimension>(
        &self,
        theta: &ArrayRef3<T>,
        grid: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        Error::check_shape("output", self.result_shape(theta.shape())?.slice(), grid.shape())?;
        if grid.is_empty() {
            return Ok(());
        }
        let theta = memory::collect(theta.len(), theta.iter().map(|&it| it.into()))?;
        packed::write(grid, |grid| self.fill(&theta, T::TYPE.scalar, grid))
    }

    fn fill(&self, theta: &[f64], scalar: Scalar, grid: &mut [u8]) -> Result<(), Error> {
        with_number!(float scalar, T => {
            let grid: &mut [T] = bytemuck::cast_slice_mut(grid);
            match self.size[2..] {
                [height, width] => self.fill_as::<T, 2>(theta, [width, height], grid),
                _ => self.fill_as::<T, 3>(theta, [self.size[4], self.size[3], self.size[2]], grid),
            }
        })
    }

    /// Fills `grid` for results with `RANK` spatial axes, whose lengths `sides` lists from the
    /// innermost out.
    fn fill_as<T: Number, const RANK: usize>(
        &self,
        theta: &[f64],
        sides: [usize; RANK],
        grid: &mut [T],
    ) -> Result<(), Error> {
        let (level, width) = (simd::level()?, sides[0]);
        let xs = memory::collect(width, (0..width).map(|column| self.component(column, width)))?;
        let images = grid.chunks_exact_mut(grid.len() / self.size[0]);
        for (theta, image) in theta.chunks_exact(RANK * (RANK + 1)).zip(images) {
            let entry = |component: usize, axis: usize| theta[component * (RANK + 1) + axis];
            let slopes: [_; RANK] = std::array::from_fn(|component| entry(component, 0));
            for (number, row) in image.as_chunks_mut::<RANK>().0.chunks_exact_mut(width).enumerate()
            {
                let indices = [0, number % sides[1], number / sides[1]];
                let starts: [f64; RANK] = std::array::from_fn(|component| {
                    let term =
                        |axis| entry(component, axis) * self.component(indices[axis], sides[axis]);
                    (1..RANK).map(term).sum::<f64>() + entry(component, RANK)
                });
                dispatch!(level, _ => {
                    for (point, x) in row.iter_mut().zip(&xs) {
                        for ((slot, start), slope) in point.iter_mut().zip(starts).zip(slopes) {
                            *slot = T::from_real(T::Real::from_f64(start + slope * x));
                        }
                    }
                });
            }
        }
        Ok(())
    }

    /// The normalised coordinate, from -1 to 1, of pixel `index` on an axis of `len` pixels.
    fn component(&self, index: usize, len: usize) -> f64 {
        let span = len - usize::from(self.align_corners);
        ((2 * index + 1) as f64 - len as f64) / span.max(1) as f64
    }
}
