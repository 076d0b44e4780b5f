//! Decodes segmentation masks, whose samples are class numbers rather than colours.

use std::path::Path;

use ndarray::{Array2, Axis};

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Error, Result};
use crate::{EncodedImage, FileBuffer, ImageReader, codec, palette};

/// The numbers that an image file stores, as (height, width).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MaskNumbers {
    /// The indices of a palette image, or the samples of a grey image of up to 8 bits.
    U8(Array2<u8>),
    /// The samples of a 16-bit grey image.
    U16(Array2<u16>),
}

impl MaskNumbers {
    /// The height and the width.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::U8(numbers) => numbers.dim(),
            Self::U16(numbers) => numbers.dim(),
        }
    }
}

impl ImageReader {
    /// Reads the numbers that the file at `path` stores, without applying a palette or scaling
    /// them. Of this reader's settings, only `exif` and `max_pixels` apply.
    ///
    /// # Errors
    /// As [`read`](Self::read), or if the image has several channels.
    pub fn read_mask(&self, path: impl AsRef<Path>) -> Result<MaskNumbers, Error> {
        let path = path.as_ref();
        to_numbers(self.open(path, &mut FileBuffer::default())?).map_err(|it| it.in_file(path))
    }

    /// As [`read_mask`](Self::read_mask), from the bytes of a file.
    ///
    /// # Errors
    /// As [`decode`](Self::decode), or if the image has several channels.
    pub fn decode_mask(&self, bytes: &[u8]) -> Result<MaskNumbers> {
        to_numbers(self.open_bytes(bytes)?)
    }
}

fn to_numbers(EncodedImage { bytes, header, .. }: EncodedImage<'_>) -> Result<MaskNumbers> {
    let decode = || {
        let mut buffer = PixelBuffer::default();
        let bits = codec::decode_numbers(bytes, header, &mut buffer)?;
        if bits < 8 {
            palette::unpack_indices(&mut buffer, bits)?;
        }
        header.orientation.apply(&mut buffer)?;
        if bits <= 8 {
            return Ok(MaskNumbers::U8(buffer.into_array().index_axis_move(Axis(2), 0)));
        }
        let wide = buffer.view().map_axis(Axis(2), |it| u16::from_be_bytes([it[0], it[1]]));
        Ok(MaskNumbers::U16(wide))
    };
    decode().map_err(|error: DecodeError| error.with_size(header.stored))
}
