//! [`ImageReader`], which holds the decoding settings and runs every decode.
//!
//! A codec first gives the samples as the file stores them. Transparency is then removed, the EXIF
//! orientation is applied, and the colours are converted.

use std::io::Cursor;
use std::path::Path;

use ndarray::{Array3, ArrayView3, ArrayViewMut3};
use serde::Serialize;

use crate::alpha::Alpha;
use crate::buffer::PixelBuffer;
use crate::codec;
use crate::color::Color;
use crate::error::{DecodeError, Error, Result};
use crate::file::{self, FileBuffer};
use crate::header::Header;
use crate::orientation::Orientation;
use crate::render::{Samples, convert_color};

/// Decodes images of any [`Format`](crate::Format) to 8-bit arrays of (height, width, channels).
/// The format is detected from the content, not the file name.
///
/// 16-bit samples keep their high byte, and colour profiles are ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[must_use]
pub struct ImageReader {
    color: Color,
    /// The default is not serialised, so that settings saved before this field existed still match.
    #[serde(skip_serializing_if = "Alpha::is_default")]
    alpha: Alpha,
    exif: bool,
    max_pixels: usize,
    #[serde(skip)]
    keep_gray: bool,
}

impl Default for ImageReader {
    fn default() -> Self {
        let (color, alpha) = Default::default();
        Self { color, alpha, exif: true, max_pixels: 1 << 28, keep_gray: false }
    }
}

impl ImageReader {
    /// Chooses the output channels: RGB, BGR or grey.
    pub const fn color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Chooses how transparency is removed.
    pub const fn alpha(self, alpha: Alpha) -> Self {
        Self { alpha, ..self }
    }

    /// Sets whether to apply the EXIF orientation. By default it is applied.
    pub const fn exif(self, exif: bool) -> Self {
        Self { exif, ..self }
    }

    /// Sets the most pixels that an image may have. A larger one is refused from its header, before
    /// its pixels are allocated. The default is 2^28.
    pub const fn max_pixels(self, max_pixels: usize) -> Self {
        Self { max_pixels, ..self }
    }

    /// Keeps a grey image at one channel instead of three equal ones, which makes later steps
    /// faster.
    pub const fn keep_gray(self, keep_gray: bool) -> Self {
        Self { keep_gray, ..self }
    }

    /// The output channels, as set by [`color`](Self::color).
    #[doc(hidden)]
    pub const fn output_color(&self) -> Color {
        self.color
    }

