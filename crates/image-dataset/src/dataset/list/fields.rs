//! Splits a record into its fields.

use std::borrow::Cow;

use crate::LineError;
use crate::dataset::has_image_extension;

/// How far into a line the end of a path is sought. This keeps the time linear on a very long line.
const MAX_PATH_CHARS: usize = 4096;

/// How many columns are searched for the paths. Each may cost a system call, so a line with millions
/// of fields would otherwise take very long.
pub(super) const MAX_SEARCHED_COLUMNS: usize = 1 << 16;

/// The characters that may separate the fields of a `.csv` file.
pub(super) const CSV: [char; 3] = [',', ';', '\t'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    /// A comma, semicolon or tab, in a file whose fields may be quoted.
    Csv(char),
    Tab,
    /// One space after the path, which comes first. The path and the label may contain spaces too.
    /// `columns` is how many fields a line has.
    Space {
        columns: usize,
    },
    /// Any run of spaces, so that no field can contain one.
    Words,
}

/// Trims whitespace, and the byte order mark that `cat` leaves in the middle when it joins lists.
pub(super) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

pub(super) fn is_comment(line: &str) -> bool {
    trim(line).starts_with('#')
}

/// Finds the first of the `separators` that directly follows an image extension. Returns its byte
/// offset and the character.
pub(super) fn after_image(line: &str, separators: &[char]) -> Option<(usize, char)> {
    line.char_indices().take(MAX_PATH_CHARS).find(|(at, it)| {
        separators.contains(it) && has_image_extension(line[..*at].trim_end_matches('"'))
    })
}

/// The fields of one record. Its buffers can be reused for the next record.
#[derive(Default)]
pub(super) struct Fields {
    /// All the fields, unquoted and concatenated.
    text: String,
    /// The offset in `text` at which each field ends.
    ends: Vec<usize>,
    /// In a `.csv`, whether any field after the first starts with a space, as in `a.jpg, cat`. It
    /// is `None` if all those fields are quoted or empty.
    pub(super) is_padded: Option<bool>,
}

impl Fields {
    /// Splits a `record`. Returns `None` if its quoting is wrong.
    pub(super) fn of(record: &str, separator: Separator) -> Option<Self> {
        let mut fields = Self::default();
        fields.split(record, separator).ok().map(|()| fields)
    }

    pub(super) const fn len(&self) -> usize {
        self.ends.len()
    }

    /// The number of fields, without the empty ones at the end that spreadsheets pad a row with.
    pub(super) fn filled(&self) -> usize {
        self.ends.partition_point(|&end| end < self.text.len()) + 1
    }

    pub(super) fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    /// Returns a field as a trimmed path with forward slashes. It is empty if there is no such
    /// field.
    pub(super) fn path(&self, index: usize) -> Cow<'_, str> {
        let path = trim(self.get(index).unwrap_or_default());
        if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|index| self.get(index))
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

    /// Splits a line at spaces. The path ends at its image extension, or else at the first space.
    /// The other `columns` are split off from the right, so that the label keeps its spaces.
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

    /// Splits a CSV record as RFC 4180 says. The `csv` crate is not used because it accepts a stray
    /// quote, and then drops it or reads all the following lines as one field.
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

    /// Appends a quoted field's text up to its closing quote, and returns what follows the quote.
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
