//! Recognizes other libraries' arrays, such as PyTorch tensors, and views them as NumPy arrays.

use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

use crate::arguments::Object;

/// The Python module that converts other libraries' arrays to and from NumPy.
pub(crate) const FOREIGN: &str = "dataprep_rs._foreign";

/// Whether the type of `object` is exactly `torch.Tensor`. It never imports PyTorch.
pub(crate) fn is_pytorch(object: &Object<'_>) -> bool {
    static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    static TENSOR: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let find = || {
        let torch = MODULES.import(py, "sys", "modules").ok()?.get_item(intern!(py, "torch"));
        let tensor = torch.ok()??.getattr(intern!(py, "Tensor")).ok()?;
        Some(TENSOR.get_or_init(py, || tensor.unbind()))
    };
    TENSOR.get(py).or_else(find).is_some_and(|it| object.is_exact_instance(it.bind(py)))
}

/// Converts any library's array to a plain NumPy array, which shares its memory where possible.
pub(crate) fn as_numpy(array: Object<'_>) -> PyResult<Bound<'_, PyUntypedArray>> {
    static AS_NUMPY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let array = match array.cast_into_exact::<PyUntypedArray>() {
        Ok(plain) => return Ok(plain),
        Err(other) => other.into_inner(),
    };
    if is_pytorch(&array)
        && let Ok(plain) = array.call_method0(intern!(array.py(), "numpy"))
    {
        return Ok(plain.cast_into()?);
    }
    Ok(AS_NUMPY.import(array.py(), FOREIGN, "as_numpy")?.call1((array,))?.cast_into()?)
}

/// Whether `value` has `__dlpack__`, as the tensors of PyTorch, Paddle and JAX do.
pub(crate) fn is_foreign_array(value: &Object<'_>) -> PyResult<bool> {
    value.get_type().hasattr(intern!(value.py(), "__dlpack__"))
}
