use ndarray::{Array3, ArrayView3};

use super::{Color, Format, Header, PixelBuffer, bmp, gif, guarded, jpeg, png, tiff, webp};
use crate::DecodeError;

/// An image whose size is known, and whose pixels are yet to be decoded.
///
/// A worker that keeps its two buffers takes no new memory for files and pictures:
///
/// ```no_run
/// use image_dataset::{FileBuffer, ImageReader, PixelBuffer};
///
/// let (mut file, mut pixels) = (FileBuffer::default(), PixelBuffer::default());
/// for path in ["a.jpg", "b.png"] {
///     let image = ImageReader::default().open(path, &mut file)?;
///     let height = image.header().height();
///     let picture = image.decode(&mut pixels).map_err(|cause| cause.in_file(path))?;
///     assert_eq!(picture.dim().0, height);
/// }
/// # Ok::<(), image_dataset::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct EncodedImage<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) header: Header,
    pub(super) color: Color,
    pub(super) keep_gray: bool,
}

impl EncodedImage<'_> {
    /// The format and the displayed size.
    pub const fn header(&self) -> Header {
        self.header
    }

    /// Decodes all of it into memory of its own.
    ///
    /// # Errors
    /// If it is cut short or damaged.
    pub fn to_array(&self) -> Result<Array3<u8>, DecodeError> {
        let mut buffer = PixelBuffer::default();
        self.decode(&mut buffer)?;
        Ok(buffer.into_array())
    }

    /// Decodes all of it into a `buffer` that the caller keeps.
    ///
    /// # Errors
    /// If it is cut short or damaged.
    pub fn decode<'b>(
        &self,
        buffer: &'b mut PixelBuffer,
    ) -> Result<ArrayView3<'b, u8>, DecodeError> {
        let Self { bytes, header, .. } = *self;
        buffer.expect(header.stored);
        guarded(|| match header.format() {
            Format::Jpeg => jpeg::decode(bytes, buffer),
            Format::Png => png::decode(bytes, buffer),
            Format::WebP => webp::decode(bytes, buffer),
            Format::Tiff => tiff::decode(bytes, buffer),
            Format::Bmp => bmp::decode(bytes, buffer),
            Format::Gif => gif::decode(bytes, buffer),
        })?;
        buffer.lay_over_white()?;
        buffer.turn(header.turn)?;
        buffer.convert(self.color, self.keep_gray)?;
        Ok(buffer.view())
    }
}
