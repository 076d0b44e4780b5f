//! Data sets: the path and the label of each sample.

mod columns;
mod folder;
mod labels;
mod lines;
mod list;
mod strings;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

pub use labels::{AnyLabels, Classes, LabelColumn, Labels, Texts};
use strings::Strings;

use crate::Error;

/// Formats that cannot be decoded are here too, so that such files fail by name instead of
/// vanishing.
const IMAGE_EXTENSIONS: [&str; 18] = [
    "jpg", "jpeg", "png", "webp", "tif", "tiff", "bmp", "gif", "jpe", "jfif", "ppm", "pgm", "pbm",
    "heic", "heif", "avif", "jxl", "jp2",
];

fn has_image_extension(path: impl AsRef<Path>) -> bool {
    let is_known =
        |found: &std::ffi::OsStr| IMAGE_EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it));
    path.as_ref().extension().is_some_and(is_known)
}

/// Image files, with labels of kind `L`. Building one opens no image.
#[derive(Debug, Clone)]
pub struct ImageDataset<L = AnyLabels> {
    root: PathBuf,
    paths: Paths,
    labels: L,
}

#[derive(Debug, Clone)]
enum Paths {
    Found(Vec<PathBuf>),
    /// Relative to the root.
    Listed(Strings),
}

impl ImageDataset {
    /// Opens a folder of class folders, a folder of images or a list file, whichever `source` is.
    ///
    /// # Errors
    /// As [`from_class_folders`](ImageDataset::from_class_folders) or
    /// [`from_list`](ImageDataset::from_list), except that labels may be absent.
    pub fn open(source: impl AsRef<Path>) -> Result<Self, Error> {
        let source = source.as_ref();
        if is_folder(source)? { folder::scan(source) } else { list::read(source, None) }
    }

    /// Opens a list file whose paths are relative to `root`, rather than to its own folder.
    ///
    /// # Errors
    /// As [`open`](Self::open), or if `list` is a folder or `root` is missing.
    pub fn open_with_root(list: impl AsRef<Path>, root: impl AsRef<Path>) -> Result<Self, Error> {
        let (list, root) = (list.as_ref(), root.as_ref());
        if is_folder(list)? {
            return Err(Error::RootForFolder { path: list.to_owned() });
        }
        if !root.as_os_str().is_empty() {
            is_folder(root)?;
        }
        list::read(list, Some(root))
    }
}

fn is_folder(path: &Path) -> Result<bool, Error> {
    let metadata =
        fs::metadata(path).map_err(|cause| Error::Io { path: path.to_owned(), cause })?;
    Ok(metadata.is_dir())
}

impl ImageDataset<Classes> {
    /// Finds the images in a folder that holds a folder for each class, in the order of
    /// torchvision's `ImageFolder`. Hidden files and `__MACOSX` are passed over.
    ///
    /// # Errors
    /// If a folder cannot be read, links loop, or there are no images or some outside any class.
    pub fn from_class_folders(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        match folder::scan(folder)? {
            ImageDataset { root, paths, labels: AnyLabels::Classes(labels) } => {
                Ok(Self { root, paths, labels })
            }
            _ => Err(Error::NoLabels { path: folder.to_owned(), wanted: "class folders" }),
        }
    }
}

impl ImageDataset<Texts> {
    /// Reads a file that has a path, a tab and a label on each line, as PaddleOCR's do. Paths are
    /// relative to the file's folder.
    ///
    /// # Errors
    /// If the file cannot be read or lists no images, or [`Error::Line`] for a bad line.
    pub fn from_list(list: impl AsRef<Path>) -> Result<Self, Error> {
        let list = list.as_ref();
        match list::read(list, None)? {
            ImageDataset { root, paths, labels: AnyLabels::Texts(labels) } => {
                Ok(Self { root, paths, labels })
            }
            _ => Err(Error::NoLabels { path: list.to_owned(), wanted: "labels" }),
        }
    }
}

impl<L> ImageDataset<L> {
    /// How many samples there are: at least one.
    #[expect(clippy::len_without_is_empty, reason = "finding no sample is an error")]
    pub fn len(&self) -> usize {
        match &self.paths {
            Paths::Found(paths) => paths.len(),
            Paths::Listed(entries) => entries.len(),
        }
    }

    /// The folder that was searched, or that a list's paths are relative to.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The file of sample number `index`, if there is one.
    pub fn path(&self, index: usize) -> Option<Cow<'_, Path>> {
        match &self.paths {
            Paths::Found(paths) => paths.get(index).map(Cow::from),
            Paths::Listed(entries) => entries.get(index).map(|it| self.root.join(it).into()),
        }
    }

    /// The file of each sample.
    pub fn paths(&self) -> impl Iterator<Item = Cow<'_, Path>> {
        (0..).map_while(|index| self.path(index))
    }

    /// The label of each sample.
    pub const fn labels(&self) -> &L {
        &self.labels
    }
}
