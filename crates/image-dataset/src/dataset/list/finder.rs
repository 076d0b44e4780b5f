//! Finds the file that a listed path or id stands for.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use crate::LineError;
use crate::dataset::has_image_extension;

pub(super) struct Finder<'a> {
    root: &'a Path,
    /// Whether a path that starts with `/` may be meant to start at the root.
    is_root_given: bool,
    /// The files in each folder that an id was sought in. Reading a folder once takes far fewer
    /// system calls than trying each extension on each id.
    folders: HashMap<String, BTreeSet<String>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(root: &'a Path, is_root_given: bool) -> Self {
        Self { root, is_root_given, folders: HashMap::new() }
    }

    /// Whether `path` can be taken as it is, without a look at the disk.
    pub(super) fn trusts(&self, path: &str) -> bool {
        has_image_extension(path) && !(self.is_root_given && path.starts_with('/'))
    }

    /// Whether `path` is the whole name of a file.
    pub(super) fn is_file(&self, path: &str) -> bool {
        self.readings(path).any(|path| self.root.join(path).is_file())
    }

    /// Whether `path` is the name or the id of any file.
    pub(super) fn exists(&mut self, path: &str) -> bool {
        self.find(path) != Ok(None)
    }

    /// Returns the path from the root to the file that `path` is the name or the id of.
    pub(super) fn find(&mut self, path: &str) -> Result<Option<String>, LineError> {
        for path in self.readings(path) {
            let found = if has_image_extension(path) {
                self.root.join(path).is_file().then(|| path.to_owned())
            } else {
                self.complete(path)?
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The path as it is, and then without a leading slash.
    fn readings<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> + use<'p> {
        let is_rooted = self.is_root_given && path.starts_with('/');
        [path].into_iter().chain(is_rooted.then(|| path.trim_start_matches('/')))
    }

    /// Adds an image's extension to `id`, unless a file has just that name.
    fn complete(&mut self, id: &str) -> Result<Option<String>, LineError> {
        let (folder, stem) = id.split_at(id.rfind('/').map_or(0, |slash| slash + 1));
        let files = self.folders.entry(folder.to_owned());
        let files = files.or_insert_with(|| files_in(&Path::new(".").join(self.root).join(folder)));
        if files.contains(stem) {
            return Ok(Some(id.to_owned()));
        }
        // The slash follows the dot in ASCII, so these are the names that start with `stem.`.
        let mut images = files
            .range(format!("{stem}.")..format!("{stem}/"))
            .filter(|name| has_image_extension(name) && name.rfind('.') == Some(stem.len()))
            .map(|name| format!("{folder}{name}"));
        match (images.next(), images.next()) {
            (Some(first), Some(second)) => Err(LineError::AmbiguousId { first, second }),
            (only, _) => Ok(only),
        }
    }
}

/// A folder that cannot be read has no files, so its samples fail by name when they are loaded.
fn files_in(folder: &Path) -> BTreeSet<String> {
    let is_file = |entry: &fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file()
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(is_file).filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
