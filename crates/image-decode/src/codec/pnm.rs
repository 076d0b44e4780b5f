//! Decodes Netpbm's PBM, PGM and PPM formats, in their binary and text forms.

use std::io::Read;

use image::ImageDecoder;
use image::codecs::pnm::PnmDecoder;

use super::check_channels;
use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::render::Samples;

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    let (width, height) = PnmDecoder::new(input).map_err(DecodeError::from_image)?.dimensions();
    Ok(Header::new(Format::Pnm, width, height))
}

/// Scales the samples from `0..=maxval` to 8 bits, with the same rounding as Pillow.
pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let (channels, maxval) = read_unscaled(bytes, buffer)?;
    if maxval == 0xff {
        return Ok(Samples::Direct);
    }
    // Pillow scales grey with a maxval over 255 to 16 bits, of which we keep the high byte as for
    // other formats.
    let (full, shift) = if channels == 1 && maxval > 0xff { (65535.0, 8) } else { (255.0, 0) };
    let scale = |sample| (f64::from(sample) / f64::from(maxval) * full).round_ties_even() as u16;
    let levels: Vec<_> = (0..=maxval).map(|sample| (scale(sample) >> shift) as u8).collect();
    let level = |sample: u16| levels.get(usize::from(sample)).copied().unwrap_or(u8::MAX);
    buffer.rewrite(channels, |stored, pixels| {
        if maxval > 0xff {
            let samples = stored.as_chunks().0.iter().map(|&it| u16::from_ne_bytes(it));
            pixels.iter_mut().zip(samples).for_each(|(pixel, sample)| *pixel = level(sample));
        } else {
            pixels.iter_mut().zip(stored).for_each(|(pixel, &it)| *pixel = level(it.into()));
        }
    })?;
    Ok(Samples::Direct)
}

pub(super) fn decode_numbers(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<u8> {
    let (channels, maxval) = read_unscaled(bytes, buffer)?;
    check_channels(channels)?;
    if maxval > 0xff {
        buffer.map(|sample| u16::from_ne_bytes(sample).to_be_bytes())?;
        return Ok(16);
    }
    Ok(8)
}

/// Fills `buffer` with the samples as the file stores them, and returns the number of channels and
/// the maxval, which is the sample that means full brightness. If that is over 255, each sample
/// takes two bytes in native order. A PBM gives 0 for black and 1 for white.
fn read_unscaled(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<(usize, u16)> {
    let (samples, header) = PnmDecoder::new(bytes).map_err(DecodeError::from_image)?.into_inner();
    let maxval = header.maximal_sample() as u16;
    let is_bitmap = header.as_bitmap().is_some();
    // The `image` crate rescales samples with its own rounding, unless the maxval is the largest
    // that their type holds. So it is given a copy of the header that states that value.
    let largest = match maxval {
        _ if is_bitmap => "",
        ..=0xff => " 255",
        _ => " 65535",
    };
    let size = format!(" {} {}{largest}\n", header.width(), header.height());
    let file = header.subtype().magic_constant().chain(size.as_bytes()).chain(samples);
    let decoder = PnmDecoder::new(file).map_err(DecodeError::from_image)?;
    let color = decoder.color_type();
    let stored = buffer.allocate(color.bytes_per_pixel().into())?;
    decoder.read_image(stored).map_err(DecodeError::from_image)?;
    if is_bitmap {
        buffer.map(|[level]| [level.min(1)])?;
    }
    Ok((color.channel_count().into(), maxval))
}
