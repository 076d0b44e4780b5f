use std::io;
use std::path::PathBuf;

use crate::{DType, MAX_DEPTH};

/// Why a batch could not be taken apart, put together, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the batch is nested more than {MAX_DEPTH} levels deep, or holds itself, at {path:?}")]
    TooDeep { path: String },

    #[error("the structure takes {expected} array(s), not {found}")]
    ArrayCount { expected: usize, found: usize },

    #[error("the container at {path:?} has {expected} keys but gave {found} children")]
    ChildCount { path: String, expected: usize, found: usize },

    #[error("there is no array at {path:?}")]
    NoArray { path: String },

    #[error("the array at {path:?} holds {found}, not {expected}")]
    WrongDType { path: String, expected: DType, found: DType },

    #[error("the array at {path:?} has shape {shape:?}, not rank {expected}")]
    WrongRank { path: String, expected: usize, shape: Vec<usize> },

    #[error("cannot save {file:?}: {cause}")]
    Save { file: PathBuf, cause: FileError },

    #[error("cannot load {file:?}: {cause}")]
    Load { file: PathBuf, cause: FileError },
}

/// What went wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),

    #[error("it is damaged or not a batch file ({0})")]
    Damaged(String),

    #[error("it has format version {found}, and this release reads up to {supported}")]
    LaterVersion { found: u64, supported: u64 },

    #[error("the tensor {name:?} holds {dtype}, which is not supported")]
    UnsupportedDType { name: String, dtype: String },

    #[error("its values and names take {bytes} bytes, past safetensors' limit of {limit}")]
    HeaderTooLarge { bytes: usize, limit: usize },
}

impl FileError {
    pub(crate) fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}
