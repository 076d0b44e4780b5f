//! Converts between NumPy arrays and `ndarray` arrays of a known element type.

use dataprep::ndarray::ArrayD;
use numpy::{
    Element, IntoPyArray, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{Object, brief_repr};
use crate::foreign::{as_numpy, is_foreign_array};

pub(crate) type Untyped<'py> = Bound<'py, PyUntypedArray>;

/// The largest rank that the `numpy` crate supports. It panics on arrays with more axes.
pub(crate) const MAX_AXES: usize = 32;

pub(crate) fn numpy(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("numpy")
}

/// Moves `array` into a NumPy array. It returns `None` for shapes that NumPy rejects, on which the
/// `numpy` crate would crash: too many axes, or a byte size that overflows, even if one axis is 0.
pub(crate) fn to_numpy<T: Element>(py: Python<'_>, array: ArrayD<T>) -> Option<Object<'_>> {
    let bytes =
        array.shape().iter().fold(size_of::<T>(), |bytes, &len| bytes.saturating_mul(len.max(1)));
    (array.ndim() <= MAX_AXES && isize::try_from(bytes).is_ok())
        .then(|| array.into_pyarray(py).into_any())
}

/// Converts `value` to a NumPy array that is aligned and in native byte order, copying only if
/// needed.
pub(crate) fn native<'py>(name: &str, value: &Object<'py>) -> PyResult<Untyped<'py>> {
    // NumPy could convert a Pillow image too, but its numbers may be palette indices or in another
    // color space, so only real arrays are accepted.
    if !value.is_instance_of::<PyUntypedArray>() && !is_foreign_array(value)? {
        let found = value.get_type().name()?;
        return Err(PyTypeError::new_err(format!("{name} must be an array, not {found}")));
    }
    let array = as_numpy(value.clone()).map_err(|cause| match cause.value(value.py()) {
        reason if reason.is_instance_of::<PyTypeError>() => {
            PyTypeError::new_err(format!("cannot read {name}: {reason}"))
        }
        _ => cause,
    })?;
    if array.ndim() > MAX_AXES {
        return Err(PyValueError::new_err(format!("{name} has more than {MAX_AXES} axes")));
    }
    let dtype = array.dtype();
    let whole_steps =
        array.strides().iter().all(|it| it.unsigned_abs().is_multiple_of(dtype.itemsize()));
    if array.is_aligned() && whole_steps && dtype.is_native_byteorder() != Some(false) {
        return Ok(array);
    }
    Ok(array.call_method1("astype", (dtype.call_method1("newbyteorder", ("=",))?,))?.cast_into()?)
}

/// Converts a list or any library's array to a NumPy array. Unlike `np.asarray`, it neither drops a
/// masked array's mask nor reads Paddle's `bfloat16` as integers: both are a `TypeError`.
pub(crate) fn to_array<'py>(name: &str, values: &Object<'py>) -> PyResult<Untyped<'py>> {
    if is_foreign_array(values)? {
        return native(name, values);
    }
    let array = numpy(values.py())?.call_method1("asarray", (values,)).map_err(|cause| {
        let found = brief_repr(values);
        PyValueError::new_err(format!("{name} must be a flat list or array, not {found} ({cause})"))
    });
    Ok(array?.cast_into()?)
}

/// Borrows the elements of an array that [`native`] returned, or returns `None` if they are not
/// `T`.
pub(crate) fn typed<'py, T: Element>(
    array: &Untyped<'py>,
) -> PyResult<Option<PyReadonlyArrayDyn<'py, T>>> {
    Ok(array.cast::<PyArrayDyn<T>>().ok().map(PyArrayMethods::try_readonly).transpose()?)
}

pub(crate) fn wrong_dtype(
    name: &str,
    expected: impl std::fmt::Display,
    array: &Untyped<'_>,
) -> PyErr {
    PyTypeError::new_err(format!("{name} must hold {expected}, not {}", array.dtype()))
}

/// Borrows the elements of any library's array. It is a `TypeError` if they are not of type `T`.
pub(crate) fn elements<'py, T: Element>(
    name: &str,
    value: &Object<'py>,
) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
    let array = native(name, value)?;
    typed(&array)?.ok_or_else(|| wrong_dtype(name, T::get_dtype(value.py()), &array))
}
