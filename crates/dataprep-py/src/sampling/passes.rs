//! Handing out an epoch, and keeping count for checkpoints.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use dataprep::sampling;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple, PyType};

use super::steps::{IndexSteps, ListSteps, to_batch};
use crate::arguments::{Object, read};
use crate::errors::Result;

/// An epoch or the rest of one, and how far a pass over it has come. It outlives the pass.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Plan {
    start: sampling::Epoch,
    handed_out: AtomicUsize,
    is_under_way: AtomicBool,
    has_stopped: AtomicBool,
}

impl Plan {
    pub(super) fn new(start: sampling::Epoch) -> Self {
        Self { start, handed_out: 0.into(), is_under_way: false.into(), has_stopped: false.into() }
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

    /// Whether its pass has yet to stop while any rank has a batch left. A rank whose own batches
    /// end a step early must answer as the others do.
    #[getter]
    fn has_batches_over(&self) -> bool {
        !self.has_stopped.load(Relaxed) && !self.rest().is_over()
    }

    /// Whether no rank had anything left even at the start.
    #[getter]
    fn is_over(&self) -> bool {
        self.start.is_over()
    }

    /// Whether its pass has begun, and has neither stopped nor been dropped.
    #[getter]
    fn is_under_way(&self) -> bool {
        self.is_under_way.load(Relaxed)
    }

    fn checkpoint<'py>(&self, steps: Object<'py>) -> Result<Object<'py>> {
        let text = serde_json::to_string(&self.rest().checkpoint_after(read("steps", &steps)?)?);
        let text = text.map_err(|cause| PyValueError::new_err(cause.to_string()))?;
        Ok(steps.py().import("json")?.call_method1("loads", (text,))?)
    }

    /// For an order, which is planned as batches of 1 on one rank.
    fn indices(&self) -> IndexSteps {
        IndexSteps::last(self.start.order(), self.start.len())
    }

    /// `kind` is a subclass of `list` whose `size` and `repeats` default to `None` and 0.
    fn batches(&self, kind: Py<PyType>) -> ListSteps {
        ListSteps::new(self.start(), move |py, batch| to_batch(kind.bind(py), &batch))
    }
}

/// The base of Python's `Pass`, whose `_begin` it calls at the first `next`. It hands on the steps
/// that it is told to follow and counts them, at less cost than Python could.
#[pyclass(subclass, module = "dataprep_rs._native")]
pub(crate) struct Relay(Option<Following>);

struct Following {
    plan: Py<Plan>,
    steps: Py<PyIterator>,
}

#[pymethods]
impl Relay {
    #[new]
    #[pyo3(signature = (*_subclass_arguments))]
    fn new(_subclass_arguments: &Bound<'_, PyTuple>) -> Self {
        Self(None)
    }

    #[pyo3(name = "_follow")]
    fn follow(&mut self, plan: Py<Plan>, steps: Py<PyIterator>) {
        plan.get().is_under_way.store(true, Relaxed);
        self.0 = Some(Following { plan, steps });
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        if let Some(following) = &this.try_borrow()?.0 {
            return following.next(this.py());
        }
        this.call_method0("_begin")?;
        this.try_borrow()?.0.as_ref().map_or(Ok(None), |following| following.next(this.py()))
    }
}

impl Following {
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let (plan, mut steps) = (self.plan.get(), self.steps.bind(py).clone());
        let step = steps.next().transpose();
        match step {
            Ok(Some(_)) => plan.handed_out.store(plan.handed_out() + 1, Relaxed),
            Ok(None) => {
                plan.is_under_way.store(false, Relaxed);
                plan.has_stopped.store(true, Relaxed);
            }
            // A bad batch is used up, but one that Ctrl-C kept back is not.
            Err(_) => plan.handed_out.store(plan.start.len() - steps.as_any().len()?, Relaxed),
        }
        step
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.plan.get().is_under_way.store(false, Relaxed);
    }
}
