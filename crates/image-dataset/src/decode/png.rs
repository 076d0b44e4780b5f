use std::io::{self, Cursor, SeekFrom};

use png::{ColorType, Decoder, DecodingError, Info, Transformations};

use super::header::Input;
use super::levels::{self, Palette};
use super::picture::Outcome;
use super::turn::Turn;
use super::{Format, Header, PixelBuffer};
use crate::DecodeError;

/// Deflate cannot pack more bytes than this into one.
const MAX_COMPRESSION: usize = 1032;

/// The bytes before a chunk's data, and those of the checksum after it.
const HEAD: u64 = 8;
const CRC: u64 = 4;

pub(super) fn header(input: &mut impl Input) -> Result<Header, DecodeError> {
    input.pass(8)?;
    let (13, [b'I', b'H', b'D', b'R']) = next_chunk(input)? else {
        return Err(DecodeError::damaged("it does not start with a header"));
    };
    let (width, height) = (u32::from_be_bytes(input.array()?), u32::from_be_bytes(input.array()?));
    input.pass(5 + CRC)?;
    // Decoding will find a cut in the rest.
    let turn = find_turn(input).ok().flatten().unwrap_or(Turn::NONE);
    Ok(Header::new(Format::Png, width, height).turned(turn))
}

fn next_chunk(input: &mut impl Input) -> Result<(u32, [u8; 4]), DecodeError> {
    Ok((u32::from_be_bytes(input.array()?), input.array()?))
}

/// EXIF may come after the pixels.
fn find_turn(input: &mut impl Input) -> Result<Option<Turn>, DecodeError> {
    let mut pixel_chunks = 0_u64;
    loop {
        let (len, name) = next_chunk(input)?;
        match &name {
            b"eXIf" => return input.exif(len),
            _ if &name == b"IEND" || !name[0].is_ascii_alphabetic() => return Ok(None),
            b"IDAT" => {
                pixel_chunks += 1;
                if pixel_chunks == 2 {
                    leap(input, len).map_err(DecodeError::unread)?;
                }
            }
            _ => {}
        }
        input.pass(u64::from(len) + CRC)?;
    }
}

/// Goes from a chunk of pixels into a like one near the end, if there is one. Encoders give them
/// all one length and nothing may stand between them, so this spares a read for each.
fn leap(input: &mut impl Input, len: u32) -> io::Result<()> {
    let (start, end) = (input.stream_position()?, input.seek(SeekFrom::End(0))?);
    let step = HEAD + u64::from(len) + CRC;
    let steps = (end.saturating_sub(start) / step).saturating_sub(2);
    input.seek(SeekFrom::Start(start + steps * step - HEAD))?;
    if next_chunk(input) != Ok((len, *b"IDAT")) {
        input.seek(SeekFrom::Start(start))?;
    }
    Ok(())
}

pub(super) fn decode(bytes: &[u8], picture: &mut PixelBuffer) -> Outcome {
    // The default would refuse long rows, which the limit on pixels has already bounded.
    let limits = png::Limits { bytes: usize::MAX };
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().map_err(explain)?;
    let (height, width) = picture.size();
    if (width * height).saturating_mul(info.bits_per_pixel()) / 8 / MAX_COMPRESSION > bytes.len() {
        return Err(DecodeError::CutShort);
    }
    // `png` would expand few greys slowly, and a grey palette to three channels.
    let bits = info.bit_depth as u8;
    let is_indexed = info.color_type == ColorType::Indexed || bits < 8;
    if !is_indexed {
        decoder.set_transformations(Transformations::normalize_to_color8());
    }

    let mut reader = decoder.read_info().map_err(explain)?;
    let pixels = picture.pixels(reader.output_color_type().0.samples())?;
    if bits < 8 && reader.info().interlaced {
        // Each pass adds its bits to whatever is there.
        pixels.fill(0);
    }
    let frame = reader.next_frame(pixels).map_err(explain)?;
    picture.confirm_size(frame.width as usize, frame.height as usize)?;
    reader.finish().map_err(explain)?;
    if is_indexed { levels::expand(picture, bits, &palette(reader.info())?) } else { Ok(()) }
}

fn palette(info: &Info<'_>) -> Result<Palette, DecodeError> {
    let transparency = info.trns.as_deref().unwrap_or_default();
    if info.color_type == ColorType::Grayscale {
        let mut ramp = Palette::ramp(info.bit_depth as u8);
        transparency.last().inspect(|&&clear| ramp.set_alpha(clear, 0));
        return Ok(ramp);
    }
    let colors =
        info.palette.as_deref().ok_or_else(|| DecodeError::damaged("it has no palette"))?;
    let mut palette = Palette::new(colors.as_chunks().0.iter().copied());
    (0..=255).zip(transparency).for_each(|(index, &alpha)| palette.set_alpha(index, alpha));
    Ok(palette)
}

fn explain(error: DecodingError) -> DecodeError {
    match error {
        DecodingError::IoError(cause) => DecodeError::unread(cause),
        other => DecodeError::damaged(other),
    }
}
