mod chunks;

use std::borrow::Cow;
use std::io::{Cursor, Read, Seek};

use tiff::decoder::{Decoder, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{ColorType, TiffError};

use super::header::Input;
use super::levels::{self, Palette};
use super::picture::Outcome;
use super::turn::Turn;
use super::{Format, Header, PixelBuffer};
use crate::DecodeError;

/// Values of the tag for the photometric interpretation.
const BLACK_IS_ZERO: u8 = 1;
const PALETTE: u16 = 3;

/// Values of the tag for extra samples.
const PREMULTIPLIED_ALPHA: u16 = 1;
const PLAIN_ALPHA: u16 = 2;

/// More are the bands of a measurement, not a picture's colours.
const MAX_SAMPLES: usize = 5;

pub(super) fn header(input: &mut impl Input) -> Result<Header, DecodeError> {
    let mut decoder = Decoder::new(input).map_err(explain)?;
    let (width, height) = decoder.dimensions().map_err(explain)?;
    let turn = Turn::from_tag(first(&mut decoder, Tag::Orientation).unwrap_or(1));
    Ok(Header::new(Format::Tiff, width, height).turned(turn))
}

/// The first number under a `tag`.
fn first(decoder: &mut Decoder<impl Read + Seek>, tag: Tag) -> Option<u16> {
    decoder.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

pub(super) fn decode(bytes: &[u8], picture: &mut PixelBuffer) -> Outcome {
    let mut decoder = Decoder::new(Cursor::new(Cow::from(bytes))).map_err(explain)?;
    let bits = check_samples(&mut decoder)?;
    chunks::check(&mut decoder, bytes)?;
    let mut palette = None;
    if first(&mut decoder, Tag::PhotometricInterpretation) == Some(PALETTE) && bits <= 8 {
        palette = Some(read_palette(&mut decoder)?);
        decoder =
            Decoder::new(Cursor::new(as_gray(bytes, &mut decoder)?.into())).map_err(explain)?;
    }

    let extra = first(&mut decoder, Tag::ExtraSamples);
    let has_alpha = matches!(extra, Some(PREMULTIPLIED_ALPHA | PLAIN_ALPHA));
    let color = decoder.colortype().map_err(explain)?;
    let samples = usize::from(color.num_samples());
    let is_known = match color {
        ColorType::Gray(_) => true,
        ColorType::Multiband { .. } => samples == 2 && has_alpha && bits >= 8,
        ColorType::RGB(_)
        | ColorType::RGBA(_)
        | ColorType::YCbCr(_)
        | ColorType::CMYK(_)
        | ColorType::CMYKA(_) => bits >= 8,
        _ => false,
    };
    if palette.is_some() && samples > 1 && (samples, extra) != (2, Some(PLAIN_ALPHA)) {
        return Err(DecodeError::damaged("its palette comes with samples other than plain alpha"));
    }
    if !is_known {
        return Err(DecodeError::damaged(format_args!("its colours are {color:?}")));
    }

    // The limit on pixels has already bounded the picture, and the file's length a strip.
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (usize::MAX, usize::MAX);
    let mut decoder = decoder.with_limits(limits);
    let layout = decoder.image_buffer_layout().map_err(explain)?;
    decoder.read_image_bytes(picture.raw(layout.complete_len)?).map_err(explain)?;
    if samples == 1 && (bits < 8 || palette.is_some()) {
        return levels::expand(picture, bits, &palette.unwrap_or_else(|| Palette::ramp(bits)));
    }
    interleave(picture, samples, usize::from(bits / 8), (layout.planes > 1).then_some(layout.len))?;

    if let Some(Palette(colors)) = palette {
        return picture.map(|[index, alpha]: [u8; 2]| {
            let [red, green, blue] = colors[usize::from(index)];
            [red, green, blue, alpha]
        });
    }

    let over_white = |level: u8, alpha: u8| level.saturating_add(255 - alpha);
    match (color, extra == Some(PREMULTIPLIED_ALPHA)) {
        (ColorType::YCbCr(_), _) => picture.map(levels::from_ycbcr),
        (ColorType::CMYK(_), _) => picture.map(levels::from_cmyk),
        (ColorType::CMYKA(_), _) => picture.map(|[inks @ .., alpha]: [u8; 5]| {
            let [red, green, blue] = levels::from_cmyk(inks);
            [red, green, blue, alpha]
        }),
        (ColorType::RGBA(_), true) => {
            picture.map(|[rgb @ .., alpha]: [u8; 4]| rgb.map(|it| over_white(it, alpha)))
        }
        (ColorType::Multiband { .. }, true) => {
            picture.map(|[gray, alpha]| [over_white(gray, alpha)])
        }
        _ => Ok(()),
    }
}

/// Gives the bits of a sample.
fn check_samples(decoder: &mut Decoder<impl Read + Seek>) -> Result<u8, DecodeError> {
    let unknown = |kind| Err(DecodeError::UnknownRange { kind });
    let samples = first(decoder, Tag::SamplesPerPixel).unwrap_or(1);
    if usize::from(samples) > MAX_SAMPLES {
        return Err(DecodeError::damaged(format_args!("it has {samples} channels")));
    }
    match (first(decoder, Tag::SampleFormat), first(decoder, Tag::BitsPerSample).unwrap_or(1)) {
        (Some(2), _) => unknown("signed integers"),
        (Some(3), _) => unknown("floating-point numbers"),
        (_, 17..) => unknown("integers of over 16 bits"),
        (_, bits @ (1 | 2 | 4 | 8 | 16)) => Ok(bits as u8),
        (_, bits) => Err(DecodeError::damaged(format_args!("its samples have {bits} bits"))),
    }
}

/// All the reds come first, then the greens and the blues.
fn read_palette(decoder: &mut Decoder<impl Read + Seek>) -> Result<Palette, DecodeError> {
    let levels = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
    let len = levels.len() / 3;
    Ok(Palette::new(
        (0..len).map(|index| [0, 1, 2].map(|it| (levels[it * len + index] >> 8) as u8)),
    ))
}

/// `tiff` refuses palettes, but gives the indices of a copy that calls them greys.
fn as_gray(file: &[u8], decoder: &mut Decoder<impl Read + Seek>) -> Result<Vec<u8>, DecodeError> {
    // BigTIFF has longer counts, both of a directory's entries and within each.
    let (count_len, entry_len, value_at) =
        if file[2..4].contains(&43) { (8, 20, 12) } else { (2, 12, 8) };
    let tag = Tag::PhotometricInterpretation.to_u16();
    let (tag, low_byte) = match decoder.byte_order() {
        ByteOrder::LittleEndian => (tag.to_le_bytes(), value_at),
        ByteOrder::BigEndian => (tag.to_be_bytes(), value_at + 1),
    };
    let mut copy = file.to_vec();
    let entries = decoder.ifd_pointer().and_then(|it| copy.get_mut(it.0 as usize + count_len..));
    let entry =
        entries.and_then(|it| it.chunks_exact_mut(entry_len).find(|it| it.starts_with(&tag)));
    entry.ok_or(DecodeError::CutShort)?[low_byte] = BLACK_IS_ZERO;
    Ok(copy)
}

/// Keeps the high byte of each sample of `len` bytes, and brings together any that lie in planes.
fn interleave(
    picture: &mut PixelBuffer,
    samples: usize,
    len: usize,
    plane: Option<usize>,
) -> Outcome {
    if len == 1 && plane.is_none() {
        return picture.pixels(samples).map(drop);
    }
    let high_byte = if cfg!(target_endian = "little") { len - 1 } else { 0 };
    let (between_samples, between_pixels) =
        plane.map_or((len, len * samples), |plane| (plane, len));
    picture.rewrite(samples, |stored, pixels| {
        for sample in 0..samples {
            let stored =
                stored[sample * between_samples + high_byte..].iter().step_by(between_pixels);
            pixels[sample..]
                .iter_mut()
                .step_by(samples)
                .zip(stored)
                .for_each(|(to, &from)| *to = from);
        }
    })
}

fn explain(error: TiffError) -> DecodeError {
    match error {
        TiffError::IoError(cause) => DecodeError::unread(cause),
        other => DecodeError::damaged(other),
    }
}
