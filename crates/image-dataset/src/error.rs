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
        "one archive holds only the folder {first:?} and another only {other:?}, which may be \
         classes or may wrap them: name the classes with `classes`"
    )]
    UnclearWrappers { first: String, other: String },

    #[error("{first:?} is {first_kind}, but {other:?} is {other_kind}")]
    UnlikeArchives {
        first: PathBuf,
        first_kind: &'static str,
        other: PathBuf,
        other_kind: &'static str,
    },

    #[error("archives can be joined only with archives, and {path:?} is none")]
    NotAnArchive { path: PathBuf },

    #[error("a root and columns are only for a list file, and {path:?} is an archive")]
    ListSettingForArchive { path: PathBuf },

    #[error("the pattern stands for more than 2^20 archives, up to {path:?}")]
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

    #[error("the link {link:?} leads back to {ancestor:?}, which holds it")]
    LinkLoop { link: PathBuf, ancestor: PathBuf },

    #[error(
        "there are images both in the folder itself ({loose:?}) and in folders below it \
         ({nested:?}): put each in a class folder, or none"
    )]
    MixedFolder { loose: PathBuf, nested: PathBuf },

    #[error("{path:?} is one image, but a data set is a folder or a list file")]
    LoneImage { path: PathBuf },

    #[error("{path:?} has no {wanted}")]
    NoLabels { path: PathBuf, wanted: &'static str },

    #[error("a root is only for a list file, and {path:?} is a folder")]
    RootForFolder { path: PathBuf },

    #[error("only a list file has columns, and {path:?} is a folder")]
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

    #[error("the classes have {name:?} more than once")]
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

    #[error("share must be between 0 and 1 and leave each part one of {len} samples, not {share}")]
    BadShare { share: f64, len: usize },

    #[error("cannot start a thread: {0}")]
    Thread(io::Error),

    #[error("the work was stopped")]
    Stopped,
}

impl Error {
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

/// The start of a field, which is enough for a message.
pub(crate) fn brief(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A name as text. Bytes that are not UTF-8 are escaped, so that different names stay different.
pub(crate) fn legible(name: &OsStr) -> String {
    legible_bytes(name.as_encoded_bytes()).into_owned()
}

pub(crate) fn legible_bytes(name: &[u8]) -> Cow<'_, str> {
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
    to.collect_seq(paths.iter().map(|path| legible(path.as_os_str())))
}

/// Serde's own way fails on a name that is not UTF-8.
pub(crate) fn serialize_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&legible(path.as_os_str()))
}
