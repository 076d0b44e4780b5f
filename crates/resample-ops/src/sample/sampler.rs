//! The driver of all sampling. It splits the points into blocks, picks a kernel, and runs it on
//! each plane of each image, on one thread or several.

use std::ops::Range;

use fearless_simd::Level;
use ndarray::{ArrayViewMut, ArrayViewMut2, ArrayViewMut3, Axis as ArrayAxis};

use super::axis::{Axis, Units};
use super::blend::Blender;
use super::cells::Cells;
use super::line::{BLOCK, Line};
use super::{bilinear, copy, pixels};
use crate::curve::SHARPEST;
use crate::element::{Number, Real, Scalar, Stored, TRUNCATING_BIAS, Type, with_number};
use crate::geometry::check_side;
use crate::threads::Workers;
use crate::{Error, Layout, Mode, Padding, Size, simd};

/// The fewest taps for which a job uses several threads. A smaller job ends before they could wake.
const MIN_PARALLEL_TAPS: usize = 1 << 19;

/// The smallest source that is prefetched. A smaller one is likely to be in the L2 cache already.
const MIN_PREFETCHED_BYTES: usize = 1 << 18;

/// The longest image side for which `f32` coordinates are precise enough: rounding them changes an
/// 8-bit result by much less than one level.
pub(super) const F32_SIDE: usize = 4096;

/// A source of coordinates to sample at, such as a grid or a matrix.
pub(super) trait Points: Sync {
    /// Whether the coordinates need `f64`, because `f32` would lose too much precision.
    fn need_f64(&self) -> bool;

    /// Writes the coordinates of one image's `points`, with one buffer for each axis from the
    /// innermost out.
    fn locate<C: Real>(
        &self,
        level: Level,
        image: usize,
        points: Range<usize>,
        coordinates: &mut [Line<C>],
    );
}

/// The settings and the shapes of one sampling job. The source is
/// `(images, planes, axes.., channels)` and the target is `(images, planes, points, channels)`.
/// Neither may be empty.
pub(super) struct Sampler<'a> {
    pub(super) level: Level,
    pub(super) mode: Mode,
    pub(super) parallel: bool,
    pub(super) element: Type,
    pub(super) planes: usize,
    /// The source's spatial axes, from the innermost out.
    pub(super) axes: Vec<Axis>,
    pub(super) channels: usize,
    /// How many points are sampled in each image.
    pub(super) points: usize,
    /// The bytes of the element that [`Padding::Zeros`] reads outside the image. For
    /// nearest-neighbour sampling, this may be a whole pixel.
    pub(super) fill: &'a [u8],
    /// The bytes of the element or the pixel for points that are not sampled, such as those with a
    /// NaN coordinate. For a warp with [`Padding::Zeros`], this must equal `fill`.
    pub(super) unsampled: &'a [u8],
    /// Whether sums are truncated instead of rounded. This is supported only for `u8` pixels of up
    /// to four channels.
    pub(super) truncates: bool,
}

/// A unit of work for a thread: consecutive points of one image, starting at point `first`.
/// `target` has a row for each plane.
struct Task<'a> {
    image: usize,
    first: usize,
    target: ArrayViewMut2<'a, u8>,
}

impl<'a> Sampler<'a> {
    /// A single-threaded sampler for one 8-bit image of `source_shape`. It repeats the edge pixels
    /// for blending, and truncates its sums. Points with an infinite coordinate get the colour
    /// `outside`, and with [`Mode::Nearest`] so do all points outside the image.
    pub(super) fn truncating(
        level: Level,
        mode: Mode,
        source_shape: &[usize],
        result: Size,
        outside: &'a [u8; 4],
    ) -> Result<Self, Error> {
        let (Size { height, width }, channels) = Layout::Hwc.image(source_shape)?;
        let outside = outside.get(..channels).ok_or(Error::TooManyChannels { channels })?;
        let (padding, fill) = match mode {
            Mode::Nearest => (Padding::Zeros, outside),
            _ => (Padding::Border, &[0][..]),
        };
        let axis = |len| Axis { len, padding, units: Units::Pixels, slope: SHARPEST };
        let sampler = Self {
            level,
            mode,
            parallel: false,
            element: u8::TYPE,
            planes: 1,
            axes: vec![axis(width), axis(height)],
            channels,
            points: result.height * result.width,
            fill,
            unsampled: outside,
            truncates: true,
        };
        sampler.check()?;
        Ok(sampler)
    }
}

