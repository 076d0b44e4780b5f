//! `flatten`, `restore` and `Structure`.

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

/// Builds nested tuples that are equal exactly when two structures are.
struct Describe<'py>(Python<'py>);

impl<'py> Assemble<Leaf, Container> for Describe<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    /// NaN is made to equal NaN, or a structure would differ from its own pickled copy.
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

/// All of a batch but its arrays. It compares, pickles, and prints as an outline.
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

    /// It pickles as a batch of stand-in arrays, which is flattened again.
    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Object<'py>, (Object<'py>,))> {
        let stand_in = PyArray0::<u8>::zeros(py, [], false).into_any();
        let batch = self.0.assemble(&mut Builder(py), vec![stand_in; self.0.array_count()])?;
        Ok((py.import("dataprep_rs._trees")?.getattr("structure_of")?, (batch,)))
    }

    /// It never changes, so like a tuple it needs no `__clear__`: another link of a cycle has one.
    fn __traverse__(&self, visit: PyVisit<'_>) -> std::result::Result<(), PyTraverseError> {
        self.0.values().try_for_each(|Leaf(value)| visit.call(value))?;
        self.0.containers().try_for_each(|container| container.traverse(&visit))
    }
}

/// Splits a nested batch into a list of its arrays, depth first, and a Structure with all the rest.
///
/// Arrays are NumPy's and any object with `__dlpack__`. They are never copied.
#[pyfunction]
pub(crate) fn flatten(batch: Object<'_>) -> Result<(Vec<Object<'_>>, Structure)> {
    let (arrays, structure) = structure::flatten(Node::<true>(batch))?;
    Ok((arrays, Structure(structure)))
}

/// The inverse of `flatten`: builds new containers around any objects given as `arrays`.
#[pyfunction]
pub(crate) fn restore<'py>(arrays: &Object<'py>, structure: &Structure) -> Result<Object<'py>> {
    structure.0.assemble(&mut Builder(arrays.py()), items(arrays, usize::MAX)?)
}

/// The first items of `iterable`, up to `most`.
pub(crate) fn items<'py>(iterable: &Object<'py>, most: usize) -> PyResult<Vec<Object<'py>>> {
    match iterable.cast_exact::<PyList>() {
        Ok(list) => Ok(list.iter().take(most).collect()),
        Err(_) => iterable.try_iter()?.take(most).collect(),
    }
}
