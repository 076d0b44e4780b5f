//! The work on one sample of a job: one decode, and a row of each view.

use std::any::Any;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use augment::text::Encoded;
use augment::{Annotations, Canvas, Partner, Targets};
use sampling::{Generator, Size};

use super::Shared;
use crate::decoder::Decoder;
use crate::images::Unfinished;
use crate::transform::{Choices, check_result};
use crate::{Error, Source};

/// A worker's memory, which serves one sample after another.
#[derive(Default)]
pub(super) struct Scratch {
    decoder: Decoder,
    canvas: augment::Scratch,
}

/// A row of a job, with all that is needed to fill it.
pub(super) struct Task<'a, S> {
    pub(super) shared: &'a Shared<S>,
    pub(super) plan: &'a sampling::Batch,
    pub(super) row: usize,
    pub(super) sizes: &'a [Size],
    pub(super) views: &'a [Box<dyn Unfinished>],
    pub(super) takes_stamps: bool,
}

impl<S> Task<'_, S> {
    /// The first view draws as a lone transform does.
    fn generator(&self, view: usize) -> Generator {
        let position = self.plan.positions()[self.row];
        let generator = Generator::for_sample(self.shared.seed, self.plan.epoch(), position);
        if view == 0 { generator } else { generator.fork(view as u64) }
    }

    /// Stores a view whose steps have run, and adds what is kept of it to `made`.
    fn store(&self, view: usize, canvas: Canvas<'_>, made: &mut Made) -> Result<(), Error> {
        let picture = canvas.finish()?;
        check_result(&picture, self.sizes[view])?;
        self.views[view].store(self.row, &picture);
        made.choices.push(self.shared.pipelines[view].choices(Some(&picture)));
        if view == 0 {
            made.encoded = self.shared.pipelines[view].definition.encode(&picture.annotations)?;
            made.annotations = picture.annotations;
        }
        Ok(())
    }
}

pub(super) struct Sample<S: Source> {
    record: S::Record,
    /// The sample between two phases, if a step needs partners.
    partner: OnceLock<Partner>,
    /// The targets, if the transform passes them through.
    unmoved: OnceLock<Targets>,
    outcome: OnceLock<Result<Made, Error>>,
    /// It is taken before the image is read, so that a change in between shows next time.
    stamp: OnceLock<Option<u64>>,
}

/// What a good sample leaves, beside its pixels.
pub(super) struct Made {
    /// One for each view.
    pub(super) choices: Vec<Choices>,
    /// The class, if the batch is mixed.
    pub(super) class: Option<usize>,
    pub(super) annotations: Annotations,
    /// The text, if there is an encoder.
    pub(super) encoded: Option<Encoded>,
}

impl<S: Source> Sample<S> {
    pub(super) const fn new(record: S::Record) -> Self {
        Self {
            record,
            partner: OnceLock::new(),
            unmoved: OnceLock::new(),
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

    /// `None` if no worker has been at it.
    pub(super) fn into_outcome(self) -> Option<Result<(S::Record, Made), Error>> {
        Some(self.outcome.into_inner()?.map(|mut made| {
            if let Some(targets) = self.unmoved.into_inner() {
                made.annotations.targets = targets;
            }
            (self.record, made)
        }))
    }

    pub(super) fn partner(&self) -> Option<&Partner> {
        self.partner.get()
    }

    /// Frees the copy that other samples saw, since the batch may wait long for the caller.
    pub(super) fn drop_partner(&mut self) {
        self.partner.take();
    }

    /// Decodes the image, and fills its row of each view, or else stops to wait for partners.
    pub(super) fn begin(&self, task: &Task<'_, S>, Scratch { decoder, canvas }: &mut Scratch) {
        let Shared { source, pipelines, cache, .. } = task.shared;
        self.record_outcome(|| {
            let image = source.read(&self.record).map_err(Error::Source)?;
            let mut made = self.start(task)?;
            if pipelines.is_empty() {
                return Ok(Some(made));
            }
            let index = task.plan.indices()[task.row];
            let stamp = || task.takes_stamps.then(|| source.stamp(index)).flatten();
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
                        // A bad label must fail its own sample, and not those that it would join.
                        let partner = canvas.into_partner()?;
                        pipeline.definition.encode(partner.annotations())?;
                        self.partner.set(partner).ok();
                        return Ok(None);
                    }
                    task.store(view, canvas, &mut made)?;
                }
                Ok(Some(made))
            })
        });
    }

    /// Runs the steps from the one that needs `partners` on, unless the sample has failed already.
    pub(super) fn go_on(&self, task: &Task<'_, S>, partners: &[&Partner], scratch: &mut Scratch) {
        let Some(own) = self.partner() else { return };
        let Shared { source, pipelines, .. } = task.shared;
        let mut make = || {
            let mut made = self.start(task)?;
            let mut canvas = Canvas::resume(own, pipelines[0].order(), &mut scratch.canvas)?;
            let size = task.plan.size();
            pipelines[0].compose.run_with_partners(
                &mut canvas,
                partners,
                size,
                task.generator(0),
            )?;
            task.store(0, canvas, &mut made)?;
            Ok(Some(made))
        };
        self.record_outcome(|| {
            make().map_err(|cause: Error| match source.read(&self.record) {
                Ok(image) => cause.of_image(&image),
                Err(_) => cause,
            })
        });
    }

    /// The targets that are to follow an image of this `size`.
    fn targets(&self, Task { shared, .. }: &Task<'_, S>, size: Size) -> Result<Targets, Error> {
        shared.check_targets()?;
        let mut targets = shared.source.targets(&self.record, size, &shared.reader())?;
        if !shared.moves_targets() {
            self.unmoved.set(mem::take(&mut targets)).ok();
        }
        Ok(targets)
    }

    /// Runs `work`, which gives `None` if the sample is to go on in the next phase.
    fn record_outcome(&self, work: impl FnOnce() -> Result<Option<Made>, Error>) {
        // A panic can leave only the row and the scratch space half done, and neither is read.
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        if let Some(outcome) = outcome.unwrap_or_else(|it| Err(panicked(&*it))).transpose() {
            self.outcome.set(outcome).ok();
        }
    }

    fn start(&self, task: &Task<'_, S>) -> Result<Made, Error> {
        let Shared { source, mix, .. } = task.shared;
        let class = mix.map(|mix| self.class(source, mix.num_classes)).transpose()?;
        Ok(Made { choices: Vec::new(), class, annotations: Annotations::default(), encoded: None })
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
