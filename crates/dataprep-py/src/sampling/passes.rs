//! Handing out an epoch, and keeping count for checkpoints.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use dataprep::sampling;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple, PyType};

use super::steps::{Steps, Supply, to_batch, to_index};
use crate::arguments::{Object, read};
use crate::errors::Result;
use crate::settings::to_python;

/// A number above all that this has given before, by which events are put in order.
#[pyfunction]
pub(crate) fn tick() -> u64 {
    static TICKS: AtomicU64 = AtomicU64::new(0);
    // The GIL keeps callers apart, and an atomic addition would cost as much as an index does.
    let now = TICKS.load(Relaxed) + 1;
    TICKS.store(now, Relaxed);
    now
}

/// An epoch or the rest of one, and how far a pass over it has come. It outlives the pass.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Plan {
    start: sampling::Epoch,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    handed_out: AtomicUsize,
    /// Whether the last step to be handed out raised, and nothing has been asked for since.
    has_failed: AtomicBool,
    /// Whether the pass has been asked for a step past the last.
    has_stopped: AtomicBool,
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
        epoch.advance(self.handed_out());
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

    /// How many steps the pass has given, those that raised included.
    #[getter]
    fn handed_out(&self) -> usize {
        self.progress.handed_out.load(Relaxed)
    }

    /// How many steps a state counts. One that raised counts once the caller has gone on past it.
    #[getter]
    fn steps_done(&self) -> usize {
        self.handed_out() - usize::from(self.progress.has_failed.load(Relaxed))
    }

    /// The `tick` at which the pass was last asked for a step.
    #[getter]
    fn last_used(&self) -> u64 {
        self.progress.last_used.load(Relaxed)
    }

    /// Whether the pass has run to its end. One step and no more may be a peek, even if it is the
    /// only one.
    #[getter]
    fn is_finished(&self) -> bool {
        let may_be_peek = self.handed_out() == 1 && !self.progress.has_stopped.load(Relaxed);
        self.rest().len() == 0 && !may_be_peek
    }

    /// Whether the pass broke off early. A rank that has no second step must answer as the others
    /// do.
    #[getter]
    fn has_batches_over(&self) -> bool {
        !self.is_finished() && !self.rest().is_over()
    }

    /// Whether no rank had anything left even at the start.
    #[getter]
    fn is_over(&self) -> bool {
        self.start.is_over()
    }

    /// Whether the pass has begun, and has neither been dropped nor raised `StopIteration`.
    #[getter]
    fn is_open(&self) -> bool {
        self.progress.is_held.load(Relaxed) && !self.progress.has_stopped.load(Relaxed)
    }

    /// The state after the first `step` steps, whether or not they have been handed out.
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

    /// For an order, which is planned as batches of 1 on one rank.
    fn indices(&self) -> Steps {
        let indices = self.start.order().iter();
        let used = indices.len() - self.start.len();
        Steps::new(indices.skip(used), to_index)
    }

    /// `kind` is a subclass of `list` whose `size` and `repeats` default to `None` and 0.
    fn batches(&self, kind: Py<PyType>) -> Steps {
        Steps::new(self.start(), move |py, batch| to_batch(kind.bind(py), &batch))
    }
}

/// The base of Python's `Pass`, whose `_begin` it calls at the first `next`. It hands on the steps
/// that it is told to follow and counts them, at less cost than Python could.
#[pyclass(subclass, module = "dataprep_rs._native")]
pub(crate) struct Relay(Option<Following>);

struct Following {
    plan: Py<Plan>,
    steps: Box<dyn Supply>,
}

#[pymethods]
impl Relay {
    #[new]
    #[pyo3(signature = (*_subclass_arguments))]
    fn new(_subclass_arguments: &Bound<'_, PyTuple>) -> Self {
        Self(None)
    }

    #[pyo3(name = "_follow")]
    fn follow(&mut self, plan: Py<Plan>, steps: Bound<'_, PyIterator>) -> PyResult<()> {
        let steps = Steps::supply(steps)?;
        plan.get().progress.is_held.store(true, Relaxed);
        plan.get().progress.last_used.store(tick(), Relaxed);
        self.0 = Some(Following { plan, steps });
        Ok(())
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        if let Some(following) = &mut this.try_borrow_mut()?.0 {
            return following.next(this.py());
        }
        this.call_method0("_begin")?;
        this.try_borrow_mut()?.0.as_mut().map_or(Ok(None), |following| following.next(this.py()))
    }
}

impl Following {
    #[inline]
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let plan = self.plan.get();
        let (progress, before) = (&plan.progress, plan.handed_out());
        progress.has_failed.store(false, Relaxed);
        progress.last_used.store(tick(), Relaxed);
        let step = self.steps.next(py).transpose();
        match step {
            Ok(Some(_)) => progress.handed_out.store(before + 1, Relaxed),
            Ok(None) => progress.has_stopped.store(true, Relaxed),
            // A bad batch is used up, but one that Ctrl-C kept back is not.
            Err(_) => {
                let handed_out = plan.start.len() - self.steps.len(py)?;
                progress.handed_out.store(handed_out, Relaxed);
                progress.has_failed.store(handed_out > before, Relaxed);
            }
        }
        step
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.plan.get().progress.is_held.store(false, Relaxed);
    }
}
