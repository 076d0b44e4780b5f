use fearless_simd::{Level, dispatch};
use ndarray::{Array, ArrayRef, Dimension};

use super::axis::Axis;
use super::taps::{BLOCK, Taps};
use crate::{Element, Error, Padding, memory, simd};

/// The most spatial axes that can be sampled. Each one doubles the work for a point.
pub const MAX_SPATIAL_AXES: usize = 8;

/// ONNX's `GridSample` in its `linear` mode, which is PyTorch's `grid_sample`.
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
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[must_use]
pub struct GridSample {
    padding: Padding,
    align_corners: bool,
}

impl GridSample {
    /// Chooses what taps outside the input read.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Puts -1 and 1 on the centres of the edge pixels, rather than on their outer edges.
    pub fn align_corners(self, align_corners: bool) -> Self {
        Self { align_corners, ..self }
    }

    /// Samples `input` into a new array.
    ///
    /// # Errors
    /// If the shapes do not fit each other, or the input is empty or too large.
    pub fn run<T: Element, D: Dimension>(
        &self,
        input: &ArrayRef<T, D>,
        grid: &ArrayRef<f32, D>,
    ) -> Result<Array<T, D>, Error> {
        let mut target = memory::zeros(&result_shape(&input.raw_dim(), grid.shape())?)?;
        self.run_into(input, grid, &mut target)?;
        Ok(target)
    }

    /// Samples `input` into `target`.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `target` has the wrong shape.
    pub fn run_into<T: Element, D: Dimension>(
        &self,
        input: &ArrayRef<T, D>,
        grid: &ArrayRef<f32, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        let shape = result_shape(&input.raw_dim(), grid.shape())?;
        Error::check_shape("output", shape.slice(), target.shape())?;
        if target.is_empty() {
            return Ok(());
        }
        if input.is_empty() {
            return Err(Error::NothingToSample { shape: input.shape().to_vec() });
        }
        let (level, lengths) = (simd::level()?, &input.shape()[2..]);
        let mut taps = self.taps::<T>(lengths)?;
        let images = shape[0];
        let input = memory::readable(input, input.is_standard_layout())?;
        let grid = memory::readable(grid, grid.is_standard_layout())?;
        let (input, grid) = (memory::elements(&input), memory::elements(&grid));

        let fits = target.is_standard_layout();
        memory::write_through(target, fits, |mut target| {
            let target = memory::elements_mut(&mut target);
            let sources = input.chunks(input.len() / images).zip(grid.chunks(grid.len() / images));
            for ((image, grid), target) in sources.zip(target.chunks_mut(target.len() / images)) {
                self.sample(level, &mut taps, lengths, image, grid, target);
            }
            Ok(())
        })
    }

    pub(super) fn taps<T>(self, lengths: &[usize]) -> Result<Taps, Error> {
        let (padding, mirror_on_centres) = (self.padding, self.align_corners);
        let axis = |&len| Axis { len, padding, mirror_on_centres, fill_if_lost: false };
        Taps::new::<T>(&lengths.iter().rev().map(axis).collect::<Vec<_>>(), 1)
    }

    /// Samples each channel of one image, whose spatial axes have these `lengths`.
    pub(super) fn sample<T: Element>(
        self,
        level: Level,
        taps: &mut Taps,
        lengths: &[usize],
        image: &[T],
        grid: &[f32],
        target: &mut [T],
    ) {
        let (rank, pixels) = (lengths.len(), lengths.iter().product());
        let mut coordinates = vec![[0.0; BLOCK]; rank];
        dispatch!(level, simd => {
            for (block, points) in grid.chunks(BLOCK * rank).enumerate() {
                match rank {
                    // A known rank lets the usual case be vectorised.
                    2 => separate(points, 2, &mut coordinates),
                    _ => separate(points, rank, &mut coordinates),
                }
                for (&len, components) in lengths.iter().rev().zip(&mut coordinates) {
                    self.convert_to_pixels(len, components);
                }
                taps.place(simd, &coordinates);
                let targets = target.chunks_mut(grid.len() / rank);
                for (plane, target) in image.chunks(pixels).zip(targets) {
                    taps.blend(simd, plane, T::default(), &mut target[block * BLOCK..]);
                }
            }
        });
    }

    #[inline(always)]
    fn convert_to_pixels(self, len: usize, components: &mut [f32; BLOCK]) {
        let centre = (len - 1) as f32 / 2.0;
        let scale = if self.align_corners { centre } else { len as f32 / 2.0 };
        for component in components {
            if self.padding == Padding::Reflection {
                // Whole periods go first, exactly, or a far point would lose its fraction.
                *component -= (*component / 4.0).trunc() * 4.0;
            }
            // An infinity stays one even where the scale is 0.
            *component =
                if component.is_finite() { *component * scale + centre } else { *component };
        }
    }
}

/// Gives each component of the `points` an array of its own.
#[inline(always)]
fn separate(points: &[f32], rank: usize, components: &mut [[f32; BLOCK]]) {
    for (number, point) in (0..BLOCK).zip(points.chunks_exact(rank)) {
        for (components, &component) in components[..rank].iter_mut().zip(point) {
            components[number] = component;
        }
    }
}

fn result_shape<D: Dimension>(input: &D, grid: &[usize]) -> Result<D, Error> {
    match (input.slice(), grid) {
        ([images, _, lengths @ ..], [grids, points @ .., components @ 1..=MAX_SPATIAL_AXES])
            if images == grids && lengths.len() == *components && points.len() == *components =>
        {
            let mut shape = input.clone();
            shape.slice_mut()[2..].copy_from_slice(points);
            Ok(shape)
        }
        (input, grid) => Err(Error::GridShape { input: input.to_vec(), grid: grid.to_vec() }),
    }
}
