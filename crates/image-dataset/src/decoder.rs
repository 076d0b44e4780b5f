//! Reads and decodes a sample's image. [`Check`](crate::Check) and the loader share this code, so
//! that they reject the same images with the same errors.

use std::path::Path;

use image_decode::{DecodeError, FileBuffer, Header, ImageReader, PixelBuffer};
use ndarray::ArrayView3;

use crate::{Error, Member};

/// An image's header, and its pixels as (height, width, channels).
type Decoded<'a> = (Header, ArrayView3<'a, u8>);

/// Decodes one image after another, reusing the same buffers. Each worker thread has its own.
#[derive(Debug, Default)]
pub struct SampleDecoder {
    file: FileBuffer,
    pixels: PixelBuffer,
}

impl SampleDecoder {
    /// Reads and decodes the file at `path`.
    ///
    /// # Errors
    /// If the file cannot be read or decoded. The error names it.
    pub fn file(&mut self, path: &Path, reader: &ImageReader) -> Result<Decoded<'_>, Error> {
        let image = reader.open(path, &mut self.file)?;
        let pixels = image.decode(&mut self.pixels).map_err(|cause| cause.in_file(path))?;
        Ok((image.header(), pixels))
    }

    /// Reads and decodes a member of an archive.
    ///
    /// # Errors
    /// If the member cannot be read or decoded. The error names it.
    pub fn member(
        &mut self,
        member: Member<'_>,
        reader: &ImageReader,
    ) -> Result<Decoded<'_>, Error> {
        let bytes = member.read_for(reader)?;
        Ok(self.bytes(&bytes, reader).map_err(|cause| cause.in_file(member.path()))?)
    }

    /// Decodes the contents of an image file.
    ///
    /// # Errors
    /// If they are not a whole image, or it has too many pixels.
    pub fn bytes(
        &mut self,
        bytes: &[u8],
        reader: &ImageReader,
    ) -> Result<Decoded<'_>, DecodeError> {
        let image = reader.open_bytes(bytes)?;
        Ok((image.header(), image.decode(&mut self.pixels)?))
    }
}
