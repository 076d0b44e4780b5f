//! Converts between the library's [`Tensor`] and NumPy arrays, for element types known only at run
//! time.

use std::ffi::c_int;

use dataprep::half::f16;
use dataprep::structure::{self, DType, Tensor};
use numpy::npyffi::NPY_TYPES;
use numpy::{Complex32, Complex64, PyArrayDescr, PyArrayDescrMethods, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

use crate::arguments::Object;
use crate::arrays::{Untyped, to_numpy, typed};

/// A read-only borrow of a NumPy array, with its element type erased.
pub(crate) trait BorrowedArray {
    fn tensor(&self) -> Tensor<'_>;
}

impl<T: structure::Element + numpy::Element> BorrowedArray for PyReadonlyArrayDyn<'_, T> {
    fn tensor(&self) -> Tensor<'_> {
        self.as_array().into()
    }
}

macro_rules! shared_element_types {
    ($($variant:ident($type:ty) $kind:literal,)*) => {
        /// Returns the [`DType`] of a built-in NumPy dtype in either byte order, if there is one.
        pub(crate) fn dtype_of(dtype: &Bound<'_, PyArrayDescr>) -> Option<DType> {
            if dtype.num() > NPY_TYPES::NPY_HALF as c_int {
                return None;
            }
            match (dtype.kind(), dtype.itemsize()) {
                $(($kind, size) if size == size_of::<$type>() => Some(DType::$variant),)*
                _ => None,
            }
        }

        /// Borrows an array that [`native`](crate::arrays::native) returned, or returns `None` if a
        /// [`Tensor`] cannot hold its element type.
        pub(crate) fn borrow_array<'py>(
            array: &Untyped<'py>,
        ) -> PyResult<Option<Box<dyn BorrowedArray + 'py>>> {
            $(if let Some(array) = typed::<$type>(array)? {
                return Ok(Some(Box::new(array)));
            })*
            Ok(None)
        }

        /// Moves a tensor into a NumPy array. An owned tensor is not copied.
        pub(crate) fn into_numpy<'py>(
            py: Python<'py>,
            tensor: Tensor<'_>,
        ) -> PyResult<Object<'py>> {
            let (dtype, shape) = (tensor.dtype(), tensor.shape().to_vec());
            let array = match tensor {
                $(Tensor::$variant(array) => to_numpy(py, array.into_owned()),)*
                _ => None,
            };
            array.ok_or_else(|| {
                PyValueError::new_err(format!("NumPy cannot hold {dtype} of shape {shape:?}"))
            })
        }
    };
}

shared_element_types! {
    Bool(bool) b'b',
    U8(u8) b'u',
    I8(i8) b'i',
    U16(u16) b'u',
    I16(i16) b'i',
    U32(u32) b'u',
    I32(i32) b'i',
    U64(u64) b'u',
    I64(i64) b'i',
    F16(f16) b'f',
    F32(f32) b'f',
    F64(f64) b'f',
    C64(Complex32) b'c',
    C128(Complex64) b'c',
}

/// Returns the [`DType`] of a NumPy scalar, or `None` for any other object.
pub(crate) fn scalar_dtype(object: &Object<'_>) -> Option<DType> {
    static GENERIC: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    if !object.get_type().is_subclass(GENERIC.import(py, "numpy", "generic").ok()?).ok()? {
        return None;
    }
    dtype_of(object.getattr(intern!(py, "dtype")).ok()?.cast().ok()?)
}
