//! Groups a list's lines into records. A record is one line that is not blank. In a `.csv` it spans
//! several lines if a quoted field contains line breaks.

use std::iter;
use std::path::Path;

use super::fields::{self, CSV};
use crate::Error;
use crate::dataset::lines::{self, Line, MAX_LINE_BYTES};

/// Streams the records of `file`. Each has the line number of its first line.
pub(super) fn read(
    file: &Path,
    is_csv: bool,
) -> Result<impl Iterator<Item = Result<Line, Error>>, Error> {
    let mut lines = lines::read(file)?.peekable();
    Ok(iter::from_fn(move || {
        let mut record = lines.find(|it| !text_of(it).is_some_and(|it| is_blank(it, is_csv)))?;
        if let Ok(Line { text: Ok(text), .. }) = &mut record {
            let mut is_open = is_csv && opens_quote(text);
            while is_open
                && let Some(line) = lines.next_if(|line| may_continue(text, line))
                && let Some(line) = text_of(&line)
            {
                text.extend(["\n", line]);
                is_open = !has_odd_quotes(line);
            }
        }
        Some(record)
    }))
}

fn text_of(line: &Result<Line, Error>) -> Option<&str> {
    line.as_ref().ok()?.text.as_deref().ok()
}

/// Whether a line has no content. A spreadsheet saves an empty row as a run of separators.
fn is_blank(line: &str, is_csv: bool) -> bool {
    let is_empty = |cell| matches!(fields::trim(cell), "" | "\"\"");
    if is_csv { line.split(CSV).all(is_empty) } else { fields::trim(line).is_empty() }
}

fn has_odd_quotes(line: &str) -> bool {
    !memchr::memchr_iter(b'"', line.as_bytes()).count().is_multiple_of(2)
}

/// Whether `line` leaves a quoted field open. A quote is ordinary text unless it starts a field.
fn opens_quote(line: &str) -> bool {
    has_odd_quotes(line) && line.split(CSV).any(|cell| fields::trim(cell).starts_with('"'))
}

/// Whether `line` can continue the open quoted field of `record`. It cannot if it names an image,
/// so that a stray quote does not swallow the samples after it.
fn may_continue(record: &str, line: &Result<Line, Error>) -> bool {
    text_of(line).is_some_and(|line| {
        fields::after_image(line, &CSV).is_none() && record.len() + line.len() <= MAX_LINE_BYTES
    })
}
