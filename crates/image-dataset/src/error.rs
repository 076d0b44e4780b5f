//! The crate's error types, and helpers that make file names and fields safe to show in a message.

mod annotation;
mod archive;
mod line;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use image_decode::DecodeError;
use serde::Serializer;

pub use annotation::AnnotationError;
pub use archive::ArchiveError;
pub use line::LineError;

/// Why a data set or an image could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot read {path:?}: {cause}")]
    Io { path: PathBuf, cause: io::Error },

    #[error("cannot decode {path:?}: {cause}")]
    Image { path: PathBuf, cause: DecodeError },

    #[error("{path:?}, line {line}: {cause}")]
    Line { path: PathBuf, line: usize, cause: LineError },

    #[error("{path:?}: {cause}")]
    Label { path: PathBuf, cause: LineError },

    #[error("cannot read {path:?}: {cause}")]
    Archive { path: PathBuf, cause: ArchiveError },

    #[error("{path:?} has changed since it was indexed: open the data set again")]
    ArchiveChanged { path: PathBuf },

    #[error(
        "one archive has everything in the folder {first:?} and another in {other:?}, so it is \
         unclear whether these folders are the classes or contain them: list the classes in `classes`"
    )]
    UnclearWrappers { first: String, other: String },

    #[error(
        "{first:?} is {first_kind}, but {other:?} is {other_kind}: all archives must have the same kind of labels"
    )]
    UnlikeArchives {
        first: PathBuf,
        first_kind: &'static str,
        other: PathBuf,
        other_kind: &'static str,
    },

    #[error("{path:?} is not an archive, so it cannot be combined with archives")]
    NotAnArchive { path: PathBuf },

    #[error(
        "root, path_column and label_column apply only to list files, but {path:?} is an archive"
    )]
    ListSettingForArchive { path: PathBuf },

    #[error("the pattern matches more than 2^20 archives (the limit was passed at {path:?})")]
    TooManyArchives { path: PathBuf },

    #[error("{path:?}: {cause}")]
    Annotation { path: PathBuf, cause: AnnotationError },

    #[error(
        "no image has a label file, such as {first:?}: they belong in a folder `labels` beside the \
         folder `images`"
    )]
    NoLabelFiles { first: PathBuf },

    #[error("{setting} cannot be given with {annotations}")]
    BesideAnnotations { setting: &'static str, annotations: &'static str },

    #[error("found no images in {path:?}")]
    NoSamples { path: PathBuf },

    #[error("found no images in {path:?}, only archives: to read those, pass {pattern:?}")]
    FolderOfArchives { path: PathBuf, pattern: PathBuf },

    #[error("the link {link:?} leads back to {ancestor:?}, which contains it")]
    LinkLoop { link: PathBuf, ancestor: PathBuf },

    #[error(
        "there are images both in the folder itself ({loose:?}) and in folders below it \
         ({nested:?}): put each in a class folder, or none"
    )]
    MixedFolder { loose: PathBuf, nested: PathBuf },

    #[error("{path:?} is a single image: pass a folder, a list file or an archive")]
    LoneImage { path: PathBuf },

    #[error("{path:?} has no {wanted}")]
    NoLabels { path: PathBuf, wanted: &'static str },

    #[error("root applies only to list files, but {path:?} is a folder")]
    RootForFolder { path: PathBuf },

    #[error("path_column and label_column apply only to list files, but {path:?} is a folder")]
    ColumnsForFolder { path: PathBuf },

    #[error("only list files can be joined, and {path:?} is a folder")]
    FolderAmongLists { path: PathBuf },

    #[error("{labelled:?} has labels, but {unlabelled:?} has none")]
    UnlikeLists { labelled: PathBuf, unlabelled: PathBuf },

    #[error("the folder {path:?} is not among the classes")]
    UnknownClass { path: PathBuf },

    #[error(
        "the class folder {path:?} has no images, which would shift the labels after it: remove \
         it, or give the classes"
    )]
    EmptyClass { path: PathBuf },

    #[error("the class {name:?} is listed more than once in `classes`")]
    RepeatedClass { name: String },

    #[error("classes were given, so the labels cannot be text")]
    ClassesForText,

    #[error("classes were given, so the labels cannot be floats")]
    ClassesForFloats,

    #[error("a list of label columns needs one or more names, and labels of the kind \"float\"")]
    LabelColumns,

    #[error(
        "images must be (samples, height, width, channels), not empty and with 1 or 3 channels, \
         but their shape is {shape:?}"
    )]
    ArrayShape { shape: [usize; 4] },

    #[error("there are {images} images, but {labels} labels")]
    LabelCount { images: usize, labels: usize },

    #[error("label {index} has a NUL character")]
    NulInLabel { index: usize },

    #[error("index {index} is out of range for {len} samples")]
    IndexOutOfRange { index: usize, len: usize },

    #[error("a subset needs at least one index")]
    EmptySubset,

    #[error(
        "share must be between 0 and 1 and leave both parts at least one of the {len} samples, but it is {share}"
    )]
    BadShare { share: f64, len: usize },

    #[error("cannot start a thread: {0}")]
    Thread(io::Error),

    #[error("the work was stopped")]
    Stopped,
}

impl Error {
    /// Returns a function that wraps an I/O error with the `path` that it concerns.
    pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<image_decode::Error> for Error {
    fn from(error: image_decode::Error) -> Self {
        match error {
            image_decode::Error::Io { path, cause } => Self::Io { path, cause },
            image_decode::Error::Image { path, cause } => Self::Image { path, cause },
        }
    }
}

/// Shortens `text` to 100 characters, so that a huge field does not flood an error message.
pub(crate) fn abbreviate(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Converts a file name to text. Bytes that are not UTF-8 become escapes such as `\xe9`, so that
/// different names stay different.
pub(crate) fn escape_name(name: &OsStr) -> String {
    escape_bytes(name.as_encoded_bytes()).into_owned()
}

pub(crate) fn escape_bytes(name: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(name) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text.into()
}

pub(crate) fn serialize_paths<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(paths.iter().map(|path| escape_name(path.as_os_str())))
}

/// Serialises a path as escaped text. Serde's own implementation fails on a path that is not UTF-8.
pub(crate) fn serialize_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&escape_name(path.as_os_str()))
}
