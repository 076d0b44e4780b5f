//! Affine and perspective warps with the conventions of OpenCV.

mod matrix;

use bytemuck::{bytes_of, cast_slice};
use fearless_simd::Level;
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};
use serde::{Deserialize, Serialize};

use super::axis::{Axis, Units};
use super::sampler::Sampler;
use crate::curve::SHARP;
use crate::{Element, Error, Layout, Mode, Padding, Size, memory, packed, simd, threads};
use matrix::{InverseMap, Matrix};

/// An affine or perspective warp, like OpenCV's `warpAffine` and `warpPerspective`. Matrices
/// act on `(column, row, 1)`, where whole numbers are pixel centres.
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
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Warp {
    matrix: Matrix,
    size: Size,
    #[serde(default)]
    inverse: bool,
    #[serde(default)]
    mode: Mode,
    #[serde(default, rename = "padding_mode")]
    padding: Padding,
    #[serde(default)]
    fill: f64,
    #[serde(default)]
    layout: Layout,
    #[serde(default = "threads::by_default")]
    parallel: bool,
}

impl Warp {
    /// A warp whose `matrix` maps the source to a result of `size`.
    pub fn affine([first, second]: [[f64; 3]; 2], size: Size) -> Self {
        Self::perspective([first, second, [0.0, 0.0, 1.0]], size)
    }

    /// A warp whose `matrix` maps the source to a result of `size`, dividing by the third
    /// component.
    pub fn perspective(matrix: [[f64; 3]; 3], size: Size) -> Self {
        Self {
            matrix,
            size,
            inverse: false,
            mode: Mode::default(),
            padding: Padding::default(),
            fill: 0.0,
            layout: Layout::default(),
            parallel: threads::by_default(),
        }
    }

    /// Sets whether the matrix maps the result to the source, rather than the source to the result.
    pub fn inverse(self, inverse: bool) -> Self {
        Self { inverse, ..self }
    }

    /// Sets the interpolation. The default is [`Mode::Linear`].
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the value of pixels outside the source. Reflection does not repeat the edge pixel.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Sets the value outside the source for [`Padding::Zeros`], on every channel. Pixels that a
    /// perspective warp maps to infinity also get it, with any padding.
    pub fn fill(self, fill: f64) -> Self {
        Self { fill, ..self }
    }

    /// Sets whether the channels are the first or the last axis of an image.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Sets whether large images may be split over threads, as they are by default. The result is
    /// the same either way.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// The shape that a source of this shape is warped to.
    ///
    /// # Errors
    /// If the shape is not that of an image, or a size is empty or past
    /// [`MAX_SIDE`](crate::MAX_SIDE).
    pub fn result_shape<S: IntoDimension>(&self, source_shape: S) -> Result<S::Dim, Error> {
        self.layout.resized(source_shape.into_dimension(), self.size)
    }

    /// Warps `source` into a new array.
    ///
    /// # Errors
    /// As [`result_shape`](Self::result_shape), or if the matrix is not finite or cannot be
    /// inverted, or the elements are `bool` and the mode is not nearest.
    pub fn run<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
    ) -> Result<Array<T, D>, Error> {
        let mut target = memory::zeros(self.result_shape(source.raw_dim())?)?;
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
        self.run_on(simd::level()?, source, target)
    }

    /// As [`run_into`](Self::run_into), with the given instruction set.
    pub(super) fn run_on<T: Element, D: Dimension>(
        &self,
        level: Level,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        Error::check_shape("output", self.result_shape(source.raw_dim())?.slice(), target.shape())?;
        if self.mode != Mode::Nearest {
            T::TYPE.check_blends()?;
        }
        let map = InverseMap::new(self.matrix, self.inverse, self.size.width)?;
        if target.is_empty() {
            return Ok(());
        }
        let (Size { height, width }, channels) = self.layout.image(source.shape())?;
        let (planes, channels) =
            if self.layout == Layout::Chw { (channels, 1) } else { (1, channels) };
        let axis = |len| Axis { len, padding: self.padding, units: Units::Pixels, slope: SHARP };
        let fill = T::nearest_to(self.fill);
        let sampler = Sampler {
            level,
            mode: self.mode,
            parallel: self.parallel,
            element: T::TYPE,
            planes,
            axes: vec![axis(width), axis(height)],
            channels,
            points: self.size.height * self.size.width,
            fill: bytes_of(&fill),
            unsampled: bytes_of(&fill),
            truncates: false,
        };
        sampler.check()?;
        let source = packed::read(source)?;
        packed::write(target, |target| map.sample(&sampler, cast_slice(&source), target))
    }
}
