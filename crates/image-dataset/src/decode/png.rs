use std::io::{self, Cursor};

use png::{BitDepth, ColorType, Decoder, DecodingError, Info, Transformations};

use super::picture::over_white;
use super::{Decoded, Picture};
use crate::DecodeError;

pub(super) fn decode(bytes: &[u8], max_pixels: usize) -> Result<Decoded, DecodeError> {
    let open = |transformations| {
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(transformations);
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let (width, height) = decoder.read_header_info().map_err(explain)?.size();
        Picture::check_size(width as usize, height as usize, max_pixels)?;
        // The default would refuse long rows, which the check above has already bounded.
        decoder.set_limits(png::Limits { bytes: usize::MAX });
        decoder.read_info().map_err(explain)
    };
    // Scans are mostly of few greys. `png` would expand those slowly, and a palette to three
    // channels.
    let mut reader = open(Transformations::IDENTITY)?;
    let levels = gray_levels(reader.info());
    if levels.is_none() {
        reader = open(Transformations::normalize_to_color8())?;
    }

    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    let (color, depth) = reader.output_color_type();
    let mut picture = Picture::blank(width, height, color.samples())?;
    let frame = reader.next_frame(picture.bytes_mut()).map_err(explain)?;
    if (frame.width as usize, frame.height as usize) != (width, height) {
        return Err(DecodeError::Damaged("its first frame does not fill it".to_owned()));
    }
    match (levels, depth) {
        (Some(levels), BitDepth::One) => unpack::<8>(picture.bytes_mut(), width, &levels),
        (Some(levels), BitDepth::Two) => unpack::<4>(picture.bytes_mut(), width, &levels),
        (Some(levels), BitDepth::Four) => unpack::<2>(picture.bytes_mut(), width, &levels),
        (Some(levels), _) => unpack::<1>(picture.bytes_mut(), width, &levels),
        (None, _) if matches!(color, ColorType::GrayscaleAlpha | ColorType::Rgba) => {
            picture.lay_over_white()?;
        }
        (None, _) => {}
    }
    // EXIF may come after the pixels.
    reader.finish().map_err(explain)?;
    Ok((picture, reader.info().exif_metadata.as_deref().map(<[u8]>::to_vec)))
}

/// The grey that each stored value stands for, if the image has a grey palette or under 8 bits of
/// grey.
fn gray_levels(info: &Info<'_>) -> Option<[u8; 256]> {
    let mut levels = [0; 256];
    match (info.color_type, info.bit_depth as u8) {
        (ColorType::Indexed, _) => {
            let alphas = info.trns.as_deref().unwrap_or_default();
            let colors = info.palette.as_deref()?.as_chunks().0;
            for (index, (level, &[red, green, blue])) in levels.iter_mut().zip(colors).enumerate() {
                let gray = (red == green && red == blue).then_some(red)?;
                *level = over_white(gray, alphas.get(index).copied().unwrap_or(255));
            }
        }
        (ColorType::Grayscale, bits @ ..8) if info.trns.is_none() => {
            let white = (1 << bits) - 1;
            (0..=white).for_each(|value| levels[usize::from(value)] = value * (255 / white));
        }
        _ => return None,
    }
    Some(levels)
}

/// Turns the rows at the start of `bytes`, which hold `N` values in each byte, into all of `bytes`.
fn unpack<const N: usize>(bytes: &mut [u8], width: usize, levels: &[u8; 256]) {
    let bits = 8 / N;
    let by_byte: [[u8; N]; 256] = std::array::from_fn(|byte| {
        std::array::from_fn(|place| levels[(byte >> (8 - bits * (place + 1))) & ((1 << bits) - 1)])
    });
    let packed_width = width.div_ceil(N);
    let mut packed = vec![0; packed_width];
    // From the bottom up, a row overwrites only what has been unpacked.
    for number in (0..bytes.len() / width).rev() {
        packed.copy_from_slice(&bytes[number * packed_width..][..packed_width]);
        let (whole, rest) = bytes[number * width..][..width].as_chunks_mut();
        whole
            .iter_mut()
            .zip(&packed)
            .for_each(|(pixels, &byte)| *pixels = by_byte[usize::from(byte)]);
        rest.copy_from_slice(&by_byte[usize::from(packed[packed_width - 1])][..rest.len()]);
    }
}

fn explain(error: DecodingError) -> DecodeError {
    match error {
        DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            DecodeError::CutShort
        }
        other => DecodeError::Damaged(other.to_string()),
    }
}
