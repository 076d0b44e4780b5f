use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::serialize_path;

/// A leading line of a list that was passed over: a comment, a title, or a header without a known
/// name. It displays as one line, free of control codes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Title {
    /// The list. When serialised, bytes that are not UTF-8 become `\xff`.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// Its number, from 1.
    pub line: usize,
    /// Its first 100 characters.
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
