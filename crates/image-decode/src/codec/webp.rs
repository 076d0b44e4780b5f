//! Decodes WebP with libwebp, which is over twice as fast on lossy files as the `image-webp` crate.

use std::hint::black_box;
use std::io::Cursor;

use libwebp_sys::WEBP_CSP_MODE::{MODE_RGB, MODE_RGBA};
use libwebp_sys::{VP8StatusCode, WebPDecode, WebPDecoderConfig, WebPGetInfo, WebPRGBABuffer};

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::memory;
use crate::render::Samples;

/// The length of the file's signature: `RIFF`, a size and `WEBP`.
const SIGNATURE: u64 = 12;

/// Bits in the flags of the extended (`VP8X`) header.
const ANIMATED: u8 = 0x02;
const HAS_EXIF: u8 = 0x08;

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    // Every kind of WebP gives its size within 30 bytes.
    let start = input.fill_buf().map_err(DecodeError::from_io)?;
    let (width, height) =
        size(start).map_err(|it| if start.len() < 30 { DecodeError::CutShort } else { it })?;
    let mut orientation = None;
    if flags(start) & HAS_EXIF != 0 {
        orientation = find(input, *b"EXIF").and_then(|len| input.read_exif(len)).ok().flatten();
    }
    Ok(Header::new(Format::WebP, width as u32, height as u32).oriented(orientation))
}

/// The flags of the extended header, or 0 if the file has none.
fn flags(file: &[u8]) -> u8 {
    if let Some([b'V', b'P', b'8', b'X', _, _, _, _, flags]) = file.get(12..21) {
        *flags
    } else {
        0
    }
}

/// Seeks from the start of the file to the data of the first chunk called `name`, and returns its
/// length.
fn find(input: &mut impl Input, name: [u8; 4]) -> Result<u32> {
    input.skip(SIGNATURE)?;
    loop {
        let (found, len) = (input.read_bytes()?, u32::from_le_bytes(input.read_bytes()?));
        if found == name {
            return Ok(len);
        } else if !found[0].is_ascii_graphic() {
            return Err(DecodeError::damaged("a chunk has no name"));
        }
        input.skip(u64::from(len).next_multiple_of(2))?;
    }
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    // EXIF comes after the pixels, so a truncated file may have lost its orientation.
    let mut input = Cursor::new(bytes);
    input.skip(4)?;
    if u64::from(u32::from_le_bytes(input.read_bytes()?)) + 8 > bytes.len() as u64 {
        return Err(DecodeError::CutShort);
    }
    let (height, width) = buffer.size;
    if flags(bytes) & ANIMATED == 0 {
        let channels = if may_have_alpha(bytes) { 4 } else { 3 };
        return decode_into(bytes, buffer.allocate(channels)?, width, channels);
    }

    input.set_position(0);
    let len = find(&mut input, *b"ANMF")? as usize;
    let frame =
        bytes[input.position() as usize..].get(..len).and_then(<[u8]>::split_first_chunk::<16>);
    let (position, frame) = frame.ok_or(DecodeError::CutShort)?;
    let [left, top] = [0, 3].map(|at| {
        2 * u32::from_le_bytes([position[at], position[at + 1], position[at + 2], 0]) as usize
    });
    let (frame_width, frame_height) = size(frame)?;
    if left + frame_width > width || top + frame_height > height {
        return Err(DecodeError::damaged("its first frame extends past its canvas"));
    }
    let canvas = buffer.allocate(4)?;
    canvas.fill(0);
    decode_into(frame, &mut canvas[(top * width + left) * 4..], width, 4)
}

/// Whether the image could have alpha. The header's alpha flag is only a hint, so this looks for an
/// alpha chunk or a lossless bitstream instead.
fn may_have_alpha(file: &[u8]) -> bool {
    let has = |name| find(&mut Cursor::new(file), name).is_ok();
    has(*b"ALPH") || has(*b"VP8L")
}

/// Reads the width and the height from the start of a file or of a frame.
fn size(start: &[u8]) -> Result<(usize, usize)> {
    let (mut width, mut height) = (0, 0);
    #[expect(unsafe_code, reason = "libwebp is written in C")]
    // SAFETY: libwebp reads within the slice, and writes only the two numbers.
    let is_known =
        unsafe { WebPGetInfo(start.as_ptr(), start.len(), &raw mut width, &raw mut height) };
    match is_known {
        0 => Err(DecodeError::damaged("its header is malformed")),
        _ => Ok((width as usize, height as usize)),
    }
}

/// Decodes into `pixels`, whose rows are `width` pixels apart. It uses libwebp's advanced API,
/// because the simple one does not distinguish a lack of memory from a damaged file.
fn decode_into(bytes: &[u8], pixels: &mut [u8], width: usize, channels: usize) -> Result<Samples> {
    let mut config = WebPDecoderConfig::new().expect("libwebp is built with its own headers");
    config.output.colorspace = if channels == 4 { MODE_RGBA } else { MODE_RGB };
    config.output.is_external_memory = 1;
    let stride = (width * channels) as i32;
    config.output.u.RGBA = WebPRGBABuffer { rgba: pixels.as_mut_ptr(), stride, size: pixels.len() };
    #[expect(unsafe_code, reason = "libwebp is written in C")]
    // SAFETY: libwebp reads within `bytes`, and fails unless all the rows fit into `pixels`.
    let mut decode = || unsafe { WebPDecode(bytes.as_ptr(), bytes.len(), &raw mut config) };
    let mut status = decode();
    if status == VP8StatusCode::VP8_STATUS_OUT_OF_MEMORY {
        // libwebp gives this status for a damaged alpha plane too. The file is at fault if there is
        // more free memory than decoding can need, and a second attempt still fails.
        let enough = pixels.len().saturating_mul(3).saturating_add(1 << 24);
        black_box(memory::allocate(&mut Vec::new(), enough)?);
        status = decode();
    }
    match status {
        VP8StatusCode::VP8_STATUS_OK => Ok(Samples::Direct),
        _ => Err(DecodeError::damaged("its pixels are malformed")),
    }
}
