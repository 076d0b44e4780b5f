use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, LineError};

/// A page of detection boxes, as JSON in a label, stays far below this.
pub(super) const MAX_LINE_BYTES: usize = 1 << 24;

/// Calls `visit` on each line of a text file and its number, whether lines end in LF, CRLF or CR.
/// A line that is no text comes as `None`.
pub(super) fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(usize, Option<&str>) -> Result<(), Error>,
) -> Result<(), Error> {
    let unreadable = Error::unreadable(path);
    let file = File::open(path).map_err(unreadable)?;
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut text = BufReader::with_capacity(1 << 16, text);

    let (mut line, mut number, mut after_cr) = (Vec::new(), 1, false);
    loop {
        let buffer = text.fill_buf().map_err(unreadable)?;
        let len = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
        let (ending, is_last) = (buffer.get(len).copied(), buffer.is_empty());
        line.extend_from_slice(&buffer[..len]);
        text.consume(len + usize::from(ending.is_some()));
        if line.len() > MAX_LINE_BYTES {
            let cause = LineError::TooLong { limit: MAX_LINE_BYTES };
            return Err(Error::Line { path: path.to_owned(), line: number, cause });
        }
        if ending.is_none() && !is_last {
            continue;
        }

        let is_half_of_crlf = after_cr && ending == Some(b'\n') && line.is_empty();
        if !is_half_of_crlf {
            // Unmarked UTF-16 is often valid UTF-8, but full of zeros.
            visit(
                number,
                str::from_utf8(&line).ok().filter(|_| memchr::memchr(0, &line).is_none()),
            )?;
            number += 1;
        }
        if is_last {
            return Ok(());
        }
        after_cr = ending == Some(b'\r');
        line.clear();
    }
}
