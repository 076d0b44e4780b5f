//! Which column holds what.

use super::fields::Fields;
use super::finder::Finder;
use super::header::Header;
use crate::LineError;
use crate::dataset::has_image_extension;

#[derive(Debug)]
pub(super) struct Columns {
    pub(super) path: usize,
    pub(super) labels: Vec<usize>,
    /// The width's and the height's.
    pub(super) sides: [Option<usize>; 2],
    pub(super) count: usize,
}

impl Columns {
    /// `rows` are the first samples, from the first that names an image on.
    pub(super) fn new(
        header: &Header<'_>,
        rows: &[Fields],
        finder: &mut Finder<'_>,
    ) -> Result<Self, LineError> {
        let path = match header.chosen_path()? {
            Some(path) => path,
            None => find_paths(header, rows, finder)?,
        };
        let labels = header.labels(path)?;
        if header.len() > 0 {
            return Ok(Self { path, labels, sides: header.sides()?, count: header.len() });
        }
        let (labels, sides, count) = match (path, count_fields(rows)) {
            (_, 1) => (Vec::new(), [None; 2], 1),
            (..2, 2) => (vec![1 - path], [None; 2], 2),
            (0, 4) => (vec![1], [Some(2), Some(3)], 4),
            (_, found) => return Err(LineError::UnknownFields { found }),
        };
        Ok(Self { path, labels, sides, count })
    }
}

/// How many fields the samples have. A row that ends after its first separator does not tell,
/// since it may have an empty label or be padded.
pub(super) fn count_fields(rows: &[Fields]) -> usize {
    rows.iter().find(|row| row.len() == 1 || row.filled() > 1).map_or(1, Fields::filled)
}

/// Returns the column that names images. Among several, a known name decides, or else the order.
pub(super) fn find_paths(
    header: &Header<'_>,
    rows: &[Fields],
    finder: &mut Finder<'_>,
) -> Result<usize, LineError> {
    let first = &rows[0];
    let may_be_paths = |&place: &usize| {
        header.len() == 0 || !(header.is_value(place) || header.name(place).is_empty())
    };
    let mut places: Vec<_> = (0..first.len()).filter(may_be_paths).collect();
    // A row number or a class id may happen to be an image's id, so whole names come first.
    let has_extensions = places.iter().any(|&place| has_image_extension(&*first.path(place)));
    places.retain(|&place| match first.path(place) {
        path if has_extensions => has_image_extension(&*path) || finder.is_file(&path),
        _ => rows.iter().any(|row| finder.exists(&row.path(place))),
    });
    if places.is_empty() {
        places.extend(header.named().filter(|&place| header.path_rank(place).is_some()));
    }
    let known = places.iter().filter_map(|&place| Some((header.path_rank(place)?, place))).min();
    match (known, &places[..]) {
        (Some((_, place)), _) | (_, &[place]) => Ok(place),
        (_, &[place, ..]) if has_extensions || header.len() == 0 => Ok(place),
        _ => Err(header.unclear("path")),
    }
}
