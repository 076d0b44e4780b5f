//! Iterators that make Python's indices and batches. Their length is what they have left.

use dataprep::sampling::{Batch, IndexIter, Indices};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyType};

use crate::arguments::Object;

#[pyclass]
pub(super) struct IndexSteps(IndexIter);

impl IndexSteps {
    /// The last `count` of `indices`.
    pub(super) fn last(indices: &Indices, count: usize) -> Self {
        let mut indices = indices.iter();
        if let Some(last_used) = (indices.len() - count).checked_sub(1) {
            indices.nth(last_used);
        }
        Self(indices)
    }
}

#[pymethods]
impl IndexSteps {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __next__(&mut self) -> Option<i64> {
        self.0.next().map(|index| index as i64)
    }
}

type NextList = dyn for<'py> FnMut(Python<'py>) -> Option<PyResult<Object<'py>>> + Send + Sync;

/// Batches of any kind, as lists.
#[pyclass]
pub(super) struct ListSteps {
    next: Box<NextList>,
    left: usize,
}

impl ListSteps {
    pub(super) fn new<T>(
        mut batches: impl ExactSizeIterator<Item = T> + Send + Sync + 'static,
        to_list: impl for<'py> Fn(Python<'py>, T) -> PyResult<Object<'py>> + Send + Sync + 'static,
    ) -> Self {
        let left = batches.len();
        Self { next: Box::new(move |py| batches.next().map(|batch| to_list(py, batch))), left }
    }
}

#[pymethods]
impl ListSteps {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __len__(&self) -> usize {
        self.left
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.left = self.left.saturating_sub(1);
        (self.next)(py).transpose()
    }
}

/// Passes over the `__init__` of `kind`, which would take as long as dozens of indices.
pub(super) fn to_batch<'py>(kind: &Bound<'py, PyType>, batch: &Batch) -> PyResult<Object<'py>> {
    let py = kind.py();
    let list = kind.call_method1(intern!(py, "__new__"), (kind,))?.cast_into::<PyList>()?;
    // Python makes its integers faster from signed ones.
    let indices = PyList::new(py, batch.indices().iter().map(|&index| index as i64))?;
    list.set_slice(0, 0, indices.as_any())?;
    if let Some(size) = batch.size() {
        list.setattr(intern!(py, "size"), (size.height, size.width))?;
    }
    if batch.repeats() > 0 {
        list.setattr(intern!(py, "repeats"), batch.repeats())?;
    }
    Ok(list.into_any())
}
