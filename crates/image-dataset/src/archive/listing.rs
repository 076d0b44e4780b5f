//! The entries of an archive, in 32 bytes each beside their names.

use crate::ArchiveError;

/// No common system has longer paths.
const MAX_NAME_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub(super) entries: Vec<Entry>,
    /// All names, end to end.
    names: String,
    /// Where each name ends.
    name_ends: Vec<usize>,
}

/// Where an entry's bytes are. Sizes saturate, which leaves them past every limit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    /// That of the bytes in a tar, and that of the local header before them in a zip.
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
    /// It is sparse, or compressed in another way.
    Unsupported,
}

impl Listing {
    pub(super) fn push(&mut self, name: &str, entry: Entry) -> Result<(), ArchiveError> {
        // The index of a data set numbers entries in 32 bits.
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

/// Drops what only tells where an archive was made, as in `./a.jpg`, `../a.jpg` and `/a.jpg`.
pub(super) fn push_normalized(text: &mut String, name: &str) {
    let parts = name.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
    for (place, part) in parts.enumerate() {
        if place > 0 {
            text.push('/');
        }
        text.push_str(part);
    }
}

pub(super) fn saturate(size: u64) -> u32 {
    u32::try_from(size).unwrap_or(u32::MAX)
}
