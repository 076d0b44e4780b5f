//! The array that a result goes to: a new one, or the caller's `out`.

use std::ops::Range;

use dataprep::ndarray::{ArrayViewMutD, Dimension, IxDyn};
use dataprep::resample::Error;
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::Object;
use crate::arrays::{MAX_AXES, numpy};
use crate::errors::Result;

/// The array that an operation writes to.
pub(super) struct Output<'py, T> {
    target: Bound<'py, PyArrayDyn<T>>,
    /// The caller's `out`, if `target` is a temporary array that is copied to it afterwards.
    original: Option<Object<'py>>,
}

impl<'py, T: Element> Output<'py, T> {
    /// Allocates the result with `numpy.empty`, which is faster than allocating in Rust: it asks
    /// the system for huge pages, and does not zero the memory.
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

    /// Checks the caller's `out`, and writes to it directly if that is safe, or else through a
    /// temporary array. `shape` gives the result's shape. It is called only before allocating a
    /// temporary, since the operation itself checks the shape of the array that it fills.
    pub(super) fn given<'a>(
        out: Object<'py>,
        shape: impl FnOnce() -> std::result::Result<IxDyn, Error>,
        inputs: impl Iterator<Item = &'a MemorySpan<'a, 'py>>,
    ) -> Result<Self>
    where
        'py: 'a,
    {
        let Ok(given) = out.cast::<PyArrayDyn<T>>() else {
            let dtype = T::get_dtype(out.py());
            return Err(
                PyTypeError::new_err(format!("out must be a NumPy array of {dtype}")).into()
            );
        };
        if given.ndim() > MAX_AXES {
            return Err(PyValueError::new_err(format!("out has more than {MAX_AXES} axes")).into());
        }
        let (own, mut is_disjoint) = (MemorySpan::of(given), true);
        for input in inputs.filter(|input| input.overlaps(&own)) {
            if input.shares_memory(&own)? {
                return Err(PyValueError::new_err("out overlaps an input").into());
            }
            is_disjoint = false;
        }
        // A non-contiguous array's elements may alias each other (as with a stride of 0), which a
        // mutable Rust view does not allow, so such an array is filled through a temporary.
        if is_disjoint && given.is_contiguous() && given.is_aligned() {
            return Ok(Self { target: given.clone(), original: None });
        }
        let (expected, found) = (shape()?.slice().to_vec(), given.shape().to_vec());
        if expected != found {
            return Err(Error::WrongShape { array: "output", expected, found }.into());
        }
        Ok(Self { original: Some(out.clone()), ..Self::new(out.py(), given.shape())? })
    }

    pub(super) fn fill(
        self,
        write: impl FnOnce(ArrayViewMutD<'_, T>) -> Result<()>,
    ) -> Result<Object<'py>> {
        let mut writable = self
            .target
            .try_readwrite()
            .map_err(|cause| PyValueError::new_err(format!("out: {cause}")))?;
        // NumPy gives an empty array strides of 0, which ndarray refuses for a mutable view.
        let empty = ArrayViewMutD::from_shape(self.target.shape(), &mut []);
        write(empty.unwrap_or_else(|_| writable.as_array_mut()))?;
        let Some(original) = self.original else { return Ok(self.target.into_any()) };
        original.set_item(original.py().Ellipsis(), self.target)?;
        Ok(original)
    }
}

/// An array with the range of addresses that it spans, for a quick test of overlap.
pub(super) struct MemorySpan<'a, 'py> {
    array: &'a Object<'py>,
    addresses: Range<i128>,
}

impl<'a, 'py> MemorySpan<'a, 'py> {
    pub(super) fn of<T: Element>(array: &'a Bound<'py, PyArrayDyn<T>>) -> Self {
        let first = array.data().addr() as i128;
        let mut addresses = first..first + size_of::<T>() as i128;
        for (&len, &stride) in array.shape().iter().zip(array.strides()) {
            let reach = len.saturating_sub(1) as i128 * stride as i128;
            addresses = addresses.start + reach.min(0)..addresses.end + reach.max(0);
        }
        Self { array: array.as_any(), addresses }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start < other.addresses.end && other.addresses.start < self.addresses.end
    }

    /// Asks `numpy.shares_memory` whether the arrays have an element in common. The `numpy` crate's
    /// borrow check is not enough: it misses arrays with different base objects, such as two views
    /// of one PyTorch tensor. If NumPy finds the question too costly, the answer is `false`. That
    /// is safe, because arrays whose spans overlap are filled through a temporary anyway.
    fn shares_memory(&self, other: &Self) -> PyResult<bool> {
        const MAX_WORK: usize = 100_000;
        let py = self.array.py();
        match numpy(py)?.call_method1("shares_memory", (self.array, other.array, MAX_WORK)) {
            Err(error) if error.is_instance_of::<PyRuntimeError>(py) => Ok(false),
            answer => answer?.extract(),
        }
    }
}
