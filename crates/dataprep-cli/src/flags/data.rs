use std::path::PathBuf;

use clap::Args;
use dataprep::ImageDataset;
use dataprep::dataset::{AnnotationSource, DatasetBuilder, LabelKind};
use dataprep::resample::{UnknownName, by_name};

/// Each command has its own argument `sources`.
#[derive(Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataFlags {
    /// What a list's paths are relative to [default: its own folder]
    #[arg(long, value_name = "DIR", requires = "sources")]
    root: Option<PathBuf>,

    /// The header's name for the column of paths [default: the one that names images]
    #[arg(long, value_name = "NAME", requires = "sources")]
    path_column: Option<String>,

    /// The header's name for the column of labels. Repeat it for a row of floats [default: label,
    /// text, class or the only other]
    #[arg(long, value_name = "NAME", requires = "sources")]
    label_column: Vec<String>,

    /// class (ids, as class folders give), text (strings, as lists give), float (numbers) or multi
    /// (zeros and ones, from names that spaces separate)
    #[arg(long, value_name = "KIND", value_parser = label_kind, requires = "sources")]
    labels: Option<LabelKind>,

    /// The classes' names, with commas, in the order to number them in [default: sorted]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "sources")]
    classes: Option<Vec<String>>,

    /// A COCO file of boxes, which lists the images in SOURCE
    #[arg(long, value_name = "JSON", requires = "sources", group = "annotations")]
    coco: Option<PathBuf>,

    /// Read boxes from YOLO's .txt files, in the folder `labels` beside SOURCE's `images`
    #[arg(long, requires = "sources", group = "annotations")]
    yolo: bool,

    /// A folder that has a mask of the same stem for each image in SOURCE
    #[arg(long, value_name = "DIR", requires = "sources", group = "annotations")]
    masks: Option<PathBuf>,
}

fn label_kind(name: &str) -> Result<LabelKind, UnknownName> {
    by_name("labels", Some(name))
}

impl DataFlags {
    /// `None` if there are no `sources`.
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
