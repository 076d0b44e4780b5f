//! The work on one sample of a job: one decode, and a row of each view.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use sampling::Generator;

use super::Shared;
use super::job::Job;
use crate::images::Unfinished;
use crate::transform::{Choices, Decoder, check_result};
use crate::{Error, Source};

/// A worker's memory, which serves one sample after another.
#[derive(Default)]
pub(super) struct Scratch {
    decoder: Decoder,
    canvas: augment::Scratch,
}

pub(super) struct Sample<S: Source> {
    record: S::Record,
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
}

impl<S: Source> Sample<S> {
    pub(super) const fn new(record: S::Record) -> Self {
        Self { record, outcome: OnceLock::new(), stamp: OnceLock::new() }
    }

    pub(super) fn is_good(&self) -> bool {
        matches!(self.outcome.get(), Some(Ok(_)))
    }

    pub(super) fn stamp(&self) -> Option<u64> {
        *self.stamp.get()?
    }

    /// `None` if no worker has been at it.
    pub(super) fn into_outcome(self) -> Option<Result<(S::Record, Made), Error>> {
        Some(self.outcome.into_inner()?.map(|made| (self.record, made)))
    }

    /// Fills this sample's `row` of each of the `views`, and records how that went.
    pub(super) fn make(
        &self,
        shared: &Shared<S>,
        job: &Job<S>,
        row: usize,
        views: &[Box<dyn Unfinished>],
        scratch: &mut Scratch,
    ) {
        // A panic can leave only the row and the scratch space half done, and neither is read.
        let make = AssertUnwindSafe(|| self.try_make(shared, job, row, views, scratch));
        let outcome = || panic::catch_unwind(make).unwrap_or_else(|it| Err(panicked(&*it)));
        self.outcome.get_or_init(outcome);
    }

    fn try_make(
        &self,
        shared: &Shared<S>,
        Job { plan, sizes, takes_stamps, .. }: &Job<S>,
        row: usize,
        views: &[Box<dyn Unfinished>],
        Scratch { decoder, canvas }: &mut Scratch,
    ) -> Result<Made, Error> {
        let Shared { source, pipelines, cache, .. } = shared;
        let class = shared.mix.map(|mix| self.class(source, mix.num_classes)).transpose()?;
        let index = plan.indices()[row];
        let image = source.read(&self.record).map_err(Error::Source)?;
        let stamp = *self.stamp.get_or_init(|| takes_stamps.then(|| source.stamp(index)).flatten());
        let slot = cache.slot(index, &image, stamp);
        let generator = Generator::for_sample(shared.seed, plan.epoch(), plan.positions()[row]);

        let choices = decoder.with_pixels(&image, &shared.reader(), slot, |pixels| {
            let make_view = |view: usize| {
                // The first view draws as a lone transform does.
                let generator =
                    if view == 0 { generator.clone() } else { generator.fork(view as u64) };
                let picture =
                    pipelines[view].augment(pixels.view(), plan.size(), generator, canvas)?;
                check_result(&picture, sizes[view])?;
                views[view].store(row, &picture);
                Ok(pipelines[view].choices(Some(&picture)))
            };
            (0..views.len()).map(make_view).collect()
        })?;
        Ok(Made { choices, class })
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
