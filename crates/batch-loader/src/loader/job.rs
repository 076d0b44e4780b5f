//! The making of one batch, from its plan to its pixels.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use sampling::{Generator, Size};

use super::Shared;
use super::rows::Rows;
use crate::transform::{Choices, Scratch, Task};
use crate::{Batch, Error, Interrupted, MAX_BAD_RUN, OnError, Pixel, Skipped, Source};

pub(super) struct Job<S: Source, T> {
    plan: sampling::Batch,
    size: Size,
    takes_stamps: bool,
    samples: Vec<Result<Fetched<S>, Error>>,
    /// Taken only when work begins, by when the caller has often given an earlier batch's back.
    rows: OnceLock<Result<Rows<T>, Error>>,
}

struct Fetched<S: Source> {
    record: S::Record,
    outcome: OnceLock<Result<Choices, Error>>,
    /// It is taken before the image is read, so that a change in between shows next time.
    stamp: OnceLock<Option<u64>>,
}

impl<S: Source, T: Pixel> Job<S, T> {
    /// The first step, on the caller's thread.
    pub(super) fn fetch(
        shared: &Shared<S, T>,
        plan: sampling::Batch,
        takes_stamps: bool,
    ) -> Result<Self, Error> {
        let (count, len) = (plan.indices().len(), shared.source.len());
        let size = shared.pipeline.size(plan.size(), count)?;
        let mut samples = Vec::new();
        samples
            .try_reserve_exact(count)
            .map_err(|_| Error::OutOfMemory { samples: count, size })?;
        for &index in plan.indices() {
            if index >= len {
                return Err(Error::IndexOutOfRange { len }.of_sample(index));
            }
            samples.push(match shared.source.fetch(index) {
                Ok(record) => {
                    Ok(Fetched { record, outcome: OnceLock::new(), stamp: OnceLock::new() })
                }
                Err(cause) => match cause.downcast::<Interrupted>() {
                    Ok(interrupted) => return Err(Error::Interrupted(*interrupted)),
                    Err(cause) => Err(Error::Source(cause)),
                },
            });
        }
        Ok(Self { plan, size, takes_stamps, samples, rows: OnceLock::new() })
    }

    pub(super) const fn len(&self) -> usize {
        self.samples.len()
    }

    /// The second step, on the workers. False once every row has been begun.
    pub(super) fn make_a_row(&self, shared: &Shared<S, T>, scratch: &mut Scratch) -> bool {
        let Shared { source, pipeline, seed, cache, .. } = shared;
        let rows = self.rows.get_or_init(|| self.take_memory(shared));
        let Some((row, target)) = rows.as_ref().ok().and_then(Rows::claim) else { return false };
        let Ok(Fetched { record, outcome, stamp }) = &self.samples[row] else { return true };

        let (index, position) = (self.plan.indices()[row], self.plan.positions()[row]);
        let generator = Generator::for_sample(*seed, self.plan.epoch(), position);
        // A panic can leave only the row and the scratch space half done, and neither is read.
        let make = AssertUnwindSafe(|| {
            let image = source.read(record).map_err(Error::Source)?;
            let current = self.takes_stamps.then(|| source.stamp(index)).flatten();
            let slot = cache.slot(index, &image, *stamp.get_or_init(|| current));
            let task = Task { size: self.size, generator, slot, target };
            pipeline.run(&image, task, scratch)
        });
        outcome.get_or_init(|| panic::catch_unwind(make).unwrap_or_else(|it| Err(panicked(&*it))));
        true
    }

    fn take_memory(
        &self,
        Shared { pipeline, spares, .. }: &Shared<S, T>,
    ) -> Result<Rows<T>, Error> {
        let (count, size) = (self.len(), self.size);
        let buffer = spares.take(pipeline.len(count, size), || pipeline.allocate(count, size))?;
        Ok(Rows::new(buffer, count, pipeline.len(1, size)))
    }

    /// The last step, on the caller's thread again: closes the gaps that bad samples left.
    pub(super) fn finish(
        self,
        shared: &Shared<S, T>,
        bad_run: &mut usize,
    ) -> Result<Batch<T, S::Labels>, Error> {
        const WORKED: &str = "a job comes back only once the workers have been through it";
        let Self { plan, size, samples, rows, .. } = self;
        let stamp = |sample: &Result<Fetched<S>, _>| *sample.as_ref().ok()?.stamp.get()?;
        let stamps = samples.iter().map(stamp).collect();
        let mut pixels = rows.into_inner().expect(WORKED)?.into_buffer();
        let (row_len, unseen) = (shared.pipeline.len(1, size), samples.len() - plan.repeats());

        let (mut records, mut indices, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        let (mut skipped, mut repeats) = (Vec::new(), 0);
        for (row, (sample, &index)) in samples.into_iter().zip(plan.indices()).enumerate() {
            match sample.and_then(|it| Ok((it.record, it.outcome.into_inner().expect(WORKED)?))) {
                Ok((record, chosen)) => {
                    if !skipped.is_empty() {
                        let (from, to) = (row * row_len, indices.len() * row_len);
                        pixels.copy_within(from..from + row_len, to);
                    }
                    *bad_run = 0;
                    records.push(record);
                    indices.push(index);
                    choices.push(chosen);
                    repeats += usize::from(row >= unseen);
                }
                Err(reason) if shared.on_error == OnError::Skip && reason.is_fault_of_sample() => {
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

        let labels = shared.source.labels(records).map_err(Error::Source)?;
        let [first, second, third] = shared.pipeline.shape(size);
        let (shape, varying) = ([indices.len(), first, second, third], shared.pipeline.varying());
        Ok(Batch {
            plan,
            pixels,
            shape,
            labels,
            indices,
            choices,
            varying,
            repeats,
            skipped,
            stamps,
        })
    }
}

fn panicked(payload: &dyn Any) -> Error {
    let reason = payload.downcast_ref::<String>().map(String::as_str);
    let reason = reason.or_else(|| payload.downcast_ref().copied());
    Error::Panicked { reason: reason.unwrap_or_default().to_owned() }
}
