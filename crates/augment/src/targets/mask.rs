//! Segmentation masks, which are transformed with nearest-neighbour sampling.

use ndarray::{ArcArray, Array2, Array3, ArrayView2, ArrayView3, Axis, Ix3, s};
use resample_ops::Rect;

use crate::arrays::{PACKED, zeros};
use crate::{Error, MAX_PIXELS, Motion, Size};

/// The number of bytes per pixel in an `i32` mask.
const I32_BYTES: usize = size_of::<i32>();

/// A class id for each pixel. Create it with `into` from an array of `u8` or `i32`.
///
/// Masks are resampled with nearest-neighbour interpolation, so the only new id that can appear is
/// the [fill](Self::with_fill).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mask {
    /// The ids as an image with one channel per byte, so that the image kernels can move them. Each
    /// row is contiguous.
    ///
    /// Clones share the bytes. A mask is cloned for each view and each mosaic, and a copy could
    /// abort the process if memory ran out.
    bytes: ArcArray<u8, Ix3>,
    fill: i32,
}

impl From<Array2<u8>> for Mask {
    fn from(ids: Array2<u8>) -> Self {
        let is_packed = ids.is_standard_layout();
        let ids = if is_packed { ids } else { ids.as_standard_layout().into_owned() };
        Self { bytes: ids.insert_axis(Axis(2)).into_shared(), fill: Self::FILL }
    }
}

impl From<Array2<i32>> for Mask {
    fn from(ids: Array2<i32>) -> Self {
        let (height, width) = ids.dim();
        let bytes: Vec<_> = ids.iter().map(|id| id.to_ne_bytes()).collect();
        let bytes = Array3::from_shape_vec((height, width, I32_BYTES), bytes.into_flattened());
        Self { bytes: bytes.expect("there are that many bytes").into_shared(), fill: Self::FILL }
    }
}

impl Mask {
    /// The default [fill](Self::with_fill), which is the usual `ignore_index` of segmentation
    /// losses.
    pub const FILL: i32 = 255;

    /// Sets the id that the mask gets wherever the image is filled with a constant colour. A `u8`
    /// mask is converted to `i32` if the id does not fit.
    #[must_use]
    pub fn with_fill(self, fill: i32) -> Self {
        let mask = Self { fill, ..self };
        if u8::try_from(fill).is_ok() { mask } else { mask.widen() }
    }

    /// The id that marks pixels outside the source image.
    pub const fn fill(&self) -> i32 {
        self.fill
    }

    /// The height and the width.
    pub fn size(&self) -> Size {
        let (height, width, _) = self.bytes.dim();
        Size { height, width }
    }

    /// Returns the ids if the mask is stored as `u8`.
    pub fn as_u8(&self) -> Option<ArrayView2<'_, u8>> {
        (self.bytes.dim().2 == 1).then(|| self.bytes.index_axis(Axis(2), 0))
    }

    /// Returns a copy of the ids as `i32`, however they are stored.
    #[expect(clippy::missing_panics_doc, reason = "no input makes it panic")]
    pub fn to_i32(&self) -> Array2<i32> {
        if let Some(ids) = self.as_u8() {
            return ids.mapv(i32::from);
        }
        let mut ids = Array2::zeros((self.size().height, self.size().width));
        for (from, mut to) in self.bytes.outer_iter().zip(ids.outer_iter_mut()) {
            let to = bytemuck::cast_slice_mut(to.as_slice_mut().expect(PACKED));
            to.copy_from_slice(from.as_slice().expect(PACKED));
        }
        ids
    }

    /// Converts the mask to `i32`.
    pub(crate) fn widen(self) -> Self {
        if self.as_u8().is_some() { Self { fill: self.fill, ..self.to_i32().into() } } else { self }
    }

    pub(crate) fn bytes(&self) -> ArrayView3<'_, u8> {
        self.bytes.view()
    }

    /// Replaces the mask with one of `size`, which `render` produces from the current bytes and the
    /// fill's bytes.
    pub(crate) fn render_with(
        &mut self,
        size: Size,
        render: impl FnOnce(ArrayView3<'_, u8>, &mut Array3<u8>, [u8; 4]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if size.area() > MAX_PIXELS.max(self.size().area()) {
            return Err(Error::TooLarge { size });
        }
        let channels = self.bytes.dim().2;
        let fill = if channels == 1 { [self.fill as u8; 4] } else { self.fill.to_ne_bytes() };
        let mut bytes = zeros(size, channels)?;
        render(self.bytes.view(), &mut bytes, fill)?;
        self.bytes = bytes.into_shared();
        Ok(())
    }

    pub(super) fn follow(&mut self, motion: Motion) -> Result<(), Error> {
        if let Motion::Crop(Rect { left, top, right, bottom }) = motion {
            self.bytes.slice_collapse(s![top..bottom, left..right, ..]);
            return Ok(());
        }
        let size = motion.size(self.size());
        if size == self.size() && matches!(motion, Motion::Resize { .. } | Motion::Pad { .. }) {
            return Ok(());
        }
        self.render_with(size, |from, to, fill| motion.render_nearest(&from, to, fill))
    }
}
