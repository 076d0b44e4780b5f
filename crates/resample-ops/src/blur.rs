//! Gaussian blurs of 8-bit images: torchvision's true Gaussian, and Pillow's approximation by
//! boxes.

mod boxes;
#[cfg(test)]
mod tests;

use fearless_simd::Level;
use ndarray::{Array3, ArrayRef3};

use crate::row_filter::{Edge, RowFilter};
use crate::{Error, Layout, Size, memory, packed, simd};
use boxes::BoxFilter;

/// A Gaussian blur of 8-bit images of (height, width, channels), done on the calling thread.
///
/// ```
/// use ndarray::array;
/// use resample_ops::Blur;
///
/// let blurred = Blur::pillow(0.5).run(&array![[[0], [200], [0]]])?;
/// assert_eq!(blurred, array![[[21], [155], [21]]]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Blur(Kind);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Gaussian { kernel: Size, sigma: f64 },
    Pillow { radius: f64 },
}

impl Blur {
    /// The longest side that a kernel may have, in pixels.
    pub const MAX_KERNEL: usize = 4095;

    /// The largest radius of [`Blur::pillow`]. Pillow's own arithmetic overflows not far above it.
    pub const MAX_RADIUS: f64 = 1e9;

    /// Creates a blur that matches torchvision's `gaussian_blur` to within 1 in each 8-bit value.
    /// The kernel's sides must be odd. The image is mirrored without repeating its edge, as many
    /// times as the kernel needs.
    pub fn gaussian(kernel: Size, sigma: f64) -> Self {
        Self(Kind::Gaussian { kernel, sigma })
    }

    /// Pillow's `ImageFilter.GaussianBlur`, exactly. The `radius` is the standard deviation.
    pub fn pillow(radius: f64) -> Self {
        Self(Kind::Pillow { radius })
    }

    /// Checks the settings without blurring anything. [`run`](Self::run) makes the same checks.
    ///
    /// # Errors
    /// If a side of the kernel is even or past [`MAX_KERNEL`](Self::MAX_KERNEL), sigma is not above
    /// 0 and finite, or the radius is not from 0 to [`MAX_RADIUS`](Self::MAX_RADIUS).
    pub fn check(&self) -> Result<(), Error> {
        let is_valid = |side: usize| side % 2 == 1 && side <= Self::MAX_KERNEL;
        match self.0 {
            Kind::Gaussian { kernel, .. }
                if !is_valid(kernel.height) || !is_valid(kernel.width) =>
            {
                Err(Error::BlurKernel { kernel })
            }
            Kind::Gaussian { sigma, .. } if !sigma.is_finite() || sigma <= 0.0 => {
                Err(Error::BlurSigma { sigma })
            }
            Kind::Pillow { radius } if !(0.0..=Self::MAX_RADIUS).contains(&radius) => {
                Err(Error::BlurRadius { radius })
            }
            _ => Ok(()),
        }
    }

    /// Blurs `source` into a new array.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the image is empty or past [`MAX_SIDE`](crate::MAX_SIDE).
    pub fn run(&self, source: &ArrayRef3<u8>) -> Result<Array3<u8>, Error> {
        let mut target = memory::zeros(source.raw_dim())?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Blurs `source` into `target`.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `target` has a different shape.
    pub fn run_into(
        &self,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
    ) -> Result<(), Error> {
        self.run_on(simd::level()?, source, target)
    }

    /// As [`run_into`](Self::run_into), with the given instruction set.
    fn run_on(
        &self,
        level: Level,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
    ) -> Result<(), Error> {
        self.check()?;
        let (size, channels) = Layout::Hwc.image(source.shape())?;
        Error::check_shape("output", source.shape(), target.shape())?;
        let source = packed::read(source)?;
        packed::write(target, |target| match self.0 {
            Kind::Gaussian { kernel, sigma } => {
                let (rows, columns) = (taps(kernel.height, sigma), taps(kernel.width, sigma));
                let reach = columns.len() / 2;
                let mut filter =
                    RowFilter::new(level, &source, size, channels, Edge::Reflect, reach, 0.0)?;
                for (row, target) in (0..).zip(target.chunks_exact_mut(size.width * channels)) {
                    let rows = rows.iter().map(|&(offset, weight)| (row + offset, weight));
                    filter.run(rows, columns.iter().copied(), target);
                }
                Ok(())
            }
            Kind::Pillow { radius } => {
                BoxFilter::new(radius as f32).run(level, &source, size, channels, target)
            }
        })
    }
}

/// The offset and the weight of each tap of a Gaussian kernel of `len`. Taps beyond four sigmas
/// are left out, since together they change a result by less than 1/50 of an 8-bit level.
fn taps(len: usize, sigma: f64) -> Vec<(i64, f32)> {
    let reach = (len / 2).min((4.0 * sigma + 0.5) as usize) as i64;
    let weight = |offset: i64| {
        let deviations = offset as f64 / sigma;
        libm::exp(-0.5 * deviations * deviations)
    };
    let total: f64 = (-reach..=reach).map(weight).sum();
    (-reach..=reach).map(|offset| (offset, (weight(offset) / total) as f32)).collect()
}
