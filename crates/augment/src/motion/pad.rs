//! Padding with a constant colour, or with repeated or mirrored edge pixels.

use ndarray::{ArrayRef3, Axis};
use serde::{Deserialize, Serialize};

use crate::Size;
use crate::arrays::PACKED;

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
    /// With the fill colour.
    #[default]
    Constant,
    /// `1 1 | 1 2 3`
    Edge,
    /// `3 2 | 1 2 3`
    Reflect,
    /// `2 1 | 1 2 3`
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

pub(super) fn render(
    margins: Margins,
    mode: PaddingMode,
    fill: [u8; 4],
    source: &ArrayRef3<u8>,
    target: &mut ArrayRef3<u8>,
) {
    match source.dim().2 {
        1 => render_pixels(margins, mode, [fill[0]], source, target),
        3 => render_pixels(margins, mode, [fill[0], fill[1], fill[2]], source, target),
        _ => render_pixels(margins, mode, fill, source, target),
    }
}

fn render_pixels<const CHANNELS: usize>(
    Margins { left, top, .. }: Margins,
    mode: PaddingMode,
    fill: [u8; CHANNELS],
    source: &ArrayRef3<u8>,
    target: &mut ArrayRef3<u8>,
) {
    let (height, width, _) = source.dim();
    let padded_width = target.dim().1;
    let pixels = target.as_slice_mut().expect(PACKED).as_chunks_mut().0;
    for (y, row) in pixels.chunks_exact_mut(padded_width).enumerate() {
        let Some(y) = mode.source_of(y, top, height) else {
            row.fill(fill);
            continue;
        };
        let from = source.index_axis(Axis(0), y).to_slice().expect(PACKED).as_chunks().0;
        row[left..left + width].copy_from_slice(from);
        for x in (0..left).chain(left + width..padded_width) {
            row[x] = mode.source_of(x, left, width).map_or(fill, |x| from[x]);
        }
    }
}
