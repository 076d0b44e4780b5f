//! Where the samples' files are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::Axis;

use super::members::Members;
use super::{ImageArray, Strings, Title};
use crate::Location;

#[derive(Debug, Clone)]
pub(super) struct Files {
    /// What the paths are relative to, if they are. Paths are kept as they were given, since the
    /// hash in an export's description is made from those.
    working_directory: PathBuf,
    given_root: PathBuf,
    pub(super) root: PathBuf,
    pub(super) paths: Arc<Paths>,
    /// Which of the `paths` a subset has.
    chosen: Option<Vec<usize>>,
}

#[derive(Debug)]
pub(super) enum Paths {
    Found(Vec<PathBuf>),
    /// Each is relative to the root of its list.
    Listed(Strings, Vec<List>),
    Archived(Members),
    /// There are pixels instead of paths.
    InMemory(Box<dyn ImageArray>),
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
        let working_directory = PathBuf::new();
        Self {
            working_directory,
            given_root: root.clone(),
            root,
            paths: paths.into(),
            chosen: None,
        }
    }

    /// Ties relative paths to a `working_directory`.
    pub(super) fn within(self, working_directory: PathBuf) -> Self {
        Self { root: working_directory.join(&self.given_root), working_directory, ..self }
    }

    /// Passes over any index that is out of range.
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

    /// The place of sample number `index` among the `paths`.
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

    /// Adds the path of sample number `index`, as it was given, to `path`.
    fn path_under(&self, mut path: PathBuf, index: usize) -> Option<PathBuf> {
        let index = self.original_index(index)?;
        match &*self.paths {
            Paths::Found(paths) => path.push(&paths[index]),
            Paths::Listed(entries, lists) => {
                path.push(&List::holding(lists, index).root);
                path.push(entries.get(index)?);
            }
            Paths::Archived(members) => path.push(members.get(index, Path::new("")).path()),
            Paths::InMemory(_) => return None,
        }
        Some(path)
    }
}
