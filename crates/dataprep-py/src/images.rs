//! The forms in which Python can pass an image, and `read_image`.

use std::path::PathBuf;

use dataprep::decode::ImageReader;
use dataprep::loader::Image;
use dataprep::ndarray::{Array3, ArrayView3, Axis};
use dataprep::resample::by_name;
use numpy::{IntoPyArray, PyArray3, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView, PyString};

use crate::arguments::{Argument, Object, brief_repr, optional, read};
use crate::arrays::elements;
use crate::errors::{Exception, Result};
use crate::foreign::is_foreign_array;

/// An encoded image, as a file's path or contents.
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

/// Decodes an image to a uint8 array of shape (height, width, channels).
///
/// `source` is a path, or the bytes of a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM file. `color` is
/// "rgb" (the default), "bgr" or "gray". EXIF orientation is applied unless `exif` is False.
///
/// `alpha` is the background for transparent pixels: "white" (the default) or "black", or "drop" to
/// ignore the alpha channel. "white" falls back to black if it would leave the image blank.
///
/// Raises `ImageError` if the image is damaged, truncated, or has more than `max_pixels` pixels (by
/// default 2**28).
#[pyfunction]
#[pyo3(signature = (source, *, color=None, alpha=None, exif=None, max_pixels=None))]
pub(crate) fn read_image<'py>(
    source: Object<'py>,
    color: Option<Object<'py>>,
    alpha: Option<Object<'py>>,
    exif: Option<Object<'py>>,
    max_pixels: Option<Object<'py>>,
) -> Result<Bound<'py, PyArray3<u8>>> {
    let color: Option<String> = optional("color", color)?;
    let mut reader = ImageReader::default().color(by_name("color", color.as_deref())?);
    reader = reader.alpha(by_name("alpha", optional::<String>("alpha", alpha)?.as_deref())?);
    if let Some(exif) = optional("exif", exif)? {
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

/// A Pillow image's pixels, as grey or RGB with or without alpha, and its EXIF orientation.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct PillowPixels(Py<PyAny>, u8);

#[pymethods]
impl PillowPixels {
    #[new]
    const fn new(pixels: Py<PyAny>, orientation: u8) -> Self {
        Self(pixels, orientation)
    }
}

/// An image as a path, a file's bytes, an array or a Pillow image.
pub(crate) enum GivenImage<'py> {
    Encoded(Encoded),
    Pixels(PyReadonlyArrayDyn<'py, u8>),
    /// A Pillow image, converted as its file would be.
    Converted(Array3<u8>),
}

impl<'py> GivenImage<'py> {
    pub(crate) fn read(image: &Object<'py>, reader: &ImageReader) -> PyResult<Self> {
        if let Ok(pillow) = image.cast::<PillowPixels>() {
            let PillowPixels(pixels, orientation) = pillow.get();
            let pixels = elements("image", pixels.bind(image.py()))?;
            let converted = reader.convert(&with_channels("image", &pixels)?, *orientation);
            return Ok(Self::Converted(converted.map_err(Exception::from)?));
        }
        let interface = pyo3::intern!(image.py(), "__array_interface__");
        // `np.str_` and `np.bytes_` have an array interface too, but are a path and a file's
        // contents.
        let is_encoded = image.is_instance_of::<PyString>() || image.is_instance_of::<PyBytes>();
        if !is_encoded && (is_foreign_array(image)? || image.hasattr(interface)?) {
            return elements("image", image).map(Self::Pixels);
        }
        Encoded::extract(image).map(Self::Encoded).map_err(|_| {
            let expected = "a path, a file's bytes, a uint8 array or a Pillow image";
            PyTypeError::new_err(format!("image must be {expected}, not {}", brief_repr(image)))
        })
    }

    pub(crate) fn borrow(&self) -> PyResult<Image<'_>> {
        match self {
            Self::Encoded(encoded) => Ok(encoded.into()),
            Self::Pixels(array) => with_channels("image", array).map(Image::from),
            Self::Converted(pixels) => Ok(pixels.view().into()),
        }
    }
}

impl<'a> From<&'a Encoded> for Image<'a> {
    fn from(encoded: &'a Encoded) -> Self {
        match encoded {
            Encoded::File(path) => path.as_path().into(),
            Encoded::Bytes(bytes) => Self::from(&**bytes),
        }
    }
}

/// Views an image as (height, width, channels), adding the channel axis to a 2-d grayscale image.
pub(crate) fn with_channels<'a>(
    name: &str,
    array: &'a PyReadonlyArrayDyn<'_, u8>,
) -> PyResult<ArrayView3<'a, u8>> {
    let mut pixels = array.as_array();
    if pixels.ndim() == 2 {
        pixels.insert_axis_inplace(Axis(2));
    }
    pixels.into_dimensionality().map_err(|_| {
        let shape = array.shape();
        PyValueError::new_err(format!("{name} must be (height, width, channels), not {shape:?}"))
    })
}
