use image::metadata::Orientation;
use ndarray::{Array3, ArrayView2, ArrayViewMut2, Axis};

use crate::{Color, DecodeError};

/// A step can run out of memory.
type Outcome = Result<(), DecodeError>;

/// Pixels on their way from what a decoder gives to 8-bit grey or RGB.
pub(super) struct Picture {
    width: usize,
    height: usize,
    bytes: Vec<u8>,
}

impl Picture {
    pub(super) fn check_size(
        width: usize,
        height: usize,
        max_pixels: usize,
    ) -> Result<(), DecodeError> {
        match width.saturating_mul(height) {
            0 => Err(DecodeError::Damaged("it has no pixels".to_owned())),
            pixels if pixels > max_pixels => {
                Err(DecodeError::TooManyPixels { width, height, max_pixels })
            }
            _ => Ok(()),
        }
    }

    /// For a size that has passed [`check_size`](Self::check_size).
    pub(super) fn blank(width: usize, height: usize, channels: usize) -> Result<Self, DecodeError> {
        let bytes = bytemuck::try_zeroed_vec(width.saturating_mul(height).saturating_mul(channels));
        Ok(Self {
            width,
            height,
            bytes: bytes.map_err(|()| DecodeError::OutOfMemory { width, height })?,
        })
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    fn channels(&self) -> usize {
        self.bytes.len() / (self.width * self.height)
    }

    /// Replaces every pixel of `N` channels by what `change` makes of it.
    fn map<const N: usize, const M: usize>(
        &mut self,
        change: impl Fn([u8; N]) -> [u8; M],
    ) -> Outcome {
        let mut changed = Self::blank(self.width, self.height, M)?;
        let pixels = changed.bytes.as_chunks_mut().0.iter_mut().zip(self.bytes.as_chunks().0);
        pixels.for_each(|(new, &old)| *new = change(old));
        *self = changed;
        Ok(())
    }

    pub(super) fn lay_over_white(&mut self) -> Outcome {
        if self.channels() == 2 {
            self.map(|[gray, alpha]| [over_white(gray, alpha)])
        } else {
            self.map(|[red, green, blue, alpha]| [red, green, blue].map(|it| over_white(it, alpha)))
        }
    }

    pub(super) fn turn(&mut self, orientation: Orientation) -> Outcome {
        // Whether to swap the axes, and then whether to reverse each.
        let (transpose, reverse) = match orientation {
            Orientation::NoTransforms => return Ok(()),
            Orientation::FlipHorizontal => (false, [false, true]),
            Orientation::Rotate180 => (false, [true, true]),
            Orientation::FlipVertical => (false, [true, false]),
            Orientation::Rotate90FlipH => (true, [false, false]),
            Orientation::Rotate90 => (true, [false, true]),
            Orientation::Rotate270FlipH => (true, [true, true]),
            Orientation::Rotate270 => (true, [true, false]),
        };
        if self.channels() == 1 {
            self.rearrange::<1>(transpose, reverse)
        } else {
            self.rearrange::<3>(transpose, reverse)
        }
    }

    fn rearrange<const CHANNELS: usize>(&mut self, transpose: bool, reverse: [bool; 2]) -> Outcome {
        let pixels = self.bytes.as_chunks::<CHANNELS>().0;
        let mut view = ArrayView2::from_shape((self.height, self.width), pixels).expect(WHOLE);
        if transpose {
            view.swap_axes(0, 1);
        }
        for axis in (0..2).filter(|&axis| reverse[axis]) {
            view.invert_axis(Axis(axis));
        }
        let mut picture = Self::blank(view.ncols(), view.nrows(), CHANNELS)?;
        let mut turned =
            ArrayViewMut2::from_shape(view.dim(), picture.bytes.as_chunks_mut().0).expect(WHOLE);
        // A transposition misses the cache unless it goes a few columns at a time.
        let band = if transpose { 64 } else { view.ncols() };
        for (mut to, from) in
            turned.axis_chunks_iter_mut(Axis(1), band).zip(view.axis_chunks_iter(Axis(1), band))
        {
            to.rows_mut().into_iter().zip(from.rows()).for_each(|(mut to, from)| to.assign(&from));
        }
        *self = picture;
        Ok(())
    }

    pub(super) fn convert(&mut self, color: Color, keep_gray: bool) -> Outcome {
        match (self.channels(), color) {
            (1, Color::Rgb | Color::Bgr) if !keep_gray => self.map(|[gray]| [gray; 3]),
            (3, Color::Bgr) => self.map(|[red, green, blue]| [blue, green, red]),
            (3, Color::Gray) => self.map(|pixel| [luma(pixel)]),
            _ => Ok(()),
        }
    }

    pub(super) fn into_array(self) -> Array3<u8> {
        Array3::from_shape_vec((self.height, self.width, self.channels()), self.bytes).expect(WHOLE)
    }
}

const WHOLE: &str = "every step leaves the same number of bytes for each pixel";

/// ITU-R 601's weights in 16 bits, as Pillow rounds them.
fn luma(pixel: [u8; 3]) -> u8 {
    let [red, green, blue] = pixel.map(u32::from);
    ((red * 19_595 + green * 38_470 + blue * 7_471 + 0x8000) >> 16) as u8
}

pub(super) fn over_white(level: u8, alpha: u8) -> u8 {
    255 - ((u16::from(255 - level) * u16::from(alpha) + 127) / 255) as u8
}
