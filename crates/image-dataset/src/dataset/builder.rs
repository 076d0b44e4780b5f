//! [`DatasetBuilder`], which validates the settings, detects the kind of source and calls its
//! reader.

mod annotated;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::archived::{self, LabelSettings};
use super::collector::Collector;
use super::files::{Files, Paths};
use super::list::{ChosenColumns, ListFile};
use super::{AnnotationSource, ImageDataset, LabelKind, OnProblem, OnProgress, Strings, folder};
use crate::archive::{self, has_archive_extension};
use crate::{Error, Progress};

/// A data set's source and settings, from [`ImageDataset::builder`].
///
/// ```no_run
/// use image_dataset::{ImageDataset, LabelKind};
///
/// let train = ImageDataset::builder("a.csv").list("b.csv").labels(LabelKind::Class).open()?;
/// let valid = ImageDataset::builder("valid.csv").classes(["cat", "dog"]).open()?;
/// # Ok::<(), image_dataset::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DatasetBuilder {
    /// The folder, lists or archives to read. It is never empty.
    sources: Vec<PathBuf>,
    root: Option<PathBuf>,
    labels: Option<LabelKind>,
    classes: Option<Vec<String>>,
    columns: ChosenColumns,
    annotations: Option<AnnotationSource>,
    keep_relative: bool,
}

impl DatasetBuilder {
    pub(super) fn new(source: &Path) -> Self {
        Self {
            sources: vec![source.to_owned()],
            root: None,
            labels: None,
            classes: None,
            columns: ChosenColumns::default(),
            annotations: None,
            keep_relative: false,
        }
    }

    /// Adds the samples of another list file, archive or pattern of archives.
    pub fn list(mut self, list: impl AsRef<Path>) -> Self {
        self.sources.push(list.as_ref().to_owned());
        self
    }

    /// Makes the lists' paths relative to `root`, rather than to each list's own folder.
    pub fn root(self, root: impl AsRef<Path>) -> Self {
        Self { root: Some(root.as_ref().to_owned()), ..self }
    }

    /// Takes the paths from the column that a list's header calls `name`.
    pub fn path_column(mut self, name: impl Into<String>) -> Self {
        self.columns.path = Some(name.into());
        self
    }

    /// Takes the labels from the column that a list's header calls `name`.
    pub fn label_column(mut self, name: impl Into<String>) -> Self {
        self.columns.labels = vec![name.into()];
        self.columns.is_row = false;
        self
    }

    /// Takes a row of [floats](LabelKind::Float) from the columns that a list's header calls `names`.
    pub fn label_columns(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.columns.labels = names.into_iter().map(Into::into).collect();
        self.columns.is_row = true;
        self
    }

    /// Chooses the `kind` of labels. Opening then fails if the source has no labels.
    pub fn labels(self, kind: LabelKind) -> Self {
        Self { labels: Some(kind), ..self }
    }

    /// Numbers the classes in the order of `names`. A validation set that lacks some class then
    /// still has the same ids as its training set.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Keeps relative paths relative, which makes messages shorter. By default they are made
    /// absolute, so that they stay valid if the working directory changes.
    pub fn keep_relative(self, keep_relative: bool) -> Self {
        Self { keep_relative, ..self }
    }

    /// Reads the source and builds the data set. No image is opened.
    ///
    /// # Errors
    /// If the settings do not suit the source, it cannot be read, it has no samples, or it has a
    /// bad line, link or class. The error names the place.
    pub fn open(&self) -> Result<ImageDataset, Error> {
        self.open_with(|_| ControlFlow::Continue(()))
    }

