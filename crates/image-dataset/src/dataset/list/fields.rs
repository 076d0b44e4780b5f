//! Splits a record into its fields.

use std::borrow::Cow;

use crate::LineError;
use crate::dataset::has_image_extension;

/// Looking for a path's end no further keeps the time linear, even on one long line of JSON.
const MAX_PATH_CHARS: usize = 4096;

/// What may separate the fields of a `.csv`.
pub(super) const CSV: [char; 3] = [',', ';', '\t'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    /// One of [`CSV`], with quoting.
    Csv(char),
    Tab,
    /// A space after the path, which comes first. The path and the next field may have spaces too.
    Space {
        columns: usize,
    },
    /// Any run of spaces.
    Words,
}

/// Drops spaces at either end, and the byte order mark that joining lists with `cat` leaves.
pub(super) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

pub(super) fn is_comment(line: &str) -> bool {
    trim(line).starts_with('#')
}

/// The first of the `separators` that follows the name of an image, and where it stands.
pub(super) fn after_image(line: &str, separators: &[char]) -> Option<(usize, char)> {
    line.char_indices().take(MAX_PATH_CHARS).find(|(at, it)| {
        separators.contains(it) && has_image_extension(line[..*at].trim_end_matches('"'))
    })
}

/// The fields of one record. The buffers are reused for the next.
#[derive(Default)]
pub(super) struct Fields {
    text: String,
    ends: Vec<usize>,
    /// Whether a space follows any separator of a `.csv`, or `None` if only quotes do.
    pub(super) is_padded: Option<bool>,
}

impl Fields {
    /// Returns `None` if the quoting is wrong.
    pub(super) fn of(record: &str, separator: Separator) -> Option<Self> {
        let mut fields = Self::default();
        fields.split(record, separator).ok().map(|()| fields)
    }

    pub(super) const fn len(&self) -> usize {
        self.ends.len()
    }

    /// The length without the empty fields at the end, with which spreadsheets pad a row.
    pub(super) fn filled(&self) -> usize {
        self.ends.partition_point(|&end| end < self.text.len()) + 1
    }

    pub(super) fn get(&self, place: usize) -> Option<&str> {
        let end = *self.ends.get(place)?;
        Some(&self.text[place.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    /// A field as a path with forward slashes. It is empty if there is no such field.
    pub(super) fn path(&self, place: usize) -> Cow<'_, str> {
        let path = trim(self.get(place).unwrap_or_default());
        if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|place| self.get(place))
    }

    pub(super) fn split(&mut self, record: &str, separator: Separator) -> Result<(), LineError> {
        self.text.clear();
        self.ends.clear();
        self.is_padded = None;
        match separator {
            Separator::Csv(separator) => self.split_quoted(record, separator)?,
            Separator::Space { columns } if !record.contains('\t') => {
                self.split_after_path(record.trim_start(), columns);
            }
            Separator::Words if !record.contains('\t') => {
                record.split(' ').filter(|it| !it.is_empty()).for_each(|word| self.push(word));
            }
            _ => record.split('\t').for_each(|field| self.push(field)),
        }
        Ok(())
    }

    fn push(&mut self, field: &str) {
        self.text.push_str(field);
        self.ends.push(self.text.len());
    }

    /// The path ends with its extension if it has one, and the other `columns` are counted from
    /// the right.
    fn split_after_path(&mut self, line: &str, columns: usize) {
        let is_path = || has_image_extension(line.trim_end());
        let path_len = match after_image(line, &[' ']) {
            Some((len, _)) if columns > 1 || !is_path() => Some(len),
            None if columns > 1 && !is_path() => line.find(' '),
            _ => None,
        };
        let Some(path_len) = path_len else { return self.push(line) };
        self.push(&line[..path_len]);
        let rest = &line[path_len + 1..];
        if columns > 2 {
            let rest: Vec<_> = rest.trim_end().rsplitn(columns - 1, ' ').collect();
            rest.iter().rev().for_each(|field| self.push(field));
        } else {
            self.push(if rest.trim().is_empty() { "" } else { rest });
        }
    }

    /// Follows RFC 4180. The `csv` crate forgives a stray quote by dropping it, or by taking all
    /// the lines after it for one field.
    fn split_quoted(&mut self, mut rest: &str, separator: char) -> Result<(), LineError> {
        loop {
            if self.len() > 0 && !rest.is_empty() && !rest.starts_with(['"', separator]) {
                self.is_padded = self.is_padded.max(Some(rest.starts_with(' ')));
            }
            let mut is_quoted = false;
            if let Some(quoted) = rest.trim_start_matches([' ', '\u{feff}']).strip_prefix('"') {
                (rest, is_quoted) = (self.unquote(quoted)?.trim_start_matches(' '), true);
            }
            let (field, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
            if is_quoted && !field.is_empty() {
                return Err(LineError::TextAfterQuote);
            } else if field.contains('\n') {
                return Err(LineError::OpenQuote);
            }
            self.push(field);
            let Some(after) = after.strip_prefix(separator) else { return Ok(()) };
            rest = after;
        }
    }

    /// Takes the text up to the closing quote, and returns what follows that.
    fn unquote<'a>(&mut self, mut rest: &'a str) -> Result<&'a str, LineError> {
        loop {
            let (text, after) = rest.split_once('"').ok_or(LineError::OpenQuote)?;
            self.text.push_str(text);
            let Some(after) = after.strip_prefix('"') else { return Ok(after) };
            self.text.push('"');
            rest = after;
        }
    }
}
