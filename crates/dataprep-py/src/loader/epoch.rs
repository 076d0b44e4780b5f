//! Waiting for batches as a Python iterator should.

use std::iter::FusedIterator;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use dataprep::loader::{self, AnyPixel, Skipped, Source};
use dataprep::sampling;
use dataprep::structure::Printable;
use pyo3::exceptions::{PyRuntimeError, PyStopIteration};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::dict::{Columns, to_dict};
use crate::errors::Result;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

type Dict<'py> = Bound<'py, PyDict>;

#[pyclass]
pub(super) struct Epoch {
    /// The mutex only makes it `Sync`, and is never locked: PyO3 grants one borrow at a time.
    batches: Mutex<Box<dyn AnyEpoch>>,
    /// The loader's record: a reason for each index.
    skipped: Py<PyDict>,
    /// Any threads that fetch for this epoch, which last as long as something holds them.
    _fetchers: Py<PyAny>,
}

impl Epoch {
    pub(super) fn new(
        batches: Box<dyn AnyEpoch>,
        skipped: Py<PyDict>,
        fetchers: Py<PyAny>,
    ) -> Self {
        Self { batches: batches.into(), skipped, _fetchers: fetchers }
    }

    fn batches(&mut self) -> &mut dyn AnyEpoch {
        &mut **self.batches.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Epoch {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __len__(&mut self) -> usize {
        self.batches().steps_left()
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        let skipped = self.skipped.bind(py).clone();
        let batches = self.batches();
        let next = batches.await_batch(py).and_then(|()| batches.take_dict(&skipped));
        next.map_err(PyErr::from).map_err(|raised| {
            if !raised.is_instance_of::<PyStopIteration>(py) {
                return raised;
            }
            // It would pass for the end of the epoch.
            let error = PyRuntimeError::new_err("a Lambda or the data raised StopIteration");
            error.set_cause(py, Some(raised));
            error
        })
    }
}

/// An epoch of any source.
pub(super) trait AnyEpoch: Send {
    fn steps_left(&self) -> usize;
    /// Waits until the next batch is ready, or a signal's handler raises.
    fn await_batch(&mut self, py: Python<'_>) -> Result<()>;
    fn take_dict<'py>(&mut self, skipped: &Dict<'py>) -> Result<Option<Dict<'py>>>;
}

impl<S, P> AnyEpoch for loader::Epoch<S, AnyPixel, P>
where
    S: Source<Labels: Columns>,
    P: FusedIterator<Item = sampling::Batch> + Send,
{
    fn steps_left(&self) -> usize {
        self.size_hint().0
    }

    fn await_batch(&mut self, py: Python<'_>) -> Result<()> {
        // The lock is given up only to wait, since a busy thread is slow to give it back.
        while !self.poll()? {
            py.detach(|| self.wait(PATIENCE));
            py.check_signals()?;
        }
        // A batch is taken only after the last look for signals, or Ctrl-C would throw it away.
        Ok(py.check_signals()?)
    }

    fn take_dict<'py>(&mut self, skipped: &Dict<'py>) -> Result<Option<Dict<'py>>> {
        let Some(mut batch) = self.next().transpose()? else { return Ok(None) };
        // The pixels must not keep an exception alive, whose traceback may lead back to them.
        record(&batch.take_skipped(), skipped)?;
        Ok(Some(to_dict(skipped.py(), batch)?))
    }
}

/// All are recorded before the first warning, which may be set to raise.
fn record(samples: &[Skipped], skipped: &Dict<'_>) -> PyResult<()> {
    for Skipped { index, reason } in samples {
        skipped.set_item(index, reason.to_string())?;
    }
    for Skipped { index, reason } in samples {
        // A data set's own exception may quote a name as it is.
        let message = format!("skipped sample {index}: {}", Printable(reason));
        skipped.py().import("warnings")?.call_method1("warn", (message,))?;
    }
    Ok(())
}
