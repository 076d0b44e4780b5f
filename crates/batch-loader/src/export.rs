//! Writes a loader's batches to a folder, in a way that can be interrupted and rerun.

mod containment;
mod folder;
mod rerun;
mod saves;
mod stamp;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread;

use image_dataset::LabelColumn;
use serde_json::{Map, Value, json};

use crate::transform::Definition;
use crate::{Batch, Error, Loader, Preview, Skipped, Source};
use folder::Folder;
use rerun::{ExistingFiles, Planner, epochs_of, key};
use saves::SaveQueue;
use stamp::Stamp;

/// Writes each batch to a file named `epoch-E-rank-R-step-S.safetensors`, and thumbnails of the
/// first batches to `preview.png`.
///
/// Files are written atomically, and an export that was stopped can simply be run again. An
/// existing file is kept, unless one of its samples was skipped or has changed since. Several ranks
/// may share the folder. The settings are stored in `dataprep.json`, and a folder that was written
/// with other settings is rejected.
#[derive(Debug, Clone)]
#[must_use]
pub struct Export {
    folder: PathBuf,
    epochs: u64,
    description: Map<String, Value>,
}

/// The progress of an [`Export`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The total number of steps on this rank. If epochs differ in length, as with token batches,
    /// this is an estimate: an epoch that has not been planned yet is assumed to be as long as the
    /// first.
    pub steps: u64,
    /// How many steps this run has written.
    pub written: u64,
    /// How many steps were kept from an earlier run.
    pub kept: u64,
    /// How many samples are in the steps that this run has written.
    pub samples: u64,
}

