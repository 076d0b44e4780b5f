use std::fmt;

use serde::{Deserialize, Serialize};

use crate::DecodeError;

/// A format that can be decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Format {
    Jpeg,
    Png,
    WebP,
    Tiff,
    Bmp,
    Gif,
}

impl Format {
    /// Tells the format from the `start` of a file.
    pub(super) fn of(start: &[u8]) -> Result<Self, DecodeError> {
        let has = |at: usize, mark: &[u8]| start.get(at..).is_some_and(|it| it.starts_with(mark));
        let unsupported = |format| Err(DecodeError::UnsupportedFormat { format });
        match start {
            [] => Err(DecodeError::Empty),
            [0xff, 0xd8, 0xff, ..] => Ok(Self::Jpeg),
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            _ if has(0, b"RIFF") && has(8, b"WEBP") => Ok(Self::WebP),
            _ if has(0, b"GIF87a") || has(0, b"GIF89a") => Ok(Self::Gif),
            // Text can start with these two letters, but has no header's length after them.
            _ if has(0, b"BM") && has(15, &[0; 3]) => Ok(Self::Bmp),
            _ if has(4, b"ftypavi") => unsupported("AVIF"),
            _ if has(4, b"ftyphe") || has(4, b"ftypmif1") => unsupported("HEIC"),
            _ if has(0, b"\xff\x0a") || has(4, b"JXL ") => unsupported("JPEG XL"),
            _ if has(0, b"\xff\x4f\xff\x51") || has(4, b"jP  ") => unsupported("JPEG 2000"),
            [b'P', b'1'..=b'7', b' ' | b'\n' | b'\r', ..] => unsupported("Netpbm"),
            _ => Err(DecodeError::UnknownFormat),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::WebP => "WebP",
            Self::Tiff => "TIFF",
            Self::Bmp => "BMP",
            Self::Gif => "GIF",
        })
    }
}
