//! Netpbm's PBM, PGM and PPM, in binary or as text.

use image::ImageDecoder;
use image::codecs::pnm::PnmDecoder;

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::mask::check_channels;
use crate::render::Samples;

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    let (width, height) = PnmDecoder::new(input).map_err(DecodeError::from_image)?.dimensions();
    Ok(Header::new(Format::Pnm, width, height))
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let decoder = PnmDecoder::new(bytes).map_err(DecodeError::from_image)?;
    let color = decoder.color_type();
    let stored = buffer.allocate(color.bytes_per_pixel().into())?;
    decoder.read_image(stored).map_err(DecodeError::from_image)?;
    if color.bytes_per_pixel() > color.channel_count() {
        buffer.rewrite(color.channel_count().into(), |wide, pixels| {
            for (level, &sample) in pixels.iter_mut().zip(wide.as_chunks().0) {
                *level = (u16::from_ne_bytes(sample) >> 8) as u8;
            }
        })?;
    }
    Ok(Samples::Direct)
}

pub(super) fn decode_numbers(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<u8> {
    let decoder = PnmDecoder::new(bytes).map_err(DecodeError::from_image)?;
    let (color, greatest) = (decoder.color_type(), decoder.header().maximal_sample());
    check_channels(color.channel_count().into())?;
    let stored = buffer.allocate(color.bytes_per_pixel().into())?;
    decoder.read_image(stored).map_err(DecodeError::from_image)?;
    // `image` has stretched the numbers to the full range, which rounding undoes exactly.
    let shrink = |level: u32, full: u32| (level * greatest + full / 2) / full;
    if color.bytes_per_pixel() == 1 {
        buffer.map(|[level]| [shrink(level.into(), 0xff) as u8])?;
    } else {
        buffer.map(|it| (shrink(u16::from_ne_bytes(it).into(), 0xffff) as u16).to_be_bytes())?;
    }
    Ok(8 * color.bytes_per_pixel())
}
