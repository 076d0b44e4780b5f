use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, s};
use resample_ops::Rect;

use crate::canvas::zeros;
use crate::motion::PACKED;
use crate::{Error, MAX_PIXELS, Motion, Size};

/// The bytes of each number in a mask that is not 8-bit.
const WIDE: usize = size_of::<i32>();

/// A class number for each pixel. Make it with `into` from an array of `u8` or `i32`.
///
/// It is sampled at pixel centres with no blending, and gains no number but its
/// [fill](Self::with_fill).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mask {
    /// A picture whose channels are the bytes of each number, so that it moves as pictures do. Each
    /// row is contiguous.
    bytes: Array3<u8>,
    fill: i32,
}

impl From<Array2<u8>> for Mask {
    fn from(numbers: Array2<u8>) -> Self {
        let is_packed = numbers.is_standard_layout();
        let numbers = if is_packed { numbers } else { numbers.as_standard_layout().into_owned() };
        Self { bytes: numbers.insert_axis(Axis(2)), fill: Self::FILL }
    }
}

impl From<Array2<i32>> for Mask {
    fn from(numbers: Array2<i32>) -> Self {
        let (height, width) = numbers.dim();
        let bytes: Vec<_> = numbers.iter().map(|number| number.to_ne_bytes()).collect();
        let bytes = Array3::from_shape_vec((height, width, WIDE), bytes.into_flattened());
        Self { bytes: bytes.expect("there are that many bytes"), fill: Self::FILL }
    }
}

impl Mask {
    /// The default [fill](Self::with_fill), which losses are commonly told to ignore.
    pub const FILL: i32 = 255;

    /// Sets the number that the mask gets wherever its picture gets a constant fill. An 8-bit mask
    /// that could not hold it becomes one of `i32`.
    #[must_use]
    pub fn with_fill(self, fill: i32) -> Self {
        let mask = Self { fill, ..self };
        if u8::try_from(fill).is_ok() { mask } else { mask.widen() }
    }

    /// The number that stands for no class.
    pub const fn fill(&self) -> i32 {
        self.fill
    }

    /// The height and the width.
    pub fn size(&self) -> Size {
        let (height, width, _) = self.bytes.dim();
        Size { height, width }
    }

    /// The numbers, if the mask is 8-bit.
    pub fn as_u8(&self) -> Option<ArrayView2<'_, u8>> {
        (self.bytes.dim().2 == 1).then(|| self.bytes.index_axis(Axis(2), 0))
    }

    /// A copy of the numbers, whatever their type.
    #[expect(clippy::missing_panics_doc, reason = "no input makes it panic")]
    pub fn to_i32(&self) -> Array2<i32> {
        if let Some(numbers) = self.as_u8() {
            return numbers.mapv(i32::from);
        }
        let mut numbers = Array2::zeros((self.size().height, self.size().width));
        for (from, mut to) in self.bytes.outer_iter().zip(numbers.outer_iter_mut()) {
            let to = bytemuck::cast_slice_mut(to.as_slice_mut().expect(PACKED));
            to.copy_from_slice(from.as_slice().expect(PACKED));
        }
        numbers
    }

    /// The same mask in `i32`.
    pub(crate) fn widen(self) -> Self {
        if self.as_u8().is_some() { Self { fill: self.fill, ..self.to_i32().into() } } else { self }
    }

    pub(crate) fn bytes(&self) -> ArrayView3<'_, u8> {
        self.bytes.view()
    }

    /// Has `draw` make new bytes from the current ones and those of the fill.
    pub(crate) fn redraw(
        &mut self,
        size: Size,
        draw: impl FnOnce(ArrayView3<'_, u8>, &mut Array3<u8>, [u8; 4]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if size.area() > MAX_PIXELS.max(self.size().area()) {
            return Err(Error::TooLarge { size });
        }
        let channels = self.bytes.dim().2;
        let fill = if channels == 1 { [self.fill as u8; 4] } else { self.fill.to_ne_bytes() };
        let mut bytes = zeros(size, channels)?;
        draw(self.bytes.view(), &mut bytes, fill)?;
        self.bytes = bytes;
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
        self.redraw(size, |from, to, fill| motion.draw_nearest(&from, to, fill))
    }
}
