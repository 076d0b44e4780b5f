//! Computes where in the source each pixel of a [`Transform`]'s result comes from. The arithmetic
//! is Pillow's to the bit, because it decides which pixel is the nearest, and which points are
//! outside.

use std::iter::successors;
use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::Transform;
use crate::curve::floor;
use crate::element::Real;
use crate::sample::line::{CHUNK, Line, row_segments, vectors};
use crate::sample::sampler::{F32_SIDE, Points};
use crate::simd::dispatch;
use crate::{Error, Mode, Size, memory};

/// The number of fractional bits in Pillow's fixed-point coordinates.
const FRACTION_BITS: u32 = 16;

/// A coordinate that is outside any image, but fits in an `i32`.
const FAR: f64 = 1e9;

/// One row of the matrix applied to every pixel, as tables:
/// `columns[column] + rows[row] + constant`. The tables go on for one vector past the result, so
/// that loops need no scalar tail.
pub(super) struct Component<T> {
    columns: Vec<T>,
    rows: Vec<T>,
    constant: T,
}

fn table<T>(len: usize, entry: impl FnMut(i32) -> T) -> Result<Vec<T>, Error> {
    memory::collect(len + CHUNK, (0..(len + CHUNK) as i32).map(entry))
}

impl Component<f64> {
    /// Multiplies the centre of each pixel by the row of the matrix.
    fn multiplied([by_column, by_row, constant]: [f64; 3], size: Size) -> Result<Self, Error> {
        let products = |factor: f64, len| table(len, |pixel| factor * (f64::from(pixel) + 0.5));
        let (columns, rows) = (products(by_column, size.width)?, products(by_row, size.height)?);
        Ok(Self { columns, rows, constant })
    }

    /// The part of the tables for some `columns` of a `row`.
    #[inline(always)]
    fn segment<S: Simd>(&self, simd: S, row: usize, columns: &Range<usize>) -> Segment<'_, S> {
        Segment {
            columns: &self.columns[columns.start..][..columns.len() + S::f64s::LEN],
            row: S::f64s::splat(simd, self.rows[row]),
            constant: S::f64s::splat(simd, self.constant),
        }
    }
}

/// A [`Component`] along a run of pixels in one row.
struct Segment<'a, S: Simd> {
    columns: &'a [f64],
    row: S::f64s,
    constant: S::f64s,
}

impl<S: Simd> Segment<'_, S> {
    /// The component for the vector of pixels that starts `offset` pixels into the run.
    #[inline(always)]
    fn at(&self, offset: usize) -> S::f64s {
        let columns = &self.columns[offset..offset + S::f64s::LEN];
        S::f64s::from_slice(self.row.token(), columns) + self.row + self.constant
    }
}

impl Component<i32> {
    /// Steps from the centre of the first pixel in 16.16 fixed point.
    fn fixed_point([by_column, by_row, constant]: [f64; 3], size: Size) -> Result<Self, Error> {
        let round =
            |value: f64| (value * f64::from(1 << FRACTION_BITS) + 0.5).floor() as i64 as i32;
        let products = |step: i32, len| table(len, |pixel| step.wrapping_mul(pixel));
        Ok(Self {
            columns: products(round(by_column), size.width)?,
            rows: products(round(by_row), size.height)?,
            constant: round(constant + by_column * 0.5 + by_row * 0.5),
        })
    }

    /// Steps by repeated addition in `f64`, for a component that depends on one axis only. The
    /// tables hold whole pixels.
    fn accumulated([by_column, by_row, constant]: [f64; 3], size: Size) -> Result<Self, Error> {
        let pixels = |start: f64, step: f64, len| {
            let mut sums = successors(Some(start + step * 0.5), |sum| Some(sum + step));
            table(len, |_| sums.next().map_or(0, |sum| floor(sum.clamp(-FAR, FAR)) as i32))
        };
        let (left, top) = if by_row == 0.0 { (constant, 0.0) } else { (0.0, constant) };
        let columns = pixels(left, by_column, size.width)?;
        Ok(Self { columns, rows: pixels(top, by_row, size.height)?, constant: 0 })
    }

