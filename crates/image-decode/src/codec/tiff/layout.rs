//! Assembles a TIFF's strips or tiles, which are both called chunks here, into interleaved samples.

use tiff::tags::Tag;

use super::compression::{Chunk, Compression};
use super::tags::Tags;
use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::input::Input;
use crate::memory;

/// The most samples per pixel, which is CMYK with alpha. More would be multispectral data rather
/// than colours.
const MAX_SAMPLES: usize = 5;

/// How many times the image's area all tiles together may cover. Tiles that are no larger than the
/// image cover less than four times its area in each plane.
const MAX_COVERAGE: usize = 4 * MAX_SAMPLES;

/// Extra pixels that the tiles may cover, for a small or narrow image that uses tiles of a usual
/// size.
const SPARE_PIXELS: usize = 1 << 26;

/// How a TIFF's samples are stored, according to its tags.
pub(super) struct Layout {
    /// The bits per sample.
    pub(super) bits: u8,
    /// The samples per pixel.
    pub(super) samples: usize,
    pub(super) compression: Compression,
    /// The number of planes: 1 if the samples are interleaved, and otherwise `samples`.
    planes: usize,
    chunk_width: usize,
    chunk_height: usize,
    /// Each chunk's offset and length in the file: row by row, and then plane by plane.
    chunks: Vec<(usize, usize)>,
    pub(super) is_big_endian: bool,
    /// Whether `FillOrder` puts the first bit of each byte last.
    has_reversed_bits: bool,
    /// Whether each sample is stored as its difference from the one to its left.
    has_predictor: bool,
}

impl Layout {
    pub(super) fn new(
        tags: &mut Tags<impl Input>,
        (height, width): (usize, usize),
    ) -> Result<Self> {
        let bits = bits_per_sample(tags)?;
        let samples = tags.first(Tag::SamplesPerPixel, 1)?;
        if samples > MAX_SAMPLES {
            return Err(DecodeError::damaged(format_args!("it has {samples} channels")));
        }
        let (chunk_width, chunk_height, offsets, lens) = match tags.integers(Tag::TileOffsets)? {
            // A JPEG strip may be padded to whole blocks.
            none if none.is_empty() => (
                width,
                tags.first(Tag::RowsPerStrip, usize::MAX)?.min(height.next_multiple_of(16)),
                tags.integers(Tag::StripOffsets)?,
                tags.integers(Tag::StripByteCounts)?,
            ),
            offsets => (
                tags.first(Tag::TileWidth, width)?,
                tags.first(Tag::TileLength, height)?,
                offsets,
                tags.integers(Tag::TileByteCounts)?,
            ),
        };
        let compression = Compression::new(tags)?;
        // As in libtiff, other compressions ignore the predictor, and JPEG ignores `FillOrder`.
        let has_predictor = matches!(compression, Compression::Lzw(_) | Compression::Deflate)
            && match (tags.first(Tag::Predictor, 1)?, bits) {
                (1, _) => false,
                (2, 8..) => true,
                _ => {
                    return Err(DecodeError::damaged(
                        "its predictor is not supported for its bit depth",
                    ));
                }
            };
        Ok(Self {
            bits,
            samples,
            planes: if tags.first(Tag::PlanarConfiguration, 1)? == 2 { samples } else { 1 },
            chunk_width,
            chunk_height,
            chunks: offsets.into_iter().zip(lens).collect(),
            is_big_endian: tags.is_big_endian(),
            has_reversed_bits: tags.first(Tag::FillOrder, 1)? == 2
                && !matches!(compression, Compression::Jpeg { .. }),
            has_predictor,
            compression,
        })
    }

    /// Leaves the first `channels` samples of each pixel in `buffer`, as bytes. Samples of fewer
    /// than 8 bits stay packed.
    pub(super) fn read(
        mut self,
        file: &[u8],
        buffer: &mut PixelBuffer,
        channels: usize,
    ) -> Result<()> {
        let plane_len = self.read_stored(file, buffer)?;
        self.interleave(buffer, channels, plane_len)
    }

    /// Leaves the samples in `buffer` as they are stored, and returns the length of each plane.
    pub(super) fn read_stored(&mut self, file: &[u8], buffer: &mut PixelBuffer) -> Result<usize> {
        let (height, width) = buffer.size;
        self.check_chunks(file.len(), width, height)?;
        let row_len = self.row_len(width);
        let plane_len = row_len.saturating_mul(height);
        let stored = buffer.allocate_bytes(plane_len.saturating_mul(self.planes))?;

        let tile_row_len = self.row_len(self.chunk_width);
        let band_len = row_len.saturating_mul(self.chunk_height);
        let (mut tile, mut index) = (Vec::new(), 0);
        for band in stored.chunks_mut(plane_len).flat_map(|plane| plane.chunks_mut(band_len)) {
            for left in (0..row_len).step_by(tile_row_len) {
                if tile_row_len == row_len {
                    self.read_chunk(file, index, band)?;
                } else {
                    let tile = memory::allocate(&mut tile, band.len() / row_len * tile_row_len)?;
                    self.read_chunk(file, index, tile)?;
                    let len = tile_row_len.min(row_len - left);
                    for (row, tile_row) in band.chunks_mut(row_len).zip(tile.chunks(tile_row_len)) {
                        row[left..][..len].copy_from_slice(&tile_row[..len]);
                    }
                }
                index += 1;
            }
        }
        Ok(plane_len)
    }

