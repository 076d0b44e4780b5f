//! Splitting a line of a list into its fields.

use super::has_image_extension;
use crate::LineError;

/// Looking for a path's end no further keeps the time linear, even on one long line of JSON.
const MAX_PATH_BYTES: usize = 4096;

/// What may separate the fields of a `.csv`.
pub(super) const CSV: &[u8] = b",;\t";

/// The first of the `separators` that follows the name of an image, and where it stands.
pub(super) fn after_image(line: &str, separators: &[u8]) -> Option<(usize, u8)> {
    let mut start = line.bytes().take(MAX_PATH_BYTES).enumerate();
    start.find(|(at, it)| {
        separators.contains(it) && has_image_extension(line[..*at].trim_end_matches('"'))
    })
}

/// Whether a `field` is words within quotes, with doubled quotes inside and no others.
pub(super) fn is_requoted(field: &str) -> bool {
    let inside = field.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or_default();
    inside.contains("\"\"")
        && inside.contains(char::is_alphanumeric)
        && !inside.split("\"\"").any(|it| it.contains('"'))
}

/// The fields of one line after another.
#[derive(Default)]
pub(super) struct Fields {
    text: String,
    ends: Vec<usize>,
    /// Whether a space follows any separator of a `.csv`, or `None` if only quotes do.
    pub(super) is_padded: Option<bool>,
}

impl Fields {
    pub(super) const fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, place: usize) -> Option<&str> {
        let end = *self.ends.get(place)?;
        Some(&self.text[place.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|place| self.get(place))
    }

    fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.is_padded = None;
    }

    fn push(&mut self, field: &str) {
        self.text.push_str(field);
        self.ends.push(self.text.len());
    }

    pub(super) fn split_at_tabs(&mut self, line: &str) {
        self.clear();
        line.trim_end_matches('\t').split('\t').for_each(|field| self.push(field));
    }

    pub(super) fn split_into_words(&mut self, line: &str) {
        self.clear();
        line.split(' ').filter(|word| !word.is_empty()).for_each(|word| self.push(word));
    }

    /// Paths and labels may both have spaces, so the path ends with its extension if it has one,
    /// and `count` fields are otherwise made up from the right.
    pub(super) fn split_at_spaces(&mut self, line: &str, count: usize) {
        self.clear();
        let line = line.trim_start();
        let is_path = || has_image_extension(line.trim_end());
        let path_len = match after_image(line, b" ") {
            Some((len, _)) if count > 1 || !is_path() => Some(len),
            None if count > 1 && !is_path() => line.find(' '),
            _ => None,
        };
        let Some(path_len) = path_len else { return self.push(line) };
        self.push(&line[..path_len]);
        let rest = &line[path_len + 1..];
        if count > 2 {
            let rest: Vec<_> = rest.trim_end().rsplitn(count - 1, ' ').collect();
            rest.iter().rev().for_each(|field| self.push(field));
        } else if !rest.trim().is_empty() {
            self.push(rest);
        }
    }

    /// As RFC 4180 has it. The `csv` crate forgives a stray quote by dropping it, or by taking all
    /// the lines after it for one field.
    pub(super) fn split_quoted(
        &mut self,
        mut rest: &str,
        separator: char,
    ) -> Result<(), LineError> {
        self.clear();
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
            }
            self.push(field);
            let Some(after) = after.strip_prefix(separator) else { break };
            rest = after;
        }
        // Spreadsheets fill rows up with empty cells.
        while self.len().checked_sub(1).and_then(|last| self.get(last)) == Some("") {
            self.ends.pop();
        }
        Ok(())
    }

    /// Takes the text up to the closing quote, and gives what follows that.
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
