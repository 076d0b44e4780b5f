//! Feeds the loader from a batch sampler that is written in Python.

use std::iter::FusedIterator;
use std::sync::{Arc, Mutex, PoisonError};

use dataprep::sampling::{Batch, MAX_BATCH_SIZE};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};

use super::epoch::AnyEpoch;
use crate::arguments::{Argument, Object, optional, read, sequence};
use crate::errors::Result;

/// A shared slot for the exception that ended the Python sampler, if one did.
#[derive(Clone, Default)]
pub(super) struct Failure(Arc<Mutex<Option<PyErr>>>);

impl Failure {
    fn replace(&self, raised: Option<PyErr>) -> Option<PyErr> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), raised)
    }
}

/// Adapts a Python iterator of index lists to the iterator of batches that the loader reads.
pub(super) struct ForeignPlans {
    /// The Python iterator, or `None` once it has ended or raised.
    batches: Option<Py<PyIterator>>,
    epoch: u64,
    data_len: usize,
    steps_seen: usize,
    samples_seen: usize,
    pub(super) failure: Failure,
}

impl ForeignPlans {
    pub(super) fn new(batches: Py<PyIterator>, epoch: u64, data_len: usize) -> Self {
        let (batches, failure) = (Some(batches), Failure::default());
        Self { batches, epoch, data_len, steps_seen: 0, samples_seen: 0, failure }
    }

    fn plan(&mut self, batch: &Object<'_>) -> PyResult<Batch> {
        let Indices(indices) = read("each batch of batch_sampler", batch)?;
        // A sample's position seeds its random augmentations. Every rank counts its samples from 0,
        // so the index is mixed in to give different ranks different seeds.
        let position = |(count, &index): (usize, &usize)| {
            (count.wrapping_mul(self.data_len).wrapping_add(index), index)
        };
        let samples = (self.samples_seen..).zip(&indices).map(position);
        let mut plan = Batch::new(self.epoch, self.steps_seen, samples);
        self.steps_seen += 1;
        self.samples_seen += indices.len();
        // A subclass of one of our samplers may yield our `Batch`, which also has a size and
        // repeats.
        if let Some(repeats) = optional("repeats", batch.getattr_opt("repeats")?)? {
            plan = plan.with_size(optional("size", batch.getattr_opt("size")?)?);
            plan = plan.with_repeats(repeats);
        }
        Ok(plan)
    }
}

impl Iterator for ForeignPlans {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let batches = self.batches.take()?;
        Python::attach(|py| {
            let mut batches = batches.into_bound(py);
            let plan = batches.next()?.and_then(|batch| self.plan(&batch));
            let plan = plan.map_err(|raised| self.failure.replace(Some(raised))).ok()?;
            self.batches = Some(batches.unbind());
            Some(plan)
        })
    }
}

impl FusedIterator for ForeignPlans {}

struct Indices(Vec<usize>);

impl Argument for Indices {
    const EXPECTED: &str = "a list of indices, which count from 0";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        // `tolist` converts an array or a tensor much faster than reading it item by item.
        let list = value.getattr_opt("tolist")?.map(|to_list| to_list.call0()).transpose()?;
        sequence(list.as_ref().unwrap_or(value), MAX_BATCH_SIZE).map(Self)
    }
}

/// An epoch over [`ForeignPlans`]. As in PyTorch, the sampler's exception is raised as soon as
/// prefetching reaches it, ahead of any batches already queued.
pub(super) struct ForeignEpoch {
    pub(super) batches: Box<dyn AnyEpoch>,
    pub(super) failure: Failure,
}

impl AnyEpoch for ForeignEpoch {
    fn steps_left(&self) -> usize {
        self.batches.steps_left()
    }

    fn await_batch(&mut self, py: Python<'_>) -> Result<()> {
        self.batches.await_batch(py)?;
        self.failure.replace(None).map_or(Ok(()), |raised| Err(raised.into()))
    }

    fn take_dict<'py>(
        &mut self,
        skipped: &Bound<'py, PyDict>,
    ) -> Result<Option<Bound<'py, PyDict>>> {
        self.batches.take_dict(skipped)
    }
}
