use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use sampling::Size;

use crate::{Interrupted, MAX_BATCH_BYTES, SourceError};

/// Why a batch could not be made or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] SettingError),

    #[error("sample {index}: {cause}")]
    Sample { index: usize, cause: Box<Error> },

    #[error("cannot transform {path:?}: {cause}")]
    InFile { path: PathBuf, cause: Box<Error> },

    #[error(transparent)]
    Source(SourceError),

    #[error(transparent)]
    Interrupted(Interrupted),

    #[error(transparent)]
    Read(#[from] image_dataset::Error),

    #[error("cannot decode the image: {0}")]
    Decode(image_dataset::DecodeError),

    #[error(transparent)]
    Resample(#[from] resample_ops::Error),

    #[error("the data has only {len} samples")]
    IndexOutOfRange { len: usize },

    #[error(
        "the image has shape {shape:?}, but it must not be empty, and must be grey or have the \
         {channels} channel(s) of its color"
    )]
    ImageShape { shape: [usize; 3], channels: usize },

    #[error(
        "resize_to {resize_to} makes this image {resized}, which does not cover the size {size}"
    )]
    NotCovered { resize_to: usize, resized: Size, size: Size },

    #[error("there is no memory for {samples} images of size {size}")]
    OutOfMemory { samples: usize, size: Size },

    #[error(
        "{count} samples in a row are bad, so the data as a whole seems to be gone or damaged, and \
         no more are skipped. The last is {last}"
    )]
    BadRun { count: usize, last: Box<Error> },

    #[error("every sample is bad, so the batches in {folder:?} are left as they were")]
    NoGoodSample { folder: PathBuf },

    #[error("the operating system gave no random seed: {0}")]
    NoEntropy(getrandom::Error),

    #[error(transparent)]
    Sampling(#[from] sampling::Error),

    #[error("cannot run a thread: {0}")]
    Thread(io::Error),

    #[error("the thread that loaded it panicked: {reason:?}")]
    Panicked { reason: String },

    #[error("there is no memory to keep track of a cache of {bytes} bytes")]
    CacheTooLarge { bytes: usize },

    #[error(transparent)]
    Save(#[from] batch_structure::Error),

    #[error("cannot write to {path:?}: {cause}")]
    Write { path: PathBuf, cause: io::Error },

    #[error(
        "{folder:?} is inside the source {source_folder:?}, where its files would become samples"
    )]
    InsideSource { folder: PathBuf, source_folder: PathBuf },

    #[error(
        "{file:?} is in the way, and nothing shows that the same job wrote it: choose another \
         folder"
    )]
    ForeignFile { file: PathBuf },

    #[error(
        "{folder:?} holds batches of another job (with {difference}): choose another folder, or \
         empty this one"
    )]
    OtherJob { folder: PathBuf, difference: String },
}

impl Error {
    /// Whether the system refused memory, at whichever step.
    pub fn is_out_of_memory(&self) -> bool {
        match self {
            Self::Sample { cause, .. } | Self::InFile { cause, .. } => cause.is_out_of_memory(),
            Self::Decode(cause) | Self::Read(image_dataset::Error::Image { cause, .. }) => {
                matches!(cause, image_dataset::DecodeError::OutOfMemory { .. })
            }
            Self::Read(image_dataset::Error::Io { cause, .. }) => {
                cause.kind() == io::ErrorKind::OutOfMemory
            }
            Self::Resample(resample_ops::Error::OutOfMemory { .. })
            | Self::OutOfMemory { .. }
            | Self::CacheTooLarge { .. } => true,
            _ => false,
        }
    }

    /// Whether a sample failed by a fault of its own, which any run would meet. Only those are
    /// skipped.
    pub(crate) fn is_fault_of_sample(&self) -> bool {
        match self {
            Self::Read(image_dataset::Error::Io { cause, .. }) => is_fault_of_file(cause),
            Self::Source(cause) => cause.downcast_ref().is_none_or(is_fault_of_file),
            Self::Panicked { .. } => false,
            _ => !self.is_out_of_memory(),
        }
    }

    pub(crate) fn of_sample(self, index: usize) -> Self {
        Self::Sample { index, cause: self.into() }
    }
}

/// Whether a read failed because of the file itself, as when it is missing or forbidden, and not
/// because of the machine, as when the disk fails or file descriptors run out.
pub fn is_fault_of_file(error: &io::Error) -> bool {
    use io::ErrorKind::{
        InvalidFilename, IsADirectory, NotADirectory, NotFound, OutOfMemory, PermissionDenied,
    };
    match error.kind() {
        NotFound | PermissionDenied | IsADirectory | NotADirectory | InvalidFilename => true,
        kind => kind != OutOfMemory && error.raw_os_error().is_none(),
    }
}

/// Why a transform or a loader could not be built.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SettingError {
    #[error("{setting} must be {expected}, not {found}")]
    OutOfRange { setting: &'static str, expected: String, found: String },

    #[error(transparent)]
    UnknownName(#[from] resample_ops::UnknownName),

    #[error(transparent)]
    Resample(#[from] resample_ops::Error),

    #[error("{setting} applies only with {needs}")]
    Unused { setting: &'static str, needs: &'static str },

    #[error(
        "the sampler is for {expected} samples, but the data has {len}: build it for the whole \
         data, and to load only some samples, wrap it in a SubsetSampler (in Rust, Subset)"
    )]
    SampleCount { expected: usize, len: usize },

    #[error(
        "a batch of {samples} at size {size} would take more than the limit of {} GiB: lower the \
         size or the batch size",
        MAX_BATCH_BYTES >> 30
    )]
    BatchTooLarge { samples: usize, size: Size },

    #[error("there is no size: give the transform one, or use a multi-scale sampler")]
    NoSize,
}

impl SettingError {
    pub(crate) fn check(
        holds: bool,
        setting: &'static str,
        expected: impl Display,
        found: impl Display,
    ) -> Result<(), Self> {
        if holds {
            return Ok(());
        }
        Err(Self::OutOfRange { setting, expected: expected.to_string(), found: found.to_string() })
    }
}
