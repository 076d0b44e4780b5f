//! Resizing images as a given library does.

mod plan;
mod recent;

use ndarray::{Array, ArrayRef, Dimension, IntoDimension};
use serde::{Deserialize, Serialize};

pub use plan::ImagePlan;

use crate::{Error, Layout, Rect, Size, by_name, memory, pillow};

/// Whose pixels to give, and with which of that library's filters. The default is Pillow's
/// bilinear.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Like {
    /// Pillow 13, which takes the height first when it shrinks much more than the width.
    Pillow(pillow::Filter),
    /// Pillow up to version 12, which takes the width first. Most published models saw these
    /// pixels.
    Pillow12(pillow::Filter),
}

impl Default for Like {
    fn default() -> Self {
        Self::Pillow(pillow::Filter::default())
    }
}

impl Like {
    /// Looks up a library and one of its filters, as in `"pillow"` and `"bicubic"`. The library
    /// defaults to Pillow, and the filter to the library's bilinear one.
    ///
    /// # Errors
    /// [`Error::UnknownName`], which lists the names that are known.
    pub fn from_names(library: Option<&str>, filter: Option<&str>) -> Result<Self, Error> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Library {
            #[default]
            Pillow,
            Pillow12,
        }
        Ok(match by_name("like", library)? {
            Library::Pillow => Self::Pillow(by_name("filter", filter)?),
            Library::Pillow12 => Self::Pillow12(by_name("filter", filter)?),
        })
    }
}

/// Resizes 8-bit images, giving another library's exact bytes.
///
/// For many images of one shape, a [plan](Self::plan) does the preparation once:
///
/// ```
/// use ndarray::Array3;
/// use resample_ops::{ImageResize, Size};
///
/// let frame = Array3::from_elem((720, 1280, 3), 7);
/// let mut small = Array3::zeros((224, 224, 3));
///
/// let mut plan = ImageResize::to(Size::square(224)).plan(frame.dim())?;
/// plan.run_into(&frame, &mut small)?;
/// assert!(small.iter().all(|&level| level == 7));
/// # Ok::<(), resample_ops::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct ImageResize {
    size: Size,
    like: Like,
    layout: Layout,
    source_box: Option<Rect<f64>>,
    window: Option<Rect<usize>>,
    alpha: Option<bool>,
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
            parallel: true,
        }
    }

    /// Chooses the library and the filter.
    pub fn like(self, like: Like) -> Self {
        Self { like, ..self }
    }

    /// Says where the channels are.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Resizes only this part of the source, as Pillow's `box` does. Unlike a crop, it may have
    /// fractional edges, and the filter reads past them.
    pub fn source_box(self, source_box: Rect<f64>) -> Self {
        Self { source_box: Some(source_box), ..self }
    }

    /// Computes only this part of the result: the same bytes as resizing and then cropping.
    pub fn window(self, window: Rect<usize>) -> Self {
        Self { window: Some(window), ..self }
    }

    /// Says whether the last of 2 or 4 channels is alpha, which such images must state: Pillow
    /// always takes it to be, and that would ruin a near-infrared band.
    pub fn alpha(self, alpha: bool) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// Says whether large images may be split over threads, as they are by default. The bytes are
    /// the same either way.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// Prepares for sources of one shape.
    ///
    /// # Errors
    /// If the shape is no image's, a size is empty or past [`MAX_SIDE`](crate::MAX_SIDE), the box
    /// or the window is out of bounds, or [`alpha`](Self::alpha) does not suit the channel count.
    pub fn plan(&self, source_shape: impl IntoDimension) -> Result<ImagePlan, Error> {
        ImagePlan::new(self, source_shape.into_dimension().slice())
    }

    /// Resizes `source` into a new array.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if the result does not fit in memory.
    pub fn run<D: Dimension>(&self, source: &ArrayRef<u8, D>) -> Result<Array<u8, D>, Error> {
        let shape = self.layout.resized(source.raw_dim(), self.result_size()?)?;
        let mut target = memory::zeros(&shape)?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Resizes `source` into `target`. Each thread keeps its last few plans for this.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if `target` has the wrong shape.
    pub fn run_into<D: Dimension>(
        &self,
        source: &ArrayRef<u8, D>,
        target: &mut ArrayRef<u8, D>,
    ) -> Result<(), Error> {
        let mut plan = match recent::take(self, source.shape()) {
            Some(plan) => plan,
            None => ImagePlan::new(self, source.shape())?,
        };
        plan.run_into(source, target)?;
        recent::keep(plan);
        Ok(())
    }

    fn window_or_all(&self) -> Rect<usize> {
        self.window.unwrap_or_else(|| self.size.into())
    }

    fn result_size(&self) -> Result<Size, Error> {
        let (size, window) = (self.size.checked()?, self.window_or_all());
        if !window.is_inside(size.into()) {
            return Err(Error::WindowOutside { window, size });
        }
        Ok(Size { height: window.bottom - window.top, width: window.right - window.left })
    }
}
