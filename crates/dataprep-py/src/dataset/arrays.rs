//! Lets a NumPy array serve as the images of a data set, for `ImageDataset.from_arrays`.

use std::panic::AssertUnwindSafe;

use dataprep::dataset::ImageArray;
use dataprep::ndarray::{ArrayView4, Axis};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::Object;
use crate::arrays::{elements, numpy};

/// A NumPy array of images that worker threads read in place, without the GIL.
#[derive(Debug)]
pub(super) struct BorrowedImages {
    /// The `'static` lifetime is not real: the view is valid only while `_owner` lives, so it is
    /// only ever lent out for the lifetime of `self`.
    view: ArrayView4<'static, u8>,
    _owner: AssertUnwindSafe<Py<PyAny>>,
}

impl BorrowedImages {
    pub(super) fn new(images: &Object<'_>) -> PyResult<Self> {
        let given = elements::<u8>("images", images)?;
        // A non-contiguous array is copied once here, rather than sample by sample in every epoch.
        let contiguous =
            numpy(images.py())?.call_method1("ascontiguousarray", (given.as_any(),))?;
        let array = elements::<u8>("images", &contiguous)?;
        let mut view = array.as_array();
        if view.ndim() == 3 {
            view.insert_axis_inplace(Axis(3));
        }
        let view: ArrayView4<'_, u8> = view.into_dimensionality().map_err(|_| {
            PyValueError::new_err(format!(
                "images must be (samples, height, width, channels) or (samples, height, width), \
                 not {:?}",
                given.as_array().shape()
            ))
        })?;
        #[expect(unsafe_code, reason = "a copy of a large or mapped array may not fit in memory")]
        // SAFETY: NumPy neither frees nor moves the memory of an array that has a reference, which
        // `_owner` is. As with every array that is read without the GIL, the caller must not write
        // to it meanwhile.
        let view = unsafe { view.raw_view().deref_into_view() };
        Ok(Self { view, _owner: AssertUnwindSafe(array.as_any().clone().unbind()) })
    }
}

impl ImageArray for BorrowedImages {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view.view()
    }
}
