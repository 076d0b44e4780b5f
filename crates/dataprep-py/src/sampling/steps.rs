//! Iterators that make Python's indices and batches.

use std::{iter, mem};

use dataprep::sampling::Batch;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyType};

use crate::arguments::Object;

/// What a pass hands on.
pub(super) trait Supply: Send + Sync {
    fn next<'py>(&mut self, py: Python<'py>) -> Option<PyResult<Object<'py>>>;

    /// How many steps it has left.
    fn len(&self, py: Python<'_>) -> PyResult<usize>;
}

/// A loader's batches.
impl Supply for Py<PyIterator> {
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

impl<I, F> Supply for Converted<I, F>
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

/// A sampler's indices or batches. Its length is what it has left.
#[pyclass]
pub(super) struct Steps(Box<dyn Supply>);

impl Steps {
    pub(super) fn new<T>(
        items: impl ExactSizeIterator<Item = T> + Send + Sync + 'static,
        convert: impl for<'py> Fn(Python<'py>, T) -> PyResult<Object<'py>> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(Converted { items, convert }))
    }

    /// Takes over all that `steps` has left. Going through Python would cost more than an index.
    pub(super) fn supply(steps: Bound<'_, PyIterator>) -> PyResult<Box<dyn Supply>> {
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
    // Python makes its integers faster from signed ones.
    Ok((index as i64).into_pyobject(py)?.into_any())
}

/// Passes over the `__init__` of `kind`, which would take as long as dozens of indices.
pub(super) fn to_batch<'py>(kind: &Bound<'py, PyType>, batch: &Batch) -> PyResult<Object<'py>> {
    let py = kind.py();
    #[expect(unsafe_code, reason = "calling `__new__` takes a third of a small batch's time")]
    // SAFETY: as `list.__new__` does, it asks a live type for an object of zeroed memory.
    let list = unsafe {
        Bound::from_owned_ptr_or_err(py, pyo3::ffi::PyType_GenericAlloc(kind.as_type_ptr(), 0))
    }?;
    let list = list.cast_into::<PyList>()?;
    if let [first, rest @ ..] = batch.indices() {
        // Repeating is the one way to give a list its length at once, short of copying another.
        list.append(*first as i64)?;
        if !rest.is_empty() {
            list.as_sequence().in_place_repeat(1 + rest.len())?;
        }
        (1..).zip(rest).try_for_each(|(place, &index)| list.set_item(place, index as i64))?;
    }
    if let Some(size) = batch.size() {
        list.setattr(intern!(py, "size"), (size.height, size.width))?;
    }
    if batch.repeats() > 0 {
        list.setattr(intern!(py, "repeats"), batch.repeats())?;
    }
    Ok(list.into_any())
}
