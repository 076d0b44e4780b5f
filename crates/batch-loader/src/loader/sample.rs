//! What a worker does with one sample: it decodes the image once, and fills the sample's row in
//! each view.

use std::any::Any;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use augment::text::Encoded;
use augment::{Annotations, Canvas, Partner, Targets};
use sampling::{Generator, Size};
use smallvec::SmallVec;

use super::Shared;
use crate::decoder::Decoder;
use crate::images::Unfinished;
use crate::transform::{Choices, check_result};
use crate::{Error, Source};

/// A worker's buffers, which are reused from one sample to the next.
#[derive(Default)]
pub(super) struct Scratch {
    decoder: Decoder,
    canvas: augment::Scratch,
}

/// Identifies one row of a job, and borrows everything that is needed to fill it.
pub(super) struct Task<'a, S> {
    pub(super) shared: &'a Shared<S>,
    pub(super) plan: &'a sampling::Batch,
    pub(super) row: usize,
    pub(super) sizes: &'a [Size],
    pub(super) views: &'a [Box<dyn Unfinished>],
    pub(super) records_stamps: bool,
}

impl<S> Task<'_, S> {
    /// The random generator for one view of this sample. View 0 uses the sample's own generator, so
    /// adding more views does not change it.
    fn generator(&self, view: usize) -> Generator {
        let position = self.plan.positions()[self.row];
        let generator = Generator::for_sample(self.shared.seed, self.plan.epoch(), position);
        if view == 0 { generator } else { generator.fork(view as u64) }
    }

    /// Writes a finished `canvas` to this sample's row of `view`, and records its choices and
    /// annotations in `output`.
    fn store(
        &self,
        view: usize,
        canvas: Canvas<'_>,
        output: &mut SampleOutput,
    ) -> Result<(), Error> {
        let result = canvas.finish()?;
        check_result(result.size(), self.sizes[view])?;
        self.views[view].store(self.row, &result);
        output.choices.push(self.shared.pipelines[view].choices(Some(&result)));
        if view == 0 {
            output.encoded = self.shared.pipelines[view].definition.encode(&result.annotations)?;
            output.annotations = result.annotations;
        }
        Ok(())
    }
}

/// One sample of a job. Workers share the job by reference, so they record results in `OnceLock`s.
/// The large fields that few loaders use are boxed, so that less memory moves between cores.
pub(super) struct Sample<S: Source> {
    record: S::Record,
    /// The partly transformed sample, if a step needs to combine it with other samples of the
    /// batch. It is kept here between the job's first two phases.
    partner: OnceLock<Box<Partner>>,
    /// The sample's boxes and mask, if the transform passes them through unchanged.
    passthrough_targets: OnceLock<Box<Targets>>,
    outcome: OnceLock<Result<SampleOutput, Error>>,
    /// The sample's [`Source::stamp`]. It is taken before the image is read, so if the file changes
    /// in between, the next export sees a different stamp and writes the batch again.
    stamp: OnceLock<Option<u64>>,
}

/// The results for one sample, other than its pixels.
pub(super) struct SampleOutput {
    /// The random choices of each view.
    pub(super) choices: SmallVec<[Choices; 1]>,
    /// The sample's class, if the batch is mixed.
    pub(super) class: Option<usize>,
    pub(super) annotations: Annotations,
    /// The encoded text label, if the transform has an encoder.
    pub(super) encoded: Option<Encoded>,
}

impl<S: Source> Sample<S> {
    pub(super) const fn new(record: S::Record) -> Self {
        Self {
            record,
            partner: OnceLock::new(),
            passthrough_targets: OnceLock::new(),
            outcome: OnceLock::new(),
            stamp: OnceLock::new(),
        }
    }

    pub(super) fn is_good(&self) -> bool {
        matches!(self.outcome.get(), Some(Ok(_)))
    }

    pub(super) fn stamp(&self) -> Option<u64> {
        *self.stamp.get()?
    }

    /// The sample's record and results, or its error. Returns `None` if no worker has processed it.
    pub(super) fn into_outcome(self) -> Option<Result<(S::Record, SampleOutput), Error>> {
        Some(self.outcome.into_inner()?.map(|mut output| {
            if let Some(targets) = self.passthrough_targets.into_inner() {
                output.annotations.targets = *targets;
            }
            (self.record, output)
        }))
    }

    pub(super) fn partner(&self) -> Option<&Partner> {
        self.partner.get().map(Box::as_ref)
    }

    /// Frees the partly transformed image, since a finished batch may wait a long time in the
    /// queue.
    pub(super) fn drop_partner(&mut self) {
        self.partner.take();
    }

