use std::path::PathBuf;

use clap::Args;
use dataprep::ImageDataset;
use dataprep::dataset::{DatasetBuilder, LabelKind};
use dataprep::resample::{UnknownName, by_name};

/// Each command has its own argument `sources`.
#[derive(Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataFlags {
    /// What a list's paths are relative to [default: its own folder]
    #[arg(long, value_name = "DIR", requires = "sources")]
    root: Option<PathBuf>,

    /// class (ids, as class folders give) or text (strings, as lists give)
    #[arg(long, value_name = "KIND", value_parser = label_kind, requires = "sources")]
    labels: Option<LabelKind>,

    /// The classes' names, with commas, in the order to number them in [default: sorted]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "sources")]
    classes: Option<Vec<String>>,
}

fn label_kind(name: &str) -> Result<LabelKind, UnknownName> {
    by_name("labels", Some(name))
}

impl DataFlags {
    /// `None` if there are no `sources`.
    pub(crate) fn builder(&self, sources: &[PathBuf]) -> Option<DatasetBuilder> {
        let (first, others) = sources.split_first()?;
        let mut data = others.iter().fold(ImageDataset::builder(first), DatasetBuilder::list);
        if let Some(root) = &self.root {
            data = data.root(root);
        }
        if let Some(kind) = self.labels {
            data = data.labels(kind);
        }
        if let Some(names) = &self.classes {
            data = data.classes(names);
        }
        Some(data)
    }
}
