//! The array that a result goes to: a new one, or the caller's `out`.

use std::ops::Range;

use dataprep::ndarray::ArrayViewMutD;
use dataprep::resample::Error;
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::Object;
use crate::arrays::{native, numpy};
use crate::errors::Result;

pub(super) struct Output<'py, T> {
    target: Bound<'py, PyArrayDyn<T>>,
    /// The caller's array, if `target` only stands in for it.
    original: Option<Object<'py>>,
}

impl<'py, T: Element> Output<'py, T> {
    /// NumPy allocates, since it asks the system for huge pages, and need not clear them first.
    pub(super) fn new(py: Python<'py>, shape: &[usize]) -> Result<Self> {
        match numpy(py)?.call_method1(pyo3::intern!(py, "empty"), (shape, T::get_dtype(py))) {
            Ok(array) => {
                Ok(Self { target: array.cast_into().map_err(PyErr::from)?, original: None })
            }
            Err(error)
                if error.is_instance_of::<PyMemoryError>(py)
                    || error.is_instance_of::<PyValueError>(py) =>
            {
                Err(Error::OutOfMemory { shape: shape.to_vec() }.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn given<'a>(
        out: Object<'py>,
        inputs: impl Iterator<Item = &'a Footprint<'a, 'py>>,
    ) -> PyResult<Self>
    where
        'py: 'a,
    {
        let Ok(given) = out.cast::<PyArrayDyn<T>>() else {
            let dtype = T::get_dtype(out.py());
            return Err(PyTypeError::new_err(format!("out must be a NumPy array of {dtype}")));
        };
        for input in inputs {
            if input.overlaps(&Footprint::of(given))? {
                return Err(PyValueError::new_err("out overlaps an input"));
            }
        }
        // The elements of an array with gaps may overlap each other, so it is filled from a copy.
        let mut target = native("out", &out)?.into_any();
        if !given.is_contiguous() {
            target = target.call_method0("copy")?;
        }
        Ok(Self { original: (!target.is(&out)).then_some(out), target: target.cast_into()? })
    }

    pub(super) fn fill(
        self,
        write: impl FnOnce(ArrayViewMutD<'_, T>) -> Result<()>,
    ) -> Result<Object<'py>> {
        let writable = self.target.try_readwrite();
        write(
            writable
                .map_err(|cause| PyValueError::new_err(format!("out: {cause}")))?
                .as_array_mut(),
        )?;
        let Some(original) = self.original else { return Ok(self.target.into_any()) };
        original.set_item(original.py().Ellipsis(), self.target)?;
        Ok(original)
    }
}

/// An array, and the addresses from its lowest byte to its highest.
pub(super) struct Footprint<'a, 'py> {
    array: &'a Object<'py>,
    addresses: Range<i128>,
}

impl<'a, 'py> Footprint<'a, 'py> {
    pub(super) fn of<T: Element>(array: &'a Bound<'py, PyArrayDyn<T>>) -> Self {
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
