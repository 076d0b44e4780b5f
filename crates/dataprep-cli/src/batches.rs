//! `dataprep batches`, which runs a loader and writes each batch to a file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, value_parser};
use dataprep::dataset::LabelColumn;
use dataprep::loader::{AnyPixel, Export, Progress, Skipped, Source, Views};
use dataprep::{Error, Loader, Shard, sampling};
use serde_json::json;

use crate::built_in::{self, BuiltIn};
use crate::flags::{DataFlags, LoaderFlags, MixFlags, SamplerFlags, TextFlags, TransformFlags};
use crate::output::{
    Report, count, follow_indexing, print_to_stderr, progress_bar, progress_callback,
};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Batches {
    /// A folder of class folders, a folder of images, lists of paths and labels, or .tar or .zip
    /// archives [default: five built-in images]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// How many passes over the samples to write
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    epochs: u64,

    #[command(flatten)]
    data: DataFlags,

    #[command(flatten)]
    sampler: SamplerFlags,

    #[command(flatten)]
    transform: TransformFlags,

    #[command(flatten)]
    text: TextFlags,

    #[command(flatten)]
    mix: MixFlags,

    #[command(flatten)]
    loader: LoaderFlags,
}

impl Batches {
    pub(crate) fn run(&self) -> Result<Summary, Error> {
        let started = Instant::now();
        let shard = self.sampler.shard()?;
        let (progress, skipped) = self.open_and_export()?;
        let seconds = started.elapsed().as_secs_f64();
        Ok(Summary { folder: self.out.clone(), shard, progress, skipped, seconds })
    }

    fn open_and_export(&self) -> Result<(Progress, Reasons), Error> {
        let mut recipe = self.transform.recipe(self.sampler.first_size())?;
        let size = recipe.views.first().and_then(|view| view.size);
        if self.sampler.is_multi_scale() {
            recipe.views.iter_mut().for_each(|view| view.size = None);
        }
        if let Some(encoder) = self.text.encoder()? {
            recipe.views.iter_mut().for_each(|view| view.encoder = Some(encoder.clone()));
        }
        let transform = recipe.build()?;
        let Some(data) = self.data.builder(&self.sources) else {
            let batches = self.sampler.build(BuiltIn.len(), size, built_in::aspect_ratios)?;
            return self.export(BuiltIn, batches, transform);
        };
        let data = data.open_with(follow_indexing())?;
        data.titles().for_each(|title| print_to_stderr(format_args!("note: {title}")));
        let ratios = || Ok(data.aspect_ratios_with(progress_callback(progress_bar("headers")))?);
        let batches = self.sampler.build(data.len(), size, ratios)?;
        self.export(data, batches, transform)
    }

    fn export(
        &self,
        source: impl Source<Labels: Clone + Send + Into<LabelColumn>>,
        batches: sampling::Batches,
        transform: Views<AnyPixel>,
    ) -> Result<(Progress, Reasons), Error> {
        let loader = Loader::builder(source, batches, transform).seed(self.sampler.seed);
        let loader = self.loader.apply(loader).mix(self.mix.mix()).build()?;
        let (bar, mut reasons) = (progress_bar("steps"), Reasons::new());
        let export = Export::to(&self.out).epochs(self.epochs);
        let progress = export.run(&loader, |progress, skipped| {
            bar.set_length(progress.steps.saturating_sub(progress.kept));
            bar.set_position(progress.written);
            for Skipped { index, reason } in skipped {
                if reasons.insert(*index, reason.to_string()).is_none() {
                    bar.suspend(|| {
                        print_to_stderr(format_args!("warning: skipped sample {index}: {reason}"));
                    });
                }
            }
        })?;
        Ok((progress, reasons))
    }
}

/// The reason why each skipped sample was skipped, by its index.
type Reasons = BTreeMap<usize, String>;

pub(crate) struct Summary {
    folder: PathBuf,
    shard: Shard,
    progress: Progress,
    skipped: Reasons,
    seconds: f64,
}

impl Summary {
    fn speed(&self) -> f64 {
        self.progress.samples as f64 / self.seconds
    }
}

impl Report for Summary {
    fn to_json(&self) -> serde_json::Value {
        let skipped =
            self.skipped.iter().map(|(index, it)| json!({ "index": index, "reason": it }));
        json!({
            "folder": self.folder.to_string_lossy(),
            "rank": self.shard.rank(),
            "world_size": self.shard.world_size(),
            "samples": self.progress.samples,
            "steps": self.progress.written,
            "steps_kept": self.progress.kept,
            "skipped": skipped.collect::<Vec<_>>(),
            "seconds": self.seconds,
            "images_per_second": self.speed(),
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Progress { samples, written, kept, steps: all_steps, .. } = self.progress;
        let (samples, steps) = (count(samples, "sample"), count(written, "step"));
        write!(f, "wrote {samples} in {steps} to {:?}", self.folder)?;
        write!(f, " ({:.2} s, {:.0} images a second)", self.seconds, self.speed())?;
        if self.shard.world_size() > 1 {
            let (rank, world_size) = (self.shard.rank(), self.shard.world_size());
            write!(f, "\nthis is only the shard of rank {rank}, one of {world_size} ranks")?;
        }
        if all_steps == 0 {
            write!(f, "\nthere are too few samples for this rank to get a batch with this --tail")?;
        }
        if !self.skipped.is_empty() {
            write!(f, "\nskipped {}", count(self.skipped.len(), "bad sample"))?;
        }
        if kept > 0 {
            write!(f, "\nkept {} from an earlier run", count(kept, "step"))?;
        }
        Ok(())
    }
}
