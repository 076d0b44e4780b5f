//! Reads the EXIF orientation tag, and rotates or flips pixels as it says.

use crate::buffer::PixelBuffer;
use crate::error::Result;

const ORIENTATION_TAG: usize = 274;

/// A transposition reads this many stored rows at a time, so that they stay in the CPU's cache.
const ROWS_PER_BLOCK: usize = 128;

/// How the stored image becomes the displayed one: an optional transposition, then optional flips.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Orientation {
    transpose: bool,
    flip_vertically: bool,
    flip_horizontally: bool,
}

impl Orientation {
    /// Interprets the value of the orientation tag. As in image viewers, values outside 2 to 8 mean
    /// upright.
    pub(crate) const fn from_tag(value: usize) -> Self {
        Self {
            transpose: matches!(value, 5..=8),
            flip_vertically: matches!(value, 3 | 4 | 7 | 8),
            flip_horizontally: matches!(value, 2 | 3 | 6 | 7),
        }
    }

    /// Finds the tag in the first directory of an EXIF block, whatever its integer type.
    ///
    /// Existing crates do not fit: `image` accepts only 16-bit values, and `kamadak-exif` parses
    /// every directory, which takes quadratic memory if they overlap.
    pub(crate) fn from_exif(exif: &[u8]) -> Option<Self> {
        // JPEG has this prefix, and some writers copy it into other formats.
        let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
        let integer = |start: usize, len: usize| {
            let bytes = exif.get(start..)?.get(..len)?.iter();
            let append = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
            match exif.first_chunk()? {
                b"MM" => Some(bytes.fold(0, append)),
                b"II" => Some(bytes.rfold(0, append)),
                _ => None,
            }
        };
        let directory = integer(4, 4)?;
        // An entry has 2 bytes of tag, 2 of type, 4 of count and 4 of value.
        let mut entries = (0..integer(directory, 2)?).map(|index| directory + 2 + 12 * index);
        let entry = entries.find(|&entry| integer(entry, 2) == Some(ORIENTATION_TAG))?;
        let len = match integer(entry + 2, 2)? {
            1 | 6 => 1,
            3 | 8 => 2,
            4 | 9 => 4,
            _ => return None,
        };
        integer(entry + 8, len).map(Self::from_tag)
    }

    /// Returns the displayed height and width, given the stored ones.
    pub(crate) const fn displayed(self, (height, width): (usize, usize)) -> (usize, usize) {
        if self.transpose { (width, height) } else { (height, width) }
    }

    /// Rotates and flips the image in `buffer`, whose pixels have up to three bytes.
    pub(crate) fn apply(self, buffer: &mut PixelBuffer) -> Result<()> {
        if self == Self::default() {
            return Ok(());
        }
        let stored = buffer.size;
        let copy = match buffer.channels {
            1 => Self::copy::<1>,
            2 => Self::copy::<2>,
            _ => Self::copy::<3>,
        };
        buffer.size = self.displayed(stored);
        buffer.rewrite(buffer.channels, |old, new| copy(self, old, stored, new))
    }

    /// Returns the index of the stored pixel that is displayed at `row` and `column`.
    const fn source(self, row: usize, column: usize, stored: (usize, usize)) -> usize {
        let (height, width) = self.displayed(stored);
        let row = if self.flip_vertically { height - 1 - row } else { row };
        let column = if self.flip_horizontally { width - 1 - column } else { column };
        if self.transpose { column * stored.1 + row } else { row * stored.1 + column }
    }

    fn copy<const N: usize>(self, pixels: &[u8], stored: (usize, usize), displayed: &mut [u8]) {
        let (height, width) = self.displayed(stored);
        let step = N * if self.transpose { stored.1 } else { 1 };
        let step = if self.flip_horizontally { step.wrapping_neg() } else { step };
        let block = if self.transpose { ROWS_PER_BLOCK } else { width };
        for left in (0..width).step_by(block) {
            let right = width.min(left + block);
            for top in 0..height {
                let row = &mut displayed[(top * width + left) * N..(top * width + right) * N];
                gather::<N>(pixels, self.source(top, left, stored) * N, step, row);
            }
        }
    }
}

/// Fills `row` with pixels of `N` bytes, starting at the byte offset `from` and moving by `step`
/// each time. A negative step is passed in two's complement.
fn gather<const N: usize>(pixels: &[u8], mut from: usize, step: usize, row: &mut [u8]) {
    for to in (0..row.len() / N).map(|pixel| pixel * N) {
        // Copying four bytes is faster than copying three, and the next pixel overwrites the extra
        // one.
        match (row.get_mut(to..to + 4), pixels.get(from..from + 4)) {
            (Some(to), Some(from)) if N == 3 => to.copy_from_slice(from),
            _ => row[to..to + N].copy_from_slice(&pixels[from..from + N]),
        }
        from = from.wrapping_add(step);
    }
}
