//! From the values that files store to 8-bit levels, rounded as Pillow rounds them.

use std::array;

use super::picture::{Outcome, PixelBuffer};

/// The colour that each index stands for, already laid over white.
pub(super) struct Palette(pub(super) [[u8; 3]; 256]);

impl Palette {
    /// An index past the `colors` is black.
    pub(super) fn new(colors: impl IntoIterator<Item = [u8; 3]>) -> Self {
        let mut palette = [[0; 3]; 256];
        palette.iter_mut().zip(colors).for_each(|(entry, color)| *entry = color);
        Self(palette)
    }

    /// From black to white in the steps that up to 8 `bits` have.
    pub(super) fn ramp(bits: u8) -> Self {
        let white = u8::MAX >> (8 - bits);
        Self::new((0..=white).map(|value| [value * (255 / white); 3]))
    }

    pub(super) fn set_alpha(&mut self, index: u8, alpha: u8) {
        let color = &mut self.0[usize::from(index)];
        *color = color.map(|level| over_white(level, alpha));
    }

    /// `None` unless every colour is a grey.
    pub(super) fn grays(&self) -> Option<[u8; 256]> {
        let is_gray = self.0.iter().all(|&[red, green, blue]| red == green && red == blue);
        is_gray.then(|| self.0.map(|[gray, ..]| gray))
    }
}

/// Turns rows of values of 1, 2, 4 or 8 `bits`, each padded to a whole byte, into
/// pixels of the `palette`.
pub(super) fn expand(picture: &mut PixelBuffer, bits: u8, palette: &Palette) -> Outcome {
    let unpack = match bits {
        1 => unpack::<8>,
        2 => unpack::<4>,
        4 => unpack::<2>,
        _ => return picture.look_up(palette),
    };
    // Scans are mostly of a few greys, and those need no second pass.
    let (grays, width) = (palette.grays(), picture.size().1);
    let levels = grays.unwrap_or_else(|| array::from_fn(|index| index as u8));
    picture.rewrite(1, |packed, pixels| unpack(packed, pixels, width, &levels))?;
    if grays.is_some() { Ok(()) } else { picture.look_up(palette) }
}

/// Each byte of `packed` holds `N` values.
fn unpack<const N: usize>(packed: &[u8], pixels: &mut [u8], width: usize, levels: &[u8; 256]) {
    let bits = 8 / N;
    let by_byte: [[u8; N]; 256] = array::from_fn(|byte| {
        array::from_fn(|place| levels[(byte >> (8 - bits * (place + 1))) & ((1 << bits) - 1)])
    });
    for (row, packed) in pixels.chunks_exact_mut(width).zip(packed.chunks(width.div_ceil(N))) {
        let (whole, rest) = row.as_chunks_mut();
        whole.iter_mut().zip(packed).for_each(|(row, &byte)| *row = by_byte[usize::from(byte)]);
        rest.copy_from_slice(&by_byte[usize::from(packed[packed.len() - 1])][..rest.len()]);
    }
}

/// ITU-R 601's weights in 16 bits.
#[inline(always)]
pub(super) fn luma([red, green, blue]: [u8; 3]) -> u8 {
    let sum = u32::from(red) * 19_595 + u32::from(green) * 38_470 + u32::from(blue) * 7_471;
    ((sum + 0x8000) >> 16) as u8
}

/// The product of two shares of 255.
#[inline(always)]
fn times(first: u8, second: u8) -> u8 {
    ((u16::from(first) * u16::from(second) + 127) / 255) as u8
}

#[inline(always)]
pub(super) fn over_white(level: u8, alpha: u8) -> u8 {
    255 - times(255 - level, alpha)
}

pub(super) fn from_cmyk([cyan, magenta, yellow, black]: [u8; 4]) -> [u8; 3] {
    [cyan, magenta, yellow].map(|ink| times(255 - ink, 255 - black))
}

/// JPEG's weights in 16 bits.
pub(super) fn from_ycbcr([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let (blue, red) = (i32::from(blue) - 128, i32::from(red) - 128);
    [91_881 * red, -22_554 * blue - 46_802 * red, 116_130 * blue]
        .map(|chroma| (i32::from(luma) + ((chroma + 0x8000) >> 16)).clamp(0, 255) as u8)
}
