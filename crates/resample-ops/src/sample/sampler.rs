//! Runs the blocks of points over images and planes, on one thread or several.

use std::ops::Range;

use fearless_simd::Level;
use ndarray::{ArrayViewMut, ArrayViewMut2, ArrayViewMut3, Axis as Along};

use super::axis::{Axis, Units};
use super::blend::Blender;
use super::cells::Cells;
use super::line::{BLOCK, Line};
use super::{bilinear, copy, pixels};
use crate::curve::SHARPEST;
use crate::element::{Number, Real, Scalar, Stored, TRUNCATING_BIAS, Type, with_number};
use crate::geometry::check_side;
use crate::threads::Team;
use crate::{Error, Layout, Mode, Padding, Size, simd};

/// Jobs of fewer taps end before other threads could wake.
const LEAST_SHARED_WORK: usize = 1 << 19;

/// A smaller source is likely to be in L2 already, so prefetching it only costs time.
const MIN_PREFETCHED_BYTES: usize = 1 << 18;

/// Up to this side, rounding a coordinate to `f32` moves an 8-bit result by well under a level.
pub(super) const F32_SIDE: usize = 4096;

/// Says where the points are.
pub(super) trait Points: Sync {
    /// Whether `f32` would lose some of their precision.
    fn need_f64(&self) -> bool;

    /// Writes the coordinates of one image's `points`, from the innermost axis out.
    fn locate<C: Real>(
        &self,
        level: Level,
        image: usize,
        points: Range<usize>,
        coordinates: &mut [Line<C>],
    );
}

/// The source is `(images, planes, axes.., channels)`, and the target
/// `(images, planes, points, channels)`. Neither is empty.
pub(super) struct Sampler<'a> {
    pub(super) level: Level,
    pub(super) mode: Mode,
    pub(super) parallel: bool,
    pub(super) element: Type,
    pub(super) planes: usize,
    /// From the innermost out.
    pub(super) axes: Vec<Axis>,
    pub(super) channels: usize,
    pub(super) points: usize,
    /// The element that is read outside the image.
    pub(super) fill: &'a [u8],
    /// The element, or the whole pixel, for a point that names no place.
    pub(super) lost: &'a [u8],
    /// Whether sums are truncated instead of rounded. Only pixels of up to four bytes can be.
    pub(super) truncates: bool,
}

/// Some points of one image, from number `first`, with a row of `target` for each plane.
struct Task<'a> {
    image: usize,
    first: usize,
    target: ArrayViewMut2<'a, u8>,
}

