//! Deep-copies an item's fields, so that a data set that reuses its objects cannot change them
//! later.

use std::vec;

use dataprep::structure::{self, Assemble};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString};

use crate::arguments::Object;
use crate::containers::Container;
use crate::errors::{Exception, Result};
use crate::nodes::{Builder, Leaf, Node};

pub(super) fn snapshot(fields: Object<'_>) -> Result<Object<'_>> {
    static COPY_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = fields.py();
    let (arrays, structure) = structure::flatten(Node::<true>(fields))?;
    let copy_array = COPY_ARRAY.import(py, COPYING, "copy_array")?;
    let arrays = arrays.into_iter().map(|it| copy_array.call1((it,))).collect::<PyResult<_>>()?;
    structure.assemble(&mut Copier(Builder(py)), arrays)
}

const COPYING: &str = "dataprep_rs._copying";

struct Copier<'py>(Builder<'py>);

impl<'py> Assemble<Leaf, Container> for Copier<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    fn value(&mut self, Leaf(value): &Leaf) -> Result<Object<'py>> {
        static COPY_VALUE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let value = value.bind(self.0.0);
        if is_constant(value) {
            return Ok(value.clone());
        }
        Ok(COPY_VALUE.import(value.py(), COPYING, "copy_value")?.call1((value,))?)
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        static COPY_ATTRIBUTES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let copy = self.0.container(container, children)?;
        if let Container::Custom(_) = container {
            COPY_ATTRIBUTES.import(copy.py(), COPYING, "copy_attributes")?.call1((&copy,))?;
        }
        Ok(copy)
    }
}

/// Whether `value` is of a common immutable type. These need no copy, which saves a call into
/// Python.
fn is_constant(value: &Object<'_>) -> bool {
    value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyString>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyBytes>()
        || value.is_instance_of::<PyBool>()
        || value.is_none()
}
