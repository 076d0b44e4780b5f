use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use dataprep::ImageDataset;
use dataprep::dataset::{AnyLabels, ImageReader};
use dataprep::resample::by_name;
use numpy::{IntoPyArray, PyArray1, PyArray3};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyMemoryView;

use crate::arguments::{Argument, Object, optional, read};
use crate::errors::Result;

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Dataset(pub(crate) Arc<ImageDataset>);

#[pymethods]
impl Dataset {
    #[new]
    fn new(py: Python<'_>, source: Object<'_>, root: Option<Object<'_>>) -> Result<Self> {
        let source: PathBuf = read("source", &source)?;
        let root: Option<PathBuf> = optional("root", root)?;
        let data = py.detach(|| match root {
            Some(root) => ImageDataset::open_with_root(source, root),
            None => ImageDataset::open(source),
        });
        Ok(Self(Arc::new(data?)))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn paths(&self) -> Vec<OsString> {
        self.0.paths().map(|path| path.into_owned().into()).collect()
    }

    fn labels(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match self.0.labels() {
            AnyLabels::None => Ok(py.None()),
            AnyLabels::Classes(classes) => PyArray1::from_slice(py, classes.ids()).into_py_any(py),
            AnyLabels::Texts(texts) => texts.iter().collect::<Vec<_>>().into_py_any(py),
        }
    }

    fn classes(&self) -> Option<&[String]> {
        if let AnyLabels::Classes(classes) = self.0.labels() { Some(classes.names()) } else { None }
    }
}

/// An image that is yet to be decoded.
pub(crate) enum Encoded {
    File(PathBuf),
    Bytes(PyBackedBytes),
}

impl Argument for Encoded {
    const EXPECTED: &str = "a path or the bytes of a file";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        if value.is_instance_of::<PyMemoryView>() {
            return Self::extract(&value.call_method0("tobytes")?);
        }
        value.extract().map(Self::Bytes).or_else(|_| value.extract().map(Self::File))
    }
}

/// Decodes a JPEG or PNG image, from a path or a file's bytes, to uint8 of (height, width,
/// channels).
///
/// `color` is "rgb" (the default), "bgr" or "gray". EXIF orientation is applied unless `exif` is
/// False. An image that is damaged, cut short or has more than `max_pixels` (by default 2**28) is
/// an `ImageError`.
#[pyfunction]
#[pyo3(signature = (source, *, color=None, exif=None, max_pixels=None))]
pub(crate) fn read_image<'py>(
    source: Object<'py>,
    color: Option<&str>,
    exif: Option<bool>,
    max_pixels: Option<Object<'py>>,
) -> Result<Bound<'py, PyArray3<u8>>> {
    let mut reader = ImageReader::default().color(by_name("color", color)?);
    if let Some(exif) = exif {
        reader = reader.exif(exif);
    }
    if let Some(max_pixels) = optional("max_pixels", max_pixels)? {
        reader = reader.max_pixels(max_pixels);
    }
    let py = source.py();
    let pixels = match read("source", &source)? {
        Encoded::File(path) => py.detach(|| reader.read(path))?,
        Encoded::Bytes(bytes) => py.detach(|| reader.decode(&bytes))?,
    };
    Ok(pixels.into_pyarray(py))
}
