//! The crate's errors, and their classification into faults of a sample, a setting or the machine.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use sampling::Size;

use crate::{Image, MAX_BATCH_BYTES};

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

    #[error("cannot decode the mask: {0}")]
    DecodeMask(image_dataset::DecodeError),

    #[error(
        "one batch has masks of sizes {first} and {other}, and with targets=False (the command's \
         --no-targets) they are not resized: save them all at one size"
    )]
    UnlikeMasks { first: Size, other: Size },

    #[error(transparent)]
    Resample(#[from] resample_ops::Error),

    #[error("the data has only {len} samples")]
    IndexOutOfRange { len: usize },

    #[error(transparent)]
    Augment(augment::Error),

    #[error("mixing needs a label that is a class number")]
    NoClass,

    #[error("the label is {class}, but mixing has {num_classes} classes, which count from 0")]
    ClassOutOfRange { class: i64, num_classes: usize },

    #[error("there is no memory for {samples} images of size {size}")]
    OutOfMemory { samples: usize, size: Size },

    #[error("there is no memory for a batch of {samples} samples: lower the batch size")]
    BatchOutOfMemory { samples: usize },

    #[error(
        "{count} samples in a row are bad, so skipping has stopped: check that the data is still \
         there and undamaged. The last is {last}"
    )]
    BadRun { count: usize, last: Box<Error> },

    #[error("every sample is bad, so the existing batch files in {folder:?} were not replaced")]
    NoGoodSample { folder: PathBuf },

    #[error("the operating system gave no random seed: {0}")]
    NoEntropy(getrandom::Error),

    #[error(transparent)]
    Sampling(#[from] sampling::Error),

    #[error("cannot run a thread: {0}")]
    Thread(io::Error),

    #[error("the worker thread panicked: {reason:?}")]
    Panicked { reason: String },

    #[error("there is no memory for the index of a cache of {bytes} bytes: choose a smaller cache")]
    CacheTooLarge { bytes: usize },

    #[error(
        "the cache folder {folder:?} is a symbolic link, belongs to another user, or is writable \
         by others, who could alter the cached images: remove it, or choose another cache_dir"
    )]
    CacheNotPrivate { folder: PathBuf },

    #[error(transparent)]
    Save(#[from] batch_structure::Error),

    #[error("cannot write to {path:?}: {cause}")]
    Write { path: PathBuf, cause: io::Error },

    #[error(
        "{folder:?} is inside the source {source_folder:?}, where its files would become samples"
    )]
    InsideSource { folder: PathBuf, source_folder: PathBuf },

    #[error(
        "{file:?} already exists, and the folder has no valid dataprep.json to show that this job \
         wrote it: choose another folder"
    )]
    ForeignFile { file: PathBuf },

    #[error(
        "{folder:?} holds batches of another job (with {difference}): choose another folder, or \
         empty this one"
    )]
    OtherJob { folder: PathBuf, difference: String },
}

/// Any error that a [`Source`](crate::Source) returns.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// The error for [`Source::fetch`](crate::Source::fetch) to return when the sample is not at fault,
/// as after Ctrl-C. The epoch returns it immediately and skips nothing. If iteration continues, the
/// same batch is fetched again.
///
/// If [`Source::read`](crate::Source::read) returns it, the sample's batch fails, even under
/// [`OnError::Skip`](crate::OnError::Skip).
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Interrupted(pub SourceError);

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An image is empty, truncated, damaged, too large or in an unsupported format.
    BadImage,
    /// Something else is wrong with one sample, such as a missing file.
    BadSample,
    /// A setting is invalid, or a function that the program supplied has failed.
    Usage,
    /// An allocation failed.
    OutOfMemory,
    /// Something failed that is not specific to one sample, such as the disk or a thread.
    System,
}

impl ErrorKind {
    /// Whether the error is caused by one sample alone, and would recur in every run. Only such
    /// errors are [skipped](crate::OnError::Skip).
    pub const fn is_skippable(self) -> bool {
        matches!(self, Self::BadImage | Self::BadSample)
    }

    fn of_read(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::OutOfMemory => Self::OutOfMemory,
            _ if is_fault_of_file(error) => Self::BadSample,
            _ => Self::System,
        }
    }
}

