//! The iterator over one epoch's batches. It waits without the GIL, and stays responsive to Ctrl-C.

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

/// The longest wait for a batch between two checks for signals.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

type Dict<'py> = Bound<'py, PyDict>;

#[pyclass]
pub(super) struct Epoch {
    /// The mutex is there only to make the field `Sync`. It is never locked, because PyO3 already
    /// grants one mutable borrow at a time.
    batches: Mutex<Box<dyn AnyEpoch>>,
    /// The loader's dict of skipped samples, from each index to the reason.
    skipped: Py<PyDict>,
    /// Python's `Fetchers`, if any. Holding it keeps the fetching threads running during this
    /// epoch.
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
            // Passed on unchanged, `StopIteration` would silently end the epoch early.
            let error = PyRuntimeError::new_err("a Lambda or the data raised StopIteration");
            error.set_cause(py, Some(raised));
            error
        })
    }
}

/// An epoch with its source type erased.
pub(super) trait AnyEpoch: Send {
    fn steps_left(&self) -> usize;
    /// Waits until the next batch is ready, or until a signal handler raises.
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
        // The GIL is released only if the batch is not ready, because getting it back from a busy
        // thread is slow.
        while !self.poll()? {
            py.detach(|| self.wait(SIGNAL_CHECK_INTERVAL));
            py.check_signals()?;
        }
        // Signals are checked before the batch is taken. Otherwise Ctrl-C could discard a batch
        // that had already been removed from the queue.
        Ok(py.check_signals()?)
    }

    fn take_dict<'py>(&mut self, skipped: &Dict<'py>) -> Result<Option<Dict<'py>>> {
        let Some(mut batch) = self.next().transpose()? else { return Ok(None) };
        // The skip reasons are taken out of the batch because they hold Python exceptions, whose
        // tracebacks could form an uncollectable cycle with the pixels.
        record(&batch.take_skipped(), skipped)?;
        Ok(Some(to_dict(skipped.py(), batch)?))
    }
}

/// Records skipped samples and warns about each. All are recorded before the first warning, because
/// a warnings filter may turn it into an exception.
fn record(samples: &[Skipped], skipped: &Dict<'_>) -> PyResult<()> {
    for Skipped { index, reason } in samples {
        skipped.set_item(index, reason.to_string())?;
    }
    for Skipped { index, reason } in samples {
        // The reason is escaped, because a data set's exception may contain a raw file name.
        let message = format!("skipped sample {index}: {}", Printable(reason));
        skipped.py().import("warnings")?.call_method1("warn", (message,))?;
    }
    Ok(())
}
