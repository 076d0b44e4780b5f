//! Python's objects, for the library's walks to take apart and put together.

use std::{fmt, vec};

use dataprep::structure::{Assemble, At, Failure, Nested, Part, Printable, Role};
use numpy::PyUntypedArray;
use pyo3::exceptions::{PyException, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::arguments::{Object, brief_repr};
use crate::containers::{CONTAINERS, Container, Custom, Key, Refill};
use crate::errors::{Exception, Result};
use crate::foreign::is_pytorch;

/// Any object that is neither an array nor a container.
pub(crate) struct Leaf(pub(crate) Py<PyAny>);

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| f.write_str(&brief_repr(self.0.bind(py))))
    }
}

/// An object in a batch. Emptying a custom container is slow, so that is left until it is filled
/// again, unless it must be `EMPTIED` at once: a structure that lasts may not keep the arrays.
#[derive(Clone)]
pub(crate) struct Node<'py, const EMPTIED: bool = false>(pub(crate) Object<'py>);

impl<'py, const EMPTIED: bool> Nested for Node<'py, EMPTIED> {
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

impl<'py, const EMPTIED: bool> Node<'py, EMPTIED> {
    #[inline(never)]
    fn open_other(object: Object<'py>, children: &mut Vec<Self>) -> Result<Part<Self>> {
        static FORM_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if is_pytorch(&object) {
            return Ok(Part::Array(object));
        }
        let kind = object.get_type();
        let form = FORM_OF.import(object.py(), CONTAINERS, "form_of")?.call1((&kind,))?;
        let (role, contents, refiller): (Bound<'_, PyString>, Object<'_>, Object<'_>) =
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
        let refill = if EMPTIED {
            Refill::Ready(refiller.call1((object,))?.unbind())
        } else {
            Refill::Deferred { refiller: refiller.unbind(), original: object.unbind() }
        };
        children.extend(items.iter().map(Self));
        let keys = keys.iter().map(|key| Key(key.unbind())).collect();
        if matches!(&refill, Refill::Ready(function) if function.is_none(kind.py())) {
            let plain = if role == Role::List {
                Container::List(items.len())
            } else {
                Container::Dict(keys)
            };
            return Ok(Part::Container(plain));
        }
        Ok(Part::Container(Container::Custom(Box::new(Custom {
            kind: kind.unbind(),
            role,
            len: items.len(),
            keys,
            refill,
        }))))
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

/// The class `Padded`.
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

/// What a user's container or another library raised becomes the cause of an error of ours.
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
