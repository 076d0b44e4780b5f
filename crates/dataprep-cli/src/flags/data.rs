//! The flags that say how to read a data set's paths, labels and annotations.

use std::path::PathBuf;

use clap::Args;
use dataprep::ImageDataset;
use dataprep::dataset::{AnnotationSource, DatasetBuilder, LabelKind};
use dataprep::resample::{UnknownName, by_name};

/// These flags require an argument called `sources`, which each subcommand declares itself.
#[derive(Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataFlags {
    /// The folder that a list file's paths are relative to [default: the list's folder]
    #[arg(long, value_name = "DIR", requires = "sources")]
    root: Option<PathBuf>,

    /// The name of the column of paths in a list's header [default: the column that names images]
    #[arg(long, value_name = "NAME", requires = "sources")]
    path_column: Option<String>,

    /// The name of the column of labels. Repeat the flag for several float labels [default: label,
    /// text, class or the only other column]
    #[arg(long, value_name = "NAME", requires = "sources")]
    label_column: Vec<String>,

    /// The kind of label: class (integer ids, the default for class folders), text (the default for
    /// lists), float, or multi (multi-hot vectors, from space-separated class names)
    #[arg(long, value_name = "KIND", value_parser = label_kind, requires = "sources")]
    labels: Option<LabelKind>,

    /// Comma-separated class names, in the order of their ids [default: sorted by name]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "sources")]
    classes: Option<Vec<String>>,

    /// Read boxes from this COCO file, which lists the images in SOURCE
    #[arg(long, value_name = "JSON", requires = "sources", group = "annotations")]
    coco: Option<PathBuf>,

    /// Read boxes from YOLO's .txt files, in the folder `labels` beside SOURCE's `images`
    #[arg(long, requires = "sources", group = "annotations")]
    yolo: bool,

    /// Read segmentation masks from this folder, each named like its image apart from the extension
    #[arg(long, value_name = "DIR", requires = "sources", group = "annotations")]
    masks: Option<PathBuf>,
}

fn label_kind(name: &str) -> Result<LabelKind, UnknownName> {
    by_name("labels", Some(name))
}

impl DataFlags {
    /// A builder for the data set in `sources`, or `None` if there are none.
    pub(crate) fn builder(&self, sources: &[PathBuf]) -> Option<DatasetBuilder> {
        let (first, others) = sources.split_first()?;
        let first = ImageDataset::builder(first).keep_relative(true);
        let mut data = others.iter().fold(first, DatasetBuilder::list);
        if let Some(root) = &self.root {
            data = data.root(root);
        }
        if let Some(name) = &self.path_column {
            data = data.path_column(name);
        }
        data = match &self.label_column[..] {
            [] => data,
            [name] => data.label_column(name),
            names => data.label_columns(names),
        };
        if let Some(kind) = self.labels {
            data = data.labels(kind);
        }
        if let Some(names) = &self.classes {
            data = data.classes(names);
        }
        let coco = self.coco.clone().map(AnnotationSource::Coco);
        let masks = self.masks.clone().map(AnnotationSource::Masks);
        if let Some(annotations) = coco.or(masks).or(self.yolo.then_some(AnnotationSource::Yolo)) {
            data = data.annotations(annotations);
        }
        Some(data)
    }
}
