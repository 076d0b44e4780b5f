//! Python's `collate` and `uncollate`, and the conversion of Python numbers for them.

mod split;
mod stack;
mod torch;

use dataprep::structure::{self, Collate, DType, MAX_BATCH_SIZE, Number, Sample, Scalar};
use numpy::{Complex64, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyComplex, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString,
};

use self::torch::TorchBuilder;
use crate::arguments::{Argument, Object, optional, read};
use crate::containers::{CONTAINERS, Container};
use crate::errors::Result;
use crate::nodes::{Builder, Node};
use crate::tensors::scalar_dtype;
use crate::trees::items;

/// Combines samples of the same structure into one batch of NumPy arrays, with a row for each.
///
/// Arrays, numbers and lists of numbers are stacked along a new first axis. Dicts, tuples and
/// dataclasses are collated field by field. Anything else, such as a string, becomes a list.
///
/// Shapes must match unless `pad` gives a value to pad with: one for every array, or one for each
/// path, as in `{"ids": 0, "labels": -100}`. A padded field is returned as a `Padded`, and the
/// samples' first axis is rounded up to a multiple of `pad_to_multiple` (default 1).
#[pyfunction]
#[pyo3(signature = (samples, *, pad=None, pad_to_multiple=None))]
pub(crate) fn collate<'py>(
    samples: &Object<'py>,
    pad: Option<Object<'py>>,
    pad_to_multiple: Option<Object<'py>>,
) -> Result<Object<'py>> {
    settings(pad, pad_to_multiple)?.run_with(&mut Builder(samples.py()), &nodes(samples)?)
}

/// Does what `collate` does, but returns PyTorch tensors.
#[pyfunction]
pub(crate) fn collate_tensors<'py>(
    samples: &Object<'py>,
    pad: Option<Object<'py>>,
    pad_to_multiple: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let mut builder = TorchBuilder(Builder(samples.py()));
    settings(pad, pad_to_multiple)?.run_with(&mut builder, &nodes(samples)?)
}

/// Validates the types of `pad` and `pad_to_multiple`, so that a `Loader` can fail when it is
/// built.
#[pyfunction]
pub(crate) fn check_padding(
    pad: Option<Object<'_>>,
    pad_to_multiple: Option<Object<'_>>,
) -> Result<()> {
    settings(pad, pad_to_multiple).map(drop)
}

fn settings(pad: Option<Object<'_>>, pad_to_multiple: Option<Object<'_>>) -> Result<Collate> {
    let mut collate = pad.map_or_else(|| Ok(Collate::new()), |pad| padding(&pad))?;
    if let Some(multiple) = optional("pad_to_multiple", pad_to_multiple)? {
        collate = collate.pad_to_multiple(multiple);
    }
    Ok(collate)
}

/// Splits a batch into a list of its samples, without their padding. This undoes `collate`.
///
/// The samples' arrays are views of the batch's arrays. Numbers come back as NumPy scalars, and
/// lists of numbers as arrays.
#[pyfunction]
pub(crate) fn uncollate(batch: Object<'_>) -> Result<Vec<Object<'_>>> {
    structure::uncollate(&mut Builder(batch.py()), &Node(batch))
}

fn nodes<'py>(samples: &Object<'py>) -> PyResult<Vec<Node<'py>>> {
    // Strings and mappings are iterable, but their characters or keys are never the intended
    // samples.
    let is_one_sample = samples.is_instance_of::<PyString>()
        || samples.is_instance_of::<PyBytes>()
        || (!samples.is_instance_of::<PyList>() && samples.cast::<PyMapping>().is_ok());
    if is_one_sample {
        let found = samples.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "samples must be a list of samples, not {found}"
        )));
    }
    Ok(items(samples, MAX_BATCH_SIZE + 1)?.into_iter().map(Node).collect())
}

fn padding(pad: &Object<'_>) -> PyResult<Collate> {
    let Ok(paths) = pad.cast::<PyMapping>() else {
        return Ok(Collate::new().pad_all(read::<Number>("pad", pad)?));
    };
    paths.items()?.iter().try_fold(Collate::new(), |collate, item| {
        let (path, value): (Object<'_>, Object<'_>) = item.extract()?;
        // An integer key is the index of a field in a tuple.
        let path = if path.is_exact_instance_of::<PyInt>() {
            path.to_string()
        } else {
            read("a path in pad", &path)?
        };
        let value = read::<Number>(&format!("pad[{path:?}]"), &value)?;
        Ok(collate.pad(path, value))
    })
}

impl Argument for Number {
    const EXPECTED: &str = "a number";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        scalar(value).map(|it| it.number).ok_or_else(|| PyTypeError::new_err(()))
    }
}

impl Sample for Node<'_> {
    #[inline(always)]
    fn scalar(&self) -> Option<Scalar> {
        scalar(&self.0)
    }

    fn fallback_container(reference: &Container, nodes: &[Self]) -> Result<Option<Container>> {
        static AGREE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (Container::Custom(custom), [Node(first), ..]) = (reference, nodes) else {
            return Ok(None);
        };
        let (py, all) = (first.py(), nodes.iter().map(|Node(it)| it));
        let agree = AGREE.import(py, CONTAINERS, "attributes_agree")?;
        Ok((!agree.call1((PyList::new(py, all)?,))?.is_truthy()?).then(|| custom.plain(py)))
    }
}

#[inline(always)]
fn scalar(object: &Object<'_>) -> Option<Scalar> {
    let number = if object.is_exact_instance_of::<PyInt>() {
        integer(object)
    } else if let Ok(float) = object.cast_exact::<PyFloat>() {
        Number::Float(float.value())
    } else if object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyDict>()
        || object.is_exact_instance_of::<PyList>()
        || object.is_exact_instance_of::<PyUntypedArray>()
    {
        return None;
    } else {
        return scalar_slow_path(object);
    };
    Some(Scalar { number, dtype: None })
}

/// The slow path of [`scalar`], for booleans, complex numbers, NumPy scalars, and subclasses such
/// as `IntEnum`.
fn scalar_slow_path(object: &Object<'_>) -> Option<Scalar> {
    let dtype = scalar_dtype(object);
    let number = match dtype {
        _ if object.is_instance_of::<PyBool>() || dtype == Some(DType::Bool) => {
            Number::Bool(object.is_truthy().ok()?)
        }
        _ if object.is_instance_of::<PyComplex>() || dtype == Some(DType::C64) => {
            let part = |name| object.getattr(name).ok()?.extract().ok();
            Number::Complex(Complex64::new(part("real")?, part("imag")?))
        }
        Some(DType::F16 | DType::F32 | DType::F64) => Number::Float(object.extract().ok()?),
        Some(_) => integer(object),
        None if object.is_instance_of::<PyInt>() => integer(object),
        None => Number::Float(object.cast::<PyFloat>().ok()?.value()),
    };
    Some(Scalar { number, dtype })
}

#[inline(always)]
fn integer(object: &Object<'_>) -> Number {
    let narrow = object.extract().map(Number::Int);
    narrow.unwrap_or_else(|_| object.extract().map_or(Number::Huge, Number::Uint))
}
