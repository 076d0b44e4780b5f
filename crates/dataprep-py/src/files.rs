//! Batch files, and the way between the library's trees and Python's objects.

use std::path::PathBuf;
use std::{fmt, vec};

use dataprep::half::f16;
use dataprep::structure::{self, Assemble, Container, Key, Tensor, Tree, Value};
use numpy::{
    Complex32, PyArrayDescrMethods, PyReadonlyArrayDyn, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::arguments::{Object, brief_repr, read};
use crate::arrays::{Untyped, native, numpy, to_numpy, typed};
use crate::errors::{Exception, Result};
use crate::trees::{self, Leaf, Node};

const VALUES: &str = "values must be None, booleans, int128, floats, strings or bytes";
const KEYS: &str = "keys must be strings or int64";

/// Writes a nested batch as a safetensors file, which appears whole or not at all.
///
/// Values may be None, booleans, integers, floats, strings and bytes, and keys strings or integers.
#[pyfunction]
pub(crate) fn save(path: Object<'_>, batch: Object<'_>) -> Result<()> {
    let (py, file) = (path.py(), read::<PathBuf>("path", &path)?);
    let (arrays, structure) = structure::flatten(Node(batch))?;
    let structure = structure.try_map(
        |Leaf(value), path| {
            plain_value(value.bind(py))?.ok_or_else(|| unsavable(VALUES, value.bind(py), path))
        },
        |container, path| plain_container(py, container, path),
    )?;
    let arrays = arrays.iter().zip(structure.paths()).map(|(array, path)| lend(array, &path));
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let batch = structure.restore(arrays.iter().map(|array| array.tensor()))?;
    Ok(py.detach(|| structure::save(file, &batch))?)
}

/// Reads a file that `save` wrote, as dicts, lists, tuples and NumPy arrays. Any other safetensors
/// file gives a flat dict. Loading runs no code.
#[pyfunction]
pub(crate) fn load(path: Object<'_>) -> Result<Object<'_>> {
    let (py, file) = (path.py(), read::<PathBuf>("path", &path)?);
    to_python(py, py.detach(|| structure::load(file))?)
}

fn unsavable(rule: &str, object: &Object<'_>, path: &dyn fmt::Display) -> Exception {
    let (path, object) = (path.to_string(), brief_repr(object));
    PyTypeError::new_err(format!("cannot save {object} at {path:?}: {rule}")).into()
}

fn plain_value(object: &Object<'_>) -> Result<Option<Value>> {
    Ok(if object.is_none() {
        Some(Value::None)
    } else if object.is_instance_of::<PyBool>() {
        object.extract().ok().map(Value::Bool)
    } else if object.is_instance_of::<PyInt>() {
        object.extract().ok().map(Value::Int)
    } else if object.is_instance_of::<PyFloat>() {
        object.extract().ok().map(Value::Float)
    } else if object.is_instance_of::<PyString>() {
        object.extract().ok().map(Value::Str)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Some(Value::Bytes(bytes.as_bytes().to_vec()))
    } else if is_numpy_number(object)? {
        plain_value(&object.call_method0("item")?)?
    } else {
        None
    })
}

/// Not dates, whose `item` can be a bare integer, nor long doubles, whose `item` is themselves.
fn is_numpy_number(object: &Object<'_>) -> PyResult<bool> {
    if !object.is_instance(&numpy(object.py())?.getattr("generic")?)? {
        return Ok(false);
    }
    let code: char = object.getattr("dtype")?.getattr("char")?.extract()?;
    Ok("?bhilqBHILQef".contains(code))
}

fn plain_container(
    py: Python<'_>,
    container: &trees::Container,
    path: &dyn fmt::Display,
) -> Result<Container> {
    let Some(keys) = &container.keys else {
        let is_tuple = container.kind.bind(py).is_subclass_of::<PyTuple>()?;
        return Ok(if is_tuple { Container::Tuple } else { Container::List }(container.len));
    };
    let keys = keys.bind(py).iter().map(|key| {
        let plain = match plain_value(&key)? {
            Some(Value::Str(text)) => Some(Key::Str(text)),
            Some(Value::Int(number)) => number.try_into().ok().map(Key::Int),
            _ => None,
        };
        plain.ok_or_else(|| unsavable(KEYS, &key, path))
    });
    keys.collect::<Result<_>>().map(Container::Map)
}

/// A NumPy array that is held for reading, of any element type.
trait Lent {
    fn tensor(&self) -> Tensor<'_>;
}

impl<T: structure::Element + numpy::Element> Lent for PyReadonlyArrayDyn<'_, T> {
    fn tensor(&self) -> Tensor<'_> {
        self.as_array().into()
    }
}

fn lend<'py>(object: &Object<'py>, path: &str) -> Result<Box<dyn Lent + 'py>> {
    let refuse = |cause: &dyn fmt::Display| {
        PyTypeError::new_err(format!("cannot save the array at {path:?}: {cause}"))
    };
    let (py, mut object) = (object.py(), object.clone());
    if !object.is_instance_of::<PyUntypedArray>() {
        if object.hasattr("resolve_neg")? {
            // PyTorch may hold a negation back, and does not say so through DLPack.
            object = object.call_method0("resolve_neg")?;
        }
        object =
            numpy(py)?.call_method1("from_dlpack", (object,)).map_err(|cause| refuse(&cause))?;
    } else if object.hasattr("mask")? {
        return Err(refuse(&"its mask would be lost").into());
    }
    let mut array = native(&format!("the array at {path:?}"), &object)?;
    if array.dtype().kind() == b'b' {
        // NumPy takes any byte but 0 for true, and Rust only 1.
        let bytes = array.call_method1("view", ("uint8",))?;
        array = native(path, &bytes.call_method1("astype", ("bool",))?)?;
    }
    Ok(lend_typed(&array)?
        .ok_or_else(|| refuse(&format_args!("safetensors has no {}", array.dtype())))?)
}

macro_rules! shared_element_types {
    ($($variant:ident($type:ty)),*) => {
        fn lend_typed<'py>(array: &Untyped<'py>) -> PyResult<Option<Box<dyn Lent + 'py>>> {
            $(if let Some(array) = typed::<$type>(array)? {
                return Ok(Some(Box::new(array)));
            })*
            Ok(None)
        }

        fn tensor_to_numpy<'py>(py: Python<'py>, tensor: Tensor<'_>) -> Option<Object<'py>> {
            match tensor {
                $(Tensor::$variant(array) => to_numpy(py, array.into_owned()),)*
                _ => None,
            }
        }
    };
}

shared_element_types!(
    Bool(bool),
    U8(u8),
    I8(i8),
    U16(u16),
    I16(i16),
    U32(u32),
    I32(i32),
    U64(u64),
    I64(i64),
    F16(f16),
    F32(f32),
    F64(f64),
    C64(Complex32)
);

pub(crate) fn to_python(py: Python<'_>, tree: Tree) -> Result<Object<'_>> {
    let (tensors, structure) = tree.flatten()?;
    let arrays = tensors.into_iter().enumerate().map(|(number, tensor)| {
        let (dtype, shape) = (tensor.dtype(), tensor.shape().to_vec());
        tensor_to_numpy(py, tensor).ok_or_else(|| {
            let path = &structure.paths()[number];
            PyValueError::new_err(format!(
                "NumPy cannot hold the {dtype} array of shape {shape:?} at {path:?}"
            ))
        })
    });
    structure.assemble(&mut ToPython(py), arrays.collect::<PyResult<_>>()?)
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
