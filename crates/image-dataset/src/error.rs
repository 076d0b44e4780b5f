use std::ffi::OsStr;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::Region;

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

    #[error("found no images in {path:?}")]
    NoSamples { path: PathBuf },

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

    #[error("only list files can be joined, and {path:?} is a folder")]
    FolderAmongLists { path: PathBuf },

    #[error("{labelled:?} has labels, but {unlabelled:?} has none")]
    UnlikeLists { labelled: PathBuf, unlabelled: PathBuf },

    #[error("the folder {path:?} is not among the classes")]
    UnknownClass { path: PathBuf },

    #[error("the classes have {name:?} more than once")]
    RepeatedClass { name: String },

    #[error("classes were given, so the labels cannot be text")]
    ClassesForText,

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

/// Why bytes could not be decoded as an image.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum DecodeError {
    #[error("it is empty")]
    Empty,

    #[error("it is not a JPEG, PNG, WebP, TIFF, BMP or GIF image")]
    UnknownFormat,

    #[error("its format is {format}: convert it to JPEG, PNG, WebP, TIFF, BMP or GIF")]
    UnsupportedFormat { format: &'static str },

    #[error("it is cut short")]
    CutShort,

    #[error("it is damaged or uses an unsupported feature ({0})")]
    Damaged(String),

    #[error("its samples are {kind}, which have no known range")]
    UnknownRange { kind: &'static str },

    #[error("it is {width} wide and {height} high, which is more than max_pixels ({max_pixels})")]
    TooManyPixels { width: usize, height: usize, max_pixels: usize },

    #[error("there is no memory for an image {width} wide and {height} high")]
    OutOfMemory { width: usize, height: usize },

    #[error("{region:?} is empty or outside an image {width} wide and {height} high")]
    BadRegion { region: Region, width: usize, height: usize },
}

impl DecodeError {
    /// The same error, naming the file that the bytes came from.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Error {
        Error::Image { path: path.into(), cause: self }
    }

    /// A codec's message may quote the file, so its control codes are escaped.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        let mut text = String::new();
        for it in cause.to_string().trim().trim_matches('"').chars() {
            if it.is_control() { text.extend(it.escape_default()) } else { text.push(it) }
        }
        Self::Damaged(text)
    }

    /// For a codec that could not read what it wanted.
    pub(crate) fn unread(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort,
            _ => Self::damaged(cause),
        }
    }
}

/// What is wrong with a line of a list file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum LineError {
    #[error(
        "it is not UTF-8 text: a list must be saved as UTF-8, or as UTF-16 with a byte order mark"
    )]
    Encoding,

    #[error("it is longer than {limit} bytes")]
    TooLong { limit: usize },

    #[error("the path is followed by {found:?}, but {expected}")]
    Separator { found: char, expected: &'static str },

    #[error("the path is in quotes, which are text except in a .csv file: save it without them")]
    Quoted,

    #[error("the image is in field {field}: put paths first, or head their column \"path\"")]
    PathElsewhere { field: usize },

    #[error("the header has more than one column for the {column}")]
    RepeatedColumn { column: &'static str },

    #[error(
        "the header has {name:?} but no labels: call their column \"label\", or remove the others"
    )]
    UnknownColumn { name: String },

    #[error(
        "it has {found} fields: without a header, they must be a path, then a label, \
         then both a width and a height"
    )]
    UnknownFields { found: usize },

    #[error("the {column} is missing")]
    Missing { column: &'static str },

    #[error("it has {found} fields, but line {model} calls for {expected}")]
    TooManyFields { expected: usize, found: usize, model: usize },

    #[error("the {column} is {text:?}, which is not a positive number")]
    BadSide { column: &'static str, text: String },

    #[error("the {column} is {text:?}, whose point may part thousands: write it without one")]
    AmbiguousSide { column: &'static str, text: String },

    #[error("a quote is opened and never closed")]
    OpenQuote,

    #[error("text follows a closing quote: within quotes, write each quote twice")]
    TextAfterQuote,

    #[error("the label has a spreadsheet's quoting, which only a .csv file undoes: save it as one")]
    QuotedLabel,

    #[error("several spaces follow the path: put one space or a tab before the label")]
    SeveralSpaces,

    #[error(
        "here and on every line, a space follows a separator, and may or may not belong to the \
         label: remove it, or put it within quotes"
    )]
    Padded,

    #[error(
        "here and on every line, the label ends in what may be a width and a height: separate the \
         fields with tabs"
    )]
    SizeInLabel,

    #[error("{text:?} names neither an image nor an existing file")]
    NoFile { text: String },

    #[error("the label {label:?} is not among the classes")]
    UnknownClass { label: String },

    #[error(
        "the labels mix integers and names, such as {first:?} and {label:?}: give the classes to \
         number them"
    )]
    MixedLabels { first: String, label: String },

    #[error("no line so far names an image or a file under {root:?}")]
    NoImageSoFar { root: PathBuf },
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
    let mut text = String::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
