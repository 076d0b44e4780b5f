//! Finds the rows of a source array, whether it is contiguous or a cropped view.

use std::ops::Range;

use super::pass::{LOOKAHEAD, List, Pass, Strip};

/// The rows of a source array, as bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Rows<'a> {
    /// All rows are contiguous in one slice.
    Packed(&'a [u8]),
    /// Each row is a slice of its own, as in a cropped view.
    Listed(&'a [&'a [u8]]),
}

impl Rows<'_> {
    pub(super) fn skip(self, rows: usize, stride: usize) -> Self {
        match self {
            Self::Packed(bytes) => Self::Packed(&bytes[rows * stride..]),
            Self::Listed(list) => Self::Listed(&list[rows..]),
        }
    }
}

/// Locates the rows, and the part of each row, that a sweep reads from its source.
#[derive(Debug)]
pub(super) struct Reader {
    pub(super) stride: usize,
    pub(super) first_row: usize,
    pub(super) first_byte: usize,
    /// The indices of the rows to read, relative to `first_row`. `None` means consecutive rows.
    pub(super) row_indices: Option<Vec<usize>>,
}

impl Reader {
    pub(super) fn list<'a>(&self, source: Rows<'a>, rows: Range<usize>, list: &mut List<'a>) {
        let (stride, first) = (self.stride, self.first_byte);
        match (source.skip(self.first_row, stride), &self.row_indices) {
            (Rows::Packed(bytes), None) => {
                list.extend(rows.map(|it| &bytes[it * stride + first..]));
            }
            (Rows::Packed(bytes), Some(row_indices)) => {
                list.extend(row_indices[rows].iter().map(|it| &bytes[it * stride + first..]));
            }
            (Rows::Listed(all), None) => list.extend(all[rows].iter().map(|row| &row[first..])),
            (Rows::Listed(all), Some(row_indices)) => {
                list.extend(row_indices[rows].iter().map(|&it| &all[it][first..]));
            }
        }
    }

    /// Runs `pass` on the given `rows` of the source.
    pub(super) fn feed(
        &self,
        source: Rows<'_>,
        rows: Range<usize>,
        pass: &dyn Pass,
        targets: Strip<'_>,
        scratch: &mut [u8],
    ) {
        let mut list = List::new();
        let available = match (&self.row_indices, source) {
            (Some(indices), _) => indices.len(),
            (None, Rows::Packed(bytes)) => bytes.len() / self.stride - self.first_row,
            (None, Rows::Listed(all)) => all.len() - self.first_row,
        };
        self.list(source, rows.start..available.min(rows.end + LOOKAHEAD), &mut list);
        pass.run(&list, targets, scratch);
    }
}
