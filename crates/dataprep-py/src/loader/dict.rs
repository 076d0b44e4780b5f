//! A batch as Python gets it.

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
use crate::tensors::give;

/// What a source adds to a batch.
pub(super) trait Columns: Send + Sync + 'static {
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()>;
}

impl Columns for LabelColumn {
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        labels::of_batch(dict.py(), self)?.map_or(Ok(()), |labels| dict.set_item("label", labels))
    }
}

impl Columns for Py<PyDict> {
    /// They are moved, or the pixels would keep them alive.
    fn add_to(&self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        let columns = self.bind(dict.py());
        dict.update(columns.as_mapping())?;
        columns.clear();
        Ok(())
    }
}

/// The base object of a batch's pixels. Their memory goes back to the loader with the last view.
#[pyclass(frozen)]
struct BatchMemory(#[expect(dead_code, reason = "it is only kept alive")] Images);

pub(super) fn to_dict(
    py: Python<'_>,
    batch: Batch<AnyPixel, impl Columns>,
) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    // It comes first, though it can only be made last.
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
        dict.set_item(name, give_tree(py, field)?)?;
    }
    for (name, field) in batch.fields() {
        if dict.contains(name)? {
            return Err(PyValueError::new_err(format!(
                "the data has a field {name:?}, and so has the loader: rename the data's"
            )));
        }
        dict.set_item(name, give(py, field)?)?;
    }

    let is_list = batch.has_list_of_views();
    let views = batch.into_views().into_iter().map(|images| match images.tensor().dtype() {
        DType::U8 => lend::<u8>(py, images),
        DType::F16 => lend::<f16>(py, images),
        _ => lend::<f32>(py, images),
    });
    match &views.collect::<PyResult<Vec<_>>>()?[..] {
        [] => {}
        [image] if !is_list => dict.set_item("image", image)?,
        views => dict.set_item("image", views)?,
    }
    Ok(dict)
}

/// An array, or a `Padded` of two.
fn give_tree(py: Python<'_>, field: Tree) -> PyResult<Object<'_>> {
    match field {
        Tree::Array(array) => give(py, array),
        Tree::Padded(padded) => {
            padded_type(py)?.call1((give_tree(py, padded.data)?, give_tree(py, padded.shapes)?))
        }
        _ => Err(PyTypeError::new_err("the field is of an unknown kind")),
    }
}

fn lend<T: Pixel + numpy::Element>(py: Python<'_>, mut images: Images) -> PyResult<Object<'_>> {
    let pixels = images.view_mut::<T>().map(|mut pixels| pixels.raw_view_mut());
    let pixels = pixels.ok_or_else(|| PyTypeError::new_err("the pixels are of an unknown type"))?;
    let owner = Bound::new(py, BatchMemory(images))?.into_any();
    #[expect(unsafe_code, reason = "NumPy is lent memory that the loader will use again")]
    // SAFETY: the pixels are on the heap, so moving `images` has not moved them. `owner` keeps
    // them until NumPy drops it with the last view, and gives no other way to them.
    let array = unsafe { PyArray4::borrow_from_array(&pixels.deref_into_view_mut(), owner) };
    Ok(array.into_any())
}
