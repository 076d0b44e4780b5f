//! [`ImageDataset`], which holds the location and the label of each sample.
//!
//! The submodules build one from each kind of source. `builder.rs` chooses among them.

mod annotations;
mod archived;
mod arrays;
mod builder;
mod class_names;
mod collector;
mod files;
mod folder;
mod image_array;
mod labels;
mod lines;
mod list;
mod members;
mod paddleocr;
mod ratios;
mod strings;
mod subset;
mod title;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub use annotations::AnnotationSource;
pub use builder::DatasetBuilder;
use files::{Files, Paths};
pub use image_array::ImageArray;
pub use labels::{
    Annotations, AnyLabels, ClassSets, Classes, Floats, LabelColumn, LabelKind, LabeledBox, Labels,
    Texts,
};
pub use paddleocr::PaddleOcrList;
use strings::Strings;
pub use title::Title;

use crate::{Error, Location, Progress};

/// A callback for each bad line, file or class that is met while a data set is built. Opening
/// returns the error, which stops the work. Checking records it and returns `Ok`, so that it finds
/// them all.
type OnProblem<'a> = &'a mut dyn FnMut(Error) -> Result<(), Error>;

/// A callback for the progress of indexing archives or a COCO file. It returns `Break` to cancel.
type OnProgress<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The extensions that mark a file as an image. Formats that cannot be decoded are listed too, so
/// that such a file gives an error instead of being skipped unnoticed.
const IMAGE_EXTENSIONS: [&str; 19] = [
    ".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".jpe", ".jfif", ".ppm",
    ".pgm", ".pbm", ".pnm", ".heic", ".heif", ".avif", ".jxl", ".jp2",
];

fn has_image_extension(path: impl AsRef<OsStr>) -> bool {
    let path = path.as_ref().as_encoded_bytes();
    IMAGE_EXTENSIONS.iter().any(|extension| {
        path[path.len().saturating_sub(extension.len())..]
            .eq_ignore_ascii_case(extension.as_bytes())
    })
}

/// A list of images, with labels of type `L`. Building one opens no image.
#[derive(Debug, Clone)]
pub struct ImageDataset<L = AnyLabels> {
    files: Files,
    labels: L,
}

impl ImageDataset {
    /// Opens a folder of class folders, a folder of images, a list file, an archive or a pattern of
    /// archives, whichever `source` is.
    ///
    /// # Errors
    /// As [`DatasetBuilder::open`].
    pub fn open(source: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder(source).open()
    }

    /// Returns a builder for the same kinds of `source` as [`open`](Self::open) takes. Use it to
    /// set the root or the labels, to add more lists, or to check the data.
    pub fn builder(source: impl AsRef<Path>) -> DatasetBuilder {
        DatasetBuilder::new(source.as_ref())
    }

    /// Converts to a data set with class labels. Returns `None` if the labels are of another kind.
    pub fn into_classes(self) -> Option<ImageDataset<Classes>> {
        let AnyLabels::Classes(labels) = self.labels else { return None };
        Some(ImageDataset { files: self.files, labels })
    }

    /// Converts to a data set with text labels. Returns `None` if the labels are of another kind.
    pub fn into_texts(self) -> Option<ImageDataset<Texts>> {
        let AnyLabels::Texts(labels) = self.labels else { return None };
        Some(ImageDataset { files: self.files, labels })
    }
}

impl ImageDataset<Classes> {
    /// Finds the images in a folder that has a subfolder for each class, in the order of
    /// torchvision's `ImageFolder`. Hidden files and `__MACOSX` are skipped.
    ///
    /// # Errors
    /// If a folder cannot be read, symbolic links form a loop, a class has no images, or some
    /// images are outside the class folders.
    pub fn from_class_folders(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let data = ImageDataset::open(folder)?.into_classes();
        data.ok_or_else(|| Error::NoLabels { path: folder.to_owned(), wanted: "class folders" })
    }
}

impl ImageDataset<Texts> {
    /// Reads a file that has a path and a label on each line, as PaddleOCR's do. Paths are
    /// relative to the file's folder.
    ///
    /// # Errors
    /// If the file cannot be read or lists no images, or [`Error::Line`] for a bad line.
    pub fn from_list(list: impl AsRef<Path>) -> Result<Self, Error> {
        let list = list.as_ref();
        let data = ImageDataset::open(list)?.into_texts();
        data.ok_or_else(|| Error::NoLabels { path: list.to_owned(), wanted: "labels" })
    }
}

impl<L> ImageDataset<L> {
    /// How many samples there are: at least one.
    #[expect(clippy::len_without_is_empty, reason = "finding no sample is an error")]
    pub fn len(&self) -> usize {
        self.files.len()
    }

    /// The data set's base folder: the one that was searched, the one that the first list's paths
    /// are relative to, or the one that holds the first archive.
    pub fn root(&self) -> &Path {
        &self.files.root
    }

    /// Whether the samples were found by searching the [`root`](Self::root), rather than listed.
    #[doc(hidden)]
    pub fn is_folder(&self) -> bool {
        matches!(*self.files.paths, Paths::Found(_))
    }

    /// The comments and titles that were skipped at the top of the data set's list files.
    pub fn titles(&self) -> impl Iterator<Item = &Title> {
        let lists = match &*self.files.paths {
            Paths::Listed(_, lists) => &lists[..],
            _ => &[],
        };
        lists.iter().flat_map(|list| &list.titles)
    }

    /// Where the image of sample number `index` is stored, or `None` if `index` is out of range.
    pub fn location(&self, index: usize) -> Option<Location<'_>> {
        self.files.location(index)
    }

    /// The path of sample number `index`. Returns `None` if `index` is out of range, or the images
    /// are in an array. For an image in an archive, the path [is only a name](crate::Member::path).
    pub fn path(&self, index: usize) -> Option<Cow<'_, Path>> {
        self.files.path(index).map(Cow::Owned)
    }

    /// The index that sample number `index` had before any [`subset`](Self::subset) was taken.
    #[doc(hidden)]
    pub fn original_index(&self, index: usize) -> Option<usize> {
        self.files.original_index(index)
    }

    /// Each sample's path relative to the [`root`](Self::root), or as it was given if it is
    /// elsewhere.
    #[doc(hidden)]
    pub fn paths_from_root(&self) -> impl Iterator<Item = PathBuf> {
        (0..).map_while(|index| self.files.path_from_root(index))
    }

    /// The path of each sample, in order.
    pub fn paths(&self) -> impl Iterator<Item = Cow<'_, Path>> {
        (0..).map_while(|index| self.path(index))
    }

    /// The label of each sample.
    pub const fn labels(&self) -> &L {
        &self.labels
    }
}
