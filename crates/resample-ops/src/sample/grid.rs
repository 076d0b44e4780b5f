//! Sampling at the points of a grid: ONNX's `GridSample` and PyTorch's `grid_sample`.

use std::ops::Range;

use bytemuck::{bytes_of, cast_slice};
use fearless_simd::Level;
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};
use serde::{Deserialize, Serialize};

use super::axis::{Axis, Units};
use super::line::{BLOCK, Line};
use super::sampler::{Points, Sampler};
use crate::curve::SHARP;
use crate::element::{Number, Real, Scalar, with_number};
use crate::simd::dispatch;
use crate::{Element, Error, Float, Mode, Padding, memory, packed, simd, threads};

/// The most spatial axes that can be sampled. Each one multiplies the work for a point by 2 or 4.
pub const MAX_SPATIAL_AXES: usize = 8;

/// ONNX's `GridSample` (opset 22), which is PyTorch's `grid_sample`, with their defaults.
///
/// The input is `(N, C, d1..dr)`, the grid `(N, o1..or, r)` and the result `(N, C, o1..or)`. A
/// point's components run from -1 to 1 across the input, and list its last axis first.
///
/// ```
/// use ndarray::array;
/// use resample_ops::{GridSample, Padding};
///
/// let signal = array![[[10.0, 20.0]]];
/// let grid = array![[[0.0], [5.0]]];
/// let sampled = GridSample::default().padding(Padding::Border).run(&signal, &grid)?;
/// assert_eq!(sampled, array![[[15.0, 20.0]]]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
///
/// The settings serialise under the names of ONNX's attributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct GridSample {
    mode: Mode,
    #[serde(rename = "padding_mode")]
    padding: Padding,
    #[serde(deserialize_with = "crate::flag::deserialize")]
    align_corners: bool,
    parallel: bool,
}

impl Default for GridSample {
    fn default() -> Self {
        let (mode, padding) = (Mode::Linear, Padding::default());
        Self { mode, padding, align_corners: false, parallel: threads::by_default() }
    }
}

impl GridSample {
    /// Sets the interpolation. The default is [`Mode::Linear`].
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the value of pixels outside the input. The default is [`Padding::Zeros`].
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Puts -1 and 1 on the centres of the edge pixels, rather than on their outer edges.
    pub fn align_corners(self, align_corners: bool) -> Self {
        Self { align_corners, ..self }
    }

    /// Sets whether large jobs may be split over threads, as they are by default. The result is the
    /// same either way.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// The shape of the result for an input and a grid of these shapes.
    ///
    /// # Errors
    /// If the shapes differ in their batch size or rank, or the grid's last axis is not the number
    /// of spatial axes.
    pub fn result_shape<S: IntoDimension>(
        &self,
        input_shape: S,
        grid_shape: &[usize],
    ) -> Result<S::Dim, Error> {
        let mut shape = input_shape.into_dimension();
        match (shape.slice_mut(), grid_shape) {
            ([images, _, lengths @ ..], [grids, points @ .., rank @ 1..=MAX_SPATIAL_AXES])
                if images == grids && lengths.len() == *rank && points.len() == *rank =>
            {
                lengths.copy_from_slice(points);
            }
            (input, grid) => {
                return Err(Error::GridShape { input: input.to_vec(), grid: grid.to_vec() });
            }
        }
        memory::check_possible(shape.slice())?;
        Ok(shape)
    }

    /// Samples `input` into a new array.
    ///
    /// # Errors
    /// As [`result_shape`](Self::result_shape), or if the input is empty or too large, or the
    /// elements are `bool` and the mode is not nearest.
    pub fn run<T: Element, G: Float, D: Dimension>(
        &self,
        input: &ArrayRef<T, D>,
        grid: &ArrayRef<G, D>,
    ) -> Result<Array<T, D>, Error> {
        let mut target = memory::zeros(self.result_shape(input.raw_dim(), grid.shape())?)?;
        self.run_into(input, grid, &mut target)?;
        Ok(target)
    }

