//! The making of one batch, from its plan to its pixels.
//!
//! A job is fetched on the caller's thread, passes through its phases on the workers, and is
//! finished on the caller's thread again. Within a phase any thread may take any task. The last to
//! leave a phase has the job to itself, and begins the next.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use augment::Mixing;
use sampling::{Generator, Size};

use super::Shared;
use super::sample::{Made, Sample, Scratch, Task};
use crate::batch::Contents;
use crate::images::Unfinished;
use crate::targets::TargetLayout;
use crate::transform::Definition;
use crate::{Error, Interrupted, MAX_BAD_RUN, OnError, Skipped, Source};

/// Keys the stream that a batch's mixing is drawn from.
const MIXING_STREAM: u64 = u64::MAX;

pub(super) struct Job<S: Source> {
    plan: sampling::Batch,
    /// The size of each view.
    sizes: Vec<Size>,
    takes_stamps: bool,
    samples: Vec<Result<Sample<S>, Error>>,
    /// Taken only when work begins, by when the caller has often given an earlier batch's back.
    views: OnceLock<Result<Vec<Box<dyn Unfinished>>, Error>>,
    phase: Phase,
    next_task: AtomicUsize,
}

#[derive(Clone, Copy)]
enum Phase {
    /// Each task decodes one sample, and runs its steps up to any that needs partners.
    Samples,
    /// Each task runs the other steps of one sample.
    Partners,
    /// Each task mixes one pair of rows.
    Mixing { mixing: Mixing, pairs: usize },
}

impl<S: Source> Job<S> {
    pub(super) fn fetch(
        shared: &Shared<S>,
        plan: sampling::Batch,
        takes_stamps: bool,
    ) -> Result<Self, Error> {
        let (count, len) = (plan.indices().len(), shared.source.len());
        let sizes = shared.sizes(plan.size(), count)?;
        let mut samples = Vec::new();
        samples
            .try_reserve_exact(count)
            .map_err(|_| Error::OutOfMemory { samples: count, size: sizes[0] })?;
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
        Ok(Self { plan, sizes, takes_stamps, samples, views, phase: Phase::Samples, next_task })
    }

    /// How many tasks the current phase has.
    pub(super) const fn tasks(&self) -> usize {
        match self.phase {
            Phase::Samples | Phase::Partners => self.samples.len(),
            Phase::Mixing { pairs, .. } => pairs,
        }
    }

    /// Does the next task that no thread has begun, and tells whether there was one.
    pub(super) fn work(&self, shared: &Shared<S>, scratch: &mut Scratch) -> bool {
        let Ok(views) = self.views.get_or_init(|| self.allocate(shared)) else { return false };
        let task = self.next_task.fetch_add(1, Relaxed);
        if task >= self.tasks() {
            return false;
        }
        let Self { plan, sizes, takes_stamps, samples, .. } = self;
        let for_sample =
            Task { shared, plan, row: task, sizes, views, takes_stamps: *takes_stamps };
        match (self.phase, &samples[task]) {
            (Phase::Samples, Ok(sample)) => sample.begin(&for_sample, scratch),
            (Phase::Partners, Ok(sample)) => {
                let partners: Vec<_> =
                    samples.iter().flatten().filter_map(Sample::partner).collect();
                sample.go_on(&for_sample, &partners, scratch);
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

    /// Ends the current phase, and tells whether another has begun.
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
        // The gaps that bad samples left are closed first, since they decide which rows mix.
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

    /// Gathers the labels, and raises or records each bad sample. `bad_run` counts the latest ones.
    pub(super) fn finish(
        self,
        shared: &Shared<S>,
        bad_run: &mut usize,
    ) -> Result<Contents<S::Labels>, Error> {
        const WORKED: &str = "a job comes back only once the workers have been through it";
        let Self { plan, sizes, samples, views, phase, .. } = self;
        let stamps = samples.iter().map(|sample| sample.as_ref().ok()?.stamp()).collect();
        let views = views.into_inner().expect(WORKED)?;
        let unseen = samples.len() - plan.repeats();

        let (mut records, mut indices, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        let mut annotations = Vec::new();
        let mut encoded = Vec::new();
        let (mut classes, mut skipped, mut repeats) = (Vec::new(), Vec::new(), 0);
        for (row, (sample, &index)) in samples.into_iter().zip(plan.indices()).enumerate() {
            match sample.and_then(|sample| sample.into_outcome().expect(WORKED)) {
                Ok((record, Made { choices: chosen, class, annotations: own, encoded: label })) => {
                    *bad_run = 0;
                    records.push(record);
                    indices.push(index);
                    choices.extend(chosen);
                    annotations.push(own);
                    encoded.extend(label);
                    classes.extend(class);
                    repeats += usize::from(row >= unseen);
                }
                Err(reason) if shared.on_error == OnError::Skip && reason.kind().is_skippable() => {
                    *bad_run += 1;
                    if *bad_run >= MAX_BAD_RUN {
                        let last = reason.of_sample(index).into();
                        return Err(Error::BadRun { count: *bad_run, last });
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
        let (kinds, have_moved) = (shared.source.target_kinds(), shared.moves_targets());
        let definition = shared.pipelines.first().map(|pipeline| &pipeline.definition);
        Ok(Contents {
            uses_text: definition.is_some_and(Definition::uses_text),
            encoded: definition.and_then(|it| Some((it.encoder.clone()?, encoded))),
            targets: TargetLayout::of(&annotations, kinds, sizes.first().copied(), have_moved)?,
            mixed_labels: mixed.transpose()?,
            labels: shared.source.labels(records).map_err(Error::Source)?,
            views: views.into_iter().map(Unfinished::finish).collect(),
            is_list: shared.is_list,
            varying: shared.pipelines.iter().map(|pipeline| pipeline.choices(None)).collect(),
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
