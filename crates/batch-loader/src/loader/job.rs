//! The making of one batch, from its plan to its pixels.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::ThreadPool;
use sampling::Generator;

use super::Shared;
use crate::transform::Choices;
use crate::{Batch, Error, Pixel, Source};

/// The threads of one epoch.
pub(super) struct Workers {
    pub(super) pool: ThreadPool,
    /// Set once nobody wants the batches any more.
    pub(super) dismissed: AtomicBool,
}

/// A batch that still has the source's records in place of labels.
pub(super) type Unlabelled<S, T> = Batch<T, Vec<<S as Source>::Record>>;

fn of_sample(index: usize, cause: Error) -> Error {
    Error::Sample { index, cause: cause.into() }
}

impl<S: Source, T: Pixel> Shared<S, T> {
    /// The first step, on the caller's thread.
    pub(super) fn fetch(&self, plan: &sampling::Batch) -> Result<Vec<S::Record>, Error> {
        let len = self.source.len();
        let fetch = |&index: &usize| {
            if index >= len {
                return Err(of_sample(index, Error::IndexOutOfRange { len }));
            }
            self.source.fetch(index).map_err(|cause| of_sample(index, Error::Source(cause)))
        };
        plan.indices().iter().map(fetch).collect()
    }

    /// The second step: queues each sample for the `workers`, and waits for them all.
    ///
    /// This must run outside the pool. A worker that waited here would start on the next batch
    /// meanwhile, and hold this one back until that was done too.
    pub(super) fn make(
        &self,
        workers: &Workers,
        plan: sampling::Batch,
        records: Vec<S::Record>,
    ) -> Result<Unlabelled<S, T>, Error> {
        let (pipeline, samples) = (&self.pipeline, records.len());
        let size = pipeline.size(plan.size())?;
        let mut pixels =
            self.spares.take(pipeline.len(samples, size), || pipeline.allocate(samples, size))?;
        let mut results: Vec<_> = records.iter().map(|_| Ok(Choices::default())).collect();

        workers.pool.in_place_scope_fifo(|scope| {
            let outputs = pixels.chunks_exact_mut(pipeline.len(1, size)).zip(&mut results);
            for ((record, &position), (row, result)) in
                records.iter().zip(plan.positions()).zip(outputs)
            {
                let generator = Generator::for_sample(self.seed, plan.epoch(), position);
                scope.spawn_fifo(move |_| {
                    if !workers.dismissed.load(Ordering::Relaxed) {
                        let image = self.source.read(record).map_err(Error::Source);
                        *result = image.and_then(|image| pipeline.run(image, size, generator, row));
                    }
                });
            }
        });

        let results = results.into_iter().zip(plan.indices());
        let choices =
            results.map(|(result, &index)| result.map_err(|cause| of_sample(index, cause)));
        let choices = choices.collect::<Result<_, _>>()?;
        let [first, second, third] = pipeline.shape(size);
        let (shape, may_repeat) = ([samples, first, second, third], plan.may_repeat());
        Ok(Batch { plan, pixels, shape, labels: records, choices, may_repeat })
    }

    /// The last step, on the caller's thread again.
    pub(super) fn label(&self, batch: Unlabelled<S, T>) -> Result<Batch<T, S::Labels>, Error> {
        let Batch { plan, pixels, shape, labels: records, choices, may_repeat } = batch;
        let labels = self.source.labels(records).map_err(Error::Source)?;
        Ok(Batch { plan, pixels, shape, labels, choices, may_repeat })
    }
}