impl Sampler<'_> {
    fn taps(&self) -> usize {
        match self.mode {
            Mode::Nearest => 1,
            Mode::Linear => 2,
            Mode::Cubic => 4,
        }
    }

    fn pixel_len(&self) -> usize {
        self.channels * self.element.size()
    }

    fn plane_len(&self) -> usize {
        self.axes.iter().fold(self.pixel_len(), |len, axis| len.saturating_mul(axis.len))
    }

    /// Checks the size limits. Call this before making the source contiguous, because copying an
    /// oversized source could take a long time.
    pub(super) fn check(&self) -> Result<(), Error> {
        self.axes.iter().try_for_each(|axis| check_side(axis.len))?;
        let bytes = self.plane_len();
        u32::try_from(bytes).map(drop).map_err(|_| Error::TooLargeToSample { bytes })
    }

    /// Samples `source` at the `points` into `target`.
    pub(super) fn run(
        &self,
        points: &impl Points,
        source: &[u8],
        target: &mut [u8],
    ) -> Result<(), Error> {
        let row_len = self.points * self.pixel_len();
        let images = target.len() / (self.planes * row_len);
        let taps = self.taps().pow(self.axes.len() as u32);
        let work = (target.len() / self.element.scalar.size()).saturating_mul(taps);
        let target = ArrayViewMut3::from_shape((images, self.planes, row_len), target)
            .expect("the caller checks the shape");

        let is_large = self.parallel && work >= MIN_PARALLEL_TAPS;
        let Some(workers) = is_large.then(Workers::available).flatten() else {
            return self.run_tasks(points, source, &mut self.tasks(target, self.points));
        };
        let share =
            self.points.div_ceil((8 * workers.threads).div_ceil(images)).next_multiple_of(BLOCK);
        workers.share(self.tasks(target, share), |tasks| self.run_tasks(points, source, tasks))
    }

    /// Splits `target` into tasks of up to `share` points each.
    fn tasks<'a>(
        &self,
        target: ArrayViewMut3<'a, u8>,
        share: usize,
    ) -> impl Iterator<Item = Task<'a>> {
        target.into_outer_iter_mut().enumerate().flat_map(move |(image, planes)| {
            let shares = planes.into_axis_chunks_iter_mut(ArrayAxis(1), share * self.pixel_len());
            shares.enumerate().map(move |(number, target)| Task {
                image,
                first: number * share,
                target,
            })
        })
    }

    /// Picks the kernel for this mode and pixel type, and runs the `tasks` on the calling thread.
    fn run_tasks(
        &self,
        points: &impl Points,
        source: &[u8],
        tasks: &mut dyn Iterator<Item = Task<'_>>,
    ) -> Result<(), Error> {
        if self.mode == Mode::Nearest {
            let copy = &mut |cells: &Cells<f32>, plane: &[u8], target: &mut [u8]| {
                copy::run(cells, plane, self.pixel_len(), target);
            };
            return self.run_kernel(points, source, tasks, copy);
        }
        with_number!(self.element.scalar, T => {
            let numbers = self.channels * self.element.parts;
            let is_f32 = self.element.scalar == Scalar::F32;
            if pixels::are_long(numbers, self.pixel_len(), self.taps()) || is_f32 && numbers == 3 {
                return self.run_kernel(points, source, tasks, &mut |cells, plane, target| {
                    if !(is_f32 && bilinear::run_on_floats(self.level, cells, plane, self.fill, target)) {
                        pixels::blend::<T>(self.level, cells, plane, self.fill, target);
                    }
                });
            }
            let bias = Real::from_f64(if self.truncates { TRUNCATING_BIAS.into() } else { -0.0 });
            let mut blender = Blender::new::<T>(self.level, self.axes.len(), numbers, self.fill, bias)?;
            self.run_kernel::<<T as Number>::Real>(points, source, tasks, &mut |cells, plane, target| {
                blender.run::<T>(cells, plane, target);
            })
        })
    }

    /// Picks the precision of the coordinates, and runs the `tasks` with the kernel `sample`.
    fn run_kernel<R: Real>(
        &self,
        points: &impl Points,
        source: &[u8],
        tasks: &mut dyn Iterator<Item = Task<'_>>,
        sample: &mut Sample<'_, R>,
    ) -> Result<(), Error> {
        let is_double = self.element.scalar.real_size() == size_of::<f64>();
        if const { size_of::<R>() == size_of::<f64>() } || is_double || points.need_f64() {
            self.run_blocks::<f64, R>(points, source, tasks, sample)
        } else {
            self.run_blocks::<f32, R>(points, source, tasks, sample)
        }
    }

    /// Runs the `tasks` block by block, with coordinates of type `C` and weights of type `R`.
    fn run_blocks<C: Real, R: Real>(
        &self,
        points: &impl Points,
        source: &[u8],
        tasks: &mut dyn Iterator<Item = Task<'_>>,
        sample: &mut Sample<'_, R>,
    ) -> Result<(), Error> {
        let (pixel_len, plane_len) = (self.pixel_len(), self.plane_len());
        let mut coordinates = Line::<C>::several(self.axes.len())?;
        let mut cells = Cells::new(&self.axes, self.taps(), pixel_len)?;
        let (fill, unsampled) = (self.fill.repeat(256), self.unsampled.repeat(256));

        for Task { image, mut first, target } in tasks {
            let mut fetched = None;
            for block in target.into_axis_chunks_iter_mut(ArrayAxis(1), BLOCK * pixel_len) {
                let count = block.ncols() / pixel_len;
                points.locate(self.level, image, first..first + count, &mut coordinates);
                first += count;
                cells.place(self.level, &coordinates, count);
                let upcoming = cells.upcoming(&mut fetched);
                let targets = block.into_outer_iter_mut().filter_map(ArrayViewMut::into_slice);
                for (plane, target) in (image * self.planes..).zip(targets) {
                    let plane = &source[plane * plane_len..];
                    if source.len() >= MIN_PREFETCHED_BYTES {
                        simd::prefetch(self.level, plane, upcoming.start, upcoming.len());
                        simd::prefetch(self.level, target, target.len(), target.len());
                    }
                    sample(&cells, plane, target);
                    for (points, pattern) in
                        [(&cells.filled, &fill), (&cells.unsampled, &unsampled)]
                    {
                        points.for_each_run(count, |run| {
                            let run = &mut target[run.start * pixel_len..run.end * pixel_len];
                            for part in run.chunks_mut(pattern.len()) {
                                part.copy_from_slice(&pattern[..part.len()]);
                            }
                        });
                    }
                }
            }
        }
        Ok(())
    }
}

/// A sampling kernel. Given the [`Cells`] of a block of points and a source plane, it writes one
/// pixel for each point to a target.
type Sample<'a, R> = dyn FnMut(&Cells<R>, &[u8], &mut [u8]) + 'a;
