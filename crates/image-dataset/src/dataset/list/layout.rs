//! Detects a list's separator, header and columns from its leading lines.
//!
//! The first line that names an image gives the separator and the number of fields. Each line above
//! it is one of three things:
//!
//! - the header, which is the line with the most known column names;
//! - a sample whose file is missing, if it is below such a header or looks like the other samples;
//! - a comment or a title, which is skipped with a warning.

use std::cmp::Reverse;

use super::columns::{self, Columns};
use super::fields::{self, Fields, Separator};
use super::finder::Finder;
use super::header::{self, ChosenColumns, Header};
use super::separator;
use crate::LineError;
use crate::dataset::has_image_extension;
use crate::dataset::lines::{self, Line};
use crate::error::abbreviate;

/// A line's number, from 1, and its text.
type Numbered<'a> = (usize, &'a str);

/// How to read each line of one list.
pub(super) struct Layout {
    pub(super) separator: Separator,
    pub(super) columns: Columns,
    /// The number of the first line that names an image.
    pub(super) first_image: usize,
    /// The number of the header's line.
    pub(super) header: Option<usize>,
    /// The numbers of the lines to skip with a warning. A header without a standard column name is
    /// among them, since it could also be a title.
    pub(super) titles: Vec<usize>,
    /// Whether the first image is given by a path with an extension, rather than by an id.
    pub(super) has_extensions: bool,
}

impl Layout {
    /// Returns `None` if no line names an image. An error comes with the number of its line.
    pub(super) fn detect(
        leading: &[Line],
        is_csv: bool,
        chosen: &ChosenColumns,
        finder: &mut Finder<'_>,
    ) -> Result<Option<Self>, (usize, LineError)> {
        let lines: Vec<_> = lines::texts(leading).collect();
        let numbered_header = lines.first().filter(|(_, text)| header::is_column_numbers(text));
        let found = (usize::from(numbered_header.is_some())..lines.len())
            .find_map(|index| Some((index, separator::detect(lines[index].1, is_csv, finder)?)));
        let Some((index, separator)) = found else { return Ok(None) };
        let (above, below) = lines.split_at(index);
        let first_image = below[0].0;

        let (line, header) = find_header(above, below, separator, chosen, finder).unzip();
        if let (Some(&(line, _)), None) = (numbered_header, line) {
            return Err((line, LineError::NumberedColumns));
        }
        let at_header = |cause| (line.unwrap_or(first_image), cause);
        let header = header.unwrap_or(Header::none(chosen));
        let mut separator = match separator {
            Separator::Space { .. } if !header.allows_spaces_in_fields() => Separator::Words,
            other => other,
        };
        let rows = split_all(below, separator);
        let columns = Columns::new(&header, &rows, finder).map_err(at_header)?;
        if let Separator::Space { columns: count } = &mut separator {
            *count = columns.count;
        }

        let first_path = rows[0].path(columns.path);
        separator::check_before_image(&first_path, finder).map_err(|it| (first_image, it))?;
        let has_extensions = has_image_extension(&*first_path);
        let known_header = line.filter(|_| header.known() > 0);
        if line != known_header && !has_extensions {
            let text = abbreviate(header.name(columns.path));
            return Err(at_header(LineError::HeaderOrSample { text }));
        }

        let is_title = |&&(number, text): &&Numbered<'_>| match known_header {
            Some(header) if number == header => false,
            _ if Some(number) == line || fields::is_comment(text) => true,
            Some(header) if number > header => false,
            _ => !looks_like_sample(text, separator, &columns),
        };
        let titles = above.iter().filter(is_title).map(|&(number, _)| number).collect();
        Ok(Some(Self { separator, columns, first_image, header: line, titles, has_extensions }))
    }
}

/// Splits each of the `lines`, leaving out those whose quoting is wrong.
fn split_all(lines: &[Numbered<'_>], separator: Separator) -> Vec<Fields> {
    lines.iter().filter_map(|(_, text)| Fields::of(text, separator)).collect()
}

/// Finds the header among the lines `above` the first image, and returns it with its line number.
/// Of the lines that could name the columns of the samples `below`, it is the first one with the
/// most known names.
fn find_header<'a>(
    above: &[Numbered<'_>],
    below: &[Numbered<'_>],
    separator: Separator,
    chosen: &'a ChosenColumns,
    finder: &mut Finder<'_>,
) -> Option<(usize, Header<'a>)> {
    let rows = split_all(below, separator);
    let path = columns::find_paths(&Header::none(chosen), &rows, finder).ok()?;
    let count = columns::count_fields(&rows);
    // The header may name more columns: empty ones at the end, or each word between spaces.
    let full_count = match separator {
        Separator::Space { .. } => below.iter().map(|it| it.1.split_whitespace().count()).min()?,
        _ => rows[0].len(),
    };
    let candidates = above.iter().filter_map(|&(line, text)| {
        let header = Header::parse(text, separator, chosen)?;
        let fits = (count..=count.max(full_count)).contains(&header.len());
        let has_shape = if fields::is_comment(text) {
            fits && header.is_all_known()
        } else {
            fits || header.known() > 1
        };
        let name = header.name(path);
        let is_header = has_shape
            && (header.has_chosen_name()
                || header::is_known(name)
                || (header::is_plain(name) && !finder.exists(name)));
        is_header.then_some((line, header))
    });
    candidates.min_by_key(|(_, header)| Reverse(header.known()))
}

/// Whether a line above the first image was meant as a sample. It then gets a sample's errors,
/// rather than being skipped.
fn looks_like_sample(text: &str, separator: Separator, columns: &Columns) -> bool {
    let Some(fields) = Fields::of(text, separator) else { return true };
    let path = fields.path(columns.path);
    // With empty fields at its end, the line has an empty label, or is a title from a spreadsheet.
    let has_empty_label =
        (fields.filled()..=fields.len()).contains(&columns.count) && !path.contains(' ');
    let has_same_fields = fields.filled() == columns.count || has_empty_label;
    (has_same_fields && !header::is_plain(&path)) || separator::check_after_image(text).is_err()
}
