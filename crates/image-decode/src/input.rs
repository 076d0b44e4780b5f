//! Helpers for parsing image headers from memory or from a file.

use std::io::{BufRead, Read, Seek};

use crate::error::{DecodeError, Result};
use crate::orientation::Orientation;

/// A seekable source of an image's bytes, with the small reads that header parsers need.
pub(crate) trait Input: BufRead + Seek + Sized {
    fn read_bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map_err(DecodeError::from_io)?;
        Ok(bytes)
    }

    fn skip(&mut self, len: u64) -> Result<()> {
        self.seek_relative(len as i64).map_err(DecodeError::from_io)
    }

    /// Consumes the next `len` bytes. If they are an EXIF block with an orientation, returns that.
    fn read_exif(&mut self, len: u32) -> Result<Option<Orientation>> {
        if let Some(exif) = self.fill_buf().map_err(DecodeError::from_io)?.get(..len as usize) {
            let orientation = Orientation::from_exif(exif);
            self.consume(len as usize);
            return Ok(orientation);
        }
        let mut exif = Vec::new();
        let read = self.take(len.into()).read_to_end(&mut exif).map_err(DecodeError::from_io)?;
        if read < len as usize {
            Err(DecodeError::CutShort)
        } else {
            Ok(Orientation::from_exif(&exif))
        }
    }
}

impl<T: BufRead + Seek> Input for T {}
