//! `dataprep batches`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, value_parser};
use dataprep::dataset::{AnyLabels, LabelColumn};
use dataprep::loader::{AnyTransform, Export, Pixel, Progress, Source, fingerprint};
use dataprep::{Error, ImageDataset, Loader, Transform};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::built_in::BuiltIn;
use crate::flags::{SamplerFlags, TransformFlags};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Batches {
    /// A folder of class folders, a folder of images, or a tab-separated list of paths and labels
    /// [default: a few built-in pictures]
    source: Option<PathBuf>,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// What a list's paths are relative to [default: its own folder]
    #[arg(long, value_name = "DIR", requires = "source")]
    root: Option<PathBuf>,

    /// How many passes over the samples to write
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    epochs: u64,

    /// How many threads make batches [default: this process's share of the cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    #[command(flatten)]
    sampler: SamplerFlags,

    #[command(flatten)]
    transform: TransformFlags,
}

impl Batches {
    pub(crate) fn run(&self) -> Result<Report, Error> {
        let started = Instant::now();
        let progress = match self.transform.settings(self.sampler.only_size()).build()? {
            AnyTransform::Float32(transform) => self.open_and_export(transform),
            AnyTransform::Float16(transform) => self.open_and_export(transform),
            AnyTransform::Uint8(transform) => self.open_and_export(transform),
        }?;
        Ok(Report { folder: self.out.clone(), progress, seconds: started.elapsed().as_secs_f64() })
    }

    fn open_and_export<T: Pixel>(&self, transform: Transform<T>) -> Result<Progress, Error> {
        let export = Export::to(&self.out).epochs(self.epochs);
        let Some(source) = &self.source else {
            return self.export(BuiltIn, transform, &export.describe("root", "built in"));
        };
        let data = match &self.root {
            Some(root) => ImageDataset::open_with_root(source, root)?,
            None => ImageDataset::open(source)?,
        };
        let root = Path::new(".").join(data.root());
        let root = root.canonicalize().unwrap_or(root);
        let mut export = export.outside(source).describe("root", root.to_string_lossy());
        export = export.describe("hash_of_paths_and_labels", fingerprint(&data));
        if let AnyLabels::Classes(classes) = data.labels() {
            export = export.describe("classes", classes.names());
        }
        self.export(data, transform, &export)
    }

    fn export<T: Pixel>(
        &self,
        source: impl Source<Labels: Clone + Into<LabelColumn>>,
        transform: Transform<T>,
        export: &Export,
    ) -> Result<Progress, Error> {
        let batches = self.sampler.build(source.len())?;
        let loader = Loader::builder(source, batches, transform);
        let loader = loader.seed(self.sampler.seed).threads(self.threads).build()?;
        let bar = progress_bar();
        Ok(export.run(&loader, |progress| {
            bar.set_length(progress.steps - progress.kept);
            bar.set_position(progress.written);
        })?)
    }
}

/// It shows only on a terminal.
fn progress_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} steps, {eta} left");
    let style = style.expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

pub(crate) struct Report {
    folder: PathBuf,
    progress: Progress,
    seconds: f64,
}

impl Report {
    fn speed(&self) -> f64 {
        self.progress.samples as f64 / self.seconds
    }

    pub(crate) fn to_json(&self) -> String {
        let report = serde_json::json!({
            "folder": self.folder.to_string_lossy(),
            "samples": self.progress.samples,
            "steps": self.progress.written,
            "steps_kept": self.progress.kept,
            "seconds": self.seconds,
            "images_per_second": self.speed(),
        });
        report.to_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count =
            |count: u64, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let Progress { samples, written, kept, steps: all_steps, .. } = self.progress;
        let (samples, steps) = (count(samples, "sample"), count(written, "step"));
        write!(f, "wrote {samples} in {steps} to {:?}", self.folder)?;
        write!(f, " ({:.2} s, {:.0} images a second)", self.seconds, self.speed())?;
        if all_steps == 0 {
            write!(f, "\nthere are too few samples for this rank to get a batch with this --tail")?;
        }
        if kept > 0 {
            write!(f, "\nkept {} from an earlier run", count(kept, "step"))?;
        }
        Ok(())
    }
}