    /// Decodes the file at `path`.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and [`Error::Image`] if it cannot be decoded.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Array3<u8>, Error> {
        let path = path.as_ref();
        self.open(path, &mut FileBuffer::default())?.to_array().map_err(|it| it.in_file(path))
    }

    /// Decodes the bytes of a file.
    ///
    /// # Errors
    /// If the bytes are not a complete image, or the image has too many pixels.
    pub fn decode(&self, bytes: &[u8]) -> Result<Array3<u8>> {
        self.open_bytes(bytes)?.to_array()
    }

    /// Reads the file at `path` into `buffer`, and decodes only its header.
    ///
    /// # Errors
    /// [`Error::Io`] if the file cannot be read, and [`Error::Image`] if its header is invalid or
    /// states too many pixels. A large file's header is checked before the rest is read.
    pub fn open<'a>(
        &self,
        path: impl AsRef<Path>,
        buffer: &'a mut FileBuffer,
    ) -> Result<EncodedImage<'a>, Error> {
        let path = path.as_ref();
        let bytes = buffer.read(path, |header| self.check_size(header.width(), header.height()))?;
        self.open_bytes(bytes).map_err(|cause| cause.in_file(path))
    }

    /// Decodes only the header in the bytes of a file.
    ///
    /// # Errors
    /// If the header is invalid or states too many pixels.
    pub fn open_bytes<'a>(&self, bytes: &'a [u8]) -> Result<EncodedImage<'a>> {
        let header = self.as_displayed(codec::read_header(&mut Cursor::new(bytes))?);
        self.check_size(header.width(), header.height())?;
        Ok(EncodedImage { bytes, header, reader: *self })
    }

    /// Reads only the header of the file at `path`, without applying `max_pixels`.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and [`Error::Image`] if its header is invalid.
    pub fn read_header(&self, path: impl AsRef<Path>) -> Result<Header, Error> {
        file::read_header(path.as_ref()).map(|header| self.as_displayed(header))
    }

    /// Applies `max_pixels` to `pixels` that are already decoded.
    ///
    /// # Errors
    /// If there are more pixels than `max_pixels`.
    #[doc(hidden)]
    pub fn check_pixels(&self, pixels: &ArrayView3<'_, u8>) -> Result<()> {
        self.check_size(pixels.dim().1, pixels.dim().0)
    }

    /// Copies `pixels` that are already decoded, failing instead of aborting if memory runs out. A
    /// broadcast view can be far larger than the memory behind it.
    ///
    /// # Errors
    /// If there are more pixels than `max_pixels`, or than memory can hold.
    #[doc(hidden)]
    pub fn copy_pixels(&self, pixels: &ArrayView3<'_, u8>) -> Result<Array3<u8>> {
        self.copy_to_buffer(pixels).map(PixelBuffer::into_array)
    }

    /// Converts `pixels` that another library decoded, as if they came from a file with this EXIF
    /// `orientation` (1 is upright). They are grey or RGB, with or without straight alpha.
    ///
    /// # Errors
    /// If there are more pixels than `max_pixels`, or they do not have 1 to 4 channels.
    pub fn convert(&self, pixels: &ArrayView3<'_, u8>, orientation: u8) -> Result<Array3<u8>> {
        let (height, width, channels) = pixels.dim();
        if pixels.is_empty() || channels > 4 {
            return Err(DecodeError::damaged(format_args!("its shape is {:?}", pixels.shape())));
        }
        let mut buffer = self.copy_to_buffer(pixels)?;
        let orientation = Orientation::from_tag(if self.exif { orientation.into() } else { 1 });
        let rendered = self.render(Samples::Direct, orientation, &mut buffer);
        rendered.map_err(|error| error.with_size((height, width)))?;
        Ok(buffer.into_array())
    }

    fn copy_to_buffer(&self, pixels: &ArrayView3<'_, u8>) -> Result<PixelBuffer> {
        self.check_pixels(pixels)?;
        let (height, width, channels) = pixels.dim();
        let mut buffer = PixelBuffer::default();
        buffer.reset((height, width));
        let bytes = buffer.allocate(channels).map_err(|error| error.with_size((height, width)))?;
        ArrayViewMut3::from_shape(pixels.dim(), bytes)
            .map_err(DecodeError::damaged)?
            .assign(pixels);
        Ok(buffer)
    }

    fn render(
        &self,
        samples: Samples,
        orientation: Orientation,
        buffer: &mut PixelBuffer,
    ) -> Result<()> {
        samples.make_opaque(buffer, self.alpha)?;
        orientation.apply(buffer)?;
        convert_color(buffer, self.color, self.keep_gray)
    }

    const fn check_size(&self, width: usize, height: usize) -> Result<()> {
        if width.saturating_mul(height) > self.max_pixels {
            return Err(DecodeError::TooManyPixels { width, height, max_pixels: self.max_pixels });
        }
        Ok(())
    }

    fn as_displayed(&self, header: Header) -> Header {
        if self.exif { header } else { header.oriented(None) }
    }
}

/// An image whose size is known, and whose pixels are yet to be decoded.
///
/// A loop that reuses a [`FileBuffer`] and a [`PixelBuffer`] avoids allocating them for each image:
///
/// ```no_run
/// use image_decode::{FileBuffer, ImageReader, PixelBuffer};
///
/// let (mut file, mut pixels) = (FileBuffer::default(), PixelBuffer::default());
/// for path in ["a.jpg", "b.png"] {
///     let image = ImageReader::default().open(path, &mut file)?;
///     let decoded = image.decode(&mut pixels).map_err(|cause| cause.in_file(path))?;
///     assert_eq!(decoded.dim().0, image.header().height());
/// }
/// # Ok::<(), image_decode::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct EncodedImage<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) header: Header,
    reader: ImageReader,
}

impl EncodedImage<'_> {
    /// The format and the displayed size.
    pub const fn header(&self) -> Header {
        self.header
    }

    /// Decodes the image into a new array.
    ///
    /// # Errors
    /// If it is cut short or damaged, or memory runs out.
    pub fn to_array(&self) -> Result<Array3<u8>> {
        let mut buffer = PixelBuffer::default();
        self.decode(&mut buffer)?;
        Ok(buffer.into_array())
    }

    /// Decodes the image into a `buffer` that the caller keeps.
    ///
    /// # Errors
    /// If it is cut short or damaged, or memory runs out.
    pub fn decode<'b>(&self, buffer: &'b mut PixelBuffer) -> Result<ArrayView3<'b, u8>> {
        codec::decode(self.bytes, self.header, buffer)
            .and_then(|samples| self.reader.render(samples, self.header.orientation, buffer))
            .map_err(|error| error.with_size(self.header.stored))?;
        Ok(buffer.view())
    }
}
