//! Writing a loader's batches to a folder.

mod folder;
mod place;
mod preview;
mod saves;
mod stamp;

use std::cell::Cell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use image_dataset::LabelColumn;
use serde_json::{Map, Value, json};

use crate::{Batch, Error, Loader, Pixel, Skipped, Source};
use folder::Folder;
use preview::Preview;
use saves::Saves;
use stamp::Stamp;

/// Writes a file for each batch, `epoch-E-rank-R-step-S.safetensors`, and `preview.png`, a contact
/// sheet of the first ones.
///
/// Every file appears whole or not at all, and those already there are kept unless a sample was
/// skipped or has changed since, so a job that was stopped can simply be run again. Ranks may share
/// the folder. Its `dataprep.json` describes the job, and a folder of another job is refused.
#[derive(Debug, Clone)]
#[must_use]
pub struct Export {
    folder: PathBuf,
    epochs: u64,
    description: Map<String, Value>,
}

/// How far an [`Export`] has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps of the whole job, on this rank. Where epochs differ in length, as those of token
    /// batches do, each counts as long as the first until it is planned.
    pub steps: u64,
    /// Steps that this run has written.
    pub written: u64,
    /// Steps whose files an earlier run left.
    pub kept: u64,
    /// The samples in the steps that this run has written.
    pub samples: u64,
}

impl Export {
    /// Writes the first epoch to `folder`, which is made if need be.
    pub fn to(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), epochs: 1, description: Map::new() }
    }

    /// Writes this many epochs, from the first.
    pub fn epochs(self, epochs: u64) -> Self {
        Self { epochs, ..self }
    }

    /// Adds to the job's description, which by itself covers the sampler, the transform, the seed
    /// and the [source](Source::description). Give it whatever else changes the batches, such as
    /// the version of an [edit](crate::Transform::edit).
    pub fn describe(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.description.insert(name.to_owned(), value.into());
        self
    }

    /// Writes the files that are missing, and calls `report` at the start and after each of them,
    /// with the samples that it has skipped.
    ///
    /// # Errors
    /// If the folder is refused or cannot be written to, or a batch cannot be made.
    pub fn run<S, T>(
        &self,
        loader: &Loader<S, T>,
        mut report: impl FnMut(Progress, &[Skipped]),
    ) -> Result<Progress, Error>
    where
        S: Source<Labels: Clone + Send + Into<LabelColumn>>,
        T: Pixel,
    {
        let batches = loader.batches();
        if let Some(source) = loader.source().folder() {
            place::check_outside(&self.folder, source)?;
        }
        let mut folder = Folder::open(&self.folder, self.job(loader), batches.shard().rank())?;
        let finished = self.up_to_date(loader, &folder);
        let is_finished = |plan: &sampling::Batch| finished.contains(&(plan.epoch(), plan.step()));

        let first_len = batches.epoch(0).len();
        let mut preview = Preview::default();
        let previewed = if folder.wants_preview() { first_len.min(Preview::BATCHES) } else { 0 };
        let is_previewed = |plan: &sampling::Batch| plan.epoch() == 0 && plan.step() < previewed;

        let steps = Cell::new(self.epochs.saturating_mul(first_len as u64));
        let epochs = (0..self.epochs).map(|epoch| batches.epoch(epoch)).inspect(|epoch| {
            steps.update(|steps| (steps - first_len as u64).saturating_add(epoch.len() as u64));
        });
        let plans = epochs.flatten().filter(|plan| is_previewed(plan) || !is_finished(plan));
        // A stamp is taken before its images are read, so a change in between shows next time.
        let (stamped, stamps) = mpsc::channel();
        let plans = plans.inspect(|plan| _ = stamped.send(Stamp::of(plan, loader.source())));

        let kept = finished.len() as u64;
        let mut progress = Progress { steps: steps.get(), kept, ..Progress::default() };
        report(progress, &[]);
        thread::scope(|scope| {
            let mut saves = Saves::new(scope, |batch: &Batch<T, S::Labels>| {
                progress.written += 1;
                progress.samples += batch.indices().len() as u64;
                report(Progress { steps: steps.get(), ..progress }, batch.skipped());
            });
            let begun = loader.load(plans).zip(stamps.try_iter()).try_for_each(|(batch, stamp)| {
                let batch = batch?;
                let plan = batch.plan().clone();
                folder.claim()?;
                if is_previewed(&plan) {
                    preview.add(loader.pipeline(), &batch.images())?;
                }
                if !is_finished(&plan) {
                    folder.restamp(&plan, stamp)?;
                    saves.begin(folder.batch_file(&plan), batch)?;
                }
                let ends_preview = is_previewed(&plan) && plan.step() + 1 == previewed;
                if ends_preview { folder.write_preview(&preview) } else { Ok(()) }
            });
            // The batches before a bad one are still finished, and reported.
            saves.finish().and(begun)
        })?;
        folder.remove_partial_files()?;
        Ok(Progress { steps: steps.get(), ..progress })
    }

    /// The epoch and the step of each batch whose file holds all its samples as they are now.
    fn up_to_date<S: Source, T: Pixel>(
        &self,
        loader: &Loader<S, T>,
        folder: &Folder,
    ) -> HashSet<(u64, usize)> {
        let is_up_to_date =
            |plan: &sampling::Batch| folder.holds(plan, Stamp::of(plan, loader.source()));
        let epochs = folder.epochs_begun().into_iter().filter(|&epoch| epoch < self.epochs);
        let plans = epochs.flat_map(|epoch| loader.batches().epoch(epoch));
        plans.filter(is_up_to_date).map(|plan| (plan.epoch(), plan.step())).collect()
    }

    /// A setting that is added later must be left out at its default, or older folders would
    /// differ.
    fn job<S: Source, T: Pixel>(&self, loader: &Loader<S, T>) -> Value {
        let mut job = loader.source().description();
        job.extend(self.description.clone());
        job.insert("sampler".to_owned(), json!(loader.batches().settings()));
        let mut transform = json!(loader.pipeline().steps());
        // It changes no pixel, and raising it is how a job that it stopped goes on.
        transform.as_object_mut().and_then(|settings| settings.remove("max_pixels"));
        job.insert("transform".to_owned(), transform);
        job.insert("dtype".to_owned(), json!(T::DTYPE.to_string()));
        job.insert("seed".to_owned(), json!(loader.seed()));
        job.into()
    }
}
