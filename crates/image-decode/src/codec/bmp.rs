use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::bmp::BmpDecoder;

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::mask::check_channels;
use crate::render::Samples;

/// The offsets of header fields. OS/2's short header has only the first.
const HEADER_LEN: usize = 14;
const BITS: usize = 28;
const COMPRESSION: usize = 30;
const GREEN_MASK: usize = 58;

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    let (width, height) = BmpDecoder::new(input).map_err(DecodeError::from_image)?.dimensions();
    Ok(Header::new(Format::Bmp, width, height))
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(DecodeError::from_image)?;
    let pixels = buffer.allocate(decoder.color_type().channel_count().into())?;
    let is_opaque = !decoder.color_type().has_alpha();
    decoder.read_image(pixels).map_err(DecodeError::from_image)?;

    let field = |at: usize| bytes.get(at..at + 2).map(|it| u16::from_le_bytes([it[0], it[1]]));
    if is_opaque && field(HEADER_LEN) >= Some(40) && field(BITS) == Some(16) {
        // `image` rounds 5 or 6 bits to the nearest level, and Pillow rounds them down.
        let widen =
            |level: u8, bits: u8| (u16::from(level >> (8 - bits)) * 255 / ((1 << bits) - 1)) as u8;
        let green_bits = match (field(COMPRESSION), field(GREEN_MASK)) {
            (Some(0), _) | (_, Some(0x03e0)) => 5,
            (_, Some(0x07e0)) => 6,
            _ => return Ok(Samples::Direct),
        };
        buffer
            .map(|[red, green, blue]| [widen(red, 5), widen(green, green_bits), widen(blue, 5)])?;
    }
    Ok(Samples::Direct)
}

pub(super) fn decode_numbers(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<u8> {
    let mut decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(DecodeError::from_image)?;
    decoder.set_indexed_color(decoder.get_palette().is_some());
    check_channels(decoder.color_type().channel_count().into())?;
    decoder.read_image(buffer.allocate(1)?).map_err(DecodeError::from_image)?;
    Ok(8)
}
