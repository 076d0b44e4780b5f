//! Iterators that convert a sampler's indices and batches to Python objects.

use std::{iter, mem};

use dataprep::sampling::Batch;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyIterator, PyList, PyTuple};

use crate::arguments::Object;

/// The iterator whose items a pass yields.
pub(super) trait StepSource: Send + Sync {
    fn next<'py>(&mut self, py: Python<'py>) -> Option<PyResult<Object<'py>>>;

    /// Returns the number of steps that remain.
    fn len(&self, py: Python<'_>) -> PyResult<usize>;
}

/// Any Python iterator with a length, such as a loader's epoch.
impl StepSource for Py<PyIterator> {
    fn next<'py>(&mut self, py: Python<'py>) -> Option<PyResult<Object<'py>>> {
        self.bind(py).clone().next()
    }

    fn len(&self, py: Python<'_>) -> PyResult<usize> {
        self.bind(py).as_any().len()
    }
}

struct Converted<I, F> {
    items: I,
    convert: F,
}

impl<I, F> StepSource for Converted<I, F>
where
    I: ExactSizeIterator + Send + Sync,
    F: for<'py> Fn(Python<'py>, I::Item) -> PyResult<Object<'py>> + Send + Sync,
{
    fn next<'py>(&mut self, py: Python<'py>) -> Option<PyResult<Object<'py>>> {
        self.items.next().map(|item| (self.convert)(py, item))
    }

    fn len(&self, _: Python<'_>) -> PyResult<usize> {
        Ok(self.items.len())
    }
}

/// A Python iterator over a sampler's indices or batches. Its length is the number that remain.
#[pyclass]
pub(super) struct Steps(Box<dyn StepSource>);

impl Steps {
    pub(super) fn new<T>(
        items: impl ExactSizeIterator<Item = T> + Send + Sync + 'static,
        convert: impl for<'py> Fn(Python<'py>, T) -> PyResult<Object<'py>> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(Converted { items, convert }))
    }

    /// Takes over the remaining items of `steps`. One of our own iterators is unwrapped, because
    /// calling it through Python would cost more than producing an index.
    pub(super) fn into_source(steps: Bound<'_, PyIterator>) -> PyResult<Box<dyn StepSource>> {
        Ok(match steps.cast::<Self>() {
            Ok(own) => {
                mem::replace(&mut *own.try_borrow_mut()?, Self::new(iter::empty(), to_index)).0
            }
            Err(_) => Box::new(steps.unbind()),
        })
    }
}

#[pymethods]
impl Steps {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.0.len(py)
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.0.next(py).transpose()
    }
}

#[inline]
pub(super) fn to_index(py: Python<'_>, index: usize) -> PyResult<Object<'_>> {
    // CPython creates an `int` faster from a signed value than from an unsigned one.
    Ok((index as i64).into_pyobject(py)?.into_any())
}

/// Builds a Python `Batch`, which is a subclass of `list`. `class` is the tuple `(Batch,)`.
///
/// It calls `list.__new__` and skips `Batch.__init__`, which would take as long as producing dozens
/// of indices.
pub(super) fn to_batch<'py>(class: &Bound<'py, PyTuple>, batch: &Batch) -> PyResult<Object<'py>> {
    static LIST_NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = class.py();
    let find = || py.get_type::<PyList>().getattr("__new__").map(Bound::unbind);
    let list = LIST_NEW.get_or_try_init(py, find)?.bind(py).call1(class)?.cast_into::<PyList>()?;
    let indices = PyList::new(py, batch.indices().iter().map(|&index| index as i64))?;
    list.as_sequence().in_place_concat(indices.as_sequence())?;
    if let Some(size) = batch.size() {
        list.setattr(intern!(py, "size"), (size.height, size.width))?;
    }
    if batch.repeats() > 0 {
        list.setattr(intern!(py, "repeats"), batch.repeats())?;
    }
    Ok(list.into_any())
}