impl Export {
    /// Creates an export of epoch 0 to `folder`, which is created if it is missing.
    pub fn to(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), epochs: 1, description: Map::new() }
    }

    /// Sets how many epochs to write, starting from epoch 0. If the folder has files of later
    /// epochs, they are kept, and rewritten if they are out of date.
    pub fn epochs(self, epochs: u64) -> Self {
        Self { epochs, ..self }
    }

    /// Adds a field to `dataprep.json`, which already records the sampler, the transform, the seed
    /// and the [source](Source::description). Use it for anything else that affects the batches,
    /// such as the version of an [edit](crate::Transform::edit).
    pub fn describe(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.description.insert(name.to_owned(), value.into());
        self
    }

    /// Writes the files that are missing or out of date. `report` is called once at the start, and
    /// after each file with the samples that were skipped in it.
    ///
    /// # Errors
    /// If the folder belongs to another export or cannot be written to, or a batch cannot be
    /// loaded.
    pub fn run<S, T>(
        &self,
        loader: &Loader<S, T>,
        mut report: impl FnMut(Progress, &[Skipped]),
    ) -> Result<Progress, Error>
    where
        S: Source<Labels: Clone + Send + Into<LabelColumn>>,
        T: 'static,
    {
        let batches = loader.batches();
        if let Some(source) = loader.shared.source.folder() {
            containment::check_outside(&self.folder, source)?;
        }
        let mut folder = Folder::open(&self.folder, self.job(loader), batches.shard().rank())?;
        let first_len = batches.try_epoch(0)?.len();
        let ExistingFiles { current, stale } = ExistingFiles::scan(loader, &folder)?;
        let is_finished = |plan: &sampling::Batch| current.contains(&key(plan));
        let later: BTreeSet<_> = stale.range((self.epochs, 0)..).copied().collect();

        let mut preview = Preview::default();
        let previewed = if folder.wants_preview() { first_len.min(Preview::BATCHES) } else { 0 };
        let is_previewed = |plan: &sampling::Batch| plan.epoch() == 0 && plan.step() < previewed;

        let steps = self.epochs.saturating_mul(first_len as u64);
        let steps = Cell::new(steps.saturating_add(later.len() as u64));
        let planner = Planner::new(batches);
        let epochs =
            (0..self.epochs).map_while(|epoch| planner.epoch(epoch)).fuse().inspect(|epoch| {
                steps.update(|steps| (steps - first_len as u64).saturating_add(epoch.len() as u64));
            });
        let plans = epochs.flatten().filter(|plan| is_previewed(plan) || !is_finished(plan));
        let later_plans =
            epochs_of(&later).into_iter().filter_map(|it| planner.epoch(it)).flatten();
        let plans = plans.chain(later_plans.filter(|plan| later.contains(&key(plan))));

        let kept = current.range(..(self.epochs, 0)).count() as u64;
        let mut progress = Progress { steps: steps.get(), kept, ..Progress::default() };
        report(progress, &[]);
        thread::scope(|scope| {
            let mut saves = SaveQueue::new(scope, |batch: &Batch<T, S::Labels>| {
                progress.written += 1;
                progress.samples += batch.indices().len() as u64;
                report(Progress { steps: steps.get(), ..progress }, batch.skipped());
            });
            let write = |batch: Batch<T, S::Labels>| {
                let plan = batch.plan().clone();
                folder.claim()?;
                if is_previewed(&plan) {
                    preview.add(&batch)?;
                }
                if !is_finished(&plan) {
                    folder.prepare_save(&plan, Stamp::of(batch.contents.stamps.iter().copied()))?;
                    saves.begin(folder.batch_file(&plan), batch)?;
                }
                let ends_preview = is_previewed(&plan) && plan.step() + 1 == previewed;
                if ends_preview { folder.write_preview(&preview) } else { Ok(()) }
            };
            let replaces_all = current.is_empty() && !stale.is_empty();
            let begun = self.write_each(loader.load(plans).with_stamps(), replaces_all, write);
            // Even after an error, the saves that have already started are completed and reported.
            saves.finish().and(begun)
        })?;
        folder.remove_partial_files()?;
        planner.check()?;
        Ok(Progress { steps: steps.get(), ..progress })
    }

    /// Calls `write` on each batch, but holds back a batch that ends in skipped samples until a
    /// good sample follows.
    ///
    /// Skipped samples may be the start of a long run that ends in an error, as when a mount has
    /// disappeared. Holding those batches back keeps good files from being replaced by empty ones.
    /// `replaces_all` says that every existing file is out of date.
    fn write_each<T, L>(
        &self,
        batches: impl Iterator<Item = Result<Batch<T, L>, Error>>,
        replaces_all: bool,
        mut write: impl FnMut(Batch<T, L>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut waiting, mut has_good_sample) = (Vec::new(), false);
        for batch in batches {
            let batch = batch?;
            if !batch.indices().is_empty() {
                has_good_sample = true;
                waiting.drain(..).try_for_each(&mut write)?;
            }
            if batch.indices().last() == batch.plan().indices().last() {
                write(batch)?;
            } else {
                waiting.push(batch);
            }
        }
        if replaces_all && !has_good_sample {
            return Err(Error::NoGoodSample { folder: self.folder.clone() });
        }
        waiting.into_iter().try_for_each(write)
    }

    /// The contents of `dataprep.json`. A new setting must be left out when it has its default
    /// value, or existing folders would no longer match.
    fn job<S: Source, T>(&self, loader: &Loader<S, T>) -> Value {
        let mut job = loader.shared.source.description();
        job.extend(self.description.clone());
        job.insert("sampler".to_owned(), json!(loader.batches().settings()));
        let for_each_view = |describe: fn(&Definition) -> Value| {
            let mut views = loader.shared.pipelines.iter().map(|it| describe(&it.definition));
            if loader.shared.is_list { views.collect() } else { views.next().unwrap_or_default() }
        };
        let transform = for_each_view(|definition| {
            let mut transform = json!(definition);
            // `max_pixels` does not affect the output, and a user must be able to raise it and
            // continue an export that it stopped.
            transform.as_object_mut().and_then(|settings| settings.remove("max_pixels"));
            transform
        });
        job.insert("transform".to_owned(), transform);
        job.insert("dtype".to_owned(), for_each_view(|it| it.dtype.to_string().into()));
        job.extend(loader.shared.mix.map(|mix| ("mix".to_owned(), json!(mix))));
        job.insert("seed".to_owned(), json!(loader.shared.seed));
        job.into()
    }
}
