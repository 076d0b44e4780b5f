//! The index of an archive's entries. It takes 32 bytes for each entry, plus its name.

use crate::ArchiveError;

/// The longest name that a member may have. It is `PATH_MAX` on Linux.
const MAX_NAME_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub(super) entries: Vec<Entry>,
    /// The names of all entries, concatenated.
    names: String,
    /// The offset in `names` at which each entry's name ends.
    name_ends: Vec<usize>,
}

/// Where an entry's data is in the archive. Sizes saturate at `u32::MAX`, which is over every limit
/// on reading.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    /// In a tar, the offset of the data. In a zip, the offset of the local header that precedes the
    /// data.
    pub(super) offset: u64,
    pub(super) size: u32,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Kind {
    Folder,
    Link,
    TarFile,
    ZipFile {
        is_deflated: bool,
        packed_size: u32,
        checksum: u32,
    },
    Encrypted,
    /// A sparse or special file, or one that is compressed with a method other than Deflate.
    Unsupported,
}

impl Listing {
    pub(super) fn push(&mut self, name: &str, entry: Entry) -> Result<(), ArchiveError> {
        // A data set refers to entries by `u32` indices.
        if self.entries.len() == u32::MAX as usize {
            return Err(ArchiveError::TooManyMembers);
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(ArchiveError::LongName { limit: MAX_NAME_BYTES });
        }
        // No file system allows a NUL, and it would split a text label made from a folder's name.
        if name.contains('\0') {
            return Err(ArchiveError::damaged("a member's name has a NUL character"));
        }
        push_normalized(&mut self.names, name);
        self.name_ends.push(self.names.len());
        self.entries.push(entry);
        Ok(())
    }

    pub(super) fn name(&self, entry: usize) -> &str {
        let start = entry.checked_sub(1).map_or(0, |previous| self.name_ends[previous]);
        &self.names[start..self.name_ends[entry]]
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        self.names.shrink_to_fit();
        self.name_ends.shrink_to_fit();
    }
}

/// Appends `name` to `text` without its empty, `.` and `..` components, so that `./a.jpg`,
/// `../a.jpg` and `/a.jpg` all become `a.jpg`.
pub(super) fn push_normalized(text: &mut String, name: &str) {
    let parts = name.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
    for (index, part) in parts.enumerate() {
        if index > 0 {
            text.push('/');
        }
        text.push_str(part);
    }
}

pub(super) fn saturate(size: u64) -> u32 {
    u32::try_from(size).unwrap_or(u32::MAX)
}
