//! The locations of a data set's images within archives.

use std::path::Path;

use crate::archive::{Archive, Member};

/// The images of a data set in archives.
#[derive(Debug)]
pub(super) struct Members {
    pub(super) archives: Vec<Archive>,
    pub(super) images: Vec<EntryId>,
}

/// The index of an archive in [`Members`], and of an entry in that archive.
#[derive(Debug, Clone, Copy)]
pub(super) struct EntryId {
    pub(super) archive: u32,
    pub(super) entry: u32,
}

impl Members {
    pub(super) const fn len(&self) -> usize {
        self.images.len()
    }

    pub(super) fn get<'a>(&'a self, index: usize, working_directory: &'a Path) -> Member<'a> {
        let EntryId { archive, entry } = self.images[index];
        let archive = &self.archives[archive as usize];
        Member { archive, entry: entry as usize, working_directory }
    }
}
