//! Python's objects, for the library's walks to take apart and put together.

use std::{fmt, vec};

use dataprep::structure::{self, Assemble, Keyed, Nested, Part};
use numpy::{PyArray0, PyUntypedArray};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::arguments::{Object, brief_repr};
use crate::arrays::is_foreign_array;
use crate::errors::{Exception, Result};

/// Any object that is neither an array nor a container.
pub(crate) struct Leaf(pub(crate) Py<PyAny>);

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| f.write_str(&brief_repr(self.0.bind(py))))
    }
}

pub(crate) struct Container {
    pub(crate) kind: Py<PyType>,
    pub(crate) len: usize,
    /// `None` if the children go by position.
    pub(crate) keys: Option<Py<PyList>>,
    /// Makes the container from a list of children. `None` for a plain list, tuple or dict.
    rebuild: Option<Py<PyAny>>,
}

impl Keyed for Container {
    fn child_count(&self) -> usize {
        self.len
    }

    fn child_name(&self, position: usize) -> String {
        let key = |keys: &Py<PyList>| {
            Python::attach(|py| Some(keys.bind(py).get_item(position).ok()?.to_string()))
        };
        self.keys.as_ref().and_then(key).unwrap_or_else(|| position.to_string())
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| self.kind.bind(py).name().map_or(Ok(()), |name| name.fmt(f)))
    }
}

pub(crate) struct Node<'py>(pub(crate) Object<'py>);

impl<'py> Nested for Node<'py> {
    type Array = Object<'py>;
    type Value = Leaf;
    type Container = Container;
    type Error = Exception;

    fn open(self, children: &mut Vec<Self>) -> Result<Part<Self>> {
        static TAKE_APART: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (Self(object), first) = (self, children.len());
        let py = object.py();
        let (mut keys, mut rebuild) = (None, None);
        if object.is_instance_of::<PyUntypedArray>() {
            return Ok(Part::Array(object));
        } else if is_plain_value(&object) {
            return Ok(Part::Value(Leaf(object.unbind())));
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            keys = Some(dict.keys().unbind());
            children.extend(dict.values().iter().map(Self));
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            children.extend(list.iter().map(Self));
        } else if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            children.extend(tuple.iter().map(Self));
        } else if is_foreign_array(&object)? {
            return Ok(Part::Array(object));
        } else {
            let take_apart = TAKE_APART.import(py, "dataprep_rs._containers", "take_apart")?;
            let Some(parts) = take_apart.call1((&object,))?.extract()? else {
                return Ok(Part::Value(Leaf(object.unbind())));
            };
            let items: Vec<Object<'py>>;
            (keys, items, rebuild) = parts;
            children.extend(items.into_iter().map(Self));
        }
        let (kind, len) = (object.get_type().unbind(), children.len() - first);
        Ok(Part::Container(Container { kind, len, keys, rebuild }))
    }
}

fn is_plain_value(object: &Object<'_>) -> bool {
    object.is_none()
        || object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyBool>()
}

struct Rebuild<'py>(Python<'py>);

impl<'py> Assemble<Leaf, Container> for Rebuild<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    fn value(&mut self, Leaf(value): &Leaf) -> Result<Object<'py>> {
        Ok(value.bind(self.0).clone())
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        let py = self.0;
        Ok(match (&container.rebuild, &container.keys) {
            (Some(rebuild), _) => rebuild.bind(py).call1((PyList::new(py, children)?,))?,
            (None, Some(keys)) => {
                let dict = PyDict::new(py);
                keys.bind(py)
                    .iter()
                    .zip(children)
                    .try_for_each(|(key, child)| dict.set_item(key, child))?;
                dict.into_any()
            }
            (None, None) if container.kind.is(py.get_type::<PyTuple>()) => {
                PyTuple::new(py, children)?.into_any()
            }
            (None, None) => PyList::new(py, children)?.into_any(),
        })
    }
}

/// Builds nested tuples that are equal exactly when two structures are.
struct Describe<'py>(Python<'py>);

impl<'py> Assemble<Leaf, Container> for Describe<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    fn value(&mut self, Leaf(value): &Leaf) -> Result<Object<'py>> {
        Ok((value,).into_pyobject(self.0)?.into_any())
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        let parts = (&container.kind, &container.keys, PyList::new(self.0, children)?);
        Ok(parts.into_pyobject(self.0)?.into_any())
    }
}

/// All of a batch but its arrays. It prints as an outline.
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
        let batch = self.0.assemble(&mut Rebuild(py), vec![stand_in; self.0.array_count()])?;
        Ok((py.import("dataprep_rs._trees")?.getattr("structure_of")?, (batch,)))
    }
}

/// Splits a nested batch into a list of its arrays, depth first, and a Structure with all the rest.
///
/// Arrays are NumPy's and any object with `__dlpack__`. They are never copied.
#[pyfunction]
pub(crate) fn flatten(batch: Object<'_>) -> Result<(Vec<Object<'_>>, Structure)> {
    let (arrays, structure) = structure::flatten(Node(batch))?;
    Ok((arrays, Structure(structure)))
}

/// The inverse of `flatten`: builds new containers around any objects given as `arrays`.
#[pyfunction]
pub(crate) fn restore<'py>(arrays: Object<'py>, structure: &Structure) -> Result<Object<'py>> {
    structure.0.assemble(&mut Rebuild(arrays.py()), arrays.try_iter()?.collect::<PyResult<_>>()?)
}
