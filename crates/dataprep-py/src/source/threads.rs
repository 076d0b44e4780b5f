//! Fetching a data set's items on Python threads, for `fetch_threads`.
//!
//! The thread that iterates only hands out a [`Ticket`] for each sample. A thread of
//! `_fetchers.py` fills it, and the worker that comes to the sample waits for that.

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

/// A record that is on its way. An error cannot be cloned, so the first to meet it takes it out.
#[derive(Default)]
pub(crate) struct Promised(OnceLock<Result<Record, Mutex<Option<SourceError>>>>);

impl Promised {
    fn wait(&self) -> Result<&Record, SourceError> {
        self.0.wait().as_ref().map_err(|failure| {
            let cause = failure.lock().unwrap_or_else(PoisonError::into_inner).take();
            cause.unwrap_or_else(|| "the item could not be fetched".into())
        })
    }
}

impl Source for Threaded {
    type Record = Arc<Promised>;
    type Labels = Py<PyDict>;

    fn len(&self) -> usize {
        self.items.len
    }

    fn fetch(&self, index: usize) -> Result<Arc<Promised>, SourceError> {
        let promised = Arc::default();
        let items = Arc::clone(&self.items);
        let ticket = Ticket { index, items, promised: Some(Arc::clone(&promised)) };
        Python::attach(|py| {
            self.items.object.bind(py).call0()?.call_method1(intern!(py, "submit"), (ticket,))?;
            Ok(promised)
        })
        .map_err(|raised: PyErr| Interrupted(raised.into()).into())
    }

    fn concurrent_reads(&self) -> usize {
        self.threads
    }

    fn read<'a>(&'a self, promised: &'a Arc<Promised>) -> Result<Image<'a>, SourceError> {
        self.items.read(promised.wait()?)
    }

    fn annotations(&self, promised: &Arc<Promised>) -> Result<Annotations, SourceError> {
        self.items.annotations(promised.wait()?)
    }

    fn targets(
        &self,
        promised: &Arc<Promised>,
        size: Size,
        reader: &ImageReader,
    ) -> Result<Targets, loader::Error> {
        self.items.targets(promised.wait().map_err(loader::Error::Source)?, size, reader)
    }

    fn target_kinds(&self) -> TargetKinds {
        self.items.target_kinds()
    }

    fn class(&self, promised: &Arc<Promised>) -> Option<i64> {
        self.items.class(promised.wait().ok()?)
    }

    fn labels(&self, promised: Vec<Arc<Promised>>) -> Result<Py<PyDict>, SourceError> {
        let records = promised.iter().map(|it| it.wait()).collect::<Result<Vec<_>, _>>()?;
        Ok(Python::attach(|py| self.items.columns(py, &records))?)
    }
}

/// The duty to fetch one item. Dropping it fails the sample, so that no worker waits for ever.
#[pyclass(module = "dataprep_rs._native")]
pub(crate) struct Ticket {
    #[pyo3(get)]
    index: usize,
    items: Arc<Items>,
    /// It is let go once it is settled, since an exception's traceback leads back to the ticket.
    promised: Option<Arc<Promised>>,
}

#[pymethods]
impl Ticket {
    /// Hands over what `Items.fetch` returned.
    fn fill(&mut self, item: Object<'_>) {
        self.accept(item.py(), Ok(item));
    }

    fn fail(&mut self, raised: Object<'_>) {
        self.accept(raised.py(), Err(PyErr::from_value(raised)));
    }
}

impl Ticket {
    fn accept(&mut self, py: Python<'_>, item: PyResult<Object<'_>>) {
        // Copying runs Python code beneath this frame, which the interpreter's exit must wait for.
        if let Some(_call) = Call::begin() {
            self.settle(self.items.accept(py, self.index, item));
        }
    }

    fn settle(&mut self, record: Result<Record, SourceError>) {
        if let Some(promised) = self.promised.take() {
            promised.0.set(record.map_err(|cause| Some(cause).into())).ok();
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.promised.is_some() {
            self.settle(Err(Interrupted("the fetching threads have stopped".into()).into()));
        }
    }
}
