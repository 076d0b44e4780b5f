//! Padding with a constant colour, or with repeated or mirrored edge pixels.

use serde::{Deserialize, Serialize};

use crate::Size;
use crate::arrays::{Rows, fill_pixels};

/// How many pixels are added on each side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub struct Margins {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Margins {
    pub(crate) const fn around(self, size: Size) -> Size {
        Size {
            height: self.top + size.height + self.bottom,
            width: self.left + size.width + self.right,
        }
    }
}

/// How padding is filled. The examples pad the row `1 2 3` by two pixels on the left.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaddingMode {
    /// Fills the padding with the fill colour.
    #[default]
    Constant,
    /// Repeats the edge pixel: `1 1 | 1 2 3`.
    Edge,
    /// Mirrors the image without repeating the edge pixel: `3 2 | 1 2 3`.
    Reflect,
    /// Mirrors the image, including the edge pixel: `2 1 | 1 2 3`.
    Symmetric,
}

impl PaddingMode {
    /// Maps `position` on the padded axis to an index into the `len` source pixels, or to `None` for
    /// the fill colour. `margin` is the padding before the first source pixel.
    fn source_of(self, position: usize, margin: usize, len: usize) -> Option<usize> {
        let position = position as isize - margin as isize;
        let last = len as isize - 1;
        let mirrored = |period: isize, sum: isize| {
            let position = position.rem_euclid(period.max(1));
            position.min(sum - position)
        };
        let source = match self {
            _ if (0..=last).contains(&position) => position,
            Self::Constant => return None,
            Self::Edge => position.clamp(0, last),
            Self::Reflect => mirrored(2 * last, 2 * last),
            Self::Symmetric => mirrored(2 * last + 2, 2 * last + 1),
        };
        Some(source as usize)
    }
}

/// How many bytes are filled with the colour at a time. They stay in L1 until the image is copied
/// over them, and one long fill is faster than two short ones in each row.
const BAND_BYTES: usize = 8 << 10;

/// Renders the padded `source` into `target`. `fill` is one pixel.
pub(super) fn render(
    margins: Margins,
    mode: PaddingMode,
    fill: &[u8],
    source: Rows<'_>,
    target: &mut [u8],
) {
    let row_len = margins.around(source.size).width * source.channels;
    let band_rows = BAND_BYTES.div_ceil(row_len);
    for (number, band) in target.chunks_mut(band_rows * row_len).enumerate() {
        if mode == PaddingMode::Constant {
            fill_pixels(band, fill);
        }
        for (row, y) in band.chunks_exact_mut(row_len).zip(number * band_rows..) {
            if let Some(y) = mode.source_of(y, margins.top, source.size.height) {
                pad_row(source.row(y), source.channels, margins.left, mode, row);
            }
        }
    }
}

/// Copies `source` to `target` after a `margin` of pixels. It also fills the margins, unless they
/// have a constant colour.
fn pad_row(source: &[u8], channels: usize, margin: usize, mode: PaddingMode, target: &mut [u8]) {
    target[margin * channels..][..source.len()].copy_from_slice(source);
    if mode == PaddingMode::Constant {
        return;
    }
    let width = source.len() / channels;
    for x in (0..margin).chain(margin + width..target.len() / channels) {
        let from = mode.source_of(x, margin, width).unwrap_or_default();
        for channel in 0..channels {
            target[x * channels + channel] = source[from * channels + channel];
        }
    }
}
