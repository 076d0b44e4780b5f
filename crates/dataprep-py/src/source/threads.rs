//! Fetches a data set's items on Python threads, for the `fetch_threads` setting.
//!
//! The iterating thread only creates a [`Ticket`] for each sample. A thread from `_fetchers.py`
//! fetches the item and fills the ticket, and the worker that processes the sample waits for that.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use dataprep::Size;
use dataprep::augment::{Annotations, TargetKinds, Targets};
use dataprep::dataset::ImageReader;
use dataprep::loader::{self, Image, Interrupted, Source, SourceError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Items, Record};
use crate::arguments::Object;
use crate::steps::Call;

pub(crate) struct Threaded {
    items: Arc<Items>,
    threads: usize,
}

impl Threaded {
    pub(crate) fn new(items: Items, threads: usize) -> Self {
        Self { items: Arc::new(items), threads }
    }
}

/// The future result of fetching one item. An error cannot be cloned, so the first waiter takes it.
#[derive(Default)]
pub(crate) struct PendingRecord(OnceLock<Result<Record, Mutex<Option<SourceError>>>>);

impl PendingRecord {
    fn wait(&self) -> Result<&Record, SourceError> {
        self.0.wait().as_ref().map_err(|failure| {
            let cause = failure.lock().unwrap_or_else(PoisonError::into_inner).take();
            cause.unwrap_or_else(|| "the item could not be fetched".into())
        })
    }
}

impl Source for Threaded {
    type Record = Arc<PendingRecord>;
    type Labels = Py<PyDict>;

    fn len(&self) -> usize {
        self.items.len
    }

    fn fetch(&self, index: usize) -> Result<Arc<PendingRecord>, SourceError> {
        let pending = Arc::default();
        let items = Arc::clone(&self.items);
        let ticket = Ticket { index, items, pending: Some(Arc::clone(&pending)) };
        Python::attach(|py| {
            self.items.object.bind(py).call0()?.call_method1(intern!(py, "submit"), (ticket,))?;
            Ok(pending)
        })
        .map_err(|raised: PyErr| Interrupted(raised.into()).into())
    }

    fn concurrent_reads(&self) -> usize {
        self.threads
    }

    fn read<'a>(&'a self, pending: &'a Arc<PendingRecord>) -> Result<Image<'a>, SourceError> {
        self.items.read(pending.wait()?)
    }

    fn annotations(&self, pending: &Arc<PendingRecord>) -> Result<Annotations, SourceError> {
        self.items.annotations(pending.wait()?)
    }

    fn targets(
        &self,
        pending: &Arc<PendingRecord>,
        size: Size,
        reader: &ImageReader,
    ) -> Result<Targets, loader::Error> {
        self.items.targets(pending.wait().map_err(loader::Error::Source)?, size, reader)
    }

    fn target_kinds(&self) -> TargetKinds {
        self.items.target_kinds()
    }

    fn class(&self, pending: &Arc<PendingRecord>) -> Option<i64> {
        self.items.class(pending.wait().ok()?)
    }

    fn labels(&self, pending: Vec<Arc<PendingRecord>>) -> Result<Py<PyDict>, SourceError> {
        let records = pending.iter().map(|it| it.wait()).collect::<Result<Vec<_>, _>>()?;
        Ok(Python::attach(|py| self.items.columns(py, &records))?)
    }
}

/// A request to fetch one item. Dropping it unfilled fails the sample, so no worker waits forever.
#[pyclass(module = "dataprep_rs._native")]
pub(crate) struct Ticket {
    #[pyo3(get)]
    index: usize,
    items: Arc<Items>,
    /// Where the result goes. The reference is dropped once the result is set, because a stored
    /// exception's traceback refers to this ticket, which would form a cycle.
    pending: Option<Arc<PendingRecord>>,
}

#[pymethods]
impl Ticket {
    /// Completes the request with the `item` that `Items.fetch` returned.
    fn fill(&mut self, item: Object<'_>) {
        self.accept(item.py(), Ok(item));
    }

    fn fail(&mut self, raised: Object<'_>) {
        self.accept(raised.py(), Err(PyErr::from_value(raised)));
    }
}

impl Ticket {
    fn accept(&mut self, py: Python<'_>, item: PyResult<Object<'_>>) {
        // Copying the item runs Python code under a Rust frame, so interpreter shutdown must wait
        // for it.
        if let Some(_call) = Call::begin() {
            self.complete(self.items.accept(py, self.index, item));
        }
    }

    fn complete(&mut self, record: Result<Record, SourceError>) {
        if let Some(pending) = self.pending.take() {
            pending.0.set(record.map_err(|cause| Some(cause).into())).ok();
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.pending.is_some() {
            self.complete(Err(Interrupted("the fetching threads have stopped".into()).into()));
        }
    }
}
