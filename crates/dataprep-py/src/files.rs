//! Python's `save` and `load`, and the conversions between Python objects and the library's trees.

use std::path::PathBuf;
use std::{fmt, vec};

use dataprep::structure::{
    self, Assemble, At, Container, Failure, Fields, FileError, Key, Keyed, MAX_HEADER_BYTES,
    Printable, Role, Structure, Tree, Value,
};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::arguments::{Object, brief_repr, read};
use crate::arrays::native;
use crate::containers;
use crate::errors::{Exception, Result};
use crate::foreign::as_numpy;
use crate::nodes::{Leaf, Node, padded_type};
use crate::tensors::{self, BorrowedArray, into_numpy, scalar_dtype};

const VALUES: &str = "values must be None, booleans, integers, floats, Unicode strings or bytes";
const KEYS: &str = "keys must be Unicode strings or int64";

/// Saves a nested batch as a safetensors file. The file appears complete or not at all.
///
/// Besides arrays, the batch may hold None, booleans, integers, floats, strings and bytes. Keys may
/// be strings or integers.
#[pyfunction]
pub(crate) fn save(path: Object<'_>, batch: Object<'_>) -> Result<()> {
    let (py, file) = (path.py(), read::<PathBuf>("path", &path)?);
    let (arrays, structure) = structure::flatten(Node::<false>(batch))?;
    if text_len(py, &structure) > MAX_HEADER_BYTES {
        return Err(structure::Error::Save { file, cause: FileError::HeaderTooLarge }.into());
    }
    let structure = structure.try_map(
        |Leaf(value), path| {
            plain_value(value.bind(py))?.ok_or_else(|| unsavable(VALUES, value.bind(py), path))
        },
        |container, path| plain_container(py, container, path),
    )?;
    let arrays = arrays.iter().enumerate().map(|(number, array)| {
        borrow_array(array).map_err(|error| error.at("save the array", &structure.paths()[number]))
    });
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let batch = structure.restore(arrays.iter().map(|array| array.tensor()))?;
    Ok(py.detach(|| structure::save(file, &batch))?)
}