    /// Writes the nearest source pixels for some `columns` of a `row`, from slot `first` of `line`
    /// on.
    #[inline(always)]
    fn write<S: Simd, C: Real>(
        &self,
        simd: S,
        (row, columns, first): (usize, Range<usize>, usize),
        fraction_bits: u32,
        line: &mut Line<C>,
    ) {
        let start = self.rows[row].wrapping_add(self.constant);
        let steps = self.columns[columns.start..].chunks_exact(S::i32s::LEN);
        for (offset, steps) in vectors::<f32, S>(simd, columns.len()).zip(steps) {
            let pixels = (S::i32s::from_slice(simd, steps) + start) >> fraction_bits;
            line.store(first + offset, pixels.to_float::<S::f32s>());
        }
    }
}

/// Whether a row of the matrix stays within the range of 16.16 fixed point over a result of `size`.
fn fits_fixed_point([by_column, by_row, constant]: [f64; 3], size: Size) -> bool {
    let (width, height) = (size.width as f64, size.height as f64);
    let corners = [(0.0, 0.0), (width, 0.0), (0.0, height), (width, height)];
    corners.iter().all(|(x, y)| (x * by_column + y * by_row + constant).abs() < 32768.0)
}

/// The coordinates of a [`Transform`], in whichever arithmetic Pillow uses for it.
pub(super) enum Coordinates {
    /// Nearest-neighbour affine warps use integers, except for very large coordinates.
    Integer { x: Component<i32>, y: Component<i32>, fraction_bits: u32 },
    /// All other warps use `f64`.
    Float(Float),
}

impl Coordinates {
    pub(super) fn new(transform: &Transform, source: Size) -> Result<Self, Error> {
        let Transform { backward: [x, y, divisor], size, mode, .. } = *transform;
        let (is_nearest, is_affine) = (mode == Mode::Nearest, transform.is_affine());
        if is_nearest && is_affine && x[1] == 0.0 && y[0] == 0.0 {
            let (x, y) = (Component::accumulated(x, size)?, Component::accumulated(y, size)?);
            return Ok(Self::Integer { x, y, fraction_bits: 0 });
        }
        if is_nearest && is_affine && fits_fixed_point(x, size) && fits_fixed_point(y, size) {
            let (x, y) = (Component::fixed_point(x, size)?, Component::fixed_point(y, size)?);
            return Ok(Self::Integer { x, y, fraction_bits: FRACTION_BITS });
        }
        let (x, y) = (Component::multiplied(x, size)?, Component::multiplied(y, size)?);
        let divisor = (!is_affine).then(|| Component::multiplied(divisor, size)).transpose()?;
        Ok(Self::Float(Float { x, y, divisor, source, is_nearest }))
    }

    /// For a nearest-neighbour warp that maps each row of the result to consecutive pixels of one
    /// source row, a function from a row of the result to the `[x, y]` of its first pixel.
    pub(super) fn row_starts(&self) -> Option<impl Fn(usize) -> [i64; 2]> {
        let Self::Integer { x, y, fraction_bits } = self else { return None };
        let has_step = |component: &Component<i32>, step| {
            component.columns.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step)
        };
        let start = move |component: &Component<i32>, row: usize| {
            let sum = component.columns[0].wrapping_add(component.rows[row]);
            i64::from(sum.wrapping_add(component.constant) >> fraction_bits)
        };
        (has_step(x, 1 << fraction_bits) && has_step(y, 0))
            .then_some(move |row| [start(x, row), start(y, row)])
    }
}

impl Points for Coordinates {
    fn need_f64(&self) -> bool {
        matches!(self, Self::Float(Float { source, is_nearest: false, .. })
            if source.height.max(source.width) > F32_SIDE)
    }

