//! A job: the work of turning one of the sampler's batches into pixels and labels.
//!
//! The caller's thread fetches the job's records, the workers run its phases, and the caller's
//! thread then assembles the batch. Each phase consists of independent tasks, which any worker may
//! take. The last worker to leave a phase owns the job, and starts the next phase.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use augment::Mixing;
use sampling::{Generator, Size};

use super::Shared;
use super::sample::{Sample, SampleOutput, Scratch, Task};
use crate::batch::Contents;
use crate::images::Unfinished;
use crate::targets::TargetLayout;
use crate::transform::Definition;
use crate::{Error, Interrupted, MAX_BAD_RUN, OnError, Skipped, Source};

/// The id of the random stream from which a batch's mixing is drawn. It cannot clash with the ids
/// that views use, which count up from 1.
const MIXING_STREAM: u64 = u64::MAX;

pub(super) struct Job<S: Source> {
    plan: sampling::Batch,
    /// The output size of each view.
    sizes: Vec<Size>,
    records_stamps: bool,
    samples: Vec<Result<Sample<S>, Error>>,
    /// The output buffer of each view. Allocation waits until work begins, because by then the
    /// caller has often dropped an earlier batch, whose buffer can be reused.
    views: OnceLock<Result<Vec<Box<dyn Unfinished>>, Error>>,
    phase: Phase,
    next_task: AtomicUsize,
}

#[derive(Clone, Copy)]
enum Phase {
    /// Each task decodes one sample and runs its steps. It stops before any step that needs
    /// *partners*, that is, other samples of the batch.
    Samples,
    /// Each task runs the remaining steps of one sample, now that its partners are available.
    Partners,
    /// Each task applies `MixUp` or `CutMix` to one pair of rows.
    Mixing { mixing: Mixing, pairs: usize },
}

impl<S: Source> Job<S> {
    /// Creates the job for `plan`, and calls [`Source::fetch`] for each of its samples.
    pub(super) fn fetch(
        shared: &Shared<S>,
        plan: sampling::Batch,
        records_stamps: bool,
    ) -> Result<Self, Error> {
        let (count, len) = (plan.indices().len(), shared.source.len());
        let sizes = shared.sizes(plan.size(), count)?;
        let mut samples = Vec::new();
        samples.try_reserve_exact(count).map_err(|_| Error::BatchOutOfMemory { samples: count })?;
        for &index in plan.indices() {
            if index >= len {
                return Err(Error::IndexOutOfRange { len }.of_sample(index));
            }
            samples.push(match shared.source.fetch(index) {
                Ok(record) => Ok(Sample::new(record)),
                Err(cause) => match cause.downcast::<Interrupted>() {
                    Ok(interrupted) => return Err(Error::Interrupted(*interrupted)),
                    Err(cause) => Err(Error::Source(cause)),
                },
            });
        }
        let (views, next_task) = (OnceLock::new(), AtomicUsize::new(0));
        Ok(Self { plan, sizes, records_stamps, samples, views, phase: Phase::Samples, next_task })
    }

    /// How many tasks the current phase has.
    pub(super) const fn tasks(&self) -> usize {
        match self.phase {
            Phase::Samples | Phase::Partners => self.samples.len(),
            Phase::Mixing { pairs, .. } => pairs,
        }
    }

    /// Runs the next unclaimed task of the current phase. Returns `false` if there is none.
    pub(super) fn work(&self, shared: &Shared<S>, scratch: &mut Scratch) -> bool {
        let Ok(views) = self.views.get_or_init(|| self.allocate(shared)) else { return false };
        let task = self.next_task.fetch_add(1, Relaxed);
        if task >= self.tasks() {
            return false;
        }
        let Self { plan, sizes, records_stamps, samples, .. } = self;
        let for_sample =
            Task { shared, plan, row: task, sizes, views, records_stamps: *records_stamps };
        match (self.phase, &samples[task]) {
            (Phase::Samples, Ok(sample)) => sample.run(&for_sample, scratch),
            (Phase::Partners, Ok(sample)) => {
                let partners: Vec<_> =
                    samples.iter().flatten().filter_map(Sample::partner).collect();
                sample.run_with_partners(&for_sample, &partners, scratch);
            }
            (Phase::Mixing { mixing, .. }, _) => views.iter().for_each(|it| it.mix(task, mixing)),
            (_, Err(_)) => {}
        }
        true
    }

    fn allocate(&self, shared: &Shared<S>) -> Result<Vec<Box<dyn Unfinished>>, Error> {
        let views = shared.pipelines.iter().zip(&self.sizes);
        views.map(|(pipeline, &size)| pipeline.allocate(self.samples.len(), size)).collect()
    }