/// Loads a file that `save` wrote, as dicts, lists, tuples, `Padded` fields and NumPy arrays.
///
/// Any other safetensors file is loaded as a flat dict. Unlike unpickling, loading runs no code.
#[pyfunction]
pub(crate) fn load(path: Object<'_>) -> Result<Object<'_>> {
    let (py, file) = (path.py(), read::<PathBuf>("path", &path)?);
    let tree = py.detach(|| structure::load(&file))?;
    convert(py, tree, &format!("load {file:?}"))
}

/// Returns the total length of all strings and bytes, so that an oversized batch can be rejected
/// before they are copied.
fn text_len(py: Python<'_>, structure: &Structure<Leaf, containers::Container>) -> usize {
    let keys = structure.containers().flat_map(Fields::keys).map(|key| &key.0);
    let objects = structure.values().map(|Leaf(value)| value).chain(keys).map(|it| it.bind(py));
    let texts =
        objects.filter(|it| it.is_instance_of::<PyString>() || it.is_instance_of::<PyBytes>());
    texts.filter_map(|it| it.len().ok()).fold(0, usize::saturating_add)
}

fn unsavable(rule: &str, object: &Object<'_>, path: &dyn fmt::Display) -> Exception {
    let (path, object) = (path.to_string(), Printable(brief_repr(object)));
    PyTypeError::new_err(format!("cannot save {object} {}: {rule}", At(&path))).into()
}

fn plain_value(object: &Object<'_>) -> Result<Option<Value>> {
    Ok(if object.is_none() {
        Some(Value::None)
    } else if object.is_instance_of::<PyBool>() {
        object.extract().ok().map(Value::Bool)
    } else if object.is_instance_of::<PyInt>() {
        Some(object.extract().map(Value::Int).or_else(|_| big_integer(object))?)
    } else if object.is_instance_of::<PyFloat>() {
        object.extract().ok().map(Value::Float)
    } else if object.is_instance_of::<PyString>() {
        object.extract().ok().map(Value::Str)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Some(Value::Bytes(bytes.as_bytes().to_vec()))
    } else if scalar_dtype(object).is_some() {
        plain_value(&object.call_method0("item")?)?
    } else {
        None
    })
}

fn big_integer(object: &Object<'_>) -> PyResult<Value> {
    let len = object.call_method0("bit_length")?.extract::<usize>()? / 8 + 1;
    let bytes = object.call_method("to_bytes", (len, "big"), Some(&signed(object.py())?))?;
    bytes.extract().map(Value::BigInt)
}

fn signed(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    [("signed", true)].into_py_dict(py)
}

fn plain_container(
    py: Python<'_>,
    container: &containers::Container,
    path: &dyn fmt::Display,
) -> Result<Container> {
    match container.role() {
        Role::List => return Ok(Container::List(container.child_count())),
        Role::Tuple => return Ok(Container::Tuple(container.child_count())),
        Role::Padded => return Ok(Container::Padded),
        Role::Record => {}
    }
    let keys = container.keys().iter().map(|key| {
        let key = key.0.bind(py);
        let plain = match plain_value(key)? {
            Some(Value::Str(text)) => Some(Key::Str(text)),
            Some(Value::Int(number)) => number.try_into().ok().map(Key::Int),
            _ => None,
        };
        plain.ok_or_else(|| unsavable(KEYS, key, path))
    });
    keys.collect::<Result<_>>().map(Container::Map)
}

fn borrow_array<'py>(array: &Object<'py>) -> Result<Box<dyn BorrowedArray + 'py>> {
    let mut array = native("it", as_numpy(array.clone())?.as_any())?;
    if array.dtype().kind() == b'b' {
        // NumPy treats any non-zero byte as true, but a Rust `bool` must be 0 or 1.
        let bytes = array.call_method1("view", ("uint8",))?;
        array = native("it", &bytes.call_method1("astype", ("bool",))?)?;
    }
    let unsupported = || PyTypeError::new_err(format!("safetensors has no {}", array.dtype()));
    Ok(tensors::borrow_array(&array)?.ok_or_else(unsupported)?)
}

/// Converts a tree to Python objects. `task` follows the word "cannot" in an error message.
fn convert<'py>(py: Python<'py>, tree: Tree, task: &str) -> Result<Object<'py>> {
    let (tensors, structure) = tree.flatten()?;
    let arrays = tensors.into_iter().enumerate().map(|(number, tensor)| {
        into_numpy(py, tensor)
            .map_err(|error| Exception::from(error).at(task, &structure.paths()[number]))
    });
    structure.assemble(&mut ToPython(py), arrays.collect::<Result<_>>()?)
}

struct ToPython<'py>(Python<'py>);

impl<'py> Assemble<Value, Container> for ToPython<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    fn value(&mut self, value: &Value) -> Result<Object<'py>> {
        Ok(match value {
            Value::None => Ok(self.0.None().into_bound(self.0)),
            Value::Bool(value) => value.into_bound_py_any(self.0),
            Value::Int(value) => value.into_bound_py_any(self.0),
            Value::BigInt(bytes) => {
                let int = self.0.get_type::<PyInt>();
                int.call_method("from_bytes", (bytes, "big"), Some(&signed(self.0)?))
            }
            Value::Float(value) => value.into_bound_py_any(self.0),
            Value::Str(value) => value.into_bound_py_any(self.0),
            Value::Bytes(value) => value.into_bound_py_any(self.0),
        }?)
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        Ok(match container {
            Container::List(_) => PyList::new(self.0, children)?.into_any(),
            Container::Tuple(_) => PyTuple::new(self.0, children)?.into_any(),
            Container::Padded => padded_type(self.0)?.call1(PyTuple::new(self.0, children)?)?,
            Container::Map(keys) => {
                let dict = PyDict::new(self.0);
                for (key, child) in keys.iter().zip(children) {
                    match key {
                        Key::Str(key) => dict.set_item(key, child)?,
                        Key::Int(key) => dict.set_item(key, child)?,
                    }
                }
                dict.into_any()
            }
        })
    }
}
