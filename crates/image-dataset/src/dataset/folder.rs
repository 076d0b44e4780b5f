//! Finds the images in a folder, and labels them by the subfolder that they are in.

use std::ffi::OsStr;
use std::mem;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::class_names::ClassNames;
use super::collector::Collector;
use super::files::{Files, Paths};
use super::{AnyLabels, ImageDataset, OnProblem, has_image_extension};
use crate::archive::has_archive_extension;
use crate::error::escape_name;
use crate::portable_path::{self, portable_bytes};
use crate::{Error, LineError};

/// One folder, on disk or in an archive, with the images directly in it.
pub(super) struct Folder<Image> {
    pub(super) path: PathBuf,
    /// The folder's path relative to the data set's root.
    pub(super) relative: PathBuf,
    pub(super) images: Vec<Image>,
}

impl<Image> Folder<Image> {
    /// The name of the top-level folder that this one is in, or `None` for the root itself.
    fn class(&self) -> Option<&OsStr> {
        self.relative.iter().next()
    }

    fn path_of_class(&self) -> PathBuf {
        let depth = self.relative.iter().count().saturating_sub(1);
        self.path.ancestors().nth(depth).unwrap_or(&self.path).to_owned()
    }
}

/// Builds a data set from the folder `root`. If `labels` is `None`, its subfolders are the classes.
pub(super) fn scan(
    root: &Path,
    wants_labels: bool,
    labels: Option<Collector>,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
) -> Result<ImageDataset, Error> {
    let mut has_no_problems = true;
    let folders = walk(root, passed_over, &mut |error| {
        has_no_problems = false;
        on_problem(error)
    })?;
    if has_no_problems && folders.iter().all(|folder| folder.images.is_empty()) {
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
    let (paths, labels) =
        sort_and_label(folders, PathBuf::clone, wants_labels, labels, on_problem)?;
    Ok(ImageDataset { files: Files::new(root.to_owned(), Paths::Found(paths)), labels })
}

/// Sorts the images of the `folders` as torchvision does, and labels them. `folders` must include
/// the root.
pub(super) fn sort_and_label<Image>(
    mut folders: Vec<Folder<Image>>,
    path_of: impl Fn(&Image) -> PathBuf,
    wants_labels: bool,
    labels: Option<Collector>,
    on_problem: OnProblem<'_>,
) -> Result<(Vec<Image>, AnyLabels), Error> {
    // torchvision sorts the classes by name, then their subfolders by the whole path as a string,
    // and then the files. The root has no class, so it comes first.
    folders.sort_by_cached_key(|it| {
        (it.class().map(OsStr::to_owned), portable_bytes(&it.relative).into_owned())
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
                    .try_for_each(|path| on_problem(Error::EmptyClass { path }))?;
            }
            classify(folders, labels, on_problem)
        }
    }
}

/// The images at any depth in `root`, sorted by path.
pub(super) fn all_images(
    root: &Path,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
) -> Result<Vec<PathBuf>, Error> {
    let folders = walk(root, passed_over, on_problem)?;
    let mut images: Vec<_> = folders.into_iter().flat_map(|folder| folder.images).collect();
    portable_path::sort(&mut images);
    if images.is_empty() { Err(Error::NoSamples { path: root.to_owned() }) } else { Ok(images) }
}

/// Lists `root` and every folder below it, each with its images sorted by name.
fn walk(
    root: &Path,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
) -> Result<Vec<Folder<PathBuf>>, Error> {
    // `open` is the stack of folders from the root down to the current entry.
    let (mut open, mut done) = (Vec::new(), Vec::new());
    let mut hidden = Vec::new();
    let entries = WalkDir::new(root).follow_links(true).into_iter().filter_entry(|entry| {
        let is_hidden = entry.depth() > 0 && is_hidden(entry.file_name());
        hidden.extend(is_hidden.then(|| entry.path().to_owned()));
        !is_hidden
    });
    for entry in entries {
        match entry {
            Ok(entry) => {
                done.extend(open.drain(entry.depth()..));
                if entry.file_type().is_dir() {
                    let relative =
                        entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
                    open.push(Folder { path: entry.into_path(), relative, images: Vec::new() });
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
                None => on_problem(walk_error(root, error))?,
            },
        }
    }
    // Hidden files are listed last. A report shows only the first few skipped files, and a misnamed
    // image matters more.
    portable_path::sort(passed_over);
    portable_path::sort(&mut hidden);
    passed_over.append(&mut hidden);
    done.append(&mut open);
    for folder in &mut done {
        portable_path::sort(&mut folder.images);
    }
    Ok(done)
}

/// Whether a file or folder is hidden, or is the metadata folder that macOS adds to zips.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// Whether a link that cannot be followed is safe to skip, because its name shows that it is
/// neither an image nor a class folder. `walkdir` reports a dangling link as an error without
/// filtering it.
fn is_harmless_link(path: &Path) -> bool {
    let is_other_file = path.extension().is_some() && !has_image_extension(path) && !path.exists();
    is_other_file || path.file_name().is_some_and(is_hidden)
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

/// Merges those of the sorted `names` that are equal after Unicode normalisation.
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

/// Labels each image with the name of its class folder.
fn classify<Image>(
    folders: Vec<Folder<Image>>,
    labels: Option<Collector>,
    on_problem: OnProblem<'_>,
) -> Result<(Vec<Image>, AnyLabels), Error> {
    let name = |folder: &Folder<Image>| escape_name(folder.class().unwrap_or_default());
    let mut found: Vec<_> = folders.iter().map(name).collect();
    found.dedup();
    let mut labels = labels.map_or_else(|| Collector::given_classes(&merge_forms(&found)), Ok)?;

    let mut images = Vec::new();
    for folder in folders {
        let name = name(&folder);
        match folder.images.iter().try_for_each(|_| labels.add(&name)) {
            Ok(()) => images.extend(folder.images),
            Err(LineError::UnknownClass { .. }) => {
                on_problem(Error::UnknownClass { path: folder.path_of_class() })?;
            }
            Err(cause) => on_problem(Error::Label { path: folder.path_of_class(), cause })?,
        }
    }
    Ok((images, labels.finish()))
}
