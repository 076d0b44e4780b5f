//! A warp that is defined by displacements on a coarse grid, as PaddleOCR's text augmentation uses.

use std::num::NonZeroUsize;
use std::ops::Range;

use fearless_simd::Level;
use ndarray::{Array2, Array3, ArrayRef3, Ix2};

use super::line::{BLOCK, Line, row_segments};
use super::sampler::{F32_SIDE, Points, Sampler};
use crate::element::Real;
use crate::geometry::checked;
use crate::simd::dispatch;
use crate::{Error, Mode, Size, memory, packed, simd};

/// The limit of a shift: larger than any image, but still finite in `f32`.
const FAR: f64 = 1e30;

/// A smooth warp that is given by a shift at each node of a coarse grid, as in PaddleOCR's text
/// augmentation. It takes 8-bit images of (height, width, channels), with up to four channels.
///
/// Shifts are interpolated bilinearly between the nodes. The image is sampled bilinearly too, with
/// its edge pixels repeated and the results truncated. Results are within one level of PaddleOCR's,
/// and are computed on the calling thread.
///
/// ```
/// use std::num::NonZeroUsize;
///
/// use ndarray::array;
/// use resample_ops::{ShiftGrid, Size};
///
/// let size = Size { height: 1, width: 3 };
/// let half_to_the_left = ShiftGrid::new(size, NonZeroUsize::new(100).unwrap(), |_| [0.5, 0.0])?;
/// assert_eq!(half_to_the_left.run(&array![[[10], [21], [30]]])?, array![[[15], [25], [30]]]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ShiftGrid {
    size: Size,
    spacing: usize,
    shifts: Array2<[f64; 2]>,
}

impl ShiftGrid {
    /// A warp for images of `size`. `shift` is called with the `[x, y]` of each node, and gives the
    /// `[dx, dy]` from there to the point of the source that the node shows.
    ///
    /// Each axis has a node every `spacing` pixels, and one at its last pixel. As in PaddleOCR, the
    /// shift of that last node takes full effect only one pixel past the edge.
    ///
    /// # Errors
    /// If a shift is not finite, or the size is empty or past [`MAX_SIDE`](crate::MAX_SIDE).
    pub fn new(
        size: Size,
        spacing: NonZeroUsize,
        mut shift: impl FnMut([usize; 2]) -> [f64; 2],
    ) -> Result<Self, Error> {
        let Size { height, width } = checked(size)?;
        let spacing = spacing.get();
        let nodes = |len: usize| len.div_ceil(spacing) + 1;
        let place = |node: usize, len: usize| (node * spacing).min(len - 1);
        let mut shifts = memory::zeros(Ix2(nodes(height), nodes(width)))?;
        for ((row, column), slot) in shifts.indexed_iter_mut() {
            let node_shift = shift([place(column, width), place(row, height)]);
            node_shift.iter().try_for_each(|&value| Error::check_finite("a shift", value))?;
            *slot = node_shift.map(|value| value.clamp(-FAR, FAR));
        }
        Ok(Self { size, spacing, shifts })
    }

    /// Warps `source` into a new array.
    ///
    /// # Errors
    /// If `source` differs in size from the grid, or does not have 1 to 4 channels.
    pub fn run(&self, source: &ArrayRef3<u8>) -> Result<Array3<u8>, Error> {
        let mut target = memory::zeros(source.raw_dim())?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Warps `source` into `target`.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `target` has a different shape.
    pub fn run_into(
        &self,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
    ) -> Result<(), Error> {
        let shape = [self.size.height, self.size.width, source.dim().2];
        Error::check_shape("input", &shape, source.shape())?;
        Error::check_shape("output", &shape, target.shape())?;
        let sampler =
            Sampler::truncating(simd::level()?, Mode::Linear, &shape, self.size, &[0; 4])?;
        let source = packed::read(source)?;
        packed::write(target, |target| sampler.run(self, &source, target))
    }

    /// The pixels between node `cell` and the next node, on an axis of `len` pixels.
    fn cell(&self, cell: usize, len: usize) -> Range<usize> {
        cell * self.spacing..len.min((cell + 1) * self.spacing)
    }

    /// Writes the source coordinates of some `columns` of a `row`. Between two nodes, they lie on a
    /// straight line.
    #[inline(always)]
    fn trace<C: Real>(&self, row: usize, columns: Range<usize>, xs: &mut [C], ys: &mut [C]) {
        let upper = row / self.spacing;
        let rows = self.cell(upper, self.size.height);
        let fraction = (row - rows.start) as f64 / rows.len() as f64;
        for node in columns.start / self.spacing..columns.end.div_ceil(self.spacing) {
            let cell = self.cell(node, self.size.width);
            let (start, end) = (cell.start.max(columns.start), cell.end.min(columns.end));
            // The shift on an axis at `start`, and its change from one pixel to the next.
            let shift = |axis: usize| {
                let [left, right] = [node, node + 1].map(|node| {
                    let above = self.shifts[[upper, node]][axis];
                    above + (self.shifts[[upper + 1, node]][axis] - above) * fraction
                });
                let step = (right - left) / cell.len() as f64;
                (left + step * (start - cell.start) as f64, step)
            };
            let ((dx, x_step), (dy, y_step)) = (shift(0), shift(1));
            let slots = start - columns.start..end - columns.start;
            write_steps(start as f64 + dx, 1.0 + x_step, &mut xs[slots.clone()]);
            write_steps(row as f64 + dy, y_step, &mut ys[slots]);
        }
    }
}

/// Fills `slots` with `start`, `start + step`, `start + 2 * step` and so on.
#[inline(always)]
fn write_steps<C: Real>(start: f64, step: f64, slots: &mut [C]) {
    for (steps, slot) in (0..BLOCK as i32).zip(slots) {
        *slot = C::from_f64(start + step * f64::from(steps));
    }
}

impl Points for ShiftGrid {
    fn need_f64(&self) -> bool {
        self.size.height.max(self.size.width) > F32_SIDE
    }

    fn locate<C: Real>(&self, level: Level, _: usize, points: Range<usize>, lines: &mut [Line<C>]) {
        let [xs, ys] = lines else { return };
        dispatch!(level, _ => for (row, columns, first) in row_segments(points, self.size.width) {
            self.trace(row, columns, &mut xs[first..], &mut ys[first..]);
        });
    }
}
