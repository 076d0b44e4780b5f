//! A record of a line that was skipped at the top of a list.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::serialize_path;

/// A line that was skipped at the top of a list: a comment, a title, or a header without a standard
/// column name. Its `Display` form is a single line without control characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Title {
    /// The path of the list. When serialised, bytes that are not UTF-8 become escapes such as
    /// `\xff`.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// The line number, from 1.
    pub line: usize,
    /// The first 100 characters of the line.
    pub text: String,
}

impl fmt::Display for Title {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, text } = self;
        write!(
            formatter,
            "{path:?}, line {line}: {text:?} names no file, so it is taken for a title"
        )
    }
}
