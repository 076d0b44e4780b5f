use std::path::Path;

use crate::archive::{Archive, Member};

/// The images of a data set in archives.
#[derive(Debug)]
pub(super) struct Members {
    pub(super) archives: Vec<Archive>,
    pub(super) images: Vec<Place>,
}

/// An entry of one of the archives.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub(super) archive: u32,
    pub(super) entry: u32,
}

impl Members {
    pub(super) const fn len(&self) -> usize {
        self.images.len()
    }

    pub(super) fn get<'a>(&'a self, index: usize, working_directory: &'a Path) -> Member<'a> {
        let Place { archive, entry } = self.images[index];
        let archive = &self.archives[archive as usize];
        Member { archive, entry: entry as usize, working_directory }
    }
}