    /// Ends the current phase. Returns `true` if another phase has begun, and `false` if the job is
    /// done.
    pub(super) fn advance(&mut self, shared: &Shared<S>) -> bool {
        let Some(Ok(views)) = self.views.get_mut() else { return false };
        self.next_task = AtomicUsize::new(0);
        match self.phase {
            Phase::Samples if shared.needs_partners() => {
                self.phase = Phase::Partners;
                return true;
            }
            Phase::Samples | Phase::Partners => {}
            Phase::Mixing { .. } => return false,
        }
        self.samples.iter_mut().flatten().for_each(Sample::drop_partner);
        // The rows of bad samples are removed before mixing, because rows are paired by their
        // position.
        let is_good = |&row: &usize| self.samples[row].as_ref().is_ok_and(Sample::is_good);
        let good: Vec<_> = (0..self.samples.len()).filter(is_good).collect();
        for view in views {
            view.keep(&good);
        }
        let (Some(mix), Some(&position)) = (shared.mix, self.plan.positions().first()) else {
            return false;
        };
        let generator = Generator::for_sample(shared.seed, self.plan.epoch(), position);
        let mixing = mix.draw(self.sizes[0], generator.fork(MIXING_STREAM));
        self.phase = Phase::Mixing { mixing, pairs: good.len() / 2 };
        mixing != Mixing::None
    }

    /// Assembles the batch and its labels. A bad sample is either returned as an error or recorded
    /// as skipped. `consecutive_skips` carries the count of consecutive skipped samples between
    /// batches.
    pub(super) fn finish(
        self,
        shared: &Shared<S>,
        consecutive_skips: &mut usize,
    ) -> Result<Contents<S::Labels>, Error> {
        const PROCESSED: &str =
            "a job is returned only after the workers have processed every sample";
        let Self { plan, sizes, samples, views, phase, .. } = self;
        let stamps = samples.iter().map(|sample| sample.as_ref().ok()?.stamp()).collect();
        let views = views.into_inner().expect(PROCESSED)?;
        let first_repeat = samples.len() - plan.repeats();

        let (mut records, mut indices, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        let mut annotations = Vec::new();
        let mut encoded = Vec::new();
        let (mut classes, mut skipped, mut repeats) = (Vec::new(), Vec::new(), 0);
        for (row, (sample, &index)) in samples.into_iter().zip(plan.indices()).enumerate() {
            match sample.and_then(|sample| sample.into_outcome().expect(PROCESSED)) {
                Ok((
                    record,
                    SampleOutput { choices: chosen, class, annotations: own, encoded: label },
                )) => {
                    *consecutive_skips = 0;
                    records.push(record);
                    indices.push(index);
                    choices.extend(chosen);
                    annotations.push(own);
                    encoded.extend(label);
                    classes.extend(class);
                    repeats += usize::from(row >= first_repeat);
                }
                Err(reason) if shared.on_error == OnError::Skip && reason.kind().is_skippable() => {
                    *consecutive_skips += 1;
                    if *consecutive_skips >= MAX_BAD_RUN {
                        let last = reason.of_sample(index).into();
                        return Err(Error::BadRun { count: *consecutive_skips, last });
                    }
                    skipped.push(Skipped { index, reason });
                }
                Err(cause) => return Err(cause.of_sample(index)),
            }
        }

        let mixing = match phase {
            Phase::Mixing { mixing, .. } => mixing,
            _ => Mixing::None,
        };
        let no_memory = || Error::OutOfMemory { samples: indices.len(), size: sizes[0] };
        let mixed =
            shared.mix.map(|mix| mix.labels(&classes, mixing, sizes[0]).ok_or_else(no_memory));
        let (kinds, were_transformed) = (shared.source.target_kinds(), shared.transforms_targets());
        let definition = shared.pipelines.first().map(|pipeline| &pipeline.definition);
        Ok(Contents {
            uses_text: definition.is_some_and(Definition::uses_text),
            encoded: definition.and_then(|it| Some((it.encoder.clone()?, encoded))),
            targets: TargetLayout::of(
                &annotations,
                kinds,
                sizes.first().copied(),
                were_transformed,
            )?,
            mixed_labels: mixed.transpose()?,
            labels: shared.source.labels(records).map_err(Error::Source)?,
            views: views.into_iter().map(Unfinished::finish).collect(),
            is_list: shared.is_list,
            choice_kinds: shared.pipelines.iter().map(|pipeline| pipeline.choices(None)).collect(),
            plan,
            annotations,
            indices,
            choices,
            repeats,
            skipped,
            stamps,
        })
    }
}
