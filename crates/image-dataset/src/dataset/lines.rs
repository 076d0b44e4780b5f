//! Reads a text file line by line. It may be UTF-8, or UTF-16 with a byte order mark, and its lines
//! may end in LF, CRLF or CR.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::{iter, mem};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, LineError};

/// The longest line that is accepted. Even a label with a whole page's boxes as JSON is far
/// shorter.
pub(super) const MAX_LINE_BYTES: usize = 1 << 24;

pub(super) struct Line {
    /// The line number, from 1.
    pub(super) number: usize,
    /// The line without its ending, or [`LineError::Encoding`] if it is not valid text.
    pub(super) text: Result<String, LineError>,
}

/// The number and the text of each of the `lines` that is valid text.
pub(super) fn texts(lines: &[Line]) -> impl Iterator<Item = (usize, &str)> {
    lines.iter().filter_map(|line| Some((line.number, line.text.as_deref().ok()?)))
}

pub(super) fn read(path: &Path) -> Result<impl Iterator<Item = Result<Line, Error>>, Error> {
    let unreadable = Error::unreadable(path);
    let file = File::open(path).map_err(unreadable)?;
    let file = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut file = BufReader::with_capacity(1 << 16, file);

    let (mut number, mut after_cr) = (0, false);
    let mut next_line = move || {
        number += 1;
        if mem::take(&mut after_cr) && file.fill_buf().map_err(unreadable)?.starts_with(b"\n") {
            file.consume(1);
        }
        let mut bytes = Vec::new();
        loop {
            let buffer = file.fill_buf().map_err(unreadable)?;
            let len = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            let (ending, is_last) = (buffer.get(len).copied(), buffer.is_empty());
            bytes.extend_from_slice(&buffer[..len]);
            file.consume(len + usize::from(ending.is_some()));
            if bytes.len() > MAX_LINE_BYTES {
                let cause = LineError::TooLong { limit: MAX_LINE_BYTES };
                return Err(Error::Line { path: path.to_owned(), line: number, cause });
            } else if is_last && bytes.is_empty() {
                return Ok(None);
            } else if is_last || ending.is_some() {
                after_cr = ending == Some(b'\r');
                // UTF-16 without a byte order mark is often valid UTF-8, but is full of NUL bytes.
                let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
                return Ok(Some(Line { number, text: text.ok_or(LineError::Encoding) }));
            }
        }
    };
    Ok(iter::from_fn(move || next_line().transpose()))
}
