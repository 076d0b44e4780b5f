//! Tar and zip archives, read in place.
//!
//! Indexing an [`Archive`] lists its entries once. A [`Member`] then opens the file anew for each
//! read, as an image file is opened, so a thread never holds more than one, and forking is safe.
//! Names are only compared and shown: none is ever used as a path on disk.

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

/// Compressed tars are here too, so that they get an error of their own instead of a list's.
const EXTENSIONS: [&str; 9] =
    [".tar", ".zip", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst"];

pub(crate) fn has_archive_extension(path: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes().to_ascii_lowercase();
    EXTENSIONS.iter().any(|extension| path.ends_with(extension.as_bytes()))
}

/// Hears how far into its archive the indexing has come, and may stop it.
pub(crate) type OnPosition<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

/// The index of one archive.
#[derive(Debug)]
pub(crate) struct Archive {
    /// As it was given.
    pub(crate) path: PathBuf,
    version: Version,
    listing: Listing,
}

impl Archive {
    pub(crate) fn index(path: &Path, on_position: OnPosition<'_>) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::unreadable(path))?;
        let version = Version::of(&file.metadata().map_err(Error::unreadable(path))?);
        let is_zip = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"));
        let list = if is_zip { zip::list } else { tar::list };
        let listing = list(&file, version.len, on_position).map_err(|it| it.at(path.to_owned()))?;
        Ok(Self { path: path.to_owned(), version, listing })
    }

    /// How many entries it has, folders included.
    pub(crate) const fn len(&self) -> usize {
        self.listing.entries.len()
    }

    /// An entry's path within the archive, with `/` between its parts and at neither end.
    pub(crate) fn name(&self, entry: usize) -> &str {
        self.listing.name(entry)
    }

    /// The size of the archive's file, in bytes.
    pub(crate) const fn file_len(&self) -> u64 {
        self.version.len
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
            // `join` would start over at a name such as `C:`.
            path.as_mut_os_string().push(std::path::MAIN_SEPARATOR_STR);
            path.as_mut_os_string().push(name);
        }
        path
    }

    /// Opens the file, unless it has changed so that the index may no longer hold.
    pub(crate) fn open(&self, working_directory: &Path) -> Result<File, Error> {
        let path = working_directory.join(&self.path);
        let file = File::open(&path).map_err(Error::unreadable(&path))?;
        if Version::of(&file.metadata().map_err(Error::unreadable(&path))?) != self.version {
            return Err(Error::ArchiveChanged { path });
        }
        Ok(file)
    }

    /// Reads an entry of at most `limit` bytes from the open `file`.
    pub(crate) fn read(&self, file: &File, entry: usize, limit: u32) -> Result<Vec<u8>, Error> {
        let bytes = self.listing.entries[entry].read(file, limit);
        bytes.map_err(|fault| fault.at(self.path_of(self.name(entry))))
    }
}

#[derive(Debug, PartialEq, Eq)]
struct Version {
    len: u64,
    modified: Option<SystemTime>,
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        Self { len: metadata.len(), modified: metadata.modified().ok() }
    }
}

/// An error that does not know its place yet.
enum Fault {
    Io(io::Error),
    Archive(ArchiveError),
    Stopped,
}

impl Fault {
    fn at(self, path: PathBuf) -> Error {
        match self {
            Self::Io(cause) => Error::Io { path, cause },
            Self::Archive(cause) => Error::Archive { path, cause },
            Self::Stopped => Error::Stopped,
        }
    }
}

impl From<ArchiveError> for Fault {
    fn from(cause: ArchiveError) -> Self {
        Self::Archive(cause)
    }
}

/// Parsers report bad data as I/O errors too, but only the system's own have a number.
impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            _ if cause.raw_os_error().is_some() => Self::Io(cause),
            io::ErrorKind::OutOfMemory => Self::Io(cause),
            io::ErrorKind::UnexpectedEof => ArchiveError::CutShort.into(),
            _ => ArchiveError::damaged(cause).into(),
        }
    }
}
