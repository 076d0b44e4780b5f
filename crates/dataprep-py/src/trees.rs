//! Python's `flatten`, `restore` and `Structure`.

use std::vec;

use dataprep::structure::{self, Assemble, Fields};
use numpy::PyArray0;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::Object;
use crate::containers::Container;
use crate::errors::{Exception, Result};
use crate::nodes::{Builder, Leaf, Node};

/// Converts a structure to nested tuples that are equal exactly when two structures are.
struct Describe<'py>(Python<'py>);

impl<'py> Assemble<Leaf, Container> for Describe<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    /// Wraps a value in a tuple. NaN becomes a marker that equals itself, since otherwise a
    /// structure would differ from its own pickled copy.
    fn value(&mut self, Leaf(value): &Leaf) -> Result<Object<'py>> {
        if value.cast_bound::<PyFloat>(self.0).is_ok_and(|it| it.value().is_nan()) {
            return Ok(self.0.Ellipsis().into_bound(self.0));
        }
        Ok((value,).into_pyobject(self.0)?.into_any())
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        let py = self.0;
        let keys = PyList::new(py, container.keys().iter().map(|key| &key.0))?;
        Ok((container.kind(py), keys, PyList::new(py, children)?).into_pyobject(py)?.into_any())
    }
}

/// Everything in a batch except its arrays, as `flatten` returns it and `restore` takes it.
///
/// Structures can be compared with `==` and pickled, and print as an indented outline.
#[pyclass(frozen, module = "dataprep_rs")]
pub(crate) struct Structure(structure::Structure<Leaf, Container>);

#[pymethods]
impl Structure {
    /// The path of each array, such as "inputs.boxes.0".
    fn paths(&self) -> Vec<String> {
        self.0.paths()
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> Result<bool> {
        let describe = |Self(structure): &Self| {
            structure.assemble(
                &mut Describe(py),
                vec![py.None().into_bound(py); structure.array_count()],
            )
        };
        Ok(describe(self)?.eq(describe(other)?)?)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    /// Pickles the structure as a batch with dummy arrays, which unpickling flattens again.
    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Object<'py>, (Object<'py>,))> {
        let dummy = PyArray0::<u8>::zeros(py, [], false).into_any();
        let batch = self.0.assemble(&mut Builder(py), vec![dummy; self.0.array_count()])?;
        Ok((py.import("dataprep_rs._trees")?.getattr("structure_of")?, (batch,)))
    }

    /// Lists the referenced objects for the garbage collector. Like a tuple, a structure is
    /// immutable and needs no `__clear__`: any cycle also passes through a mutable object.
    fn __traverse__(&self, visit: PyVisit<'_>) -> std::result::Result<(), PyTraverseError> {
        self.0.values().try_for_each(|Leaf(value)| visit.call(value))?;
        self.0.containers().try_for_each(|container| container.traverse(&visit))
    }
}

/// Splits a nested batch into a list of its arrays, in depth-first order, and a `Structure` with
/// the rest.
///
/// NumPy arrays and any objects with `__dlpack__`, such as PyTorch tensors, count as arrays. They
/// are never copied.
#[pyfunction]
pub(crate) fn flatten(batch: Object<'_>) -> Result<(Vec<Object<'_>>, Structure)> {
    let (arrays, structure) = structure::flatten(Node::<true>(batch))?;
    Ok((arrays, Structure(structure)))
}

/// Rebuilds the batch that `structure` came from, with `arrays` in place of its arrays.
///
/// This undoes `flatten`. The items of `arrays` may be any objects.
#[pyfunction]
pub(crate) fn restore<'py>(arrays: &Object<'py>, structure: &Structure) -> Result<Object<'py>> {
    structure.0.assemble(&mut Builder(arrays.py()), items(arrays, usize::MAX)?)
}

/// Collects at most the first `max_len` items of `iterable`.
pub(crate) fn items<'py>(iterable: &Object<'py>, max_len: usize) -> PyResult<Vec<Object<'py>>> {
    match iterable.cast_exact::<PyList>() {
        Ok(list) => Ok(list.iter().take(max_len).collect()),
        Err(_) => iterable.try_iter()?.take(max_len).collect(),
    }
}
