//! How a list is laid out, as its leading lines show.
//!
//! The first line that names an image gives the separator and the number of fields. Each line
//! above it is then the header, a sample whose file is missing, or passed over.

use super::columns::{self, Columns};
use super::fields::{self, Fields, Separator};
use super::finder::Finder;
use super::header::{ChosenColumns, Header, is_plain};
use super::lines::{self, Line};
use super::separator;
use crate::LineError;
use crate::dataset::has_image_extension;

/// Lines are given by their numbers.
pub(super) struct Layout {
    pub(super) separator: Separator,
    pub(super) columns: Columns,
    /// The first line that names an image.
    pub(super) first_image: usize,
    pub(super) header: Option<usize>,
    /// The lines to report as passed over. A header without a known name is one, since it may as
    /// well be a title.
    pub(super) titles: Vec<usize>,
    /// Whether the paths end in extensions, so that one which does not is suspect.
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
        let found = lines.iter().enumerate().find_map(|(index, (_, text))| {
            Some((lines.split_at(index), separator::detect(text, is_csv, finder)?))
        });
        let Some(((above, below), separator)) = found else { return Ok(None) };
        let first_image = below[0].0;
        let samples = Samples::new(below, separator);
        let path = columns::find_paths(&Header::none(chosen), &samples.rows, finder);
        let path = path.map_err(|cause| (first_image, cause))?;

        let (line, header) = samples.find_header(above, path, chosen, finder).unzip();
        let header = header.unwrap_or(Header::none(chosen));
        let samples = Samples::new(below, samples.separator_under(&header));
        let columns = Columns::new(&header, &samples.rows, finder);
        let columns = columns.map_err(|cause| (line.unwrap_or(first_image), cause))?;
        let separator = match samples.separator {
            Separator::Space { .. } => Separator::Space { columns: columns.count },
            other => other,
        };
        let first_path = samples.rows[0].path(columns.path);
        separator::check_prefix(&first_path, separator, finder).map_err(|it| (first_image, it))?;
        let has_extensions = has_image_extension(&*first_path);
        let titles = Vec::new();
        let mut layout =
            Self { separator, columns, first_image, header: line, titles, has_extensions };

        let words_are_paths = samples.has_plain_paths(layout.columns.path);
        for &(number, text) in above {
            let is_title = match line {
                Some(line) if number == line => header.known() == 0,
                Some(line) if number > line && header.known() > 0 => fields::is_comment(text),
                Some(line) => !layout.is_sample(text, number > line),
                None => {
                    let fits =
                        Header::of(text, separator, chosen).is_some_and(|it| samples.fit(&it));
                    !layout.is_sample(text, fits || words_are_paths)
                }
            };
            layout.titles.extend(is_title.then_some(number));
        }
        Ok(Some(layout))
    }

    /// Whether a line above the first image is meant for a sample, though a missing or a bad one.
    fn is_sample(&self, text: &str, words_are_paths: bool) -> bool {
        if fields::is_comment(text) {
            return false;
        }
        let Some(fields) = Fields::of(text, self.separator) else { return true };
        let (path, count) = (fields.path(self.columns.path), self.columns.count);
        let is_full = fields.filled() == count && (words_are_paths || !is_plain(&path));
        // This is an id with an empty label, or else a title that a spreadsheet has padded.
        let is_padded = (fields.filled()..=fields.len()).contains(&count);
        is_full
            || (is_padded && !is_plain(&path) && !path.contains(' '))
            || separator::check_for_image(&fields, self.separator).is_err()
    }
}

/// The leading lines from the first image on.
struct Samples {
    separator: Separator,
    /// There is at least one.
    rows: Vec<Fields>,
}

impl Samples {
    fn new(lines: &[(usize, &str)], separator: Separator) -> Self {
        let rows = lines.iter().filter_map(|(_, text)| Fields::of(text, separator)).collect();
        Self { separator, rows }
    }

    fn has_plain_paths(&self, path: usize) -> bool {
        is_plain(&self.rows[0].path(path))
    }

    /// The header is the last line with a known name, or else the first with a word above the paths.
    fn find_header<'a>(
        &self,
        above: &[(usize, &str)],
        path: usize,
        chosen: &'a ChosenColumns,
        finder: &mut Finder<'_>,
    ) -> Option<(usize, Header<'a>)> {
        let mut found = None;
        for &(line, text) in above {
            let Some(header) = Header::of(text, self.separator, chosen) else { continue };
            let (name, known, fits) = (header.name(path), header.known(), self.fit(&header));
            let is_delimited = matches!(self.separator, Separator::Csv(_) | Separator::Tab);
            let has_shape = match known {
                // A comment or a title with spaces may have one of the known words by chance.
                _ if fields::is_comment(text) => fits && known >= header.len().min(2),
                0 => fits && found.is_none() && !self.has_plain_paths(path) && !header.has_number(),
                _ => fits || (header.len() > 1 && (is_delimited || known > 1)),
            };
            let names_paths = header.path_rank(path).is_some() || header.is_chosen(path);
            if has_shape
                && !self.contradict(&header)
                && (names_paths || (is_plain(name) && !finder.exists(name)))
            {
                found = Some((line, header));
            }
        }
        found
    }

    /// Whether `header` calls the paths labels, as the title `Label file` would between spaces.
    fn contradict(&self, header: &Header<'_>) -> bool {
        let is_image = |place| has_image_extension(&*self.rows[0].path(place));
        let is_spaced = matches!(self.separator, Separator::Space { .. });
        is_spaced && header.is_value(0) && self.rows[0].len() > 1 && is_image(0) && !is_image(1)
    }

    /// Whether `header` has as many names as the samples have fields.
    fn fit(&self, header: &Header<'_>) -> bool {
        let count = columns::count_fields(&self.rows);
        if let Separator::Space { .. } = self.separator
            && count > 1
        {
            let words = |row: &Fields| Some(row.get(1)?.split_whitespace().count().max(1));
            return self.rows.iter().filter_map(words).min() == Some(header.len() - 1);
        }
        (count..=count.max(self.rows[0].len())).contains(&header.len())
    }

    /// Fields between spaces may have spaces of their own only if the path comes first, with
    /// nothing but a label and a size after it.
    fn separator_under(&self, header: &Header<'_>) -> Separator {
        let is_pair = header.len() == 2 && columns::count_fields(&self.rows) == 2;
        let others: Vec<_> = (1..header.len()).filter(|&place| !header.is_side(place)).collect();
        let is_usual = match others[..] {
            [] => true,
            [other] => is_pair || header.is_value(other),
            _ => false,
        };
        match self.separator {
            Separator::Space { .. } if !is_usual => Separator::Words,
            other => other,
        }
    }
}
