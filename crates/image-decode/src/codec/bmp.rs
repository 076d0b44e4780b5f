//! Decodes BMP with the `image` crate, and corrects its 16-bit colours to match Pillow.

use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::bmp::BmpDecoder;

use super::check_channels;
use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::render::Samples;

/// The byte offsets of header fields. The short OS/2 header has only the first two.
const PIXELS_START: usize = 10;
const HEADER_LEN: usize = 14;
const BITS: usize = 28;
const COMPRESSION: usize = 30;
const GREEN_MASK: usize = 58;

/// The length of the OS/2 header, whose palette has three bytes for each colour instead of four.
const SHORT_HEADER_LEN: usize = 12;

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
        // When it widens 5 or 6 bits to 8, the `image` crate rounds to nearest, and Pillow rounds
        // down.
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

/// Decodes the palette indices of a mask. The `image` crate exposes them only for uncompressed
/// 8-bit files, so this decodes a copy whose palette maps each index to the grey of the same value.
pub(super) fn decode_numbers(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<u8> {
    let decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(DecodeError::from_image)?;
    if decoder.get_palette().is_none() {
        check_channels(decoder.color_type().channel_count().into())?;
    }
    let mut copy = bytes.to_vec();
    number_palette(&mut copy).ok_or_else(|| DecodeError::damaged("its palette is misplaced"))?;
    decode(&copy, buffer)?;
    buffer.map(|[index, _, _]| [index])?;
    Ok(8)
}

/// Overwrites each colour of a file's palette with its own index. The palette lies between the
/// header and the pixels.
fn number_palette(bytes: &mut [u8]) -> Option<()> {
    let field = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (header_len, pixels_start) = (field(HEADER_LEN)?, field(PIXELS_START)?);
    let color_len = if header_len == SHORT_HEADER_LEN { 3 } else { 4 };
    let palette = bytes.get_mut(HEADER_LEN..pixels_start)?.get_mut(header_len..)?;
    for (index, color) in (0..=u8::MAX).zip(palette.chunks_exact_mut(color_len)) {
        color.fill(index);
    }
    Some(())
}
