//! Reads a label list by PaddleOCR's rules, for the drop-in replacement of its loader.
//!
//! A PaddleOCR config states the layout, so unlike [`ImageDataset`](crate::ImageDataset) this
//! detects nothing: there are no headers, comments or quotes. Encodings, line endings and the limit
//! on a line's length are the same as for any other list.

use std::path::Path;

use super::lines::{self, Line};
use crate::error::abbreviate;
use crate::{Error, LineError};

/// The columns of a PaddleOCR label list, with an entry for each line that is not empty.
#[derive(Debug, Default)]
pub struct PaddleOcrList {
    /// Each line's first field: a path, or a JSON list of paths to choose from.
    pub paths: Vec<String>,
    /// Each line's second field, which is empty if the line has none.
    pub labels: Vec<String>,
    /// Each image's width / height. It is empty unless the list was read with `has_sizes`.
    pub aspect_ratios: Vec<f64>,
}

impl PaddleOcrList {
    /// Reads the list at `path`, whose fields are separated by `delimiter`. With `has_sizes`, which
    /// is PaddleOCR's `ds_width`, a width and a height follow the label. Other fields are ignored.
    ///
    /// # Errors
    /// If the file cannot be read, a line is not text, or a size is missing or not positive.
    pub fn read(path: &Path, delimiter: &str, has_sizes: bool) -> Result<Self, Error> {
        let mut list = Self::default();
        for line in lines::read(path)? {
            let Line { number, text } = line?;
            text.and_then(|text| list.push(&text, delimiter, has_sizes))
                .map_err(|cause| Error::Line { path: path.to_owned(), line: number, cause })?;
        }
        Ok(list)
    }

    fn push(&mut self, line: &str, delimiter: &str, has_sizes: bool) -> Result<(), LineError> {
        // Lists that were concatenated may each have brought a byte order mark.
        let line = line.trim_start_matches('\u{feff}');
        if line.is_empty() {
            return Ok(());
        }
        let mut fields = line.split(delimiter);
        self.paths.push(fields.next().unwrap_or_default().to_owned());
        self.labels.push(fields.next().unwrap_or_default().to_owned());
        if has_sizes {
            let width = side(fields.next(), "width")?;
            let height = side(fields.next(), "height")?;
            self.aspect_ratios.push(width / height);
        }
        Ok(())
    }
}

fn side(field: Option<&str>, column: &'static str) -> Result<f64, LineError> {
    let text = field.ok_or(LineError::Missing { column })?;
    let number = text.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it > 0.0);
    number.ok_or_else(|| LineError::BadSide { column, text: abbreviate(text) })
}
