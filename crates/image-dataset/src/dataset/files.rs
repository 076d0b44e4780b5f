//! Where the samples' files are.

use std::path::{Path, PathBuf};

use super::{Strings, Title};

#[derive(Debug, Clone)]
pub(super) struct Files {
    /// What the paths are relative to, if they are. Paths are kept as they were given, since the
    /// hash in an export's description is made from those.
    working_directory: PathBuf,
    given_root: PathBuf,
    pub(super) root: PathBuf,
    pub(super) paths: Paths,
}

#[derive(Debug, Clone)]
pub(super) enum Paths {
    Found(Vec<PathBuf>),
    /// Each is relative to the root of its list.
    Listed(Strings, Vec<List>),
}

/// What one list file's samples share.
#[derive(Debug, Clone)]
pub(super) struct List {
    /// The number of its first sample.
    pub(super) start: usize,
    pub(super) root: PathBuf,
    /// Width over height for each sample, or none if it has no such columns.
    pub(super) ratios: Vec<f64>,
    pub(super) titles: Vec<Title>,
}

impl List {
    pub(super) fn new(start: usize, root: &Path) -> Self {
        Self { start, root: root.to_owned(), ratios: Vec::new(), titles: Vec::new() }
    }

    pub(super) fn holding(lists: &[Self], index: usize) -> &Self {
        &lists[lists.partition_point(|list| list.start <= index) - 1]
    }
}

impl Files {
    pub(super) fn new(root: PathBuf, paths: Paths) -> Self {
        Self { working_directory: PathBuf::new(), given_root: root.clone(), root, paths }
    }

    /// Ties relative paths to a `working_directory`.
    pub(super) fn within(self, working_directory: PathBuf) -> Self {
        Self { root: working_directory.join(&self.given_root), working_directory, ..self }
    }

    /// Puts the path of sample number `index` together in `buffer`.
    pub(super) fn path<'a>(&self, index: usize, buffer: &'a mut PathBuf) -> Option<&'a Path> {
        buffer.clone_from(&self.working_directory);
        self.push_given_path(index, buffer)?;
        Some(buffer)
    }

    /// The path of sample number `index` as it was given, without the root if it starts with that.
    pub(super) fn path_from_root(&self, index: usize) -> Option<PathBuf> {
        let mut path = PathBuf::new();
        self.push_given_path(index, &mut path)?;
        Some(path.strip_prefix(&self.given_root).unwrap_or(&path).to_owned())
    }

    fn push_given_path(&self, index: usize, buffer: &mut PathBuf) -> Option<()> {
        match &self.paths {
            Paths::Found(paths) => buffer.push(paths.get(index)?),
            Paths::Listed(entries, lists) => {
                let entry = entries.get(index)?;
                buffer.push(&List::holding(lists, index).root);
                buffer.push(entry);
            }
        }
        Some(())
    }
}
