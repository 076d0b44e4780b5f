//! Converts arguments that have an entry for each sample, from lists or arrays of any suitable
//! dtype.

use dataprep::{Size, sampling};
use numpy::{
    Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString};

use crate::arguments::{Argument, Object, brief_repr, read};
use crate::arrays::{Untyped, numpy, to_array, wrong_dtype};
use crate::errors::Exception;

/// Copies `values` to a new 1-d array for a sampler to keep, so that later changes to the caller's
/// array affect neither the sampler nor its pickles.
#[pyfunction]
pub(crate) fn copy_sequence<'py>(name: &str, values: Object<'py>) -> PyResult<Untyped<'py>> {
    let py = values.py();
    let refusal = || format!("{name} must be a flat list or array, not {}", brief_repr(&values));
    let array = to_array(name, &values)?;
    match array.shape() {
        [] => Err(PyTypeError::new_err(refusal())),
        [_] if may_have_changed(&values, &array)? => {
            Ok(numpy(py)?.call_method1("array", (values, "object"))?.cast_into()?)
        }
        [_] => Ok(array.call_method0("copy")?.cast_into()?),
        _ => {
            let shape = array.getattr("shape")?;
            Err(PyValueError::new_err(format!("{name} must be flat, not of shape {shape}")))
        }
    }
}

/// Whether NumPy may have altered some of `values` when it converted them to the dtype of `array`.
fn may_have_changed(values: &Object<'_>, array: &Untyped<'_>) -> PyResult<bool> {
    const FIRST_INEXACT_INTEGER: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    Ok(match array.dtype().kind() {
        // One string in a list turns every entry into a string, so an error could not name the
        // culprit.
        b'S' | b'U' => true,
        // Integers become floats, and large ones are rounded, if the list also has a float or if
        // neither `int64` nor `uint64` holds them all.
        b'f' if !values.hasattr("__array__")? => {
            let is_large = |it: &f64| it.is_finite() && it.abs() >= FIRST_INEXACT_INTEGER;
            cast::<f64>(array)?.as_slice()?.iter().any(is_large)
                && values.try_iter()?.flatten().any(|it| !it.is_instance_of::<PyFloat>())
        }
        _ => false,
    })
}

/// Casts an array that [`copy_sequence`] returned to `T`, by NumPy's casting rules.
pub(super) fn cast<'py, T: Element>(array: &Untyped<'py>) -> PyResult<PyReadonlyArray1<'py, T>> {
    let py = array.py();
    let cast = numpy(py)?.call_method1("ascontiguousarray", (array, T::get_dtype(py)))?;
    Ok(cast.cast::<PyArray1<T>>()?.try_readonly()?)
}

/// Allocates an empty vector with capacity for `len` entries, or raises `MemoryError`.
pub(super) fn try_with_capacity<T>(len: usize) -> PyResult<Vec<T>> {
    let (mut entries, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    entries
        .try_reserve_exact(len)
        .map_err(|_| Exception::from(sampling::Error::OutOfMemory { bytes }))?;
    Ok(entries)
}

pub(super) fn copied<T: Element + Copy, U>(
    array: &PyReadonlyArray1<'_, T>,
    convert: impl Fn(T) -> U,
) -> PyResult<Vec<U>> {
    let mut entries = try_with_capacity(array.len())?;
    entries.extend(array.as_slice()?.iter().copied().map(convert));
    Ok(entries)
}

pub(super) fn numbers<'py>(
    name: &str,
    array: &Untyped<'py>,
) -> PyResult<PyReadonlyArray1<'py, f64>> {
    match array.dtype().kind() {
        b'b' | b'i' | b'u' | b'f' => cast(array),
        b'O' => Ok(PyArray1::from_vec(array.py(), each(name, array)?).try_readonly()?),
        _ => Err(wrong_dtype(name, "numbers", array)),
    }
}

/// Converts an array to non-negative integers. Floats are accepted if they have no fraction, since
/// `np.loadtxt` returns floats by default.
pub(super) fn whole_numbers(name: &str, array: &Untyped<'_>) -> PyResult<Vec<usize>> {
    let refuse = |index: usize| {
        let value = array.call_method1("item", (index,))?;
        Err(PyValueError::new_err(format!(
            "{name}[{index}] must be {}, not {value}",
            NonNegative::EXPECTED
        )))
    };
    match array.dtype().kind() {
        b'f' => {
            let is_whole = |it: &f64| it.fract() == 0.0 && (0.0..isize::MAX as f64).contains(it);
            match cast::<f64>(array)?.as_slice()?.iter().position(|it| !is_whole(it)) {
                Some(index) => refuse(index),
                None => copied(&cast(array)?, |it| it),
            }
        }
        // Casting to `isize` wraps unsigned values of 2**63 and up to negatives, so one test
        // rejects both.
        b'i' | b'u' => {
            let signed = cast::<isize>(array)?;
            match signed.as_slice()?.iter().position(|&it| it < 0) {
                Some(index) => refuse(index),
                None => copied(&signed, |it| it as usize),
            }
        }
        b'O' => Ok(each(name, array)?.into_iter().map(|NonNegative(it)| it).collect()),
        _ => Err(wrong_dtype(name, "whole numbers", array)),
    }
}

/// Converts the items of any iterable one by one. An error names the index of the bad item.
pub(super) fn each<T: Argument>(name: &str, values: &Object<'_>) -> PyResult<Vec<T>> {
    let items = values.try_iter().ok().filter(|_| !values.is_instance_of::<PyString>());
    let not_a_list =
        || PyTypeError::new_err(format!("{name} must be a list, not {}", brief_repr(values)));
    let item = |(index, item): (usize, PyResult<Object<'_>>)| {
        let item = item?;
        T::extract(&item).or_else(|_| read(&format!("{name}[{index}]"), &item))
    };
    items.ok_or_else(not_a_list)?.enumerate().map(item).collect()
}

/// A non-negative integer that fits in both Python's `len` and NumPy's `int64`.
pub(super) struct NonNegative(pub(super) usize);

impl Argument for NonNegative {
    const EXPECTED: &str = "a whole number from 0 to 2**63 - 1";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        Ok(Self(value.extract::<isize>()?.try_into()?))
    }
}

/// A size that is given in PaddleOCR's order, `[width, height]`.
pub(super) struct WidthFirst(pub(super) Size);

impl Argument for WidthFirst {
    const EXPECTED: &str = "[width, height] or one number for both";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        <Size as Argument>::extract(value)
            .map(|it| Self(Size { height: it.width, width: it.height }))
    }
}
