//! Whether a TIFF's strips or tiles are all there, and in proportion to the picture.
//!
//! `tiff` would make up the rest of a JPEG or a fax strip that is cut short, and would decode a
//! tile or a JPEG strip at whatever size that claims.

use std::io::{Cursor, Read, Seek};

use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::Tag;

use super::{MAX_SAMPLES, explain, first};
use crate::DecodeError;
use crate::decode::jpeg;
use crate::decode::picture::Outcome;

/// A value of the tag for the compression.
const JPEG: u16 = 7;

/// Tiles that are no larger than the picture cover less than four times its area, in each plane.
const MAX_COVERAGE: u64 = 4 * MAX_SAMPLES as u64;

/// Room for a small or narrow picture in tiles of a usual size.
const SPARE_PIXELS: u64 = 1 << 26;

pub(super) fn check(decoder: &mut Decoder<impl Read + Seek>, file: &[u8]) -> Outcome {
    let is_tiled = decoder.get_chunk_type() == ChunkType::Tile;
    let (starts, lens) = if is_tiled {
        (Tag::TileOffsets, Tag::TileByteCounts)
    } else {
        (Tag::StripOffsets, Tag::StripByteCounts)
    };
    let starts = decoder.get_tag_u64_vec(starts).map_err(explain)?;
    let lens = decoder.get_tag_u64_vec(lens).map_err(explain)?;
    let is_jpeg = first(decoder, Tag::Compression) == Some(JPEG);
    let (width, height) = decoder.chunk_dimensions();

    let picture = area(decoder.dimensions().map_err(explain)?);
    let mut room = picture.saturating_mul(MAX_COVERAGE).saturating_add(SPARE_PIXELS);
    for (start, len) in starts.into_iter().zip(lens) {
        let chunk = file.get(start as usize..).and_then(|it| it.get(..len as usize));
        let chunk = chunk.ok_or(DecodeError::CutShort)?;
        let mut claimed = if is_tiled { area((width, height)) } else { 0 };
        if is_jpeg {
            let (rows, columns) = jpeg::header(&mut Cursor::new(chunk))?.stored;
            if rows > height as usize || columns > width as usize {
                return Err(DecodeError::damaged("it states two different sizes"));
            }
            claimed = claimed.max(area((columns as u32, rows as u32)));
        }
        let too_large = || DecodeError::damaged("its strips or tiles are far larger than itself");
        room = room.checked_sub(claimed).ok_or_else(too_large)?;
    }
    Ok(())
}

fn area((width, height): (u32, u32)) -> u64 {
    u64::from(width) * u64::from(height)
}
