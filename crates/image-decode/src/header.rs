//! What is known about an image before its pixels are decoded.

use crate::format::Format;
use crate::orientation::Orientation;

/// An image's format, and its size as it is displayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    format: Format,
    /// The height and the width before the orientation is applied.
    pub(crate) stored: (usize, usize),
    pub(crate) orientation: Orientation,
}

impl Header {
    pub(crate) fn new(format: Format, width: u32, height: u32) -> Self {
        let stored = (height as usize, width as usize);
        Self { format, stored, orientation: Orientation::default() }
    }

    pub(crate) fn oriented(self, orientation: Option<Orientation>) -> Self {
        Self { orientation: orientation.unwrap_or_default(), ..self }
    }

    /// The format, as detected from the file's content.
    pub const fn format(&self) -> Format {
        self.format
    }

    /// The height in pixels after the EXIF orientation is applied. It is at least 1.
    pub const fn height(&self) -> usize {
        self.orientation.displayed(self.stored).0
    }

    /// The width in pixels after the EXIF orientation is applied. It is at least 1.
    pub const fn width(&self) -> usize {
        self.orientation.displayed(self.stored).1
    }

    /// The displayed width over the displayed height.
    pub const fn aspect_ratio(&self) -> f64 {
        self.width() as f64 / self.height() as f64
    }
}
