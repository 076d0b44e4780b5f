//! The storage behind a canvas. Pixels are borrowed from the source image until an operation
//! changes them, and after that are double-buffered: each operation reads the front buffer, writes
//! the back buffer, and swaps the two.

use std::mem;

use ndarray::{Array3, ArrayRef3, ArrayView3, ArrayViewMut3, Axis, Slice};
use resample_ops::Rect;

use crate::arrays::{PACKED, Rows, copy};
use crate::rects::{part_of, size_of_rect};
use crate::{Error, MAX_PIXELS, Size};

const SIZED: &str = "the buffer was sized for this shape";

/// Buffers for a [`Canvas`](crate::Canvas). Reuse them across images to avoid allocating.
#[derive(Debug, Default)]
pub struct Scratch {
    front: Vec<u8>,
    back: Vec<u8>,
}

impl Scratch {
    /// Takes over the memory of `buffer`, such as that of an earlier result, if it is larger than
    /// what this has. New memory would have to be zeroed, which takes as long as a fast step.
    #[doc(hidden)]
    pub fn recycle(&mut self, buffer: Vec<u8>) {
        let smaller =
            if self.front.len() < self.back.len() { &mut self.front } else { &mut self.back };
        if buffer.len() > smaller.len() {
            *smaller = buffer;
        }
    }

    /// The size of the buffers in bytes.
    #[doc(hidden)]
    pub const fn bytes(&self) -> usize {
        self.front.len() + self.back.len()
    }
}

#[derive(Debug)]
pub(super) struct Pixels<'a> {
    /// The source image, or `None` once the pixels have moved to the front buffer.
    source: Option<ArrayView3<'a, u8>>,
    scratch: &'a mut Scratch,
    /// The shape of the source or of the front buffer.
    shape: [usize; 3],
    /// The visible part of the source or front buffer. Cropping only changes this rectangle.
    crop: Rect<usize>,
    pub(super) max_area: u128,
}

impl<'a> Pixels<'a> {
    #[expect(clippy::needless_pass_by_value, reason = "the view is kept")]
    pub(super) fn new(source: ArrayView3<'a, u8>, scratch: &'a mut Scratch) -> Self {
        let (height, width, channels) = source.dim();
        let size = Size { height, width };
        Self {
            source: Some(source),
            scratch,
            shape: [height, width, channels],
            crop: size.into(),
            max_area: MAX_PIXELS.max(size.area()),
        }
    }

    pub(super) const fn size(&self) -> Size {
        size_of_rect(self.crop)
    }

    pub(super) const fn channels(&self) -> usize {
        self.shape[2]
    }

    pub(super) const fn crop(&mut self, part: Rect<usize>) {
        self.crop = part_of(self.crop, part);
    }

    pub(super) fn view(&self) -> ArrayView3<'_, u8> {
        cropped(
            self.source.as_ref().map(|it| it.view()),
            &self.scratch.front,
            self.shape,
            self.crop,
        )
    }

    pub(super) fn into_view(self) -> ArrayView3<'a, u8> {
        cropped(self.source, &self.scratch.front, self.shape, self.crop)
    }

    /// Replaces the image with a new one, which `render` produces from the current image into a
    /// contiguous array.
    pub(super) fn render_with(
        &mut self,
        size: Size,
        channels: usize,
        render: impl FnOnce(&ArrayRef3<u8>, &mut ArrayRef3<u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if size.area() > self.max_area {
            return Err(Error::TooLarge { size });
        }
        let shape = [size.height, size.width, channels];
        let len = shape.into_iter().fold(1, usize::saturating_mul);
        let Scratch { front, back } = &mut *self.scratch;
        if back.len() < len && self.source.is_some() && front.len() >= len {
            mem::swap(front, back);
        } else if back.len() < len {
            *back = bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { size })?;
        }
        let source =
            cropped(self.source.as_ref().map(|it| it.view()), front, self.shape, self.crop);
        render(&source, &mut ArrayViewMut3::from_shape(shape, back).expect(SIZED))?;
        mem::swap(front, back);
        self.source = None;
        self.shape = shape;
        self.crop = size.into();
        Ok(())
    }

    /// Replaces the image with the output of a `kernel` that keeps its size, and produces this many
    /// `channels`. Both of the kernel's buffers are contiguous.
    pub(super) fn map(
        &mut self,
        channels: usize,
        kernel: impl FnOnce(&[u8], &mut [u8]),
    ) -> Result<(), Error> {
        self.pack()?;
        self.render_with(self.size(), channels, |from, to| {
            kernel(from.as_slice().expect(PACKED), to.as_slice_mut().expect(PACKED));
            Ok(())
        })
    }

    /// Makes the whole image contiguous.
    pub(super) fn pack(&mut self) -> Result<(), Error> {
        if self.view().is_standard_layout() { Ok(()) } else { self.copy() }
    }

    /// Makes each row contiguous. Unlike [`pack`](Self::pack), this does not copy a cropped image.
    pub(super) fn pack_rows(&mut self) -> Result<(), Error> {
        if Rows::new(self.view()).is_some() { Ok(()) } else { self.copy() }
    }

    /// Makes the image contiguous, and returns its bytes.
    pub(super) fn bytes(&mut self) -> Result<&[u8], Error> {
        self.pack()?;
        Ok(self.view().to_slice().expect(PACKED))
    }

    /// Moves the image out. It is copied only if it is borrowed or cropped. Nothing else may be
    /// done with the pixels afterwards.
    pub(super) fn take(&mut self) -> Result<Array3<u8>, Error> {
        let [height, width, _] = self.shape;
        if self.source.is_some() || self.size() != (Size { height, width }) {
            self.copy()?;
        }
        let mut bytes = mem::take(&mut self.scratch.front);
        bytes.truncate(self.shape.iter().product());
        bytes.shrink_to_fit();
        Ok(Array3::from_shape_vec(self.shape, bytes).expect(SIZED))
    }

    /// Copies the image into the front buffer.
    fn copy(&mut self) -> Result<(), Error> {
        self.render_with(self.size(), self.channels(), |source, target| {
            match Rows::new(source.view()) {
                Some(rows) => rows.copy_to(0.., target.as_slice_mut().expect(PACKED)),
                None => copy(source, target),
            }
            Ok(())
        })
    }
}

fn cropped<'a>(
    source: Option<ArrayView3<'a, u8>>,
    buffer: &'a [u8],
    shape: [usize; 3],
    Rect { left, top, right, bottom }: Rect<usize>,
) -> ArrayView3<'a, u8> {
    let mut image = source.unwrap_or_else(|| ArrayView3::from_shape(shape, buffer).expect(SIZED));
    if [bottom - top, right - left] != shape[..2] {
        image.slice_axis_inplace(Axis(0), Slice::from(top..bottom));
        image.slice_axis_inplace(Axis(1), Slice::from(left..right));
    }
    image
}
