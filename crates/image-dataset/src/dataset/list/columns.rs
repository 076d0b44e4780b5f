//! Decides which of a list's columns hold the path, the labels and the image's size.

use super::fields::{Fields, MAX_SEARCHED_COLUMNS};
use super::finder::Finder;
use super::header::Header;
use crate::LineError;
use crate::dataset::has_image_extension;

/// The index of each column that is read.
#[derive(Debug)]
pub(super) struct Columns {
    pub(super) path: usize,
    pub(super) labels: Vec<usize>,
    /// The columns of the width and the height.
    pub(super) sides: Option<[usize; 2]>,
    /// How many fields a line may have.
    pub(super) count: usize,
}

impl Columns {
    /// Chooses the columns from the `header` and the leading `rows`, whose first names an image.
    pub(super) fn new(
        header: &Header<'_>,
        rows: &[Fields],
        finder: &mut Finder<'_>,
    ) -> Result<Self, LineError> {
        let path = header.chosen_path()?.map_or_else(|| find_paths(header, rows, finder), Ok)?;
        let labels = header.labels(path)?;
        match (path, count_fields(rows)) {
            _ if header.len() > 0 => {
                Ok(Self { path, labels, sides: header.sides()?, count: header.len() })
            }
            (_, count @ 1) => Ok(Self { path, labels: Vec::new(), sides: None, count }),
            (..2, count @ 2) => Ok(Self { path, labels: vec![1 - path], sides: None, count }),
            (0, count @ 4) => Ok(Self { path, labels: vec![1], sides: Some([2, 3]), count }),
            (_, found) => Err(LineError::UnknownFields { found }),
        }
    }
}

/// How many fields the samples have. A row with only empty fields after its first is not counted,
/// since those may be an empty label or a spreadsheet's padding.
pub(super) fn count_fields(rows: &[Fields]) -> usize {
    rows.iter().find(|row| row.len() == 1 || row.filled() > 1).map_or(1, Fields::filled)
}

/// Returns the column that names images. If several do, a standard name such as `path` decides, or
/// else their order.
pub(super) fn find_paths(
    header: &Header<'_>,
    rows: &[Fields],
    finder: &mut Finder<'_>,
) -> Result<usize, LineError> {
    let first = &rows[0];
    let may_be_paths = |&column: &usize| {
        header.len() == 0 || (header.is_named(column) && !header.is_label_or_side(column))
    };
    let searched = 0..first.len().min(MAX_SEARCHED_COLUMNS);
    let mut columns: Vec<_> = searched.filter(may_be_paths).collect();
    // A row number or a class id may equal an image's id by chance, so file names win over ids.
    let has_extensions = first.iter().any(|field| has_image_extension(field.trim()));
    columns.retain(|&column| match first.path(column) {
        path if has_extensions => has_image_extension(&*path) || finder.is_file(&path),
        _ => rows.iter().any(|row| finder.exists(&row.path(column))),
    });
    let known = columns.iter().filter_map(|&it| Some((header.path_rank(it)?, it))).min();
    match (known, &columns[..]) {
        (Some((_, column)), _) | (_, &[column]) => Ok(column),
        (_, &[column, ..]) if has_extensions || header.len() == 0 => Ok(column),
        (_, []) => Err(LineError::HeaderMismatch),
        _ => Err(header.unclear("path")),
    }
}
