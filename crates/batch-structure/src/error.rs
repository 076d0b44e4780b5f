//! The crate's error types.

mod collation;

use std::path::PathBuf;
use std::{fmt, io};

pub use collation::{CollateError, Difference, UncollateError};

use crate::{DType, MAX_DEPTH, MAX_HEADER_BYTES, Printable};

/// Why a batch could not be flattened, restored, collated, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(
        "the batch is nested more than {MAX_DEPTH} levels deep, or contains itself, {}",
        At(path)
    )]
    TooDeep { path: String },

    #[error("the structure needs {expected} array(s), but {found} were given")]
    ArrayCount { expected: usize, found: usize },

    #[error("the container at {path:?} has {expected} keys but gave {found} children")]
    ChildCount { path: String, expected: usize, found: usize },

    #[error("there is no array at {path:?}")]
    NoArray { path: String },

    #[error("the array at {path:?} holds {found}, not {expected}")]
    WrongDType { path: String, expected: DType, found: DType },

    #[error("the array at {path:?} has shape {shape:?}, not rank {expected}")]
    WrongRank { path: String, expected: usize, shape: Vec<usize> },

    #[error("there is no padded field at {path:?}")]
    NotPadded { path: String },

    #[error("there is not enough memory for the shape {shape:?} {}", At(path))]
    TooLarge { path: String, shape: Vec<usize> },

    #[error(transparent)]
    Collate(#[from] CollateError),

    #[error(transparent)]
    Uncollate(#[from] UncollateError),

    #[error("cannot save {file:?}: {cause}")]
    Save { file: PathBuf, cause: FileError },

    #[error("cannot load {file:?}: {cause}")]
    Load { file: PathBuf, cause: FileError },
}

/// The error type of a kind of [`Nested`](crate::Nested) data. The code that raises it does not
/// know its own path, so the traversal adds that afterwards.
pub trait Failure: From<Error> {
    /// Adds context: the error happened while doing `task`, such as "collate", at `path`.
    #[must_use]
    fn at(self, task: &str, path: &str) -> Self;
}

/// A tree's builder returns only `TooLarge` and `NoArray`, with an empty path to be filled in here.
impl Failure for Error {
    fn at(mut self, _task: &str, place: &str) -> Self {
        if let Self::TooLarge { path, .. } | Self::NoArray { path } = &mut self {
            place.clone_into(path);
        }
        self
    }
}

/// Formats a path for an error message: `at "inputs.ids"`, or `at the top level`.
#[derive(Debug, Clone, Copy)]
pub struct At<'a>(pub &'a str);

impl fmt::Display for At<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            "" => f.write_str("at the top level"),
            path => write!(f, "at {path:?}"),
        }
    }
}

/// Why a batch file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),

    #[error("it is damaged or not a batch file ({0})")]
    Damaged(String),

    #[error("it is truncated: it has {size} bytes, and needs at least {needed}")]
    CutShort { size: u64, needed: u64 },

    #[error("it has format version {found}, but this release reads only up to {supported}")]
    LaterVersion { found: u64, supported: u64 },

    #[error("the tensor {name:?} holds {dtype}, which is not supported")]
    UnsupportedDType { name: String, dtype: String },

    #[error("its values and names take more than safetensors' limit of {MAX_HEADER_BYTES} bytes")]
    HeaderTooLarge,
}

impl FileError {
    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        Self::Damaged(Printable(cause).to_string())
    }
}
