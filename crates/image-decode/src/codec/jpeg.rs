//! Decodes JPEG with `zune-jpeg`, with extra checks so that a truncated file is always an error.

mod huffman;
mod scans;
mod segments;

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::memory;
use crate::render::Samples;
use segments::{Coding, Segment};

const END_MARKER: &[u8] = b"\xff\xd9";

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    read_frame(input).map(|(header, _)| header)
}

/// Parses the size, the orientation and the coding from the segments before the first scan.
/// `zune-jpeg` would also build its Huffman tables, which is slow for small images.
fn read_frame(input: &mut impl Input) -> Result<(Header, Coding)> {
    let (mut frame, mut orientation) = (None, None);
    loop {
        match segments::next(input)? {
            (Segment::Frame(coding), len @ 5..) => {
                let [_, size @ ..] = input.read_bytes::<5>()?;
                let [height, width] = [0, 2].map(|at| u16::from_be_bytes([size[at], size[at + 1]]));
                frame.get_or_insert((
                    Header::new(Format::Jpeg, width.into(), height.into()),
                    coding,
                ));
                input.skip(u64::from(len) - 5)?;
            }
            (Segment::App1, len) if orientation.is_none() => {
                orientation = input.read_exif(len.into())?;
            }
            (Segment::Scan | Segment::End, _) => {
                let (header, coding) =
                    frame.ok_or_else(|| DecodeError::damaged("it states no size"))?;
                return Ok((header.oriented(orientation), coding));
            }
            (_, len) => input.skip(len.into())?,
        }
    }
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let output = |stored| if stored == ColorSpace::Luma { stored } else { ColorSpace::RGB };
    decode_as(bytes, buffer, output).map(|()| Samples::Direct)
}

/// Decodes to the colour space that `output` picks, given the stored one.
pub(super) fn decode_as(
    bytes: &[u8],
    buffer: &mut PixelBuffer,
    output: fn(ColorSpace) -> ColorSpace,
) -> Result<()> {
    let result = decode_strictly(bytes, buffer, output);
    // A file that seems truncated may lack only its end marker, so retry with one. That is unsafe
    // for arithmetic coding, where the marker is the only sign that the data is complete.
    if result != Err(DecodeError::CutShort) || read_frame(&mut Cursor::new(bytes))?.1.is_arithmetic
    {
        return result;
    }
    let ended = memory::concat(&[without_padding(bytes), END_MARKER])?;
    match decode_strictly(&ended, buffer, output) {
        Err(DecodeError::Damaged(_)) => result,
        retried => retried,
    }
}

/// Strips trailing zeros, which an unfinished download leaves and which would decode as pixels.
fn without_padding(bytes: &[u8]) -> &[u8] {
    let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return &[] };
    // A zero after 0xff is byte stuffing, and belongs to the data.
    &bytes[..bytes.len().min(last + 1 + usize::from(bytes[last] == 0xff))]
}

fn decode_strictly(
    bytes: &[u8],
    buffer: &mut PixelBuffer,
    output: fn(ColorSpace) -> ColorSpace,
) -> Result<()> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Some cameras leave stray bytes between the headers, which strict mode would refuse.
    let options = options.set_strict_mode(false).jpeg_set_max_scans(scans::MAX_SCANS);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(convert_error)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    buffer.check_size(width, height)?;

    let colors = output(decoder.input_colorspace().unwrap_or(ColorSpace::RGB));
    // Without strict mode, a truncated file would decode to a partly grey image.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colors));
    if decoder.buffers_all_coefficients() == Some(true) {
        scans::check_complete(bytes)?;
    }
    // Always decode every row, even for a crop: damage near the top may show only at the end of the
    // scan.
    decoder.decode_into(buffer.allocate(colors.num_components())?).map_err(convert_error)
}

fn convert_error(error: DecodeErrors) -> DecodeError {
    match error {
        // `zune-jpeg` has no error variant for a failed allocation, but all such messages start
        // alike.
        DecodeErrors::FormatStatic(text) if text.starts_with("Could not allocate") => {
            DecodeError::OUT_OF_MEMORY
        }
        _ if error.is_recoverable_eof() => DecodeError::CutShort,
        _ => DecodeError::damaged(error),
    }
}
