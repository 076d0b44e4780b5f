use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::{ImageDecoder, ImageError};

use super::header::Input;
use super::picture::Outcome;
use super::{Format, Header, PixelBuffer};
use crate::DecodeError;

/// Where the header says how pixels are stored, unless it is of the short kind that OS/2 had.
const HEADER_LEN: usize = 14;
const BITS: usize = 28;
const COMPRESSION: usize = 30;
const GREEN_MASK: usize = 58;

pub(super) fn header(input: &mut impl Input) -> Result<Header, DecodeError> {
    let (width, height) = BmpDecoder::new(input).map_err(explain)?.dimensions();
    Ok(Header::new(Format::Bmp, width, height))
}

pub(super) fn decode(bytes: &[u8], picture: &mut PixelBuffer) -> Outcome {
    let decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(explain)?;
    let pixels = picture.pixels(decoder.color_type().channel_count().into())?;
    let is_opaque = !decoder.color_type().has_alpha();
    decoder.read_image(pixels).map_err(explain)?;

    let field = |at: usize| bytes.get(at..at + 2).map(|it| u16::from_le_bytes([it[0], it[1]]));
    if is_opaque && field(HEADER_LEN) >= Some(40) && field(BITS) == Some(16) {
        // `image` rounds 5 or 6 bits to the nearest level, and Pillow rounds them down.
        let widen =
            |level: u8, bits: u8| (u16::from(level >> (8 - bits)) * 255 / ((1 << bits) - 1)) as u8;
        let green_bits = match (field(COMPRESSION), field(GREEN_MASK)) {
            (Some(0), _) | (_, Some(0x03e0)) => 5,
            (_, Some(0x07e0)) => 6,
            _ => return Ok(()),
        };
        picture
            .map(|[red, green, blue]| [widen(red, 5), widen(green, green_bits), widen(blue, 5)])?;
    }
    Ok(())
}

fn explain(error: ImageError) -> DecodeError {
    match error {
        ImageError::IoError(cause) => DecodeError::unread(cause),
        other => DecodeError::damaged(other),
    }
}
