use std::ffi::OsStr;
use std::mem;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::class_names::ClassNames;
use super::collector::Collector;
use super::files::{Files, Paths};
use super::{AnyLabels, ImageDataset, OnFault, has_image_extension};
use crate::archive::has_archive_extension;
use crate::error::legible;
use crate::{Error, LineError};

/// The images that lie directly in one folder, on disk or in an archive.
pub(super) struct Folder<Image> {
    pub(super) path: PathBuf,
    /// Its path from the data set's root.
    pub(super) within: PathBuf,
    pub(super) images: Vec<Image>,
}

impl<Image> Folder<Image> {
    /// The root has none.
    fn class(&self) -> Option<&OsStr> {
        self.within.iter().next()
    }

    fn path_of_class(&self) -> PathBuf {
        let depth = self.within.iter().count().saturating_sub(1);
        self.path.ancestors().nth(depth).unwrap_or(&self.path).to_owned()
    }
}

/// Without a collector of `labels`, the classes are the folders in the root.
pub(super) fn scan(
    root: &Path,
    wants_labels: bool,
    labels: Option<Collector>,
    passed_over: &mut Vec<PathBuf>,
    on_fault: OnFault<'_>,
) -> Result<ImageDataset, Error> {
    let mut is_faultless = true;
    let folders = walk(root, passed_over, &mut |error| {
        is_faultless = false;
        on_fault(error)
    })?;
    if is_faultless && folders.iter().all(|folder| folder.images.is_empty()) {
        let path = root.to_owned();
        return Err(match passed_over.iter().find(|file| has_archive_extension(file)) {
            Some(archive) => {
                let extension = archive.extension().unwrap_or_default();
                let pattern = archive.with_file_name("*").with_extension(extension);
                Error::FolderOfArchives { path, pattern }
            }
            None => Error::NoSamples { path },
        });
    }
    let (paths, labels) = arrange(folders, PathBuf::clone, wants_labels, labels, on_fault)?;
    Ok(ImageDataset { files: Files::new(root.to_owned(), Paths::Found(paths)), labels })
}

/// Puts the images of the `folders`, of which the root is one, in order, and labels them.
pub(super) fn arrange<Image>(
    mut folders: Vec<Folder<Image>>,
    path_of: impl Fn(&Image) -> PathBuf,
    wants_labels: bool,
    labels: Option<Collector>,
    on_fault: OnFault<'_>,
) -> Result<(Vec<Image>, AnyLabels), Error> {
    // Torchvision sorts the classes by name, their folders by the whole path as text, and then the
    // files. The root itself has no class, so it comes first.
    folders.sort_by_cached_key(|it| {
        (it.class().map(OsStr::to_owned), it.within.as_os_str().to_owned())
    });
    let classes = folders.chunk_by(|a, b| a.class() == b.class()).skip(1);
    let empty_classes = classes.filter(|class| class.iter().all(|it| it.images.is_empty()));
    let empty_classes: Vec<_> = empty_classes.map(|class| class[0].path_of_class()).collect();
    folders.retain(|folder| !folder.images.is_empty());

    match &mut folders[..] {
        [] => Ok((Vec::new(), AnyLabels::None)),
        [loose, nested, ..] if loose.class().is_none() => Err(Error::MixedFolder {
            loose: path_of(&loose.images[0]),
            nested: path_of(&nested.images[0]),
        }),
        [loose] if loose.class().is_none() && wants_labels => {
            Err(Error::NoLabels { path: loose.path.clone(), wanted: "class folders" })
        }
        [loose] if loose.class().is_none() => Ok((mem::take(&mut loose.images), AnyLabels::None)),
        _ => {
            if labels.is_none() {
                empty_classes
                    .into_iter()
                    .try_for_each(|path| on_fault(Error::EmptyClass { path }))?;
            }
            classify(folders, labels, on_fault)
        }
    }
}

