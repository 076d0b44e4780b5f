//! Affine and perspective warps with the conventions and the rounding of Pillow's
//! `Image.transform`.

mod coordinates;
mod shift;

use fearless_simd::Level;
use ndarray::{Array3, ArrayRef3, Dimension};

use super::sampler::Sampler;
use crate::{Error, Layout, Mode, Size, memory, packed, simd};
use coordinates::Coordinates;

type Matrix = [[f64; 3]; 3];

/// Pillow's `Image.transform` with `AFFINE` or `PERSPECTIVE`, for 8-bit images of (height, width,
/// channels). There may be up to four channels, and none is treated as alpha.
///
/// [`Mode::Nearest`] and shifts by whole pixels match Pillow exactly, and other warps are within
/// one level of it. The work is done on the calling thread.
///
/// ```
/// use ndarray::array;
/// use resample_ops::{Size, pillow::Transform};
///
/// let half_to_the_left = [[1.0, 0.0, 0.5], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
/// let shift = Transform::new(half_to_the_left, Size { height: 1, width: 3 }).fill([9; 4]);
/// assert_eq!(shift.run(&array![[[10], [21], [30]]])?, array![[[15], [25], [9]]]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Transform {
    backward: Matrix,
    size: Size,
    mode: Mode,
    fill: [u8; 4],
}

impl Transform {
    /// A warp to a result of `size`. The matrix is Pillow's `data`: it maps `(x, y, 1)` in the
    /// result to the source, where the first pixel's centre is at 0.5. It is affine if its last row
    /// is `[0, 0, 1]`.
    pub fn new(backward: [[f64; 3]; 3], size: Size) -> Self {
        Self { backward, size, mode: Mode::default(), fill: [0; 4] }
    }

    /// Sets the interpolation. The default is [`Mode::Linear`].
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the colour of pixels that come from outside the source, by channel. The default is 0.
    pub fn fill(self, fill: [u8; 4]) -> Self {
        Self { fill, ..self }
    }

    /// Warps `source` into a new array.
    ///
    /// # Errors
    /// If the matrix is not finite, there are more than four channels, or a size is empty or past
    /// [`MAX_SIDE`](crate::MAX_SIDE).
    pub fn run(&self, source: &ArrayRef3<u8>) -> Result<Array3<u8>, Error> {
        let mut target = memory::zeros(Layout::Hwc.resized(source.raw_dim(), self.size)?)?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Warps `source` into `target`.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `target` has the wrong shape.
    pub fn run_into(
        &self,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
    ) -> Result<(), Error> {
        self.run_on(simd::level()?, source, target)
    }

    /// As [`run_into`](Self::run_into), with the given instruction set.
    pub(super) fn run_on(
        &self,
        level: Level,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
    ) -> Result<(), Error> {
        let shape = Layout::Hwc.resized(source.raw_dim(), self.size)?;
        Error::check_shape("output", shape.slice(), target.shape())?;
        if !self.backward.as_flattened().iter().all(|entry| entry.is_finite()) {
            return Err(Error::MatrixNotFinite { matrix: self.backward });
        }
        let sampler = Sampler::truncating(level, self.mode, source.shape(), self.size, &self.fill)?;
        let (source_size, channels) = Layout::Hwc.image(source.shape())?;
        let source = packed::read(source)?;
        packed::write(target, |target| {
            if shift::can_filter(self) {
                return shift::filter(level, self, &source, source_size, channels, target);
            }
            let coordinates = Coordinates::new(self, source_size)?;
            if let Some(row_start) = coordinates.row_starts() {
                shift::copy(self, row_start, &source, source_size, channels, target);
                return Ok(());
            }
            sampler.run(&coordinates, &source, target)
        })
    }

    fn is_affine(&self) -> bool {
        self.backward[2] == [0.0, 0.0, 1.0]
    }
}
