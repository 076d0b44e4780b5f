//! Tar and zip archives, read in place.
//!
//! Indexing an [`Archive`] lists its entries once. A [`Member`] then opens the archive again for
//! each read, so a thread never has more than one file open, and forked processes share no file
//! handle. Members' names are only compared and displayed, and are never used as paths on disk.

mod listing;
mod member;
mod pattern;
mod reader;
mod tar;
mod zip;

use std::fs::{File, Metadata};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use listing::Listing;
pub use member::Member;
pub(crate) use pattern::expand;

use crate::{ArchiveError, Error};

/// The extensions that mark a file as an archive. Compressed tars are listed so that they get an
/// error that says how to unpack them, instead of being parsed as list files.
const EXTENSIONS: [&str; 9] =
    [".tar", ".zip", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst"];

pub(crate) fn has_archive_extension(path: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes().to_ascii_lowercase();
    EXTENSIONS.iter().any(|extension| path.ends_with(extension.as_bytes()))
}

/// A callback that receives how many bytes of an archive have been indexed. It returns `Break` to
/// cancel.
pub(crate) type OnPosition<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

/// The index of one archive.
#[derive(Debug)]
pub(crate) struct Archive {
    /// The archive's path as the user gave it, which may be relative.
    pub(crate) path: PathBuf,
    stamp: FileStamp,
    listing: Listing,
}

impl Archive {
    pub(crate) fn index(path: &Path, on_position: OnPosition<'_>) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::unreadable(path))?;
        let stamp = FileStamp::of(&file.metadata().map_err(Error::unreadable(path))?);
        let is_zip = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"));
        let list = if is_zip { zip::list } else { tar::list };
        let listing = list(&file, stamp.len, on_position).map_err(|it| it.at(path.to_owned()))?;
        Ok(Self { path: path.to_owned(), stamp, listing })
    }

    /// How many entries the archive has, including folders.
    pub(crate) const fn len(&self) -> usize {
        self.listing.entries.len()
    }

    /// An entry's path within the archive. It uses `/`, and neither starts nor ends with one.
    pub(crate) fn name(&self, entry: usize) -> &str {
        self.listing.name(entry)
    }

    /// The size of the archive's file, in bytes.
    pub(crate) const fn file_len(&self) -> u64 {
        self.stamp.len
    }

    /// The size that an entry claims to have once it is unpacked, in bytes.
    pub(crate) fn size(&self, entry: usize) -> u32 {
        self.listing.entries[entry].size
    }

    pub(crate) fn is_folder(&self, entry: usize) -> bool {
        matches!(self.listing.entries[entry].kind, listing::Kind::Folder)
    }

    pub(crate) fn is_link(&self, entry: usize) -> bool {
        matches!(self.listing.entries[entry].kind, listing::Kind::Link)
    }

    /// The path that `name` would have if the archive were a folder.
    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        let mut path = self.path.clone();
        if !name.is_empty() {
            // `Path::join` would discard the archive's path if the name looked absolute, as `C:`
            // does.
            path.as_mut_os_string().push(std::path::MAIN_SEPARATOR_STR);
            path.as_mut_os_string().push(name);
        }
        path
    }

    /// Opens the archive's file. Fails if it has changed since it was indexed, because the stored
    /// offsets may then point at other data.
    pub(crate) fn open(&self, working_directory: &Path) -> Result<File, Error> {
        let path = working_directory.join(&self.path);
        let file = File::open(&path).map_err(Error::unreadable(&path))?;
        if FileStamp::of(&file.metadata().map_err(Error::unreadable(&path))?) != self.stamp {
            return Err(Error::ArchiveChanged { path });
        }
        Ok(file)
    }

    /// Reads an entry of at most `limit` bytes from the open `file`.
    pub(crate) fn read(&self, file: &File, entry: usize, limit: u32) -> Result<Vec<u8>, Error> {
        let bytes = self.listing.entries[entry].read(file, limit);
        bytes.map_err(|error| error.at(self.path_of(self.name(entry))))
    }
}

/// A file's size and modification time, which are compared to detect that it has changed.
#[derive(Debug, PartialEq, Eq)]
struct FileStamp {
    len: u64,
    modified: Option<SystemTime>,
}

impl FileStamp {
    fn of(metadata: &Metadata) -> Self {
        Self { len: metadata.len(), modified: metadata.modified().ok() }
    }
}

/// An error without a path. The caller adds the path of the archive or the member with `at`.
enum RawError {
    Io(io::Error),
    Archive(ArchiveError),
    Stopped,
}

impl RawError {
    fn at(self, path: PathBuf) -> Error {
        match self {
            Self::Io(cause) => Error::Io { path, cause },
            Self::Archive(cause) => Error::Archive { path, cause },
            Self::Stopped => Error::Stopped,
        }
    }
}

impl From<ArchiveError> for RawError {
    fn from(cause: ArchiveError) -> Self {
        Self::Archive(cause)
    }
}

/// The `tar` and `zip` crates report malformed data as I/O errors too. Real I/O errors are
/// recognised by having an OS error code.
impl From<io::Error> for RawError {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            _ if cause.raw_os_error().is_some() => Self::Io(cause),
            io::ErrorKind::OutOfMemory => Self::Io(cause),
            io::ErrorKind::UnexpectedEof => ArchiveError::CutShort.into(),
            _ => ArchiveError::damaged(cause).into(),
        }
    }
}
