//! How a list is laid out, as its leading lines and its first sample show.

use std::borrow::Cow;
use std::path::Path;

use super::misspelling;
use super::separator::Separator;
use crate::LineError;
use crate::dataset::columns::{self, Columns};
use crate::dataset::fields::{self, Fields};
use crate::dataset::has_image_extension;
use crate::error::brief;

/// Past this many titles and notes, the file is taken not to be a list at all.
const MAX_LEADING_LINES: usize = 100;

pub(super) struct Sample<'a> {
    pub(super) path: Cow<'a, str>,
    pub(super) label: Option<&'a str>,
    pub(super) ratio: Option<f64>,
    pub(super) doubt: Doubt,
}

/// What may be part of one label is more likely the file's layout if no line is without it.
pub(super) enum Doubt {
    Undecided,
    Raised { line: usize, cause: LineError },
    Dispelled,
}

pub(super) struct Layout<'a> {
    root: &'a Path,
    is_csv: bool,
    /// Both are set by a header, or else by the first sample.
    separator: Option<Separator>,
    columns: Option<Columns>,
    leading_lines: usize,
    /// Each leading line that is no header, by its number.
    pub(super) titles: Vec<(usize, String)>,
    /// Known from the first sample on.
    has_extensions: Option<bool>,
    fields: Fields,
}

impl<'a> Layout<'a> {
    pub(super) fn new(root: &'a Path, is_csv: bool) -> Self {
        let fields = Fields::default();
        Self {
            root,
            is_csv,
            separator: None,
            columns: None,
            leading_lines: 0,
            titles: Vec::new(),
            has_extensions: None,
            fields,
        }
    }

    /// `None` for a line that is blank, a title or a header.
    pub(super) fn read(
        &mut self,
        line: usize,
        text: &str,
    ) -> Result<Option<Sample<'_>>, LineError> {
        let separator = self.split(text)?;
        let is_blank = self.fields.iter().all(|field| clean(field).is_empty());
        if is_blank || !self.is_sample(line, text, separator)? {
            return Ok(None);
        }
        let columns = match self.columns {
            Some(columns) => columns,
            None => *self.columns.insert(Columns::from_first_sample(line, &self.fields)?),
        };
        let entry = columns.pick(&self.fields)?;
        let path = clean(self.fields.get(columns.path).unwrap_or_default());
        let label = entry.label.unwrap_or_default();
        let doubt = match separator {
            _ if path.is_empty() => return Err(LineError::Missing { column: "path" }),
            Separator::Tab if fields::is_requoted(label) => return Err(LineError::QuotedLabel),
            Separator::Space if label.starts_with(' ') => return Err(LineError::SeveralSpaces),
            Separator::Space if ends_in_size(label) => {
                Doubt::Raised { line, cause: LineError::SizeInLabel }
            }
            Separator::Csv(_) => match self.fields.is_padded {
                Some(true) => Doubt::Raised { line, cause: LineError::Padded },
                Some(false) => Doubt::Dispelled,
                None => Doubt::Undecided,
            },
            _ => Doubt::Dispelled,
        };
        Ok(Some(Sample { path, label: entry.label, ratio: entry.ratio, doubt }))
    }

    /// Takes note of the first sample, and of what comes before it.
    fn is_sample(
        &mut self,
        line: usize,
        text: &str,
        separator: Separator,
    ) -> Result<bool, LineError> {
        let place = self.columns.map_or(0, |it| it.path);
        let path = clean(self.fields.get(place).unwrap_or_default());
        let has_extension = has_image_extension(&*path);
        let is_file = || has_extension || self.root.join(&*path).is_file();
        match self.has_extensions {
            None => {
                if !is_file() {
                    separator.check_for_misplaced_image(&self.fields, self.columns)?;
                    if let Some(word) = misspelling::find(&path, &self.fields, separator) {
                        return Err(LineError::NoFile { text: brief(word) });
                    }
                    return self.pass_over(line, text, separator).map(|()| false);
                }
                (self.has_extensions, self.separator) = (Some(has_extension), Some(separator));
            }
            // A total or a note at the end must not pass for a sample.
            Some(true) if !path.is_empty() && !is_file() => {
                separator.check_for_misplaced_image(&self.fields, self.columns)?;
                return Err(LineError::NoFile { text: brief(&path) });
            }
            Some(_) => {}
        }
        Ok(true)
    }

    fn split(&mut self, text: &str) -> Result<Separator, LineError> {
        let is_settled = self.has_extensions.is_some();
        let separator = match self.separator {
            Some(Separator::Csv(it)) if is_settled || text.contains(char::from(it)) => {
                Separator::Csv(it)
            }
            _ if self.is_csv => {
                let first = || text.bytes().find(|it| fields::CSV.contains(it));
                let found = fields::after_image(text, fields::CSV).map(|(_, it)| it);
                Separator::Csv(found.or_else(first).unwrap_or(b','))
            }
            Some(Separator::Tab) if is_settled => Separator::Tab,
            _ if text.contains('\t') => Separator::Tab,
            _ => Separator::Space,
        };
        match separator {
            Separator::Tab => self.fields.split_at_tabs(text),
            Separator::Csv(it) => self.fields.split_quoted(text, it.into())?,
            // Only a path that comes first shows where it ends, so here every space separates.
            Separator::Space if self.columns.is_some_and(|it| it.path > 0) => {
                self.fields.split_into_words(text);
            }
            Separator::Space => {
                let by_default = || if self.root.join(&*clean(text)).is_file() { 1 } else { 2 };
                self.fields
                    .split_at_spaces(text, self.columns.map_or_else(by_default, |it| it.count));
            }
        }
        Ok(separator)
    }

    fn pass_over(
        &mut self,
        line: usize,
        text: &str,
        separator: Separator,
    ) -> Result<(), LineError> {
        self.leading_lines += 1;
        if self.leading_lines > MAX_LEADING_LINES {
            return Err(LineError::NoImageSoFar { root: Path::new(".").join(self.root) });
        }
        match self.as_header(line, separator)? {
            Some(columns) => (self.columns, self.separator) = (Some(columns), Some(separator)),
            None => self.titles.push((line, brief(text.trim()))),
        }
        Ok(())
    }

    fn as_header(&self, line: usize, separator: Separator) -> Result<Option<Columns>, LineError> {
        let mut names: Vec<_> = self.fields.iter().collect();
        if separator == Separator::Space {
            names = names.iter().flat_map(|it| it.split_whitespace()).collect();
            // Any title could have one of these words.
            if names.iter().any(|name| columns::role(name).is_none()) {
                return Ok(None);
            }
        }
        Columns::from_header(line, &names)
    }
}

fn ends_in_size(label: &str) -> bool {
    let words = label.trim_end().rsplitn(3, ' ');
    words.clone().count() == 3 && words.take(2).all(|it| columns::side(it, "").is_ok())
}

/// Joining lists with `cat` leaves byte order marks in front of paths.
fn clean(path: &str) -> Cow<'_, str> {
    let path = path.trim_start_matches('\u{feff}').trim();
    if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() }
}