    /// The bytes that `width` pixels take in one plane.
    fn row_len(&self, width: usize) -> usize {
        (width * (self.samples / self.planes) * usize::from(self.bits)).div_ceil(8)
    }

    /// Refuses a file that would take far more work than its size and area justify. Its chunks
    /// could be much larger than the image, or could all point at the same bytes.
    fn check_chunks(&self, file_len: usize, width: usize, height: usize) -> Result<()> {
        let limit = (width * height).saturating_mul(MAX_COVERAGE).saturating_add(SPARE_PIXELS);
        let pixels = (self.chunk_width * self.chunk_height).saturating_mul(self.chunks.len());
        // JPEG tables are stored once, but are parsed again with each chunk.
        let tables_len = match &self.compression {
            Compression::Jpeg { tables, .. } => tables.len(),
            _ => 0,
        };
        let bytes: usize = self.chunks.iter().map(|&(_, len)| len.min(file_len) + tables_len).sum();
        if pixels > limit || bytes.saturating_sub(file_len) > limit {
            return Err(DecodeError::damaged("its strips or tiles are far larger than the image"));
        }
        if self.chunk_width < width
            && self.row_len(8 * self.chunk_width) != 8 * self.row_len(self.chunk_width)
        {
            return Err(DecodeError::damaged("its tile width is not a whole number of bytes"));
        }
        Ok(())
    }

    /// Fills `output` with the top rows of a chunk.
    fn read_chunk(&mut self, file: &[u8], index: usize, output: &mut [u8]) -> Result<()> {
        let (offset, len) = self.chunks[index];
        let data = file.get(offset..).ok_or(DecodeError::CutShort)?;
        let mut data = &data[..len.min(data.len())];
        let mut reversed;
        if self.has_reversed_bits {
            reversed = memory::concat(&[data])?;
            for byte in &mut reversed {
                *byte = byte.reverse_bits();
            }
            data = &reversed;
        }
        let row_len = self.row_len(self.chunk_width);
        let chunk = Chunk { data, width: self.chunk_width, height: self.chunk_height, row_len };
        self.compression.decompress(&chunk, output)?;
        if self.has_predictor {
            output.chunks_exact_mut(row_len).for_each(|row| self.undo_predictor(row));
        }
        Ok(())
    }

    fn undo_predictor(&self, row: &mut [u8]) {
        let stride = self.samples / self.planes;
        match (self.bits, self.is_big_endian) {
            (8, _) => accumulate(row, stride, u8::wrapping_add),
            (_, true) => accumulate(row.as_chunks_mut().0, stride, |a, b| {
                u16::from_be_bytes(a).wrapping_add(u16::from_be_bytes(b)).to_be_bytes()
            }),
            (_, false) => accumulate(row.as_chunks_mut().0, stride, |a, b| {
                u16::from_le_bytes(a).wrapping_add(u16::from_le_bytes(b)).to_le_bytes()
            }),
        }
    }

    /// Converts the stored planes to interleaved 8-bit pixels. It keeps the first `channels`
    /// samples, and the high byte of 16-bit ones.
    fn interleave(
        &self,
        buffer: &mut PixelBuffer,
        channels: usize,
        plane_len: usize,
    ) -> Result<()> {
        if self.bits <= 8 && self.planes == 1 && self.samples == channels {
            buffer.channels = channels;
            return Ok(());
        }
        let len = usize::from(self.bits / 8);
        let high_byte = if self.is_big_endian { 0 } else { len - 1 };
        let (sample_stride, pixel_stride) =
            if self.planes > 1 { (plane_len, len) } else { (len, len * self.samples) };
        buffer.rewrite(channels, |stored, pixels| {
            for channel in 0..channels {
                let from =
                    stored[channel * sample_stride + high_byte..].iter().step_by(pixel_stride);
                pixels[channel..]
                    .iter_mut()
                    .step_by(channels)
                    .zip(from)
                    .for_each(|(to, &from)| *to = from);
            }
        })
    }
}

/// Adds to each sample the one that is `stride` before it, from left to right.
fn accumulate<T: Copy>(row: &mut [T], stride: usize, add: impl Fn(T, T) -> T) {
    for at in stride..row.len() {
        row[at] = add(row[at], row[at - stride]);
    }
}

fn bits_per_sample(tags: &mut Tags<impl Input>) -> Result<u8> {
    let unknown = |kind| Err(DecodeError::UnknownRange { kind });
    match (tags.first(Tag::SampleFormat, 1)?, tags.first(Tag::BitsPerSample, 1)?) {
        (2 | 5, _) => unknown("signed integers"),
        (3 | 6, _) => unknown("floating-point numbers"),
        (_, 17..) => unknown("integers of over 16 bits"),
        (_, bits @ (1 | 2 | 4 | 8 | 16)) => Ok(bits as u8),
        (_, bits) => Err(DecodeError::damaged(format_args!("its samples have {bits} bits"))),
    }
}
