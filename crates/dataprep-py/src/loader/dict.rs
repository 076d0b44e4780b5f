//! Converts a loaded batch to the dict that Python's `Loader` yields.

use dataprep::dataset::LabelColumn;
use dataprep::half::f16;
use dataprep::loader::{AnyPixel, Batch, Images, Pixel};
use dataprep::structure::{DType, Tree};
use numpy::{PyArray4, ToPyArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::Object;
use crate::dataset::labels;
use crate::nodes::padded_type;
use crate::tensors::into_numpy;

/// The fields that a source contributes to a batch, such as its labels.
pub(super) trait Columns: Send + Sync + 'static {
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()>;
}

impl Columns for LabelColumn {
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        labels::of_batch(dict.py(), self)?.map_or(Ok(()), |labels| dict.set_item("label", labels))
    }
}

impl Columns for Py<PyDict> {
    /// Moves the fields into `dict`. If they stayed here too, the batch's pixel buffer would keep
    /// them alive.
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        let columns = self.bind(dict.py());
        dict.update(columns.as_mapping())?;
        columns.clear();
        Ok(())
    }
}

/// The NumPy `base` object that owns a batch's pixels. When the last view of them is dropped, their
/// buffer returns to the loader for reuse.
#[pyclass(frozen)]
struct BatchMemory(#[expect(dead_code, reason = "it is only kept alive")] Images);

pub(super) fn to_dict(
    py: Python<'_>,
    batch: Batch<AnyPixel, impl Columns>,
) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    // A placeholder makes "image" the first key. Its value is set last, since that consumes the
    // batch.
    if batch.has_images() {
        dict.set_item("image", py.None())?;
    }
    batch.labels().add_to(&dict)?;
    if let Some(texts) = batch.texts() {
        dict.set_item("label", texts)?;
    }
    if let Some(shares) = batch.mixed_labels() {
        dict.set_item("label", shares.to_pyarray(py))?;
    }
    for (name, field) in py.detach(|| batch.targets()) {
        dict.set_item(name, tree_into_numpy(py, field)?)?;
    }
    for (name, field) in batch.fields() {
        if dict.contains(name)? {
            return Err(PyValueError::new_err(format!(
                "the data has a field {name:?}, which the loader also adds: rename the data's field"
            )));
        }
        dict.set_item(name, into_numpy(py, field)?)?;
    }

    let is_list = batch.has_list_of_views();
    let views = batch.into_views().into_iter().map(|images| match images.tensor().dtype() {
        DType::U8 => wrap_pixels::<u8>(py, images),
        DType::F16 => wrap_pixels::<f16>(py, images),
        _ => wrap_pixels::<f32>(py, images),
    });
    match &views.collect::<PyResult<Vec<_>>>()?[..] {
        [] => {}
        [image] if !is_list => dict.set_item("image", image)?,
        views => dict.set_item("image", views)?,
    }
    Ok(dict)
}

/// Converts a field that is an array or a `Padded` pair of arrays.
fn tree_into_numpy(py: Python<'_>, field: Tree) -> PyResult<Object<'_>> {
    match field {
        Tree::Array(array) => into_numpy(py, array),
        Tree::Padded(padded) => padded_type(py)?
            .call1((tree_into_numpy(py, padded.data)?, tree_into_numpy(py, padded.shapes)?)),
        _ => Err(PyTypeError::new_err("the field is of an unknown kind")),
    }
}

/// Wraps a batch's pixels in a NumPy array without copying them.
fn wrap_pixels<T: Pixel + numpy::Element>(
    py: Python<'_>,
    mut images: Images,
) -> PyResult<Object<'_>> {
    let pixels = images.view_mut::<T>().map(|mut pixels| pixels.raw_view_mut());
    let pixels = pixels.ok_or_else(|| PyTypeError::new_err("the pixels are of an unknown type"))?;
    let owner = Bound::new(py, BatchMemory(images))?.into_any();
    #[expect(unsafe_code, reason = "NumPy borrows a buffer that the loader will reuse")]
    // SAFETY: the pixels are on the heap, so moving `images` has not moved them. `owner` keeps
    // them until NumPy drops it with the last view, and gives no other way to them.
    let array = unsafe { PyArray4::borrow_from_array(&pixels.deref_into_view_mut(), owner) };
    Ok(array.into_any())
}
