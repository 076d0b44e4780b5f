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

/// Renders the rows of the padded `source` from `first_row` on, until `band` is full. `fill` is one
/// pixel.
pub(super) fn render(
    margins: Margins,
    mode: PaddingMode,
    fill: &[u8],
    source: Rows<'_>,
    first_row: usize,
    band: &mut [u8],
) {
    let Size { height, width } = source.size;
    let channels = source.channels;
    let padded_width = margins.around(source.size).width;
    if mode == PaddingMode::Constant {
        fill_pixels(band, fill);
    }
    for (row, y) in band.chunks_exact_mut(padded_width * channels).zip(first_row..) {
        let Some(y) = mode.source_of(y, margins.top, height) else { continue };
        let source_row = source.row(y);
        row[margins.left * channels..][..source_row.len()].copy_from_slice(source_row);
        if mode == PaddingMode::Constant {
            continue;
        }
        for x in (0..margins.left).chain(margins.left + width..padded_width) {
            let from = mode.source_of(x, margins.left, width).unwrap_or_default();
            for channel in 0..channels {
                row[x * channels + channel] = source_row[from * channels + channel];
            }
        }
    }
}