    fn locate<C: Real>(&self, level: Level, _: usize, points: Range<usize>, lines: &mut [Line<C>]) {
        let [xs, ys] = lines else { return };
        match self {
            &Self::Integer { ref x, ref y, fraction_bits } => dispatch!(level, simd => {
                for segment in row_segments(points, x.columns.len() - CHUNK) {
                    x.write(simd, segment.clone(), fraction_bits, xs);
                    y.write(simd, segment, fraction_bits, ys);
                }
            }),
            Self::Float(float) => dispatch!(level, simd => {
                for segment in row_segments(points, float.x.columns.len() - CHUNK) {
                    float.write(simd, segment, xs, ys);
                }
            }),
        }
    }
}

/// Coordinates that are computed in `f64`.
pub(super) struct Float {
    x: Component<f64>,
    y: Component<f64>,
    /// The perspective divisor, or `None` for an affine warp.
    divisor: Option<Component<f64>>,
    source: Size,
    is_nearest: bool,
}

/// Where [`Float::write`] puts the coordinates of a run of pixels.
struct Target<'a, C> {
    xs: &'a mut Line<C>,
    ys: &'a mut Line<C>,
    /// The slot of the run's first pixel.
    first: usize,
    /// The width and the height of the source.
    source: (f64, f64),
    is_nearest: bool,
}

impl<C: Real> Target<'_, C> {
    /// Stores a vector of points, and returns whether all are inside the source. If it `checks`,
    /// those outside get an infinite coordinate, for which the sampler writes the fill without
    /// blending it.
    #[inline(always)]
    fn store<S: Simd>(&mut self, offset: usize, mut x: S::f64s, y: S::f64s, checks: bool) -> bool {
        let (width, height) = self.source;
        let is_inside = x.simd_ge(0.0) & x.simd_lt(width) & y.simd_ge(0.0) & y.simd_lt(height);
        if checks && !self.is_nearest {
            x = is_inside.select(x, S::f64s::splat(x.token(), f64::INFINITY));
        }
        let (x, y) = if self.is_nearest { (x.floor(), y.floor()) } else { (x - 0.5, y - 0.5) };
        self.xs.store(self.first + offset, x);
        self.ys.store(self.first + offset, y);
        is_inside.all_true()
    }
}

impl Float {
    /// Writes the coordinates of some `columns` of a `row`, from slot `first` on. They are in the
    /// sampler's convention, which has pixel centres at integers.
    #[inline(always)]
    fn write<S: Simd, C: Real>(
        &self,
        simd: S,
        (row, columns, first): (usize, Range<usize>, usize),
        xs: &mut Line<C>,
        ys: &mut Line<C>,
    ) {
        let (x, y) = (self.x.segment(simd, row, &columns), self.y.segment(simd, row, &columns));
        let source = (self.source.width as f64, self.source.height as f64);
        let mut target = Target { xs, ys, first, source, is_nearest: self.is_nearest };
        let mut offsets = vectors::<f64, S>(simd, columns.len());
        if let Some(divisor) = &self.divisor {
            let divisor = divisor.segment(simd, row, &columns);
            for offset in offsets {
                target.store::<S>(
                    offset,
                    x.at(offset) / divisor.at(offset),
                    y.at(offset) / divisor.at(offset),
                    true,
                );
            }
            return;
        }
        // An affine warp maps the row to a straight line, so the points between two that are inside
        // the source need no check.
        while let Some(offset) = offsets.next()
            && !target.store::<S>(offset, x.at(offset), y.at(offset), true)
        {}
        while let Some(offset) = offsets.next_back()
            && !target.store::<S>(offset, x.at(offset), y.at(offset), true)
        {}
        for offset in offsets {
            target.store::<S>(offset, x.at(offset), y.at(offset), false);
        }
    }
}
