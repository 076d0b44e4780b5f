//! Handing out an epoch, and keeping count for checkpoints.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use dataprep::sampling;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple, PyType};

use super::states::to_state;
use super::steps::{Steps, Supply, to_batch, to_index};
use crate::arguments::{Object, read};
use crate::errors::Result;

/// An epoch or the rest of one, and how far a pass over it has come. It outlives the pass.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Plan {
    start: sampling::Epoch,
    handed_out: AtomicUsize,
    stops: AtomicUsize,
    is_held: AtomicBool,
}

impl Plan {
    pub(super) fn new(start: sampling::Epoch) -> Self {
        Self { start, handed_out: 0.into(), stops: 0.into(), is_held: false.into() }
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

    #[getter]
    fn handed_out(&self) -> usize {
        self.handed_out.load(Relaxed)
    }

    /// How many times its pass has been asked for a step past the last.
    #[getter]
    fn stops(&self) -> usize {
        self.stops.load(Relaxed)
    }

    /// Whether its pass broke off early. One step and no more may be a peek, so a rank that has no
    /// second must then answer as the others do.
    #[getter]
    fn has_batches_over(&self) -> bool {
        let rest = self.rest();
        rest.len() > 0 || (self.handed_out() == 1 && self.stops() == 0 && !rest.is_over())
    }

    /// Whether no rank had anything left even at the start.
    #[getter]
    fn is_over(&self) -> bool {
        self.start.is_over()
    }

    /// Whether its pass has begun, and has not been dropped.
    #[getter]
    fn is_held(&self) -> bool {
        self.is_held.load(Relaxed)
    }

    fn checkpoint<'py>(&self, steps: Object<'py>) -> Result<Object<'py>> {
        Ok(to_state(steps.py(), &self.rest().checkpoint_after(read("steps", &steps)?)?)?)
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
        plan.get().is_held.store(true, Relaxed);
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
        let (plan, step) = (self.plan.get(), self.steps.next(py).transpose());
        match step {
            Ok(Some(_)) => plan.handed_out.store(plan.handed_out() + 1, Relaxed),
            Ok(None) => plan.stops.store(plan.stops() + 1, Relaxed),
            // A bad batch is used up, but one that Ctrl-C kept back is not.
            Err(_) => plan.handed_out.store(plan.start.len() - self.steps.len(py)?, Relaxed),
        }
        step
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.plan.get().is_held.store(false, Relaxed);
    }
}
