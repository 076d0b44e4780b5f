//! Detects an image's format from its magic bytes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{DecodeError, Result};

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
    /// Netpbm's PBM, PGM and PPM.
    Pnm,
}

impl Format {
    /// Detects the format from the signature at the `start` of a file.
    pub(crate) fn detect(start: &[u8]) -> Result<Self> {
        let has = |at: usize, signature: &[u8]| {
            start.get(at..).is_some_and(|it| it.starts_with(signature))
        };
        let unsupported = |format| Err(DecodeError::UnsupportedFormat { format });
        match start {
            [] => Err(DecodeError::Empty),
            [0xff, 0xd8, 0xff, ..] => Ok(Self::Jpeg),
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            _ if has(0, b"RIFF") && has(8, b"WEBP") => Ok(Self::WebP),
            _ if has(0, b"GIF87a") || has(0, b"GIF89a") => Ok(Self::Gif),
            // A text file can start with `BM` too, so also check that the high bytes of the header
            // length are zero.
            _ if has(0, b"BM") && has(15, &[0; 3]) => Ok(Self::Bmp),
            _ if has(4, b"ftypavi") => unsupported("AVIF"),
            _ if has(4, b"ftyphe") || has(4, b"ftypmif1") => unsupported("HEIC"),
            _ if has(0, b"\xff\x0a") || has(4, b"JXL ") => unsupported("JPEG XL"),
            _ if has(0, b"\xff\x4f\xff\x51") || has(4, b"jP  ") => unsupported("JPEG 2000"),
            [b'P', b'1'..=b'6', next, ..] if next.is_ascii_whitespace() => Ok(Self::Pnm),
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
            Self::Pnm => "PNM",
        })
    }
}
