//! Decodes PNG with the `png` crate, and finds its EXIF orientation.

use std::io::Cursor;

use png::{ColorType, Decoder, DecodingError, Info, Reader, Transformations};

use super::check_channels;
use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::orientation::Orientation;
use crate::palette::Palette;
use crate::render::Samples;

/// Deflate's highest possible compression ratio.
const MAX_COMPRESSION: usize = 1032;

/// The length of the checksum that follows a chunk's data.
const CRC_LEN: u64 = 4;

/// The first column, the first row and the row step of each pass of an interlaced image.
const ADAM7: [(u32, u32, u32); 7] =
    [(0, 0, 8), (4, 0, 8), (0, 4, 8), (2, 0, 4), (0, 2, 4), (1, 0, 2), (0, 1, 2)];

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    input.skip(8)?;
    let (13, [b'I', b'H', b'D', b'R']) = next_chunk(input)? else {
        return Err(DecodeError::damaged("it does not start with a header"));
    };
    let width = u32::from_be_bytes(input.read_bytes()?);
    let height = u32::from_be_bytes(input.read_bytes()?);
    input.skip(5 + CRC_LEN)?;
    Ok(Header::new(Format::Png, width, height).oriented(find_orientation(input)?))
}

/// Reads a chunk's length and type.
fn next_chunk(input: &mut impl Input) -> Result<(u32, [u8; 4])> {
    let [length @ .., a, b, c, d] = input.read_bytes::<8>()?;
    Ok((u32::from_be_bytes(length), [a, b, c, d]))
}

/// Looks for an `eXIf` chunk. It may follow the pixels, so this visits the header of every chunk,
/// and seeks over their data.
fn find_orientation(input: &mut impl Input) -> Result<Option<Orientation>> {
    while let Ok((len, name)) = next_chunk(input)
        && &name != b"IEND"
        && name[0].is_ascii_alphabetic()
    {
        if &name == b"eXIf" {
            return input.read_exif(len);
        }
        input.skip(u64::from(len) + CRC_LEN)?;
    }
    Ok(None)
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let mut reader = open(bytes, Transformations::normalize_to_color8())?;
    read_pixels(&mut reader, bytes, buffer)?;
    let info = reader.info();
    Ok(if is_indexed(info) { Samples::Indexed(palette(info)?) } else { Samples::Direct })
}

pub(super) fn decode_numbers(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<u8> {
    let mut reader = open(bytes, Transformations::IDENTITY)?;
    check_channels(reader.info().color_type.samples())?;
    read_pixels(&mut reader, bytes, buffer)?;
    Ok(reader.info().bit_depth as u8)
}

fn read_pixels(
    reader: &mut Reader<Cursor<&[u8]>>,
    bytes: &[u8],
    buffer: &mut PixelBuffer,
) -> Result<()> {
    let (color, bits) = reader.output_color_type();
    let pixels = buffer.allocate(color.samples() * (bits as usize).div_ceil(8))?;
    if reader.info().interlaced && (reader.info().bit_depth as u8) < 8 {
        // Each interlacing pass ORs its bits into the buffer, so that must start as zeros.
        pixels.fill(0);
    }
    match reader.next_frame(pixels).map_err(convert_error) {
        Ok(frame) => buffer.check_size(frame.width as usize, frame.height as usize),
        // `next_frame` also fails if the file ends just after the last row, which we accept.
        Err(DecodeError::CutShort) => check_all_rows(bytes),
        Err(error) => Err(error),
    }
}

/// Starts decoding. The `transformations` are applied unless the image [is indexed](is_indexed).
fn open(bytes: &[u8], transformations: Transformations) -> Result<Reader<Cursor<&[u8]>>> {
    // The crate's default memory limit would refuse very long rows. `max_pixels` already bounds
    // them.
    let limits = png::Limits { bytes: usize::MAX };
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().map_err(convert_error)?;
    if info.raw_row_length().saturating_mul(info.height as usize) / MAX_COMPRESSION > bytes.len() {
        return Err(DecodeError::CutShort);
    }
    if !is_indexed(info) {
        decoder.set_transformations(transformations);
    }
    decoder.read_info().map_err(convert_error)
}

/// Decodes the rows one at a time, to check that a file without its ending still has them all.
fn check_all_rows(bytes: &[u8]) -> Result<()> {
    let mut reader = open(bytes, Transformations::IDENTITY)?;
    let &Info { width, height, interlaced, .. } = reader.info();
    let passes = if interlaced { &ADAM7[..] } else { &[(0, 0, 1)] };
    let passes = passes.iter().filter(|&&(left, ..)| left < width);
    let mut rows = passes.flat_map(|&(_, top, step)| (top..height).step_by(step as usize));
    rows.try_for_each(|_| {
        reader.next_row().map_err(convert_error)?.map(drop).ok_or(DecodeError::CutShort)
    })
}

/// Whether the samples are expanded by our [`Palette`] rather than by the `png` crate, which is
/// slow on packed greys, and would give a grey palette three channels.
fn is_indexed(info: &Info<'_>) -> bool {
    info.color_type == ColorType::Indexed || (info.bit_depth as u8) < 8
}

fn palette(info: &Info<'_>) -> Result<Box<Palette>> {
    let transparency = info.trns.as_deref().unwrap_or_default();
    if info.color_type == ColorType::Grayscale {
        let mut palette = Palette::grayscale(info.bit_depth as u8);
        if let Some(&clear) = transparency.last() {
            // The standard says to ignore bits past the image's depth.
            palette.alphas[usize::from(clear) % (1 << info.bit_depth as u8)] = 0;
        }
        return Ok(palette);
    }
    let colors = info.palette.as_ref().ok_or_else(|| DecodeError::damaged("it has no palette"))?;
    let mut palette = Palette::new(info.bit_depth as u8, colors.as_chunks().0.iter().copied());
    palette.alphas.iter_mut().zip(transparency).for_each(|(entry, &alpha)| *entry = alpha);
    Ok(palette)
}

fn convert_error(error: DecodingError) -> DecodeError {
    match error {
        DecodingError::IoError(cause) => DecodeError::from_io(cause),
        other => DecodeError::damaged(other),
    }
}
