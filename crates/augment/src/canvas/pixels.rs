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

/// How many bytes of a new buffer are rendered at a time. It is a whole number of vectors of pixels,
/// and a piece fits in the L1 cache together with its source.
const PIECE_BYTES: usize = 3 * 4096;

/// Buffers for a [`Canvas`](crate::Canvas). Reuse them across images to avoid allocating.
#[derive(Debug, Default)]
pub struct Scratch {
    front: Vec<u8>,
    back: Vec<u8>,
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
        let shape = self.check_shape(size, channels)?;
        let len = shape.into_iter().fold(1, usize::saturating_mul);
        let Scratch { front, back } = &mut *self.scratch;
        if back.len() < len {
            *back = bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { size })?;
        }
        let source =
            cropped(self.source.as_ref().map(|it| it.view()), front, self.shape, self.crop);
        render(&source, &mut ArrayViewMut3::from_shape(shape, back).expect(SIZED))?;
        self.swap_buffers(shape);
        Ok(())
    }

    /// Like [`render_with`](Self::render_with), but `render` produces a band of whole rows at a
    /// time. It gets the current image, the index of the band's first row, and the band.
    pub(super) fn render_bands(
        &mut self,
        size: Size,
        channels: usize,
        render: impl Fn(Rows<'_>, usize, &mut [u8]),
    ) -> Result<(), Error> {
        self.pack_rows()?;
        let row_len = size.width.saturating_mul(channels);
        let band_len = row_len * (PIECE_BYTES / row_len).max(1);
        self.render_pieces(size, channels, band_len, |source, start, band| {
            render(source, start / row_len, band);
        })
    }

    /// Replaces the image with the output of a pointwise `kernel`, which converts any run of whole
    /// pixels to as many pixels with this many `channels`.
    pub(super) fn map(
        &mut self,
        channels: usize,
        kernel: impl Fn(&[u8], &mut [u8]),
    ) -> Result<(), Error> {
        self.pack()?;
        self.render_pieces(self.size(), channels, PIECE_BYTES, |source, start, piece| {
            let [start, len] = [start, piece.len()].map(|it| it / channels * source.channels);
            kernel(&source.as_slice()[start..][..len], piece);
        })
    }

    /// Calls `render` to produce a new image in pieces that are multiples of `piece_len` bytes,
    /// apart from the last. It gets the current image, the offset of the piece, and the piece.
    ///
    /// New memory must be zeroed before it can be written. Zeroing each piece just before it is
    /// rendered avoids a separate pass over memory, which would take as long as a fast kernel does.
    fn render_pieces(
        &mut self,
        size: Size,
        channels: usize,
        piece_len: usize,
        render: impl Fn(Rows<'_>, usize, &mut [u8]),
    ) -> Result<(), Error> {
        let shape = self.check_shape(size, channels)?;
        let len = shape.into_iter().fold(1, usize::saturating_mul);
        let Scratch { front, back } = &mut *self.scratch;
        let source =
            cropped(self.source.as_ref().map(|it| it.view()), front, self.shape, self.crop);
        let source = Rows::new(source).expect(PACKED);
        if back.len() >= len {
            render(source, 0, &mut back[..len]);
        } else {
            *back = Vec::new();
            back.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { size })?;
            for start in (0..len).step_by(piece_len) {
                back.resize(len.min(start + piece_len), 0);
                render(source, start, &mut back[start..]);
            }
        }
        self.swap_buffers(shape);
        Ok(())
    }

    /// Returns the shape of a new image, unless it is over the limit.
    const fn check_shape(&self, size: Size, channels: usize) -> Result<[usize; 3], Error> {
        if size.area() > self.max_area {
            return Err(Error::TooLarge { size });
        }
        Ok([size.height, size.width, channels])
    }

    /// Makes the back buffer, which now holds an image of this `shape`, the current image.
    fn swap_buffers(&mut self, shape: [usize; 3]) {
        mem::swap(&mut self.scratch.front, &mut self.scratch.back);
        self.source = None;
        self.shape = shape;
        self.crop = Size { height: shape[0], width: shape[1] }.into();
    }

    /// Makes the whole image contiguous.
    pub(super) fn pack(&mut self) -> Result<(), Error> {
        if self.view().is_standard_layout() { Ok(()) } else { self.copy() }
    }

    /// Makes each row contiguous. Unlike [`pack`](Self::pack), this does not copy a cropped image.
    pub(super) fn pack_rows(&mut self) -> Result<(), Error> {
        if Rows::new(self.view()).is_some() {
            return Ok(());
        }
        self.render_with(self.size(), self.channels(), |source, target| {
            copy(source, target);
            Ok(())
        })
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
        if Rows::new(self.view()).is_none() {
            return self.pack_rows();
        }
        self.render_bands(self.size(), self.channels(), |source, first_row, band| {
            source.copy_to(first_row.., band);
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
