//! Iterates over an epoch, and counts the steps taken for checkpoints.
//!
//! A *pass* is one iteration over a sampler or a loader, and a *step* is one item that it yields.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use dataprep::sampling;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple, PyType};

use super::steps::{StepSource, Steps, to_batch, to_index};
use crate::arguments::{Object, read};
use crate::errors::Result;
use crate::settings::to_python;

/// A logical clock: returns a larger number on every call, so that events can be put in order.
#[pyfunction]
pub(crate) fn tick() -> u64 {
    static TICKS: AtomicU64 = AtomicU64::new(0);
    // A load and a store are enough because the GIL serializes callers. An atomic add would cost as
    // much as yielding an index.
    let now = TICKS.load(Relaxed) + 1;
    TICKS.store(now, Relaxed);
    now
}

/// The steps of an epoch, or of the rest of a resumed one, and the progress of the pass over them.
/// The plan outlives its iterator, so a checkpoint can still be taken after `break`.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Plan {
    start: sampling::Epoch,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    steps_yielded: AtomicUsize,
    /// Whether the most recent step raised an exception.
    has_failed: AtomicBool,
    /// Whether the iterator has raised `StopIteration`.
    has_stopped: AtomicBool,
    /// Whether an iterator over this plan is alive.
    is_held: AtomicBool,
    last_used: AtomicU64,
}

impl Plan {
    pub(super) fn new(start: sampling::Epoch) -> Self {
        Self { start, progress: Progress::default() }
    }

    pub(crate) fn start(&self) -> sampling::Epoch {
        self.start.clone()
    }

    fn rest(&self) -> sampling::Epoch {
        let mut epoch = self.start();
        epoch.advance(self.steps_yielded());
        epoch
    }
}

#[pymethods]
impl Plan {
    #[getter]
    fn epoch(&self) -> u64 {
        self.start.number()
    }

    #[getter]
    fn total_steps(&self) -> usize {
        self.start.total_steps()
    }

    /// The number of steps that the pass has yielded, including those that raised.
    #[getter]
    fn steps_yielded(&self) -> usize {
        self.progress.steps_yielded.load(Relaxed)
    }

    /// The number of steps that a checkpoint counts as done. A step that raised counts only once
    /// the caller has asked for the next, so that resuming retries it.
    #[getter]
    fn steps_done(&self) -> usize {
        self.steps_yielded() - usize::from(self.progress.has_failed.load(Relaxed))
    }

    /// The `tick` at which the pass was last asked for a step.
    #[getter]
    fn last_used(&self) -> u64 {
        self.progress.last_used.load(Relaxed)
    }

    /// Whether the pass has run to its end. A pass that took just one step does not count, even if
    /// the epoch has only one, because it may be a peek: `next(iter(loader))`.
    #[getter]
    fn is_finished(&self) -> bool {
        let may_be_peek = self.steps_yielded() == 1 && !self.progress.has_stopped.load(Relaxed);
        self.rest().len() == 0 && !may_be_peek
    }

    /// Whether the pass was abandoned before the epoch's end. It looks at all ranks, so that a rank
    /// with fewer steps gives the same answer as the others.
    #[getter]
    fn has_batches_left(&self) -> bool {
        !self.is_finished() && !self.rest().is_over()
    }

    /// Whether the plan has no steps on any rank, as when a finished epoch is resumed.
    #[getter]
    fn is_over(&self) -> bool {
        self.start.is_over()
    }

    /// Whether the pass has begun, and has neither been dropped nor raised `StopIteration`.
    #[getter]
    fn is_open(&self) -> bool {
        self.progress.is_held.load(Relaxed) && !self.progress.has_stopped.load(Relaxed)
    }

    /// Returns the checkpoint after the first `step` steps, regardless of how many have been taken.
    fn state_at<'py>(&self, step: Object<'py>) -> Result<Object<'py>> {
        let (mut epoch, steps) = (self.start(), read("step", &step)?);
        if steps > epoch.len() {
            let message = format!("step must be at most {}, not {steps}", epoch.len());
            return Err(PyValueError::new_err(message).into());
        }
        epoch.advance(steps);
        Ok(to_python(step.py(), &epoch.checkpoint())?)
    }

    fn checkpoint<'py>(&self, steps: Object<'py>) -> Result<Object<'py>> {
        Ok(to_python(steps.py(), &self.rest().checkpoint_after(read("steps", &steps)?)?)?)
    }

    /// Returns an iterator over single indices. An order is planned as batches of 1 on one rank.
    fn indices(&self) -> Steps {
        let indices = self.start.order().iter();
        let used = indices.len() - self.start.len();
        Steps::new(indices.skip(used), to_index)
    }

    /// Returns an iterator over batches, each an instance of `kind`. That must be a subclass of
    /// `list` whose class attributes `size` and `repeats` are `None` and 0.
    fn batches(&self, kind: Bound<'_, PyType>) -> PyResult<Steps> {
        let class = PyTuple::new(kind.py(), [&kind])?.unbind();
        Ok(Steps::new(self.start(), move |py, batch| to_batch(class.bind(py), &batch)))
    }
}

/// The native base class of Python's `Pass`. It forwards the steps of another iterator and records
/// the progress in a [`Plan`], which would be too slow in Python. The first `next` calls the
/// subclass's `_begin`, which must call `_follow`.
#[pyclass(subclass, module = "dataprep_rs._native")]
pub(crate) struct CountingIterator(Option<ActivePass>);

struct ActivePass {
    plan: Py<Plan>,
    steps: Box<dyn StepSource>,
}

#[pymethods]
impl CountingIterator {
    #[new]
    #[pyo3(signature = (*_subclass_arguments))]
    fn new(_subclass_arguments: &Bound<'_, PyTuple>) -> Self {
        Self(None)
    }

    #[pyo3(name = "_follow")]
    fn follow(&mut self, plan: Py<Plan>, steps: Bound<'_, PyIterator>) -> PyResult<()> {
        let steps = Steps::into_source(steps)?;
        plan.get().progress.is_held.store(true, Relaxed);
        plan.get().progress.last_used.store(tick(), Relaxed);
        self.0 = Some(ActivePass { plan, steps });
        Ok(())
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        if let Some(active) = &mut this.try_borrow_mut()?.0 {
            return active.next(this.py());
        }
        this.call_method0("_begin")?;
        this.try_borrow_mut()?.0.as_mut().map_or(Ok(None), |active| active.next(this.py()))
    }
}

impl ActivePass {
    #[inline]
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let plan = self.plan.get();
        let (progress, before) = (&plan.progress, plan.steps_yielded());
        progress.has_failed.store(false, Relaxed);
        progress.last_used.store(tick(), Relaxed);
        let step = self.steps.next(py).transpose();
        match step {
            Ok(Some(_)) => progress.steps_yielded.store(before + 1, Relaxed),
            Ok(None) => progress.has_stopped.store(true, Relaxed),
            // The source's remaining length shows whether the step was consumed: a bad batch is,
            // but a wait that Ctrl-C interrupted is not.
            Err(_) => {
                let steps_yielded = plan.start.len() - self.steps.len(py)?;
                progress.steps_yielded.store(steps_yielded, Relaxed);
                progress.has_failed.store(steps_yielded > before, Relaxed);
            }
        }
        step
    }
}

impl Drop for ActivePass {
    fn drop(&mut self) {
        self.plan.get().progress.is_held.store(false, Relaxed);
    }
}