/// The images at any depth in `root`, sorted by path.
pub(super) fn all_images(
    root: &Path,
    passed_over: &mut Vec<PathBuf>,
    on_fault: OnFault<'_>,
) -> Result<Vec<PathBuf>, Error> {
    let folders = walk(root, passed_over, on_fault)?;
    let mut images: Vec<_> = folders.into_iter().flat_map(|folder| folder.images).collect();
    images.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    if images.is_empty() { Err(Error::NoSamples { path: root.to_owned() }) } else { Ok(images) }
}

/// Returns every folder, each with its images sorted.
fn walk(
    root: &Path,
    passed_over: &mut Vec<PathBuf>,
    on_fault: OnFault<'_>,
) -> Result<Vec<Folder<PathBuf>>, Error> {
    // The folders from the root down to the entry at hand.
    let (mut open, mut done) = (Vec::new(), Vec::new());
    let mut clutter = Vec::new();
    let entries = WalkDir::new(root).follow_links(true).into_iter().filter_entry(|entry| {
        let is_clutter = entry.depth() > 0 && is_clutter(entry.file_name());
        clutter.extend(is_clutter.then(|| entry.path().to_owned()));
        !is_clutter
    });
    for entry in entries {
        match entry {
            Ok(entry) => {
                done.extend(open.drain(entry.depth()..));
                if entry.file_type().is_dir() {
                    let within = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
                    open.push(Folder { path: entry.into_path(), within, images: Vec::new() });
                } else if entry.file_type().is_file()
                    && has_image_extension(entry.path())
                    && let Some(folder) = open.last_mut()
                {
                    folder.images.push(entry.into_path());
                } else {
                    passed_over.push(entry.into_path());
                }
            }
            Err(error) if error.depth() == 0 => return Err(walk_error(root, error)),
            Err(error) => match error.path().filter(|path| is_harmless_link(path)) {
                Some(link) => passed_over.push(link.to_owned()),
                None => on_fault(walk_error(root, error))?,
            },
        }
    }
    // Clutter comes last, so that it hides no misnamed image in a report that is cut short.
    for paths in [&mut *passed_over, &mut clutter] {
        paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    }
    passed_over.append(&mut clutter);
    done.append(&mut open);
    for folder in &mut done {
        folder.images.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    }
    Ok(done)
}

pub(super) fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// A link that dangles never reaches the filter. It matters if it may stand for an image or a
/// folder.
fn is_harmless_link(path: &Path) -> bool {
    let is_other_file = path.extension().is_some() && !has_image_extension(path) && !path.exists();
    is_other_file || path.file_name().is_some_and(is_clutter)
}

fn walk_error(root: &Path, error: walkdir::Error) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    match error.loop_ancestor().map(Path::to_owned) {
        Some(ancestor) => Error::LinkLoop { link: path, ancestor },
        None => Error::Io {
            path,
            cause: error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()),
        },
    }
}

/// Merges the sorted `names` that differ only in Unicode form.
fn merge_forms(names: &[String]) -> Vec<String> {
    let mut merged = ClassNames::default();
    for name in names {
        merged.add(name);
    }
    if merged.names.len() < names.len() {
        merged.names.sort_unstable();
    }
    merged.names
}

fn classify<Image>(
    folders: Vec<Folder<Image>>,
    labels: Option<Collector>,
    on_fault: OnFault<'_>,
) -> Result<(Vec<Image>, AnyLabels), Error> {
    let name = |folder: &Folder<Image>| legible(folder.class().unwrap_or_default());
    let mut found: Vec<_> = folders.iter().map(name).collect();
    found.dedup();
    let mut labels = labels.map_or_else(|| Collector::given_classes(&merge_forms(&found)), Ok)?;

    let mut images = Vec::new();
    for folder in folders {
        let name = name(&folder);
        match folder.images.iter().try_for_each(|_| labels.add(&name)) {
            Ok(()) => images.extend(folder.images),
            Err(LineError::UnknownClass { .. }) => {
                on_fault(Error::UnknownClass { path: folder.path_of_class() })?;
            }
            Err(cause) => on_fault(Error::Label { path: folder.path_of_class(), cause })?,
        }
    }
    Ok((images, labels.finish()))
}