    /// Like [`open`](Self::open), but reports progress in megabytes while archives or a COCO file
    /// are indexed. `progress` is called on this thread, at least ten times a second.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or [`Error::Stopped`] if `progress` returns `Break`.
    pub fn open_with(
        &self,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<ImageDataset, Error> {
        let data = self.open_with_handler(&mut Vec::new(), &mut Err, &mut progress)?;
        if self.keep_relative {
            return Ok(data);
        }
        // If the working directory is unavailable, the paths must have been absolute already.
        Ok(ImageDataset {
            files: data.files.with_working_directory(env::current_dir().unwrap_or_default()),
            ..data
        })
    }

    /// Builds the data set, passing each bad line or file to `on_problem`. The result may be empty if
    /// that ignores them all. Relative paths stay relative.
    pub(crate) fn open_with_handler(
        &self,
        passed_over: &mut Vec<PathBuf>,
        on_problem: OnProblem<'_>,
        progress: OnProgress<'_>,
    ) -> Result<ImageDataset, Error> {
        if let Some(annotations) = &self.annotations {
            return self.open_annotated(annotations, passed_over, progress, on_problem);
        }
        let collector = self.collector()?;
        if let Some(paths) = self.archives()? {
            let wanted =
                LabelSettings { kind: self.labels, classes: self.classes.as_deref(), collector };
            return archived::open(&paths, wanted, passed_over, on_problem, progress);
        }
        for source in &self.sources {
            match (is_folder(source)?, &self.root, self.sources.len()) {
                (false, ..) => {}
                (true, Some(_), _) => return Err(Error::RootForFolder { path: source.clone() }),
                (true, ..) if self.columns.names().next().is_some() => {
                    return Err(Error::ColumnsForFolder { path: source.clone() });
                }
                (true, None, 1) => {
                    let wants_labels = self.wants_labels();
                    return folder::scan(source, wants_labels, collector, passed_over, on_problem);
                }
                (true, None, _) => return Err(Error::FolderAmongLists { path: source.clone() }),
            }
        }
        let by_default = self.labels.map_or_else(Collector::texts, |_| Collector::any_classes());
        self.read_lists(collector.unwrap_or(by_default), on_problem)
    }

    /// Expands the sources into the paths of archives. Returns `None` if they are not archives.
    fn archives(&self) -> Result<Option<Vec<PathBuf>>, Error> {
        let is_archive = |source: &&PathBuf| has_archive_extension(source) && !source.is_dir();
        let Some(first) = self.sources.iter().find(is_archive) else { return Ok(None) };
        if let Some(other) = self.sources.iter().find(|source| !is_archive(source)) {
            return Err(Error::NotAnArchive { path: other.clone() });
        }
        if self.root.is_some() || self.columns.names().next().is_some() {
            return Err(Error::ListSettingForArchive { path: first.clone() });
        }
        let paths = self.sources.iter().map(|source| archive::expand(source));
        Ok(Some(paths.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// The label collector that the settings call for. Returns `None` if the source decides the
    /// kind of labels or the classes.
    fn collector(&self) -> Result<Option<Collector>, Error> {
        let columns = self.columns.is_row.then_some(self.columns.labels.len());
        if columns.is_some_and(|count| count == 0 || self.labels != Some(LabelKind::Float)) {
            return Err(Error::LabelColumns);
        }
        Ok(match (self.labels, self.classes.as_deref()) {
            (Some(LabelKind::Text), Some(_)) => return Err(Error::ClassesForText),
            (Some(LabelKind::Float), Some(_)) => return Err(Error::ClassesForFloats),
            (Some(LabelKind::Text), None) => Some(Collector::texts()),
            (Some(LabelKind::Float), None) => Some(Collector::floats(columns)),
            (Some(LabelKind::Multi), names) => Some(Collector::class_sets(names)?),
            (_, Some(names)) => Some(Collector::given_classes(names)?),
            (_, None) => None,
        })
    }

    const fn wants_labels(&self) -> bool {
        self.labels.is_some() || self.classes.is_some()
    }

    fn read_lists(
        &self,
        mut labels: Collector,
        on_problem: OnProblem<'_>,
    ) -> Result<ImageDataset, Error> {
        if let Some(root) = self.root.as_deref().filter(|it| !it.as_os_str().is_empty())
            && !is_folder(root)?
        {
            return Err(Error::unreadable(root)(std::io::ErrorKind::NotADirectory.into()));
        }
        let (mut paths, mut lists) = (Strings::default(), Vec::new());
        let (mut labelled, mut unlabelled) = (None, None);
        for file in &self.sources {
            let list = ListFile { path: file, root: self.root.as_deref(), columns: &self.columns };
            let (list, has_labels) = list.read(&mut paths, &mut labels, on_problem)?;
            if paths.len() > list.start {
                if has_labels { &mut labelled } else { &mut unlabelled }.get_or_insert(file);
            }
            lists.push(list);
        }
        match (labelled.cloned(), unlabelled.cloned()) {
            (Some(labelled), Some(unlabelled)) => Err(Error::UnlikeLists { labelled, unlabelled }),
            (None, Some(path)) if self.wants_labels() => {
                Err(Error::NoLabels { path, wanted: "labels" })
            }
            _ => {
                let root = lists[0].root.clone();
                let files = Files::new(root, Paths::Listed(paths, lists));
                Ok(ImageDataset { files, labels: labels.finish() })
            }
        }
    }
}

fn is_folder(path: &Path) -> Result<bool, Error> {
    Ok(fs::metadata(path).map_err(Error::unreadable(path))?.is_dir())
}
