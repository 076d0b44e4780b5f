//! A job: the work of turning one of the sampler's batches into pixels and labels.
//!
//! The caller's thread fetches the job's records, and the workers run its phases. Each phase
//! consists of independent tasks, which any worker may take. The last worker to leave a phase owns
//! the job, and starts the next phase or collects the results.

use std::iter;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use augment::Mixing;
use sampling::{Generator, Size};

use super::Shared;
use super::loaded::{Columns, Loaded};
use super::sample::{Sample, Scratch, Task};
use crate::images::Unfinished;
use crate::{Error, Interrupted, Source};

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

    /// Runs tasks of the current phase until none is left, or `is_wanted` returns `false`.
    pub(super) fn work(
        &self,
        shared: &Shared<S>,
        scratch: &mut Scratch,
        is_wanted: impl Fn() -> bool,
    ) {
        let Ok(views) = self.views.get_or_init(|| self.allocate(shared)) else { return };
        let tasks = iter::from_fn(|| self.claim(shared.threads)).flatten();
        for task in tasks.take_while(|_| is_wanted()) {
            self.run(task, shared, views, scratch);
        }
    }

    /// Claims a run of consecutive tasks. With small images, neighbouring tasks on different cores
    /// would contend for cache lines. Runs get shorter towards the end, so that the threads finish
    /// together (guided scheduling).
    fn claim(&self, threads: usize) -> Option<Range<usize>> {
        let remaining = self.tasks().saturating_sub(self.next_task.load(Relaxed));
        let len = (remaining / (4 * threads)).max(1);
        let first = self.next_task.fetch_add(len, Relaxed);
        (first < self.tasks()).then(|| first..self.tasks().min(first + len))
    }

    fn run(
        &self,
        task: usize,
        shared: &Shared<S>,
        views: &[Box<dyn Unfinished>],
        scratch: &mut Scratch,
    ) {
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
    }

    fn allocate(&self, shared: &Shared<S>) -> Result<Vec<Box<dyn Unfinished>>, Error> {
        let should_wait = &|in_use| shared.prefetch.should_wait_for_buffer(in_use);
        let views = shared.pipelines.iter().zip(&self.sizes);
        views
            .map(|(pipeline, &size)| pipeline.allocate(self.samples.len(), size, should_wait))
            .collect()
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

    /// Collects the results, once the last phase has ended.
    pub(super) fn collect(self) -> Result<Loaded<S>, Error> {
        const PROCESSED: &str = "the workers have processed every sample";
        let Self { plan, sizes, samples, views, phase, .. } = self;
        let stamps = samples.iter().map(|sample| sample.as_ref().ok()?.stamp()).collect();
        let views = views.into_inner().expect(PROCESSED)?;
        let views = views.into_iter().map(Unfinished::finish).collect();
        let mixing = match phase {
            Phase::Mixing { mixing, .. } => mixing,
            _ => Mixing::None,
        };
        let mut columns = Columns::with_capacity(samples.len());
        let mut failures = Vec::new();
        for (row, (sample, &index)) in samples.into_iter().zip(plan.indices()).enumerate() {
            match sample.and_then(|sample| sample.into_outcome().expect(PROCESSED)) {
                Ok((record, output)) => columns.push(index, record, output),
                Err(error) => failures.push((row, error)),
            }
        }
        Ok(Loaded { plan, sizes, views, mixing, stamps, columns, failures })
    }
}
