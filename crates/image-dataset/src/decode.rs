//! From a file's bytes to the picture as it is displayed.

mod jpeg;
mod picture;
mod png;
mod scans;

use std::fs;
use std::panic;
use std::path::Path;

use image::ImageFormat;
use image::metadata::Orientation;
use ndarray::Array3;
use serde::{Deserialize, Serialize};

use crate::{DecodeError, Error};
use picture::Picture;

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

/// Decodes JPEG and PNG images, told apart by content, to 8-bit arrays of height, width and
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
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|cause| Error::Io { path: path.to_owned(), cause })?;
        self.decode(&bytes).map_err(|cause| Error::Image { path: path.to_owned(), cause })
    }

    /// Decodes the bytes of a file.
    ///
    /// # Errors
    /// If they are no whole JPEG or PNG image, or one with too many pixels.
    pub fn decode(&self, bytes: &[u8]) -> Result<Array3<u8>, DecodeError> {
        let decode = match image::guess_format(bytes) {
            Ok(ImageFormat::Jpeg) => jpeg::decode,
            Ok(ImageFormat::Png) => png::decode,
            Ok(other) => {
                return Err(DecodeError::UnsupportedFormat {
                    format: format!("{other:?}").to_uppercase(),
                });
            }
            Err(_) if bytes.is_empty() => return Err(DecodeError::Empty),
            Err(_) => return Err(DecodeError::UnknownFormat),
        };
        let (mut picture, exif) = panic::catch_unwind(|| decode(bytes, self.max_pixels))
            .unwrap_or_else(|_| Err(DecodeError::Damaged("the decoder panicked".to_owned())))?;
        if let Some(orientation) =
            exif.filter(|_| self.exif).and_then(|it| Orientation::from_exif_chunk(&it))
        {
            picture.turn(orientation)?;
        }
        picture.convert(self.color, self.keep_gray)?;
        Ok(picture.into_array())
    }
}

/// What a format's decoder gives: the picture as stored, and the file's EXIF data.
type Decoded = (Picture, Option<Vec<u8>>);
