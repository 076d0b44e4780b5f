//! Detects what separates a list's fields, from a line that names an image.

use super::fields::{self, CSV, Fields, MAX_SEARCHED_COLUMNS, Separator};
use super::finder::Finder;
use super::header;
use crate::LineError;
use crate::dataset::has_image_extension;

/// Characters that people put between or around fields. One that remains next to an image's name
/// after splitting shows that the line was split in the wrong way.
const DELIMITERS: [char; 8] = [' ', ',', ';', '|', ':', '=', '\t', '"'];

/// Returns the separator with which a field of `line` names an image, if there is one.
pub(super) fn detect(line: &str, is_csv: bool, finder: &mut Finder<'_>) -> Option<Separator> {
    let whole = fields::trim(line);
    let separators = match is_csv {
        true => &CSV.map(Separator::Csv)[..],
        false if line.contains('\t') => &[Separator::Tab],
        false if whole.contains(' ') && finder.is_file(whole) => &[Separator::Space { columns: 1 }],
        false => &[Separator::Space { columns: 2 }],
    };
    if fields::is_comment(line) {
        // A path or a label may start with `#` too, so the line is a sample if its file exists.
        return best(line, separators, |path| finder.is_file(path));
    }
    let is_on_disk = |path: &str| has_image_extension(path) && finder.is_file(path);
    match best(line, separators, |path| has_image_extension(path)) {
        // Only the disk shows whether `cat a.jpg` is one path, or a label and a path.
        Some(space @ Separator::Space { .. }) => {
            best(line, &[space, Separator::Words], is_on_disk).or(Some(space))
        }
        // Looking for an id lists the whole folder, which is too slow to do for an obvious header.
        None if !(header::is_plain(line) && line.split(DELIMITERS).any(header::is_known)) => {
            best(line, separators, |id| !header::is_known(id) && finder.exists(id))
        }
        found => found,
    }
}

/// Chooses among the `separators` with which some field of `line` is an image. It prefers one that
/// puts the image in the earliest field, except for a CSV separator that does not occur at all.
fn best(
    line: &str,
    separators: &[Separator],
    mut is_image: impl FnMut(&str) -> bool,
) -> Option<Separator> {
    let ranked = separators.iter().filter_map(|&separator| {
        let fields = Fields::of(line, separator)?;
        let count = if matches!(separator, Separator::Space { .. }) { 1 } else { fields.len() };
        let column =
            (0..count.min(MAX_SEARCHED_COLUMNS)).find(|&column| is_image(&fields.path(column)))?;
        Some(((matches!(separator, Separator::Csv(_)) && fields.len() == 1, column), separator))
    });
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, separator)| separator)
}

/// Fails if a delimiter follows an image's name within `text`, as in `a.jpg|cat`.
pub(super) fn check_after_image(text: &str) -> Result<(), LineError> {
    fields::after_image(text, &DELIMITERS)
        .map_or(Ok(()), |(_, found)| Err(LineError::Separator { found }))
}

/// Fails if `path` is not a file, but ends in a delimiter and a file, as `cat|a.jpg` does.
pub(super) fn check_before_image(path: &str, finder: &Finder<'_>) -> Result<(), LineError> {
    match path.char_indices().rfind(|(_, it)| DELIMITERS.contains(it)) {
        Some((at, found)) if !finder.is_file(path) && finder.is_file(&path[at + 1..]) => {
            Err(LineError::Separator { found })
        }
        _ => Ok(()),
    }
}

/// Fails if wrong quoting or a wrong separator explains why [`detect`] found no image in `line`.
pub(super) fn check_line(line: &str, is_csv: bool) -> Result<(), LineError> {
    if fields::is_comment(line) {
        return Ok(());
    }
    if is_csv {
        let separator = line.chars().find(|it| CSV.contains(it)).unwrap_or(',');
        Fields::default().split(line, Separator::Csv(separator))?;
    }
    check_after_image(line)
}