    /// Decodes the image, runs the steps and fills the sample's row in each view. If a step needs
    /// partners, it stops before that step and leaves the rest to
    /// [`run_with_partners`](Self::run_with_partners).
    pub(super) fn run(&self, task: &Task<'_, S>, Scratch { decoder, canvas }: &mut Scratch) {
        let Shared { source, pipelines, cache, .. } = task.shared;
        self.record_outcome(|| {
            let image = source.read(&self.record).map_err(Error::Source)?;
            let mut output = self.new_output(task)?;
            if pipelines.is_empty() {
                return Ok(Some(output));
            }
            let index = task.plan.indices()[task.row];
            let stamp = || task.records_stamps.then(|| source.stamp(index)).flatten();
            let stamp = *self.stamp.get_or_init(stamp);
            let mut annotations = source.annotations(&self.record).map_err(Error::Source)?;
            let has_targets = source.target_kinds().any();
            let slot = cache.slot(index, &image, stamp, task.plan.size(), has_targets);
            decoder.with_pixels(&image, &task.shared.reader(), slot, |pixels, steps_left| {
                let (height, width, _) = pixels.dim();
                annotations.targets = self.targets(task, Size { height, width })?;
                for (view, pipeline) in pipelines.iter().enumerate() {
                    let is_last = view + 1 == pipelines.len();
                    let own =
                        if is_last { mem::take(&mut annotations) } else { annotations.clone() };
                    let mut canvas = pipeline.canvas(&pixels, own, canvas)?;
                    let generator = task.generator(view);
                    steps_left.unwrap_or(&pipeline.compose).run_before_partners(
                        &mut canvas,
                        task.plan.size(),
                        generator,
                    )?;
                    if pipeline.compose.needs_partners() {
                        // The label is checked now, so that an invalid one fails only this sample,
                        // and not the samples that it would be joined to.
                        let partner = canvas.into_partner()?;
                        pipeline.definition.encode(partner.annotations())?;
                        self.partner.set(partner.into()).ok();
                        return Ok(None);
                    }
                    task.store(view, canvas, &mut output)?;
                }
                Ok(Some(output))
            })
        });
    }

    /// Runs the remaining steps, starting with the one that needs `partners`. It does nothing if
    /// the sample has already failed.
    pub(super) fn run_with_partners(
        &self,
        task: &Task<'_, S>,
        partners: &[&Partner],
        scratch: &mut Scratch,
    ) {
        let Some(own) = self.partner() else { return };
        let Shared { source, pipelines, .. } = task.shared;
        let mut make = || {
            let mut output = self.new_output(task)?;
            let mut canvas = Canvas::resume(own, pipelines[0].order(), &mut scratch.canvas)?;
            let size = task.plan.size();
            pipelines[0].compose.run_with_partners(
                &mut canvas,
                partners,
                size,
                task.generator(0),
            )?;
            task.store(0, canvas, &mut output)?;
            Ok(Some(output))
        };
        self.record_outcome(|| {
            make().map_err(|cause: Error| match source.read(&self.record) {
                Ok(image) => cause.of_image(&image),
                Err(_) => cause,
            })
        });
    }

    /// Loads the boxes and the mask for an image of this `size`, and returns those that the steps
    /// must transform. If the transform passes them through, they are set aside instead.
    fn targets(&self, Task { shared, .. }: &Task<'_, S>, size: Size) -> Result<Targets, Error> {
        shared.check_targets()?;
        let mut targets = shared.source.targets(&self.record, size, &shared.reader())?;
        if !shared.transforms_targets() {
            self.passthrough_targets.set(mem::take(&mut targets).into()).ok();
        }
        Ok(targets)
    }

    /// Runs `work` and records its result, or its panic as an error. `work` returns `None` if the
    /// sample continues in the next phase.
    fn record_outcome(&self, work: impl FnOnce() -> Result<Option<SampleOutput>, Error>) {
        // Unwind safety: a panic can leave only the output row and the scratch buffers half
        // written, and neither is read afterwards.
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        if let Some(outcome) = outcome.unwrap_or_else(|it| Err(panicked(&*it))).transpose() {
            self.outcome.set(outcome).ok();
        }
    }

    /// Creates the sample's empty output, and looks up its class if the batch is mixed.
    fn new_output(&self, task: &Task<'_, S>) -> Result<SampleOutput, Error> {
        let Shared { source, mix, .. } = task.shared;
        let class = mix.map(|mix| self.class(source, mix.num_classes)).transpose()?;
        Ok(SampleOutput {
            choices: SmallVec::new(),
            class,
            annotations: Annotations::default(),
            encoded: None,
        })
    }

    fn class(&self, source: &S, num_classes: usize) -> Result<usize, Error> {
        let class = source.class(&self.record).ok_or(Error::NoClass)?;
        let valid = usize::try_from(class).ok().filter(|&class| class < num_classes);
        valid.ok_or(Error::ClassOutOfRange { class, num_classes })
    }
}

fn panicked(payload: &dyn Any) -> Error {
    let reason = payload.downcast_ref::<String>().map(String::as_str);
    let reason = reason.or_else(|| payload.downcast_ref().copied());
    Error::Panicked { reason: reason.unwrap_or_default().to_owned() }
}