impl Error {
    /// The broad cause of this error.
    pub fn kind(&self) -> ErrorKind {
        use augment::Error as Augment;
        use image_dataset::{DecodeError, Error as Read};
        match self {
            Self::Sample { cause, .. } | Self::InFile { cause, .. } => cause.kind(),
            Self::Decode(cause)
            | Self::DecodeMask(cause)
            | Self::Read(Read::Image { cause, .. }) => match cause {
                DecodeError::OutOfMemory { .. } => ErrorKind::OutOfMemory,
                DecodeError::FeatureDisabled { .. } => ErrorKind::Usage,
                _ => ErrorKind::BadImage,
            },
            Self::Read(Read::Io { cause, .. }) => ErrorKind::of_read(cause),
            Self::Source(cause) if cause.is::<Interrupted>() => ErrorKind::System,
            Self::Source(cause) => {
                cause.downcast_ref().map_or(ErrorKind::BadSample, ErrorKind::of_read)
            }
            Self::Resample(resample_ops::Error::OutOfMemory { .. })
            | Self::Augment(Augment::OutOfMemory { .. })
            | Self::Sampling(sampling::Error::OutOfMemory { .. })
            | Self::OutOfMemory { .. }
            | Self::BatchOutOfMemory { .. }
            | Self::CacheTooLarge { .. } => ErrorKind::OutOfMemory,
            Self::Interrupted(_)
            | Self::Read(Read::ArchiveChanged { .. })
            | Self::BadRun { .. }
            | Self::NoEntropy(_)
            | Self::Thread(_)
            | Self::Panicked { .. }
            | Self::Save(_)
            | Self::Write { .. } => ErrorKind::System,
            Self::Augment(
                Augment::Function(_)
                | Augment::Text(augment::text::TextError::NoText)
                | Augment::LambdaShape { .. }
                | Augment::LambdaSize { .. }
                | Augment::LambdaLosesTargets { .. }
                | Augment::CannotMoveTargets { .. }
                | Augment::UnlikeTargets,
            ) => ErrorKind::Usage,
            Self::Augment(_) | Self::Resample(_) | Self::Read(_) => ErrorKind::BadSample,
            _ => ErrorKind::Usage,
        }
    }

    /// Whether an allocation failed, at any stage of loading.
    pub fn is_out_of_memory(&self) -> bool {
        self.kind() == ErrorKind::OutOfMemory
    }

    /// Adds the path of `image` to the error, unless it has none, the error already names it, or
    /// the error is about a setting.
    pub(crate) fn of_image(self, image: &Image<'_>) -> Self {
        let Some(path) = image.path() else { return self };
        match self {
            Self::Read(_) | Self::Setting(_) => self,
            Self::Decode(cause) => Self::Read(cause.in_file(path).into()),
            _ => Self::InFile { path: path.into_owned(), cause: self.into() },
        }
    }

    pub(crate) fn of_sample(self, index: usize) -> Self {
        Self::Sample { index, cause: self.into() }
    }
}

impl From<augment::Error> for Error {
    fn from(error: augment::Error) -> Self {
        match error {
            augment::Error::Setting(cause) => Self::Setting(cause.into()),
            augment::Error::Resample(cause) => Self::Resample(cause),
            _ => Self::Augment(error),
        }
    }
}

/// Whether a read failed because of the file itself (it is missing or not readable), rather than
/// the machine (the disk failed, or file descriptors ran out).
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
// Values may come from JSON and be megabytes long, so messages that quote one are truncated.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SettingError {
    #[error("{setting} must be {expected}, not {found:.200}")]
    OutOfRange { setting: &'static str, expected: String, found: String },

    #[error("{:.1200}", .0.to_string())]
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

    #[error("{:.1200}", .0.to_string())]
    Steps(augment::SettingError),

    #[error("{setting} is shorthand for steps, and cannot be given beside them")]
    BesideSteps { setting: &'static str },

    #[error(
        "view {view} differs from view 0 in color, alpha, exif or max_pixels, but views share one \
         decoded image"
    )]
    ViewsDecodeUnalike { view: usize },

    #[error(
        "boxes and masks cannot follow their images through {setting}: set targets=False (the \
         command's --no-targets) to pass them through unchanged"
    )]
    TargetsWith { setting: &'static str },

    #[error("expected one transform, but this recipe is a list of {count} views")]
    ListOfViews { count: usize },

    #[error("cannot read the transform: {cause}")]
    Json { cause: String },

    #[error("{path:?}: {cause}")]
    InFile { path: PathBuf, cause: Box<SettingError> },

    #[error("a transform with a Lambda or an edit cannot be saved as JSON")]
    NoJson,
}

impl From<augment::SettingError> for SettingError {
    fn from(error: augment::SettingError) -> Self {
        match error {
            augment::SettingError::OutOfRange { setting, expected, found } => {
                Self::OutOfRange { setting, expected, found }
            }
            augment::SettingError::NoSize => Self::NoSize,
            _ => Self::Steps(error),
        }
    }
}

impl SettingError {
    /// Returns [`OutOfRange`](Self::OutOfRange) unless `is_valid`.
    pub(crate) fn check(
        is_valid: bool,
        setting: &'static str,
        expected: impl Display,
        found: impl Display,
    ) -> Result<(), Self> {
        if is_valid {
            return Ok(());
        }
        Err(Self::OutOfRange { setting, expected: expected.to_string(), found: found.to_string() })
    }
}
