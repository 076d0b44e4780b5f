//! Converts a data set's labels to and from Python.

use dataprep::ImageDataset;
use dataprep::dataset::{AnyLabels, Floats, LabelColumn};
use numpy::{
    PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyUntypedArrayMethods, ToPyArray,
};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{MAX_LIST_LEN, Object, brief_repr, sequence};
use crate::arrays::{numpy, to_array};

/// Converts the `labels` argument of `ImageDataset.from_arrays`.
pub(super) fn read(labels: Option<Object<'_>>) -> PyResult<LabelColumn> {
    let Some(labels) = labels else { return Ok(LabelColumn::None) };
    if let Ok(texts) = sequence(&labels, MAX_LIST_LEN) {
        return Ok(LabelColumn::Texts(texts));
    }
    let array = to_array("labels", &labels)?;
    let converted = |dtype| array.call_method1("astype", (dtype,));
    Ok(match (array.dtype().kind(), array.shape()) {
        // Keras's data sets give class ids with shape (samples, 1).
        (b'b' | b'i' | b'u', [_] | [_, 1]) => {
            let ids =
                converted("int64")?.call_method0("ravel")?.cast::<PyArray1<i64>>()?.to_vec()?;
            // NumPy's cast wraps unsigned values of 2**63 and up to negative ones.
            if array.dtype().kind() == b'u'
                && let Some(index) = ids.iter().position(|&id| id < 0)
            {
                let found = ids[index].cast_unsigned();
                let message = format!("labels[{index}] must be below 2**63, not {found}");
                return Err(PyValueError::new_err(message));
            }
            ids.into()
        }
        (b'f', [_]) => {
            Floats::from(converted("float32")?.cast::<PyArray1<f32>>()?.to_owned_array()).into()
        }
        (b'b' | b'i' | b'u' | b'f', [_, _]) => {
            Floats::from(converted("float32")?.cast::<PyArray2<f32>>()?.to_owned_array()).into()
        }
        _ => {
            return Err(PyTypeError::new_err(format!(
                "labels must have a class id, a string, a float or a row of numbers for each \
                 image, not {}",
                brief_repr(&labels)
            )));
        }
    })
}

/// Converts the labels of one batch to an array, or to a list of strings.
pub(crate) fn of_batch<'py>(
    py: Python<'py>,
    labels: &LabelColumn,
) -> PyResult<Option<Object<'py>>> {
    Ok(Some(match labels {
        LabelColumn::None => return Ok(None),
        LabelColumn::Classes(ids) => ids.to_pyarray(py).into_any(),
        LabelColumn::Texts(texts) => texts.into_bound_py_any(py)?,
        LabelColumn::Floats(floats) => floats.view().to_pyarray(py).into_any(),
    }))
}

/// Converts the labels of a whole data set. Sets of classes become multi-hot rows.
pub(super) fn of_dataset<'py>(
    py: Python<'py>,
    data: &ImageDataset,
) -> PyResult<Option<Object<'py>>> {
    Ok(Some(match data.labels() {
        AnyLabels::None | AnyLabels::Annotations(_) => return Ok(None),
        AnyLabels::Classes(classes) => classes.ids().to_pyarray(py).into_any(),
        AnyLabels::Texts(texts) => texts.iter().collect::<Vec<_>>().into_bound_py_any(py)?,
        AnyLabels::Floats(floats) => floats.view().to_pyarray(py).into_any(),
        AnyLabels::ClassSets(sets) => {
            // NumPy allocates the rows, so that running out of memory raises `MemoryError` rather
            // than aborting the process.
            let shape = (data.len(), sets.names().len());
            let rows = numpy(py)?.call_method1("zeros", (shape, "float32"))?;
            let mut writable = rows.cast::<PyArray2<f32>>()?.try_readwrite()?;
            for (mut row, ids) in writable.as_array_mut().rows_mut().into_iter().zip(sets.iter()) {
                for &id in ids {
                    row[id] = 1.0;
                }
            }
            rows
        }
    }))
}
