//! From a file's bytes to the picture as it is displayed.

mod bmp;
mod buffers;
mod encoded;
mod file;
mod format;
mod gif;
mod header;
mod jpeg;
mod levels;
mod picture;
mod png;
mod tiff;
mod turn;
mod webp;

use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use ndarray::{Array3, ArrayView3};
use serde::{Deserialize, Serialize};

pub use encoded::EncodedImage;
pub use file::FileBuffer;
pub use format::Format;
pub use header::Header;
pub use picture::PixelBuffer;

use crate::{DecodeError, Error};

/// The channels of a decoded image.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Color {
    /// Red, green, blue.
    #[default]
    Rgb,
    /// Blue, green, red, as OpenCV has them.
    Bgr,
    /// One channel: Pillow's mode `L`.
    Gray,
}

impl Color {
    /// How many channels there are.
    pub const fn channels(self) -> usize {
        if matches!(self, Self::Gray) { 1 } else { 3 }
    }
}

/// Decodes images of any [`Format`], told by content, to 8-bit arrays of height, width and
/// channels.
///
/// Transparency is laid over white, 16-bit samples keep their high byte, and colour profiles are
/// ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[must_use]
pub struct ImageReader {
    color: Color,
    exif: bool,
    max_pixels: usize,
    #[serde(skip)]
    keep_gray: bool,
}

impl Default for ImageReader {
    fn default() -> Self {
        Self { color: Color::default(), exif: true, max_pixels: 1 << 28, keep_gray: false }
    }
}

impl ImageReader {
    /// Chooses the channels.
    pub const fn color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Says whether to turn the picture as its EXIF orientation asks, which is the default.
    pub const fn exif(self, exif: bool) -> Self {
        Self { exif, ..self }
    }

    /// Refuses larger images from their headers, before memory is taken. The default is 2^28.
    pub const fn max_pixels(self, max_pixels: usize) -> Self {
        Self { max_pixels, ..self }
    }

    /// Leaves a grey image with one channel instead of three equal ones, to save later work.
    pub const fn keep_gray(self, keep_gray: bool) -> Self {
        Self { keep_gray, ..self }
    }

    /// The channels that were chosen.
    pub const fn output_color(&self) -> Color {
        self.color
    }

    /// Decodes the file at `path`.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and [`Error::Image`] if it cannot be decoded.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Array3<u8>, Error> {
        let (path, mut file) = (path.as_ref(), FileBuffer::default());
        self.open(path, &mut file)?.to_array().map_err(|cause| cause.in_file(path))
    }

    /// Decodes the bytes of a file.
    ///
    /// # Errors
    /// If they are no whole image, or one with too many pixels.
    pub fn decode(&self, bytes: &[u8]) -> Result<Array3<u8>, DecodeError> {
        self.open_bytes(bytes)?.to_array()
    }

    /// Reads the file at `path` into `buffer`, and decodes only its header.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and [`Error::Image`] if it does not start as an image
    /// does or has too many pixels. A large file is refused for those before it is read.
    pub fn open<'a>(
        &self,
        path: impl AsRef<Path>,
        buffer: &'a mut FileBuffer,
    ) -> Result<EncodedImage<'a>, Error> {
        let path = path.as_ref();
        let bytes = buffer.read(path, self.max_pixels)?;
        self.open_bytes(bytes).map_err(|cause| cause.in_file(path))
    }

    /// Decodes only the header in the bytes of a file.
    ///
    /// # Errors
    /// If they do not start as an image does, or it has too many pixels.
    pub fn open_bytes<'a>(&self, bytes: &'a [u8]) -> Result<EncodedImage<'a>, DecodeError> {
        let header = self.as_displayed(Header::read(&mut Cursor::new(bytes))?);
        header.check_pixels(self.max_pixels)?;
        Ok(EncodedImage { bytes, header, color: self.color, keep_gray: self.keep_gray })
    }

    /// Reads no more of the file at `path` than its header needs, however many pixels it has.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and [`Error::Image`] if it does not start as an image
    /// does.
    pub fn read_header(&self, path: impl AsRef<Path>) -> Result<Header, Error> {
        file::read_header(path.as_ref()).map(|header| self.as_displayed(header))
    }

    /// Holds `pixels` that are already decoded to the same limit as a file.
    ///
    /// # Errors
    /// If there are too many.
    pub fn check_pixels(&self, pixels: &ArrayView3<'_, u8>) -> Result<(), DecodeError> {
        header::check_pixels(pixels.dim().1, pixels.dim().0, self.max_pixels)
    }

    /// Copies `pixels` that are already decoded. A view may stand for far more memory than it has.
    ///
    /// # Errors
    /// If there are too many, for the limit or for memory.
    pub fn copy_pixels(&self, pixels: &ArrayView3<'_, u8>) -> Result<Array3<u8>, DecodeError> {
        self.check_pixels(pixels)?;
        let (height, width, _) = pixels.dim();
        let bytes = bytemuck::try_zeroed_vec(pixels.len()).ok();
        let copy = bytes.and_then(|bytes| Array3::from_shape_vec(pixels.dim(), bytes).ok());
        let mut copy = copy.ok_or(DecodeError::OutOfMemory { width, height })?;
        copy.assign(pixels);
        Ok(copy)
    }

    fn as_displayed(&self, header: Header) -> Header {
        if self.exif { header } else { header.turned(turn::Turn::NONE) }
    }
}

/// Runs a codec, whose panic on a hostile file must fail that file alone.
fn guarded<T>(codec: impl FnOnce() -> Result<T, DecodeError>) -> Result<T, DecodeError> {
    // All that it can leave half done is a buffer, which the next image starts afresh.
    panic::catch_unwind(AssertUnwindSafe(codec)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("no reason given");
        Err(DecodeError::damaged(format_args!("the decoder panicked: {text}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_codec_is_an_error_that_gives_its_reason() {
        let error = guarded::<()>(|| panic!("row {}\x1b", std::hint::black_box(7))).unwrap_err();
        assert_eq!(error, DecodeError::Damaged("the decoder panicked: row 7\\u{1b}".to_owned()));
    }
}
