//! Finds what separates a list's fields, from a line that names an image.

use super::fields::{self, CSV, Fields, Separator};
use super::finder::Finder;
use super::header;
use super::lines::Line;
use crate::LineError;
use crate::dataset::has_image_extension;

/// What people put between fields, whether or not it is read.
const SUSPECTS: [char; 7] = [' ', ',', ';', '|', ':', '=', '\t'];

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
        // A path or a label may start with `#` too.
        return best(line, separators, |path| finder.is_file(path));
    }
    match best(line, separators, |path| has_image_extension(path)) {
        // In `cat a.jpg`, only the disk tells a label from the start of the path.
        Some(space @ Separator::Space { .. })
            if best(line, &[space], |it| finder.is_file(it)).is_none() =>
        {
            let is_image = |word: &str| has_image_extension(word) && finder.is_file(word);
            best(line, &[Separator::Words], is_image).or(Some(space))
        }
        // Looking for an id reads the whole folder, which a usual header need not cause.
        None if !header::has_only_names(line) => {
            best(line, separators, |id| !header::is_known(id) && finder.exists(id))
        }
        found => found,
    }
}

/// Of the `separators` that give an image, prefers one that splits the line, and then the one that
/// puts the image first.
fn best(
    line: &str,
    separators: &[Separator],
    mut is_image: impl FnMut(&str) -> bool,
) -> Option<Separator> {
    let ranked = separators.iter().filter_map(|&separator| {
        let fields = Fields::of(line, separator)?;
        let places = if matches!(separator, Separator::Space { .. }) { 1 } else { fields.len() };
        let place = (0..places).find(|&place| is_image(&fields.path(place)))?;
        Some(((fields.len() == 1, place), separator))
    });
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, separator)| separator)
}

/// Fails if a line whose path names no image has one elsewhere, or in a form that is not read.
pub(super) fn check_for_image(fields: &Fields, separator: Separator) -> Result<(), LineError> {
    for (place, field) in fields.iter().enumerate() {
        let is_image = has_image_extension(field.trim().trim_end_matches(['"', ']', '}']));
        return Err(match fields::after_image(field, &SUSPECTS) {
            _ if is_image && field.contains('"') => LineError::Quoted,
            _ if is_image => LineError::PathElsewhere { field: place + 1 },
            Some((_, found)) => wrong_separator(found, separator),
            None => continue,
        });
    }
    Ok(())
}

/// Fails if `path` is no file but ends in one, as `cat|a.jpg` does.
pub(super) fn check_prefix(
    path: &str,
    separator: Separator,
    finder: &Finder<'_>,
) -> Result<(), LineError> {
    match path.char_indices().rfind(|(_, it)| SUSPECTS.contains(it)) {
        Some((at, found)) if !finder.is_file(path) && finder.is_file(&path[at + 1..]) => {
            Err(wrong_separator(found, separator))
        }
        _ => Ok(()),
    }
}

const fn wrong_separator(found: char, separator: Separator) -> LineError {
    let expected = match separator {
        Separator::Csv(',') => "the fields of this file are separated by commas",
        Separator::Csv(';') => "the fields of this file are separated by semicolons",
        Separator::Csv(_) | Separator::Tab => "the fields of this file are separated by tabs",
        _ => "except in a .csv file, a tab or one space must separate the fields",
    };
    LineError::Separator { found, expected }
}

/// Explains the lines of a list without images that are no text, or have an image that is not read.
pub(super) fn misread_lines(lines: &[Line], is_csv: bool) -> Vec<(usize, LineError)> {
    let check = |line: &Line| {
        let text = line.text.as_deref().map_err(Clone::clone)?;
        let separator = match is_csv {
            _ if fields::is_comment(text) => return Ok(()),
            true => Separator::Csv(text.chars().find(|it| CSV.contains(it)).unwrap_or(',')),
            false if text.contains('\t') => Separator::Tab,
            false => Separator::Space { columns: 2 },
        };
        let mut fields = Fields::default();
        fields.split(text, separator)?;
        check_for_image(&fields, separator)
    };
    lines.iter().filter_map(|line| Some((line.number, check(line).err()?))).collect()
}
