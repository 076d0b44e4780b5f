//! [`ImageResize`], which resizes images with the same result as Pillow, OpenCV or PyTorch.

mod like;
mod prepare;

use ndarray::{Array, ArrayRef, Dimension, IntoDimension};
use serde::{Deserialize, Serialize};

pub use like::Like;

use crate::geometry::checked;
use crate::plan::recent;
use crate::{Element, Error, Layout, Plan, Rect, Size, memory, threads};

/// Resizes images with the same result as another library. Elements may be `u8` or `f32`, or any
/// type with a nearest filter.
///
/// For many images of one shape, a [plan](Self::plan) does the preparation once:
///
/// ```
/// use ndarray::Array3;
/// use resample_ops::{ImageResize, Size};
///
/// let frame = Array3::from_elem((720, 1280, 3), 7_u8);
/// let mut small = Array3::zeros((224, 224, 3));
///
/// let mut plan = ImageResize::to(Size::square(224)).plan(frame.dim())?;
/// plan.run_into(&frame, &mut small)?;
/// assert!(small.iter().all(|&level| level == 7));
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct ImageResize {
    size: Size,
    #[serde(default)]
    like: Like,
    #[serde(default)]
    layout: Layout,
    #[serde(rename = "box")]
    source_box: Option<Rect<f64>>,
    window: Option<Rect<usize>>,
    alpha: Option<bool>,
    antialias: Option<bool>,
    #[serde(default)]
    align_corners: bool,
    #[serde(default = "threads::by_default")]
    parallel: bool,
}

impl ImageResize {
    /// A resize to `size`.
    pub fn to(size: Size) -> Self {
        Self {
            size,
            like: Like::default(),
            layout: Layout::default(),
            source_box: None,
            window: None,
            alpha: None,
            antialias: None,
            align_corners: false,
            parallel: threads::by_default(),
        }
    }

    /// Chooses the library and the filter.
    pub fn like(self, like: Like) -> Self {
        Self { like, ..self }
    }

    /// Sets whether the channels are the first or the last axis of an image.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Resizes only this part of the source, as Pillow's `box` does. Unlike a crop, it may have
    /// fractional edges, and the filter reads past them.
    pub fn source_box(self, source_box: Rect<f64>) -> Self {
        Self { source_box: Some(source_box), ..self }
    }

    /// Computes only this part of the result. That gives the same bytes as resizing and then
    /// cropping, except that floats may differ by rounding error.
    pub fn window(self, window: Rect<usize>) -> Self {
        Self { window: Some(window), ..self }
    }

    /// Says whether the last of 2 or 4 channels is alpha. This is required to resize such `u8`
    /// images like Pillow, because Pillow always assumes alpha, which would corrupt other data such
    /// as a near-infrared band.
    pub fn alpha(self, alpha: bool) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// Turns on antialiasing for PyTorch's bilinear or bicubic filter, as torchvision does. Other
    /// filters have no such choice, and a value that contradicts them is an error.
    pub fn antialias(self, antialias: bool) -> Self {
        Self { antialias: Some(antialias), ..self }
    }

    /// Lines up the centres of the corner pixels, for PyTorch's bilinear or bicubic filter.
    pub fn align_corners(self, align_corners: bool) -> Self {
        Self { align_corners, ..self }
    }

    /// Says whether large images may be split over threads, as they are by default. The bytes are
    /// the same either way.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// The shape that a source of this shape is resized to.
    ///
    /// # Errors
    /// If the shape is not that of an image, a size is empty or past [`MAX_SIDE`](crate::MAX_SIDE),
    /// or the window is out of bounds.
    pub fn result_shape<S: IntoDimension>(&self, source_shape: S) -> Result<S::Dim, Error> {
        self.layout.resized(source_shape.into_dimension(), self.result_size()?)
    }

    /// Precomputes the weights for sources of one shape, so that many can be resized quickly.
    ///
    /// # Errors
    /// As [`result_shape`](Self::result_shape), or if the box is out of bounds, or a setting or `T`
    /// does not suit the filter.
    pub fn plan<T: Element>(&self, source_shape: impl IntoDimension) -> Result<Plan<T>, Error> {
        self.prepare(source_shape.into_dimension().slice(), T::TYPE).map(Plan::new)
    }

    /// Resizes `source` into a new array.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if the result does not fit in memory.
    pub fn run<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
    ) -> Result<Array<T, D>, Error> {
        let mut target = memory::zeros(self.result_shape(source.raw_dim())?)?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Resizes `source` into `target`. Each thread caches its last few plans, so repeated calls
    /// with the same settings and shape do not recompute the weights.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if `target` has the wrong shape.
    pub fn run_into<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        // PyTorch images are often channels-first views of interleaved pixels. When downscaling,
        // resize them interleaved, so that only the smaller result has to be transposed.
        if self.layout == Layout::Chw && source.ndim() > 2 && source.len() >= target.len() {
            let pixels = Layout::channels_last(source.view());
            if pixels.is_standard_layout() && !source.is_standard_layout() {
                Error::check_shape(
                    "output",
                    self.result_shape(source.raw_dim())?.slice(),
                    target.shape(),
                )?;
                return self
                    .layout(Layout::Hwc)
                    .run_into(&pixels, &mut Layout::channels_last(target.view_mut()));
            }
        }
        recent::run_into(self, Self::prepare, source, target)
    }

    fn window_or_all(&self) -> Rect<usize> {
        self.window.unwrap_or_else(|| self.size.into())
    }

    fn result_size(&self) -> Result<Size, Error> {
        let (size, window) = (checked(self.size)?, self.window_or_all());
        if !window.is_inside(size.into()) {
            return Err(Error::WindowOutside { window, size });
        }
        Ok(Size { height: window.bottom - window.top, width: window.right - window.left })
    }
}
