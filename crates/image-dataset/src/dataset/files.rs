//! Stores where each sample's image is, for every kind of source.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::Axis;

use super::members::Members;
use super::{ImageArray, Strings, Title};
use crate::Location;

/// The locations of a data set's images. Subsets share the `paths` of their parent.
#[derive(Debug, Clone)]
pub(super) struct Files {
    /// The directory that relative paths start from. The paths themselves are stored as they were
    /// given, because an export identifies its data set by a hash of them.
    working_directory: PathBuf,
    /// The root as the user gave it. `root` is the same folder, joined to the working directory.
    given_root: PathBuf,
    pub(super) root: PathBuf,
    pub(super) paths: Arc<Paths>,
    /// For a subset, the index in `paths` of each of its samples.
    chosen: Option<Vec<usize>>,
}

#[derive(Debug)]
pub(super) enum Paths {
    /// Files that were found by searching a folder.
    Found(Vec<PathBuf>),
    /// Files that lists name. Each path is relative to the root of its list.
    Listed(Strings, Vec<List>),
    Archived(Members),
    /// Decoded images in an array, which have no paths.
    InMemory(Box<dyn ImageArray>),
}

/// What the samples of one list file have in common.
#[derive(Debug, Clone)]
pub(super) struct List {
    /// The index of the list's first sample in the data set.
    pub(super) start: usize,
    pub(super) root: PathBuf,
    /// Each sample's width over its height. It is empty if the list does not give sizes.
    pub(super) ratios: Vec<f64>,
    pub(super) titles: Vec<Title>,
}

impl List {
    pub(super) fn new(start: usize, root: &Path) -> Self {
        Self { start, root: root.to_owned(), ratios: Vec::new(), titles: Vec::new() }
    }

    /// Returns the one of `lists` that sample number `index` came from.
    pub(super) fn containing(lists: &[Self], index: usize) -> &Self {
        &lists[lists.partition_point(|list| list.start <= index) - 1]
    }
}

impl Files {
    pub(super) fn new(root: PathBuf, paths: Paths) -> Self {
        let working_directory = PathBuf::new();
        Self {
            working_directory,
            given_root: root.clone(),
            root,
            paths: paths.into(),
            chosen: None,
        }
    }

    /// Sets the directory that relative paths start from.
    pub(super) fn with_working_directory(self, working_directory: PathBuf) -> Self {
        Self { root: working_directory.join(&self.given_root), working_directory, ..self }
    }

    /// Selects the samples at `indices`, skipping any index that is out of range.
    pub(super) fn subset(&self, indices: &[usize]) -> Self {
        let chosen = indices.iter().filter_map(|&index| self.original_index(index)).collect();
        Self { chosen: Some(chosen), ..self.clone() }
    }

    pub(super) fn len(&self) -> usize {
        match (&self.chosen, &*self.paths) {
            (Some(chosen), _) => chosen.len(),
            (None, Paths::Found(paths)) => paths.len(),
            (None, Paths::Listed(entries, _)) => entries.len(),
            (None, Paths::Archived(members)) => members.len(),
            (None, Paths::InMemory(array)) => array.images().len_of(Axis(0)),
        }
    }

    /// Converts an index into this subset to an index into `paths`.
    pub(super) fn original_index(&self, index: usize) -> Option<usize> {
        match &self.chosen {
            Some(chosen) => chosen.get(index).copied(),
            None => (index < self.len()).then_some(index),
        }
    }

    pub(super) fn location(&self, index: usize) -> Option<Location<'_>> {
        let original = self.original_index(index)?;
        Some(match &*self.paths {
            Paths::Found(_) | Paths::Listed(..) => Location::File(self.path(index)?),
            Paths::Archived(members) => {
                Location::Member(members.get(original, &self.working_directory))
            }
            Paths::InMemory(array) => {
                Location::Pixels(array.images().index_axis_move(Axis(0), original))
            }
        })
    }

    pub(super) fn path(&self, index: usize) -> Option<PathBuf> {
        self.path_under(self.working_directory.clone(), index)
    }

    /// The path of sample number `index` as it was given, without the root if it starts with that.
    pub(super) fn path_from_root(&self, index: usize) -> Option<PathBuf> {
        let path = self.path_under(PathBuf::new(), index)?;
        Some(path.strip_prefix(&self.given_root).unwrap_or(&path).to_owned())
    }

    /// Appends the path of sample number `index`, as it was given, to `path`.
    fn path_under(&self, mut path: PathBuf, index: usize) -> Option<PathBuf> {
        let index = self.original_index(index)?;
        match &*self.paths {
            Paths::Found(paths) => path.push(&paths[index]),
            Paths::Listed(entries, lists) => {
                path.push(&List::containing(lists, index).root);
                path.push(entries.get(index)?);
            }
            Paths::Archived(members) => path.push(members.get(index, Path::new("")).path()),
            Paths::InMemory(_) => return None,
        }
        Some(path)
    }
}
