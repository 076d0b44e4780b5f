//! A batch as Python gets it.

use std::any::Any;

use dataprep::dataset::LabelColumn;
use dataprep::loader::{Batch, Pixel};
use numpy::{PyArray1, PyArray4};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::tensors::give;

/// What a source adds to a batch.
pub(super) trait Columns: Send + Sync + 'static {
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()>;
}

impl Columns for LabelColumn {
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        match self {
            Self::None => Ok(()),
            Self::Classes(ids) => dict.set_item("label", PyArray1::from_slice(dict.py(), ids)),
            Self::Texts(texts) => dict.set_item("label", texts),
        }
    }
}

impl Columns for Py<PyDict> {
    /// They are moved, or the pixels would keep them alive.
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        let columns = self.bind(dict.py());
        dict.update(columns.as_mapping())?;
        columns.clear();
        Ok(())
    }
}

/// The base object of a batch's pixels. Their memory goes back to the loader with the last view.
#[pyclass(frozen)]
struct BatchMemory(
    #[expect(dead_code, reason = "it is only kept alive")] Box<dyn Any + Send + Sync>,
);

pub(super) fn to_dict<T: Pixel + numpy::Element>(
    py: Python<'_>,
    mut batch: Batch<T, impl Columns>,
) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    // It comes first, though it can only be made last.
    dict.set_item("image", py.None())?;
    batch.labels().add_to(&dict)?;
    for (name, field) in batch.fields() {
        if dict.contains(name)? {
            return Err(PyValueError::new_err(format!(
                "the data has a field {name:?}, and so has the loader: rename the data's"
            )));
        }
        dict.set_item(name, give(py, field)?)?;
    }

    let pixels = batch.images_mut().raw_view_mut();
    let owner = Bound::new(py, BatchMemory(Box::new(batch)))?.into_any();
    #[expect(unsafe_code, reason = "NumPy is lent memory that the loader will use again")]
    // SAFETY: the pixels are on the heap, so moving the batch has not moved them. `owner` keeps
    // them until NumPy drops it with the last view, and gives no other way to them.
    let image = unsafe { PyArray4::borrow_from_array(&pixels.deref_into_view_mut(), owner) };
    dict.set_item("image", image)?;
    Ok(dict)
}
