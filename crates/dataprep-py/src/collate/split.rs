//! Slices the rows out of any library's arrays for `uncollate`. It uses Python indexing, so tensors
//! stay on their device.

use dataprep::structure::Split;
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyTuple};

use crate::arguments::Object;
use crate::errors::Result;
use crate::foreign::{as_numpy, is_pytorch};
use crate::nodes::{Builder, Node};
use crate::tensors::dtype_of;
use crate::trees::items;

impl<'py> Split<Node<'py>> for Builder<'py> {
    fn shape(&mut self, array: &Object<'py>) -> Result<Vec<usize>> {
        Ok(indexable(array)?.getattr(intern!(self.0, "shape"))?.extract()?)
    }

    fn lengths(&mut self, array: &Object<'py>) -> Result<Option<Vec<usize>>> {
        let flat = indexable(array)?.call_method1("reshape", ((-1,),))?;
        Ok(flat.call_method0("tolist")?.extract().ok())
    }

    fn row(&mut self, array: &Object<'py>, index: usize, shape: &[usize]) -> Result<Object<'py>> {
        Ok(indexable(array)?.get_item(row_index(self.0, index, shape)?)?)
    }

    fn rows(&mut self, array: &Object<'py>, count: usize) -> Result<Vec<Object<'py>>> {
        if is_pytorch(array) {
            return Ok(items(&array.call_method0(intern!(self.0, "unbind"))?, count)?);
        }
        match array.cast_exact::<PyUntypedArray>() {
            Ok(plain) if plain.ndim() > 1 => Ok(items(array, count)?),
            _ => (0..count).map(|index| self.row(array, index, &[])).collect(),
        }
    }

    fn elements(&mut self, array: &Object<'py>, count: usize) -> Result<Vec<Object<'py>>> {
        match array.cast_exact::<PyUntypedArray>() {
            Ok(plain) if dtype_of(&plain.dtype()).is_some() => Ok(items(array, count)?),
            _ => self.rows(array, count),
        }
    }
}

/// Builds the index expression `[index, :shape[0], :shape[1]]`. For an empty `shape` it builds
/// `[index, ...]`, which gives a 0-d array rather than a scalar.
pub(super) fn row_index<'py>(
    py: Python<'py>,
    index: usize,
    shape: &[usize],
) -> PyResult<Bound<'py, PyTuple>> {
    if shape.is_empty() {
        return (index, py.Ellipsis()).into_pyobject(py);
    }
    let mut parts = Vec::with_capacity(1 + shape.len());
    parts.push(index.into_pyobject(py)?.into_any());
    parts.extend(shape.iter().map(|&len| PySlice::new(py, 0, len as isize, 1).into_any()));
    PyTuple::new(py, parts)
}

/// Returns an object that can be indexed: the array itself if possible, so that tensors stay
/// tensors, or a NumPy view of an array that supports only `__dlpack__`.
fn indexable<'py>(array: &Object<'py>) -> PyResult<Object<'py>> {
    if array.is_instance_of::<PyUntypedArray>()
        || array.hasattr(intern!(array.py(), "__getitem__"))?
    {
        return Ok(array.clone());
    }
    Ok(as_numpy(array.clone())?.into_any())
}
