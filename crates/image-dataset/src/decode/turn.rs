//! EXIF orientation.

use image::metadata::Orientation;

/// A transposition stays in the cache if it reads this many stored rows at a time.
const BAND: usize = 128;

/// How the stored picture becomes the displayed one: perhaps transposed, and then perhaps reversed
/// along either axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Turn {
    transposed: bool,
    upside_down: bool,
    mirrored: bool,
}

impl Turn {
    pub(super) const NONE: Self = Self { transposed: false, upside_down: false, mirrored: false };

    /// From the value of the orientation tag. Viewers ignore any but 1 to 8.
    pub(super) const fn from_tag(value: u16) -> Self {
        Self {
            transposed: matches!(value, 5..=8),
            upside_down: matches!(value, 3 | 4 | 7 | 8),
            mirrored: matches!(value, 2 | 3 | 6 | 7),
        }
    }

    /// JPEG's name for such data is also found in other formats, where it does not belong.
    pub(super) fn from_exif(exif: &[u8]) -> Option<Self> {
        let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
        Orientation::from_exif_chunk(exif).map(|it| Self::from_tag(it.to_exif().into()))
    }

    /// The displayed height and width.
    pub(super) const fn size(self, (height, width): (usize, usize)) -> (usize, usize) {
        if self.transposed { (width, height) } else { (height, width) }
    }

    /// Which stored pixel, counting row by row, is displayed at a `row` and a `column`.
    const fn source(self, row: usize, column: usize, stored: (usize, usize)) -> usize {
        let (height, width) = self.size(stored);
        let row = if self.upside_down { height - 1 - row } else { row };
        let column = if self.mirrored { width - 1 - column } else { column };
        if self.transposed { column * stored.1 + row } else { row * stored.1 + column }
    }

    /// Fills the `displayed` picture.
    pub(super) fn apply<const N: usize>(
        self,
        pixels: &[u8],
        stored: (usize, usize),
        displayed: &mut [u8],
    ) {
        let (height, width) = self.size(stored);
        let step = N * if self.transposed { stored.1 } else { 1 };
        let step = if self.mirrored { step.wrapping_neg() } else { step };
        let band = if self.transposed { BAND } else { width };
        for left in (0..width).step_by(band) {
            let right = width.min(left + band);
            for top in 0..height {
                let row = &mut displayed[(top * width + left) * N..(top * width + right) * N];
                gather::<N>(pixels, self.source(top, left, stored) * N, step, row);
            }
        }
    }
}

/// Fills a `row` with the pixels at `from` and at every `step` after that, which may wrap around.
fn gather<const N: usize>(pixels: &[u8], mut from: usize, step: usize, row: &mut [u8]) {
    for to in (0..row.len() / N).map(|pixel| pixel * N) {
        // Four bytes move faster than three, and the next pixel overwrites the extra one.
        match (row.get_mut(to..to + 4), pixels.get(from..from + 4)) {
            (Some(to), Some(from)) if N == 3 => to.copy_from_slice(from),
            _ => row[to..to + N].copy_from_slice(&pixels[from..from + N]),
        }
        from = from.wrapping_add(step);
    }
}
