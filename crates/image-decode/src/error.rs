//! The errors of reading and decoding an image.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = DecodeError> = std::result::Result<T, E>;

/// Why an image file could not be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot read {path:?}: {cause}")]
    Io { path: PathBuf, cause: io::Error },

    #[error("cannot decode {path:?}: {cause}")]
    Image { path: PathBuf, cause: DecodeError },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// Why bytes could not be decoded as an image.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum DecodeError {
    #[error("it is empty")]
    Empty,

    #[error("it is not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image")]
    UnknownFormat,

    #[error("its format is {format}: convert it to JPEG or PNG")]
    UnsupportedFormat { format: &'static str },

    #[error(
        "its format is {format}, but this program was built without the Cargo feature \
         {feature:?}: enable that, or convert the image to JPEG or PNG"
    )]
    FeatureDisabled { format: &'static str, feature: &'static str },

    #[error("it is cut short")]
    CutShort,

    #[error("it is damaged or uses an unsupported feature ({0})")]
    Damaged(String),

    #[error("its samples are {kind}, which have no known range")]
    UnknownRange { kind: &'static str },

    #[error(
        "it has {channels} channels, but a mask holds one class number for each pixel: save it as \
         a grey or palette PNG"
    )]
    NotAMask { channels: usize },

    #[error("it is {width} wide and {height} high, which is more than max_pixels ({max_pixels})")]
    TooManyPixels { width: usize, height: usize, max_pixels: usize },

    #[error("there is no memory for an image {width} wide and {height} high")]
    OutOfMemory { width: usize, height: usize },
}

impl DecodeError {
    /// The error for a failed allocation. [`with_size`](Self::with_size) fills in the image's size
    /// later.
    pub(crate) const OUT_OF_MEMORY: Self = Self::OutOfMemory { width: 0, height: 0 };

    /// Adds the path of the file that the bytes came from.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Error {
        Error::Image { path: path.into(), cause: self }
    }

    pub(crate) fn with_size(self, (height, width): (usize, usize)) -> Self {
        if self == Self::OUT_OF_MEMORY { Self::OutOfMemory { width, height } } else { self }
    }

    /// Wraps a codec's message. It may quote the file, so control characters are escaped.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        let mut text = String::new();
        for it in cause.to_string().trim().trim_matches('"').chars() {
            if it.is_control() { text.extend(it.escape_default()) } else { text.push(it) }
        }
        Self::Damaged(text)
    }

    /// Converts an I/O error that a codec returned while it was parsing the image's bytes.
    pub(crate) fn from_io(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort,
            io::ErrorKind::OutOfMemory => Self::OUT_OF_MEMORY,
            _ => Self::damaged(cause),
        }
    }

    /// Converts an error from one of the `image` crate's codecs.
    pub(crate) fn from_image(error: image::ImageError) -> Self {
        match error {
            image::ImageError::IoError(cause) => Self::from_io(cause),
            other => Self::damaged(other),
        }
    }
}
