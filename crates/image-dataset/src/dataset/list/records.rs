//! A record is a line, or in a `.csv` several if a quoted label has line breaks.

use std::path::Path;

use crate::dataset::lines::{MAX_LINE_BYTES, for_each_line};
use crate::dataset::{OnFault, fields};
use crate::{Error, LineError};

/// Calls `visit` on each record and the number of its first line. It answers
/// [`LineError::OpenQuote`] to ask for the same record again, up to the line that closes the quote.
pub(super) fn for_each(
    file: &Path,
    on_fault: OnFault<'_>,
    mut visit: impl FnMut(usize, &str) -> Result<(), LineError>,
) -> Result<(), Error> {
    let at = |line, cause| Error::Line { path: file.to_owned(), line, cause };
    let mut open: Option<(usize, String)> = None;
    for_each_line(file, |number, line| {
        // A stray quote must not swallow the samples after it.
        let is_stray = |(_, text): &mut (usize, String)| {
            line.is_none_or(|line| {
                fields::after_image(line, fields::CSV).is_some()
                    || text.len() + line.len() > MAX_LINE_BYTES
            })
        };
        if let Some((start, _)) = open.take_if(is_stray) {
            on_fault(at(start, LineError::OpenQuote))?;
        }
        let Some(line) = line else { return on_fault(at(number, LineError::Encoding)) };
        if let Some((_, text)) = &mut open {
            text.extend(["\n", line]);
            let closes = !line.matches('"').count().is_multiple_of(2);
            let Some((start, text)) = open.take_if(|_| closes) else { return Ok(()) };
            return visit(start, &text).or_else(|cause| on_fault(at(start, cause)));
        }
        match visit(number, line) {
            Ok(()) => {}
            Err(LineError::OpenQuote) => open = Some((number, line.to_owned())),
            // It is no list, so there is no use in going on.
            Err(cause @ LineError::NoImageSoFar { .. }) => return Err(at(number, cause)),
            Err(cause) => on_fault(at(number, cause))?,
        }
        Ok(())
    })?;
    open.map_or(Ok(()), |(start, _)| on_fault(at(start, LineError::OpenQuote)))
}
