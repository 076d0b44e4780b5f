//! Decompresses one strip or tile of a TIFF. Data that does not fill the output is an error.

use std::convert::identity;
use std::io::{Cursor, Read};
use std::slice::ChunksExactMut;

use flate2::bufread::ZlibDecoder;
use hayro_ccitt::{DecodeSettings, EncodingMode};
use tiff::tags::Tag;
use weezl::{BitOrder, LzwStatus};

use super::tags::Tags;
use crate::buffer::PixelBuffer;
use crate::codec::jpeg;
use crate::error::{DecodeError, Result};
use crate::input::Input;
use crate::memory;

/// The tag whose lowest bit says that a Group 3 fax is coded in two dimensions.
const T4_OPTIONS: Tag = Tag::Unknown(292);

pub(super) enum Compression {
    None,
    PackBits,
    Lzw(weezl::decode::Decoder),
    Deflate,
    Fax {
        encoding: EncodingMode,
        rows_are_byte_aligned: bool,
    },
    /// `tables` is a JPEG stream without an image, which holds the tables that all chunks share.
    /// `pixels` is scratch space.
    Jpeg {
        tables: Vec<u8>,
        pixels: PixelBuffer,
    },
}

/// A compressed strip or tile.
pub(super) struct Chunk<'a> {
    pub(super) data: &'a [u8],
    pub(super) width: usize,
    pub(super) height: usize,
    /// The bytes in one decompressed row.
    pub(super) row_len: usize,
}

impl Compression {
    pub(super) fn new(tags: &mut Tags<impl Input>) -> Result<Self> {
        let fax = |encoding, rows_are_byte_aligned| Self::Fax { encoding, rows_are_byte_aligned };
        let is_bilevel = tags.first(Tag::BitsPerSample, 1)? == 1;
        Ok(match tags.first(Tag::Compression, 1)? {
            1 => Self::None,
            2 if is_bilevel => fax(EncodingMode::Group3_1D, true),
            3 if is_bilevel && tags.first(T4_OPTIONS, 0)? & 1 == 0 => {
                fax(EncodingMode::Group3_1D, false)
            }
            3 if is_bilevel => fax(EncodingMode::Group3_2D, false),
            4 if is_bilevel => fax(EncodingMode::Group4, false),
            5 => Self::Lzw(weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8)),
            7 => {
                let tables = tags.integers(Tag::JPEGTables)?.iter().map(|&it| it as u8).collect();
                Self::Jpeg { tables, pixels: PixelBuffer::default() }
            }
            8 | 32_946 => Self::Deflate,
            32_773 => Self::PackBits,
            other => {
                return Err(DecodeError::damaged(format_args!(
                    "TIFF compression {other} is not supported"
                )));
            }
        })
    }

    /// Fills `output` with the top rows of `chunk`.
    pub(super) fn decompress(&mut self, chunk: &Chunk<'_>, output: &mut [u8]) -> Result<()> {
        let mut data = chunk.data;
        match self {
            Self::None => data.read_exact(output).map_err(DecodeError::from_io),
            Self::Deflate => {
                ZlibDecoder::new(data).read_exact(output).map_err(DecodeError::from_io)
            }
            Self::PackBits => unpack_bits(data, output).ok_or(DecodeError::CutShort),
            Self::Lzw(decoder) => decode_lzw(decoder, data, output),
            Self::Jpeg { tables, pixels } => decode_jpeg(tables, pixels, chunk, output),
            &mut Self::Fax { encoding, rows_are_byte_aligned } => {
                let settings = DecodeSettings {
                    columns: chunk.width as u32,
                    rows: (output.len() / chunk.row_len) as u32,
                    end_of_block: true,
                    end_of_line: false,
                    rows_are_byte_aligned,
                    encoding,
                    strict: true,
                    cancel: None,
                };
                let mut rows = FaxRows(output.chunks_exact_mut(chunk.row_len));
                match hayro_ccitt::decode(data, &mut rows, &settings) {
                    _ if rows.0.len() == 0 => Ok(()),
                    Ok(_) | Err(hayro_ccitt::DecodeError::UnexpectedEof) => {
                        Err(DecodeError::CutShort)
                    }
                    Err(error) => Err(DecodeError::damaged(error)),
                }
            }
        }
    }
}

/// Decompresses `PackBits` data. Each run starts with a signed byte `n`. If `n` is negative, the
/// next byte is repeated `1 - n` times, and otherwise `n + 1` literal bytes follow. -128 is
/// skipped.
fn unpack_bits(mut data: &[u8], mut output: &mut [u8]) -> Option<()> {
    while !output.is_empty() {
        let count = data.split_off_first()?.cast_signed();
        if count != i8::MIN {
            let run =
                output.split_off_mut(..output.len().min(usize::from(count.unsigned_abs()) + 1))?;
            if count < 0 {
                run.fill(*data.split_off_first()?);
            } else {
                run.copy_from_slice(data.split_off(..run.len())?);
            }
        }
    }
    Some(())
}

fn decode_lzw(
    decoder: &mut weezl::decode::Decoder,
    mut data: &[u8],
    mut output: &mut [u8],
) -> Result<()> {
    decoder.reset();
    loop {
        let step = decoder.decode_bytes(data, output);
        data = &data[step.consumed_in..];
        output = &mut output[step.consumed_out..];
        match step.status {
            _ if output.is_empty() => return Ok(()),
            Ok(LzwStatus::Ok) => {}
            Ok(LzwStatus::NoProgress | LzwStatus::Done) => return Err(DecodeError::CutShort),
            Err(error) => return Err(DecodeError::damaged(error)),
        }
    }
}

/// Decodes a JPEG chunk without converting its colours, because the TIFF's tags say what its
/// components mean.
fn decode_jpeg(
    tables: &[u8],
    pixels: &mut PixelBuffer,
    chunk: &Chunk<'_>,
    output: &mut [u8],
) -> Result<()> {
    let file = match (tables.strip_suffix(b"\xff\xd9"), chunk.data.strip_prefix(b"\xff\xd8")) {
        (Some(tables), Some(image)) => &memory::concat(&[tables, image])?,
        _ => chunk.data,
    };
    let (height, width) = jpeg::read_header(&mut Cursor::new(file))?.stored;
    let wrong_size = || DecodeError::damaged("it states two different sizes");
    if height > chunk.height || width != chunk.width {
        return Err(wrong_size());
    }
    pixels.reset((height, width));
    jpeg::decode_as(file, pixels, identity)?;
    let decoded = pixels.view().to_slice().filter(|_| width * pixels.channels == chunk.row_len);
    output.copy_from_slice(decoded.and_then(|it| it.get(..output.len())).ok_or_else(wrong_size)?);
    Ok(())
}

/// Receives a fax decoder's output. It holds the rows that are still to be filled, where a set bit
/// is black.
struct FaxRows<'a>(ChunksExactMut<'a, u8>);

impl hayro_ccitt::Decoder for FaxRows<'_> {
    /// Fills the next row. It starts white, and `changes` has the columns at which the colour
    /// flips.
    fn push_row(&mut self, changes: &[u32]) {
        let Some(row) = self.0.next() else { return };
        let mut changes = changes.iter().map(|&it| it as usize).peekable();
        let mut color = 0;
        for (index, byte) in row.iter_mut().enumerate() {
            *byte = color;
            while let Some(change) = changes.next_if(|change| change / 8 == index) {
                *byte ^= 0xff >> (change % 8);
                color = !color;
            }
        }
    }
}
