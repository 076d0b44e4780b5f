//! Finds the file that a path or an id in a list refers to. An *id* is a file's name without its
//! extension, such as `17` for `17.jpg`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, is_separator};

use crate::LineError;
use crate::dataset::has_image_extension;

pub(super) struct Finder<'a> {
    root: &'a Path,
    /// Whether the user gave the root. If so, a path that starts with `/` is also tried under it.
    is_root_given: bool,
    /// The cached file names of each folder in which an id was sought. Listing a folder once takes
    /// far fewer system calls than trying each extension on each id.
    folders: HashMap<String, BTreeSet<String>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(root: &'a Path, is_root_given: bool) -> Self {
        Self { root, is_root_given, folders: HashMap::new() }
    }

    /// Whether `path` can be used as it is, without checking the disk.
    pub(super) fn needs_no_lookup(&self, path: &str) -> bool {
        has_image_extension(path) && !(self.is_root_given && path.starts_with('/'))
    }

    /// Whether `path` is the full name of an existing file, rather than an id.
    pub(super) fn is_file(&self, path: &str) -> bool {
        self.interpretations(path).any(|path| self.root.join(path).is_file())
    }

    /// Whether `path` is the name or the id of any file.
    pub(super) fn exists(&mut self, path: &str) -> bool {
        self.find(path) != Ok(None)
    }

    /// Resolves a name or an id to the path of an existing file, relative to the root.
    pub(super) fn find(&mut self, path: &str) -> Result<Option<String>, LineError> {
        for path in self.interpretations(path) {
            let found = if has_image_extension(path) {
                self.root.join(path).is_file().then(|| path.to_owned())
            } else {
                self.resolve_id(path)?
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The ways to interpret `path`: as it is, and then relative to the root if it starts with `/`.
    fn interpretations<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> + use<'p> {
        let is_rooted = self.is_root_given && path.starts_with('/');
        [path].into_iter().chain(is_rooted.then(|| path.trim_start_matches('/')))
    }

    /// Finds the file named exactly `id`, or else the one image whose name is `id` plus an
    /// extension.
    fn resolve_id(&mut self, id: &str) -> Result<Option<String>, LineError> {
        let (folder, stem) = id.split_at(id.rfind(is_separator).map_or(0, |slash| slash + 1));
        let files = self.folders.entry(folder.to_owned());
        let files = files.or_insert_with(|| files_in(&Path::new(".").join(self.root).join(folder)));
        if files.contains(stem) {
            return Ok(Some(id.to_owned()));
        }
        // `/` is the character after `.` in ASCII, so this range holds the names that start with
        // `stem.`.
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

/// The names of the files in `folder`. An unreadable folder gives none, so its samples fail later,
/// each with its own error, when they are loaded.
fn files_in(folder: &Path) -> BTreeSet<String> {
    let is_file = |entry: &fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file()
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(is_file).filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