impl<'a> Sampler<'a> {
    /// A sampler for one 8-bit image of `source_shape`, which repeats its edges, truncates and stays
    /// on the calling thread. Points that name no place get `lost`, which has a byte for each channel.
    pub(super) fn truncating(
        level: Level,
        mode: Mode,
        source_shape: &[usize],
        result: Size,
        lost: &'a [u8; 4],
    ) -> Result<Self, Error> {
        let (Size { height, width }, channels) = Layout::Hwc.image(source_shape)?;
        let lost = lost.get(..channels).ok_or(Error::TooManyChannels { channels })?;
        let (padding, fill) = match mode {
            Mode::Nearest => (Padding::Zeros, lost),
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
            lost,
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

    /// Comes before the source is packed, which could take long for one that is too large.
    pub(super) fn check(&self) -> Result<(), Error> {
        self.axes.iter().try_for_each(|axis| check_side(axis.len))?;
        let bytes = self.plane_len();
        u32::try_from(bytes).map(drop).map_err(|_| Error::TooLargeToSample { bytes })
    }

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

        let is_large = self.parallel && work >= LEAST_SHARED_WORK;
        let Some(team) = is_large.then(Team::gather).flatten() else {
            return self.work(points, source, &mut self.tasks(target, self.points));
        };
        let share =
            self.points.div_ceil((8 * team.threads).div_ceil(images)).next_multiple_of(BLOCK);
        team.share(self.tasks(target, share), |tasks| self.work(points, source, tasks))
    }

    fn tasks<'a>(
        &self,
        target: ArrayViewMut3<'a, u8>,
        share: usize,
    ) -> impl Iterator<Item = Task<'a>> {
        target.into_outer_iter_mut().enumerate().flat_map(move |(image, planes)| {
            let shares = planes.into_axis_chunks_iter_mut(Along(1), share * self.pixel_len());
            shares.enumerate().map(move |(number, target)| Task {
                image,
                first: number * share,
                target,
            })
        })
    }

    fn work(
        &self,
        points: &impl Points,
        source: &[u8],
        tasks: &mut dyn Iterator<Item = Task<'_>>,
    ) -> Result<(), Error> {
        if self.mode == Mode::Nearest {
            let fill = self.fill.repeat(self.pixel_len() / self.fill.len());
            let copy = &mut |cells: &Cells<f32>, plane: &[u8], target: &mut [u8]| {
                copy::run(cells, plane, &fill, target);
            };
            return self.work_with(points, source, tasks, copy);
        }
        with_number!(self.element.scalar, T => {
            let numbers = self.channels * self.element.parts;
            let is_f32 = self.element.scalar == Scalar::F32;
            if pixels::suit(numbers, self.pixel_len(), self.taps()) || is_f32 && numbers == 3 {
                return self.work_with(points, source, tasks, &mut |cells, plane, target| {
                    if !(is_f32 && bilinear::run_on_floats(self.level, cells, plane, self.fill, target)) {
                        pixels::blend::<T>(self.level, cells, plane, self.fill, target);
                    }
                });
            }
            let bias = Real::from_f64(if self.truncates { TRUNCATING_BIAS.into() } else { -0.0 });
            let mut blender = Blender::new::<T>(self.level, self.axes.len(), numbers, self.fill, bias)?;
            self.work_with::<<T as Number>::Real>(points, source, tasks, &mut |cells, plane, target| {
                blender.run::<T>(cells, plane, target);
            })
        })
    }

    fn work_with<R: Real>(
        &self,
        points: &impl Points,
        source: &[u8],
        tasks: &mut dyn Iterator<Item = Task<'_>>,
        sample: &mut Sample<'_, R>,
    ) -> Result<(), Error> {
        let is_double = self.element.scalar.real_size() == size_of::<f64>();
        if const { size_of::<R>() == size_of::<f64>() } || is_double || points.need_f64() {
            self.work_in::<f64, R>(points, source, tasks, sample)
        } else {
            self.work_in::<f32, R>(points, source, tasks, sample)
        }
    }

    /// With coordinates in `C` and weights in `R`.
    fn work_in<C: Real, R: Real>(
        &self,
        points: &impl Points,
        source: &[u8],
        tasks: &mut dyn Iterator<Item = Task<'_>>,
        sample: &mut Sample<'_, R>,
    ) -> Result<(), Error> {
        let (pixel_len, plane_len) = (self.pixel_len(), self.plane_len());
        let mut coordinates = Line::<C>::several(self.axes.len())?;
        let mut cells = Cells::new(&self.axes, self.taps(), pixel_len)?;
        let lost = self.lost.repeat(256);

        for Task { image, mut first, target } in tasks {
            let mut fetched = None;
            for block in target.into_axis_chunks_iter_mut(Along(1), BLOCK * pixel_len) {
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
                    cells.for_each_unsampled_run(|run| {
                        let run = &mut target[run.start * pixel_len..run.end * pixel_len];
                        for part in run.chunks_mut(lost.len()) {
                            part.copy_from_slice(&lost[..part.len()]);
                        }
                    });
                }
            }
        }
        Ok(())
    }
}

/// Samples a plane into a pixel of a target for each of the cells.
type Sample<'a, R> = dyn FnMut(&Cells<R>, &[u8], &mut [u8]) + 'a;
