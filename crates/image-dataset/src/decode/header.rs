//! What the start of a file says, read alike from memory and from a disk.

use std::io::{BufRead, Read, Seek};

use super::turn::Turn;
use super::{Format, bmp, gif, guarded, jpeg, png, tiff, webp};
use crate::DecodeError;

/// An image's format, and its size as it is displayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    format: Format,
    /// Height and width, before the turn.
    pub(super) stored: (usize, usize),
    pub(super) turn: Turn,
}

impl Header {
    pub(super) const fn new(format: Format, width: u32, height: u32) -> Self {
        Self { format, stored: (height as usize, width as usize), turn: Turn::NONE }
    }

    pub(super) const fn turned(self, turn: Turn) -> Self {
        Self { turn, ..self }
    }

    pub(super) fn read(input: &mut impl Input) -> Result<Self, DecodeError> {
        let format = Format::of(input.fill_buf().map_err(DecodeError::unread)?)?;
        let header = guarded(|| match format {
            Format::Jpeg => jpeg::header(input),
            Format::Png => png::header(input),
            Format::WebP => webp::header(input),
            Format::Tiff => tiff::header(input),
            Format::Bmp => bmp::header(input),
            Format::Gif => gif::header(input),
        })?;
        match header.stored {
            (0, _) | (_, 0) => Err(DecodeError::damaged("it has no pixels")),
            _ => Ok(header),
        }
    }

    pub(super) fn check_pixels(&self, max_pixels: usize) -> Result<(), DecodeError> {
        check_pixels(self.width(), self.height(), max_pixels)
    }

    /// The format, as told by the content.
    pub const fn format(&self) -> Format {
        self.format
    }

    /// How many rows are displayed: at least one.
    pub const fn height(&self) -> usize {
        self.turn.size(self.stored).0
    }

    /// How many columns are displayed: at least one.
    pub const fn width(&self) -> usize {
        self.turn.size(self.stored).1
    }

    /// The displayed width over the displayed height.
    pub const fn aspect_ratio(&self) -> f64 {
        self.width() as f64 / self.height() as f64
    }
}

pub(super) const fn check_pixels(
    width: usize,
    height: usize,
    max_pixels: usize,
) -> Result<(), DecodeError> {
    if width.saturating_mul(height) > max_pixels {
        return Err(DecodeError::TooManyPixels { width, height, max_pixels });
    }
    Ok(())
}

/// A file, with the steps that the formats' headers are read in.
pub(super) trait Input: BufRead + Seek + Sized {
    fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map_err(DecodeError::unread)?;
        Ok(bytes)
    }

    fn pass(&mut self, len: u64) -> Result<(), DecodeError> {
        self.seek_relative(len as i64).map_err(DecodeError::unread)
    }

    /// Passes the next `len` bytes, and gives the turn that they ask for if they are EXIF data.
    fn exif(&mut self, len: u32) -> Result<Option<Turn>, DecodeError> {
        if let Some(exif) = self.fill_buf().map_err(DecodeError::unread)?.get(..len as usize) {
            let turn = Turn::from_exif(exif);
            self.consume(len as usize);
            return Ok(turn);
        }
        let mut exif = Vec::new();
        Read::take(self, len.into()).read_to_end(&mut exif).map_err(DecodeError::unread)?;
        Ok(Turn::from_exif(&exif))
    }
}

impl<T: BufRead + Seek> Input for T {}