    /// Samples `input` into `target`.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `target` has the wrong shape.
    pub fn run_into<T: Element, G: Float, D: Dimension>(
        &self,
        input: &ArrayRef<T, D>,
        grid: &ArrayRef<G, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        self.run_on(simd::level()?, input, grid, target)
    }

    /// As [`run_into`](Self::run_into), with the given instruction set.
    pub(super) fn run_on<T: Element, G: Float, D: Dimension>(
        self,
        level: Level,
        input: &ArrayRef<T, D>,
        grid: &ArrayRef<G, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        let shape = self.result_shape(input.raw_dim(), grid.shape())?;
        Error::check_shape("output", shape.slice(), target.shape())?;
        if self.mode != Mode::Nearest {
            T::TYPE.check_blends()?;
        }
        if target.is_empty() {
            return Ok(());
        }
        if input.is_empty() {
            return Err(Error::NothingToSample { shape: input.shape().to_vec() });
        }
        let units = if self.align_corners { Units::Centres } else { Units::Edges };
        let axis = |&len| Axis { len, padding: self.padding, units, slope: SHARP };
        let (zero, nan) = (T::zeroed(), T::nearest_to(f64::NAN));
        let sampler = Sampler {
            level,
            mode: self.mode,
            parallel: self.parallel,
            element: T::TYPE,
            planes: shape[1],
            axes: input.shape()[2..].iter().rev().map(axis).collect(),
            channels: 1,
            points: shape.slice()[2..].iter().product(),
            fill: bytes_of(&zero),
            unsampled: bytes_of(&nan),
            truncates: false,
        };
        sampler.check()?;
        let (input, grid) = (packed::read(input)?, packed::read(grid)?);
        let grid =
            Grid { bytes: cast_slice(&grid), scalar: G::TYPE.scalar, points: sampler.points };
        packed::write(target, |target| grid.sample(&sampler, cast_slice(&input), target))
    }
}

/// The bytes of a contiguous grid, whose elements are of type `scalar`.
struct Grid<'a> {
    bytes: &'a [u8],
    scalar: Scalar,
    /// How many points the grid has for each image.
    points: usize,
}

impl Grid<'_> {
    /// Runs `sampler` on these points. This function is not generic, so the kernels are compiled
    /// once, in this crate, rather than in each caller's.
    fn sample(&self, sampler: &Sampler<'_>, source: &[u8], target: &mut [u8]) -> Result<(), Error> {
        sampler.run(self, source, target)
    }
}

impl Points for Grid<'_> {
    fn need_f64(&self) -> bool {
        self.scalar == Scalar::F64
    }

    fn locate<C: Real>(
        &self,
        level: Level,
        image: usize,
        points: Range<usize>,
        coordinates: &mut [Line<C>],
    ) {
        let (rank, first) = (coordinates.len(), image * self.points + points.start);
        with_number!(float self.scalar, G => {
            let grid = &cast_slice::<_, G>(self.bytes)[first * rank..][..points.len() * rank];
            let (end, len) = ((first + points.len()) * rank * size_of::<G>(), size_of_val(grid));
            simd::prefetch(level, self.bytes, end + len, len);
            // A constant rank lets the compiler vectorise the loop.
            dispatch!(level, _ => match rank {
                1 => deinterleave(grid, 1, coordinates),
                2 => deinterleave(grid, 2, coordinates),
                3 => deinterleave(grid, 3, coordinates),
                _ => deinterleave(grid, rank, coordinates),
            });
        });
    }
}

/// De-interleaves `points` of `rank` components each into one buffer per component.
#[inline(always)]
fn deinterleave<G: Number, C: Real>(points: &[G], rank: usize, components: &mut [Line<C>]) {
    let components = &mut components[..rank];
    for (number, point) in (0..BLOCK).zip(points.chunks_exact(rank)) {
        for (components, component) in components.iter_mut().zip(point) {
            components[number] = C::from_f64(component.to_real().into());
        }
    }
}
