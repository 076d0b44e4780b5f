//! NumPy arrays in and out.

use std::ops::Range;

use dataprep::ndarray::{ArrayD, ArrayViewMutD};
use numpy::{
    Element, IntoPyArray, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::Object;
use crate::errors::Result;

pub(crate) type Untyped<'py> = Bound<'py, PyUntypedArray>;

/// More would make the `numpy` crate panic.
const MAX_AXES: usize = 32;

pub(crate) fn numpy(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("numpy")
}

/// Whether it is another library's tensor.
pub(crate) fn is_foreign_array(value: &Object<'_>) -> PyResult<bool> {
    value.get_type().hasattr(pyo3::intern!(value.py(), "__dlpack__"))
}

/// `None` for the shapes that NumPy refuses, on which the `numpy` crate would crash. Even an empty
/// array's other axes must not overflow.
pub(crate) fn to_numpy<T: Element>(py: Python<'_>, array: ArrayD<T>) -> Option<Object<'_>> {
    let bytes =
        array.shape().iter().fold(size_of::<T>(), |bytes, &len| bytes.saturating_mul(len.max(1)));
    (array.ndim() <= MAX_AXES && isize::try_from(bytes).is_ok())
        .then(|| array.into_pyarray(py).into_any())
}

/// `value` as an array that is aligned and in this machine's byte order, copied only if it is not.
pub(crate) fn native<'py>(name: &str, value: &Object<'py>) -> PyResult<Untyped<'py>> {
    let array = match value.cast::<PyUntypedArray>() {
        Ok(array) => array.clone(),
        Err(_) if is_foreign_array(value)? => {
            numpy(value.py())?.call_method1("asarray", (value,))?.cast_into()?
        }
        // A Pillow image would convert too, but its numbers may be a palette's or another colour's.
        Err(_) => {
            return Err(PyTypeError::new_err(format!(
                "{name} must be an array, not {}",
                value.get_type().name()?
            )));
        }
    };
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

/// A [`native`] array's elements, if they are of type `T`.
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

/// `value`'s elements, which must be of type `T`.
pub(crate) fn elements<'py, T: Element>(
    name: &str,
    value: &Object<'py>,
) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
    let array = native(name, value)?;
    typed(&array)?.ok_or_else(|| wrong_dtype(name, T::get_dtype(value.py()), &array))
}

type Computed<T> = std::result::Result<T, dataprep::resample::Error>;

/// Runs an operation on `inputs` without the interpreter's lock: `run_into` on `out` if that is
/// given, and otherwise `run`.
pub(crate) fn compute<'py, T: Element>(
    py: Python<'py>,
    inputs: &[Footprint<'_, 'py>],
    out: Option<Object<'py>>,
    run: impl FnOnce() -> Computed<ArrayD<T>> + Send,
    run_into: impl FnOnce(ArrayViewMutD<'_, T>) -> Computed<()> + Send,
) -> Result<Object<'py>> {
    let Some(out) = out else {
        let result = py.detach(run)?;
        let shape = result.shape().to_vec();
        return Ok(to_numpy(py, result).ok_or(dataprep::resample::Error::OutOfMemory { shape })?);
    };
    let given = out.cast::<PyArrayDyn<T>>().map_err(|_| {
        PyTypeError::new_err(format!("out must be a NumPy array of {}", T::get_dtype(py)))
    })?;
    for input in inputs {
        if input.overlaps(&Footprint::of(given))? {
            return Err(PyValueError::new_err("out overlaps an input").into());
        }
    }

    // The elements of any other array may overlap each other, so it is filled from a copy.
    let mut target = native("out", &out)?.into_any();
    if !given.is_contiguous() {
        target = target.call_method0("copy")?;
    }
    let writable = target.cast::<PyArrayDyn<T>>().map_err(PyErr::from)?.try_readwrite();
    let mut writable = writable.map_err(|cause| PyValueError::new_err(format!("out: {cause}")))?;
    let view = writable.as_array_mut();
    py.detach(|| run_into(view))?;
    if !target.is(&out) {
        out.set_item(py.Ellipsis(), &target)?;
    }
    Ok(out)
}

/// An array, and the addresses from its lowest byte to its highest.
pub(crate) struct Footprint<'a, 'py> {
    array: &'a Object<'py>,
    addresses: Range<i128>,
}

impl<'a, 'py> Footprint<'a, 'py> {
    pub(crate) fn of<T: Element>(array: &'a Bound<'py, PyArrayDyn<T>>) -> Self {
        let first = array.data().addr() as i128;
        let mut addresses = first..first + size_of::<T>() as i128;
        for (&len, &stride) in array.shape().iter().zip(array.strides()) {
            let reach = len.saturating_sub(1) as i128 * stride as i128;
            addresses = addresses.start + reach.min(0)..addresses.end + reach.max(0);
        }
        Self { array: array.as_any(), addresses }
    }

    /// The `numpy` crate's own check misses arrays that share memory but not a base, as views of
    /// one PyTorch tensor do.
    fn overlaps(&self, other: &Self) -> PyResult<bool> {
        if self.addresses.end <= other.addresses.start
            || other.addresses.end <= self.addresses.start
        {
            return Ok(false);
        }
        numpy(self.array.py())?.call_method1("shares_memory", (self.array, other.array))?.extract()
    }
}
