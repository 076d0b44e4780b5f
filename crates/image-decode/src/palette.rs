//! Expands indexed colour. Grey images of fewer than 8 bits are treated as having a grey palette.

use std::array;

use crate::alpha::Alpha;
use crate::buffer::PixelBuffer;
use crate::error::Result;

/// The colour and the alpha of each index, and how many bits an index has: 1, 2, 4 or 8.
pub(crate) struct Palette {
    bits: u8,
    pub(crate) colors: [[u8; 3]; 256],
    pub(crate) alphas: [u8; 256],
}

impl Palette {
    /// Makes an opaque palette. An index beyond the given `colors` is black.
    pub(crate) fn new(bits: u8, colors: impl IntoIterator<Item = [u8; 3]>) -> Box<Self> {
        let mut palette = Box::new(Self { bits, colors: [[0; 3]; 256], alphas: [255; 256] });
        palette.colors.iter_mut().zip(colors).for_each(|(entry, color)| *entry = color);
        palette
    }

    /// Evenly spaced greys from black to white.
    pub(crate) fn grayscale(bits: u8) -> Box<Self> {
        let white = u8::MAX >> (8 - bits);
        Self::new(bits, (0..=white).map(|value| [value * (255 / white); 3]))
    }

    /// Replaces the indices in `buffer`, whose rows are padded to whole bytes, with opaque pixels.
    /// The result has one channel if every colour is a grey, and otherwise three.
    pub(crate) fn expand(&self, buffer: &mut PixelBuffer, alpha: Alpha) -> Result<()> {
        let is_opaque = self.alphas == [255; 256];
        if self.bits < 8 {
            // Fast path for scanned pages: unpack the indices and look up their greys in one pass.
            if is_opaque && let Some(grays) = as_grays(&self.colors) {
                return unpack(buffer, self.bits, &grays);
            }
            unpack_indices(buffer, self.bits)?;
        }
        if is_opaque {
            return look_up(buffer, &self.colors);
        }
        alpha.flatten(buffer, |buffer, mode| {
            let blend =
                |index: usize| self.colors[index].map(|it| mode.blend(it, self.alphas[index]));
            look_up(buffer, &array::from_fn(blend))
        })
    }
}

/// Unpacks indices of 1, 2 or 4 `bits` to one byte each.
pub(crate) fn unpack_indices(buffer: &mut PixelBuffer, bits: u8) -> Result<()> {
    unpack(buffer, bits, &array::from_fn(|index| index as u8))
}

/// Unpacks indices of 1, 2 or 4 `bits`, and replaces each with its entry in `table`.
fn unpack(buffer: &mut PixelBuffer, bits: u8, table: &[u8; 256]) -> Result<()> {
    let unpack_rows = match bits {
        1 => unpack_rows::<8>,
        2 => unpack_rows::<4>,
        _ => unpack_rows::<2>,
    };
    let width = buffer.size.1;
    buffer.rewrite(1, |packed, pixels| unpack_rows(packed, pixels, width, table))
}

fn as_grays(colors: &[[u8; 3]; 256]) -> Option<[u8; 256]> {
    let is_gray = colors.iter().all(|&[red, green, blue]| red == green && red == blue);
    is_gray.then(|| colors.map(|[gray, ..]| gray))
}

fn look_up(buffer: &mut PixelBuffer, colors: &[[u8; 3]; 256]) -> Result<()> {
    match as_grays(colors) {
        Some(grays) => buffer.map(|[index]| [grays[usize::from(index)]]),
        None => buffer.map(|[index]| colors[usize::from(index)]),
    }
}

/// Unpacks rows in which each byte holds `N` indices, with the first in its high bits.
fn unpack_rows<const N: usize>(packed: &[u8], pixels: &mut [u8], width: usize, table: &[u8; 256]) {
    let bits = 8 / N;
    let by_byte: [[u8; N]; 256] = array::from_fn(|byte| {
        array::from_fn(|slot| table[(byte >> (8 - bits * (slot + 1))) & ((1 << bits) - 1)])
    });
    for (row, packed) in pixels.chunks_exact_mut(width).zip(packed.chunks(width.div_ceil(N))) {
        let (whole, rest) = row.as_chunks_mut();
        whole.iter_mut().zip(packed).for_each(|(row, &byte)| *row = by_byte[usize::from(byte)]);
        rest.copy_from_slice(&by_byte[usize::from(packed[packed.len() - 1])][..rest.len()]);
    }
}
