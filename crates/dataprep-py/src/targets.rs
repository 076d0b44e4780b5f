//! Converts a sample's boxes and mask between Python's arrays and the library's types.

use std::path::Path;

use dataprep::ImageDataset;
use dataprep::augment::{Boxes, Mask, TargetKinds, Targets};
use dataprep::dataset::Labels;
use dataprep::decode::ImageReader;
use dataprep::loader::{self, read_mask};
use dataprep::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Object, read};
use crate::errors::Result;
use crate::images::Encoded;

/// A sample's boxes and mask as Python gave them. They are copied, because a data set may overwrite
/// its arrays while a worker reads them.
#[derive(Default)]
pub(crate) struct GivenTargets {
    boxes: Option<Boxes>,
    mask: Option<GivenMask>,
}

enum GivenMask {
    Encoded(Encoded),
    Numbers(Mask),
}

impl GivenTargets {
    /// Reads what `take_targets` of `_targets.py` returned.
    pub(crate) fn read(targets: &Object<'_>) -> Result<Self> {
        type Parts<'py> = (
            Option<PyReadonlyArray2<'py, f64>>,
            Option<PyReadonlyArray1<'py, i64>>,
            Option<Object<'py>>,
        );
        let (edges, labels, mask): Parts<'_> = targets.extract()?;
        let boxes = edges.map(|edges| {
            let edges: Vec<_> = edges.as_array().iter().copied().collect();
            Boxes::new(edges.as_chunks().0.to_vec(), labels.map(|it| it.as_array().to_vec()))
        });
        let boxes = boxes.transpose().map_err(loader::Error::from)?;
        Ok(Self { boxes, mask: mask.as_ref().map(GivenMask::read).transpose()? })
    }

    pub(crate) fn kinds(&self) -> TargetKinds {
        TargetKinds {
            boxes: self.boxes.is_some(),
            box_labels: self.boxes.as_ref().and_then(Boxes::labels).is_some(),
            mask: self.mask.is_some(),
        }
    }

    /// Decodes the mask if it was given as a file, and returns the targets. It does not need the
    /// GIL.
    pub(crate) fn decode(
        &self,
        reader: &ImageReader,
    ) -> std::result::Result<Targets, loader::Error> {
        let mask = self.mask.as_ref().map(|mask| match mask {
            GivenMask::Encoded(encoded) => read_mask(&encoded.into(), reader),
            GivenMask::Numbers(mask) => Ok(mask.clone()),
        });
        Ok(Targets { boxes: self.boxes.clone(), mask: mask.transpose()? })
    }
}

impl GivenMask {
    fn read(mask: &Object<'_>) -> PyResult<Self> {
        if let Ok(numbers) = mask.extract::<PyReadonlyArray2<'_, u8>>() {
            return Ok(Self::Numbers(numbers.as_array().to_owned().into()));
        }
        if let Ok(numbers) = mask.extract::<PyReadonlyArray2<'_, i32>>() {
            return Ok(Self::Numbers(numbers.as_array().to_owned().into()));
        }
        read("mask", mask).map(Self::Encoded)
    }
}

/// Converts one sample's targets to a dict with `boxes`, `box_labels` and `mask`, where present.
pub(crate) fn to_dict<'py>(py: Python<'py>, targets: &Targets) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    if let Some(boxes) = &targets.boxes {
        let edges = Array2::from(boxes.edges().to_vec()).mapv(|edge| edge as f32);
        dict.set_item("boxes", edges.into_pyarray(py))?;
        if let Some(labels) = boxes.labels() {
            dict.set_item("box_labels", PyArray1::from_slice(py, labels))?;
        }
    }
    if let Some(mask) = &targets.mask {
        match mask.as_u8() {
            Some(numbers) => dict.set_item("mask", numbers.to_pyarray(py))?,
            None => dict.set_item("mask", mask.to_i32().into_pyarray(py))?,
        }
    }
    Ok(dict)
}

/// The fields that a data set's annotations add to sample number `index`.
pub(crate) fn of_dataset<'py>(
    py: Python<'py>,
    data: &ImageDataset,
    index: usize,
) -> Result<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    let (Some(annotations), Some(image)) = (data.labels().annotations(), data.path(index)) else {
        return Ok(dict);
    };
    if annotations.are_masks() {
        dict.set_item("mask", annotations.file(index).map(Path::as_os_str))?;
        return Ok(dict);
    }
    let header = ImageReader::default().read_header(image)?;
    let boxes = data.boxes(index, (header.height(), header.width()).into())?.unwrap_or_default();
    let (edges, labels): (Vec<_>, Vec<_>) =
        boxes.iter().map(|it| (it.edges, i64::from(it.label))).unzip();
    dict.set_item("boxes", Array2::from(edges).into_pyarray(py))?;
    dict.set_item("box_labels", labels.into_pyarray(py))?;
    Ok(dict)
}
