//! WebP through libwebp, which decodes lossy files over twice as fast as `image-webp`.

use std::io::Cursor;

use libwebp_sys::{WebPDecodeRGBAInto, WebPDecodeRGBInto, WebPGetInfo};

use super::header::Input;
use super::picture::Outcome;
use super::turn::Turn;
use super::{Format, Header, PixelBuffer};
use crate::DecodeError;

/// `RIFF`, the length and `WEBP`.
const SIGNATURE: u64 = 12;

/// The flags of the extended header.
const ANIMATED: u8 = 0x02;
const HAS_EXIF: u8 = 0x08;

pub(super) fn header(input: &mut impl Input) -> Result<Header, DecodeError> {
    // Every kind of WebP gives its size within 30 bytes.
    let start = input.fill_buf().map_err(DecodeError::unread)?;
    let (width, height) =
        size(start).map_err(|it| if start.len() < 30 { DecodeError::CutShort } else { it })?;
    let mut turn = None;
    if flags(start) & HAS_EXIF != 0 {
        turn = find(input, *b"EXIF").and_then(|len| input.exif(len)).ok().flatten();
    }
    Ok(Header::new(Format::WebP, width as u32, height as u32).turned(turn.unwrap_or(Turn::NONE)))
}

fn flags(file: &[u8]) -> u8 {
    if let Some([b'V', b'P', b'8', b'X', _, _, _, _, flags]) = file.get(12..21) {
        *flags
    } else {
        0
    }
}

/// Goes from the start of the file into the first chunk of that `name`, and gives its length.
fn find(input: &mut impl Input, name: [u8; 4]) -> Result<u32, DecodeError> {
    input.pass(SIGNATURE)?;
    loop {
        let (found, len) = (input.array()?, u32::from_le_bytes(input.array()?));
        if found == name {
            return Ok(len);
        } else if !found[0].is_ascii_graphic() {
            return Err(DecodeError::damaged("a chunk has no name"));
        }
        input.pass(u64::from(len).next_multiple_of(2))?;
    }
}

pub(super) fn decode(bytes: &[u8], picture: &mut PixelBuffer) -> Outcome {
    // Its orientation may be in the part that is lost.
    let mut input = Cursor::new(bytes);
    input.pass(4)?;
    if u64::from(u32::from_le_bytes(input.array()?)) + 8 > bytes.len() as u64 {
        return Err(DecodeError::CutShort);
    }
    let (height, width) = picture.size();
    if flags(bytes) & ANIMATED == 0 {
        let channels = if may_have_alpha(bytes) { 4 } else { 3 };
        return decode_into(bytes, picture.pixels(channels)?, width, channels);
    }

    input.set_position(0);
    let len = find(&mut input, *b"ANMF")? as usize;
    let frame =
        bytes[input.position() as usize..].get(..len).and_then(<[u8]>::split_first_chunk::<16>);
    let (place, frame) = frame.ok_or(DecodeError::CutShort)?;
    let [left, top] = [0, 3]
        .map(|at| 2 * u32::from_le_bytes([place[at], place[at + 1], place[at + 2], 0]) as usize);
    let (frame_width, frame_height) = size(frame)?;
    if left + frame_width > width || top + frame_height > height {
        return Err(DecodeError::damaged("its first frame lies outside it"));
    }
    let canvas = picture.pixels(4)?;
    canvas.fill(0);
    decode_into(frame, &mut canvas[(top * width + left) * 4..], width, 4)
}

/// The flag for it is only a hint, so this holds for all but plain lossy pixels.
fn may_have_alpha(file: &[u8]) -> bool {
    let has = |name| find(&mut Cursor::new(file), name).is_ok();
    has(*b"ALPH") || has(*b"VP8L")
}

/// The width and the height, from the start of a file or of a frame.
fn size(start: &[u8]) -> Result<(usize, usize), DecodeError> {
    let (mut width, mut height) = (0, 0);
    #[expect(unsafe_code, reason = "libwebp is written in C")]
    // SAFETY: it reads within the slice, and writes only the two numbers.
    let is_known =
        unsafe { WebPGetInfo(start.as_ptr(), start.len(), &raw mut width, &raw mut height) };
    match is_known {
        0 => Err(DecodeError::damaged("its header is malformed")),
        _ => Ok((width as usize, height as usize)),
    }
}

/// Writes into rows that are `width` pixels apart.
fn decode_into(bytes: &[u8], pixels: &mut [u8], width: usize, channels: usize) -> Outcome {
    let decode = if channels == 4 { WebPDecodeRGBAInto } else { WebPDecodeRGBInto };
    let stride = (width * channels) as i32;
    #[expect(unsafe_code, reason = "libwebp is written in C")]
    // SAFETY: it reads within the one slice, and fails unless all the rows fit into the other.
    let written =
        unsafe { decode(bytes.as_ptr(), bytes.len(), pixels.as_mut_ptr(), pixels.len(), stride) };
    if written.is_null() { Err(DecodeError::damaged("its pixels are malformed")) } else { Ok(()) }
}
