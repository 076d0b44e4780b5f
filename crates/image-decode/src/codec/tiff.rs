//! Decodes the first page of a TIFF.
//!
//! The `tiff` crate is used only to read the tags. Its own decoder lacks palettes, Group 3 fax and
//! `FillOrder`, misreads some tiles, and fills the rest of a truncated JPEG strip with grey.

mod compression;
mod layout;
mod tags;
mod ycbcr;

use std::io::Cursor;

use tiff::tags::PhotometricInterpretation::{
    BlackIsZero, CMYK, RGB, RGBPalette, WhiteIsZero, YCbCr,
};
use tiff::tags::{PhotometricInterpretation, Tag};

use super::check_channels;
use crate::buffer::PixelBuffer;
use crate::color::from_cmyk;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::orientation::Orientation;
use crate::palette::Palette;
use crate::render::Samples;
use compression::Compression;
use layout::Layout;
use tags::Tags;

/// Values of the tag `ExtraSamples`.
const PREMULTIPLIED_ALPHA: usize = 1;
const STRAIGHT_ALPHA: usize = 2;

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    let mut tags = Tags::read(input)?;
    let (width, height) = (tags.first(Tag::ImageWidth, 0)?, tags.first(Tag::ImageLength, 0)?);
    let orientation = tags.first(Tag::Orientation, 1).ok().map(Orientation::from_tag);
    Ok(Header::new(Format::Tiff, width as u32, height as u32).oriented(orientation))
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let mut tags = Tags::read(Cursor::new(bytes))?;
    let layout = Layout::new(&mut tags, buffer.size)?;
    let Layout { bits, samples, .. } = layout;
    let photometric = tags.first(Tag::PhotometricInterpretation, 0)? as u16;
    let photometric = PhotometricInterpretation::from_u16(photometric).unwrap_or(BlackIsZero);
    // Some programs omit `ExtraSamples` from RGBA files, so a fourth sample is alpha by default.
    let extra =
        tags.first(Tag::ExtraSamples, if photometric == RGB { STRAIGHT_ALPHA } else { 0 })?;
    let is_alpha = matches!(extra, PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA);
    let colors = match (photometric, bits, samples) {
        (BlackIsZero | WhiteIsZero, _, 1) | (RGBPalette, ..=8, 1) => 1,
        (BlackIsZero | WhiteIsZero, 8.., 2) if is_alpha => 1,
        (RGBPalette, 8, 2) if extra != PREMULTIPLIED_ALPHA => 1,
        (RGB, 8.., 3..) | (YCbCr, 8, 3) => 3,
        (CMYK, 8.., 4..) => 4,
        _ => {
            let what = format!("it is {photometric:?} with {samples} samples of {bits} bits");
            return Err(DecodeError::damaged(what));
        }
    };
    let is_jpeg = matches!(layout.compression, Compression::Jpeg { .. });
    if photometric == YCbCr && !is_jpeg && tags.integers(Tag::ChromaSubsampling)? != [1, 1] {
        return Err(DecodeError::damaged("its chroma is subsampled, without JPEG compression"));
    }

    let has_alpha = is_alpha && samples > colors;
    layout.read(bytes, buffer, colors + usize::from(has_alpha))?;
    match (photometric, has_alpha) {
        (RGBPalette, false) => return read_palette(&mut tags, bits).map(Samples::Indexed),
        (RGBPalette, true) => {
            let palette = read_palette(&mut tags, bits)?;
            buffer.map(|[index, alpha]| with_alpha(palette.colors[usize::from(index)], alpha))?;
        }
        _ if bits < 8 => {
            let mut palette = Palette::grayscale(bits);
            if photometric == WhiteIsZero {
                palette.colors[..1 << bits].reverse();
            }
            return Ok(Samples::Indexed(palette));
        }
        (WhiteIsZero, false) => buffer.map(|[ink]| [255 - ink])?,
        (WhiteIsZero, true) => buffer.map(|[ink, alpha]| [255 - ink, alpha])?,
        (YCbCr, _) => ycbcr::to_rgb(&mut tags, buffer, is_jpeg)?,
        (CMYK, false) => buffer.map(from_cmyk)?,
        (CMYK, true) => {
            buffer.map(|[inks @ .., alpha]: [u8; 5]| with_alpha(from_cmyk(inks), alpha))?;
        }
        _ => {}
    }
    let is_premultiplied =
        has_alpha && extra == PREMULTIPLIED_ALPHA && matches!(photometric, BlackIsZero | RGB);
    Ok(if is_premultiplied { Samples::Premultiplied } else { Samples::Direct })
}

pub(super) fn decode_numbers(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<u8> {
    let mut layout = Layout::new(&mut Tags::read(Cursor::new(bytes))?, buffer.size)?;
    check_channels(layout.samples)?;
    layout.read_stored(bytes, buffer)?;
    buffer.channels = usize::from(layout.bits.div_ceil(8));
    if layout.bits == 16 && !layout.is_big_endian {
        buffer.map(|[low, high]| [high, low])?;
    }
    Ok(layout.bits)
}

const fn with_alpha([red, green, blue]: [u8; 3], alpha: u8) -> [u8; 4] {
    [red, green, blue, alpha]
}

/// Reads the `ColorMap` tag, which holds 16-bit levels: all the reds, then the greens, then the
/// blues.
fn read_palette(tags: &mut Tags<impl Input>, bits: u8) -> Result<Box<Palette>> {
    let levels = tags.integers(Tag::ColorMap)?;
    let len = levels.len() / 3;
    if len == 0 {
        return Err(DecodeError::damaged("it has no palette"));
    }
    let color = |index| [0, 1, 2].map(|channel| (levels[channel * len + index] >> 8) as u8);
    Ok(Palette::new(bits, (0..len).map(color)))
}
