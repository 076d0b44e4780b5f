//! Implements the library's generic traversals, flattening and reassembly, for Python objects.

use std::{fmt, vec};

use dataprep::structure::{Assemble, At, Failure, Nested, Part, Printable, Role};
use numpy::PyUntypedArray;
use pyo3::exceptions::{PyException, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::arguments::{Object, brief_repr};
use crate::containers::{CONTAINERS, Container, Custom, Key, Rebuild};
use crate::errors::{Exception, Result};
use crate::foreign::is_pytorch;

/// Any object that is neither an array nor a container.
pub(crate) struct Leaf(pub(crate) Py<PyAny>);

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| f.write_str(&brief_repr(self.0.bind(py))))
    }
}

/// A Python object in a batch. A custom container normally keeps a reference to the original
/// object, and works out how to rebuild it only if asked, since that is slow. With `DETACHED` it
/// works that out at once and drops the reference, so that a long-lived structure does not keep the
/// arrays alive.
#[derive(Clone)]
pub(crate) struct Node<'py, const DETACHED: bool = false>(pub(crate) Object<'py>);

impl<'py, const DETACHED: bool> Nested for Node<'py, DETACHED> {
    type Array = Object<'py>;
    type Value = Leaf;
    type Container = Container;
    type Error = Exception;

    #[inline(always)]
    fn open(self, children: &mut Vec<Self>) -> Result<Part<Self>> {
        let Self(object) = self;
        Ok(if is_plain_value(&object) {
            Part::Value(Leaf(object.unbind()))
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            let mut keys = Vec::with_capacity(dict.len());
            for (key, child) in dict {
                keys.push(Key(key.unbind()));
                children.push(Self(child));
            }
            Part::Container(Container::Dict(keys.into()))
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            children.extend(list.iter().map(Self));
            Part::Container(Container::List(list.len()))
        } else if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            children.extend(tuple.iter().map(Self));
            Part::Container(Container::Tuple(tuple.len()))
        } else if object.is_instance_of::<PyUntypedArray>() {
            Part::Array(object)
        } else {
            return Self::open_other(object, children);
        })
    }
}

impl<'py, const DETACHED: bool> Node<'py, DETACHED> {
    #[inline(never)]
    fn open_other(object: Object<'py>, children: &mut Vec<Self>) -> Result<Part<Self>> {
        static FORM_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if is_pytorch(&object) {
            return Ok(Part::Array(object));
        }
        let py = object.py();
        let kind = object.get_type();
        let form = FORM_OF.import(py, CONTAINERS, "form_of")?.call1((&kind,))?;
        let (role, contents, rebuilder): (Bound<'_, PyString>, Object<'_>, Object<'_>) =
            form.extract()?;
        let role = match role.to_str()? {
            "array" => return Ok(Part::Array(object)),
            "list" => Role::List,
            "tuple" => Role::Tuple,
            "record" => Role::Record,
            "padded" => Role::Padded,
            _ => return Ok(Part::Value(Leaf(object.unbind()))),
        };

        let (keys, items): (Bound<'_, PyTuple>, Bound<'_, PyTuple>) =
            contents.call1((&object,))?.extract()?;
        let rebuild = if DETACHED {
            Rebuild::Ready(rebuilder.call1((object,))?.unbind())
        } else {
            Rebuild::Deferred { rebuilder: rebuilder.unbind(), original: object.unbind() }
        };
        children.extend(items.iter().map(Self));
        let keys = keys.iter().map(|key| Key(key.unbind())).collect();
        let is_plain = matches!(&rebuild, Rebuild::Ready(function) if function.is_none(py));
        let custom = Custom { kind: kind.unbind(), role, len: items.len(), keys, rebuild };
        Ok(Part::Container(if is_plain {
            custom.plain(py)
        } else {
            Container::Custom(custom.into())
        }))
    }
}

#[inline]
fn is_plain_value(object: &Object<'_>) -> bool {
    object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyBool>()
        || object.is_none()
}

/// Returns the Python class `Padded`.
pub(crate) fn padded_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static PADDED: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    PADDED.import(py, "dataprep_rs._padded", "Padded")
}

/// Builds Python's objects.
pub(crate) struct Builder<'py>(pub(crate) Python<'py>);

impl<'py> Assemble<Leaf, Container> for Builder<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    #[inline]
    fn value(&mut self, Leaf(value): &Leaf) -> Result<Object<'py>> {
        Ok(value.bind(self.0).clone())
    }

    #[inline]
    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        Ok(container.fill(self.0, children)?)
    }
}

/// Wraps an exception from a user's container or another library in one that names the path. The
/// original becomes its `__cause__`.
impl Failure for Exception {
    #[cold]
    fn at(self, task: &str, path: &str) -> Self {
        let cause = PyErr::from(self);
        Python::attach(|py| {
            if !cause.is_instance_of::<PyException>(py) {
                return cause.into();
            }
            let message = format!("cannot {task} {}: {}", At(path), Printable(cause.value(py)));
            let error = if cause.is_instance_of::<PyValueError>(py) {
                PyValueError::new_err(message)
            } else if cause.is_instance_of::<PyMemoryError>(py) {
                PyMemoryError::new_err(message)
            } else {
                PyTypeError::new_err(message)
            };
            error.set_cause(py, Some(cause));
            error.into()
        })
    }
}
