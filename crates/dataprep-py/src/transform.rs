//! Python's `Transform` is plain data, which is read afresh on each use.

use dataprep::Transform;
use dataprep::loader::{AnyTransform, Image, Pixel, TransformSettings};
use dataprep::ndarray::Axis;
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::{Argument, Object, optional, read};
use crate::arrays::{elements, is_foreign_array, numpy};
use crate::dataset::Encoded;
use crate::errors::Result;

pub(crate) fn build(transform: &Object<'_>) -> Result<AnyTransform> {
    fn field<T: Argument>(transform: &Object<'_>, name: &str) -> PyResult<Option<T>> {
        optional(name, Some(transform.getattr(name)?))
    }
    let settings = TransformSettings {
        size: field(transform, "size")?,
        color: field(transform, "color")?,
        exif: field(transform, "exif")?,
        max_pixels: field(transform, "max_pixels")?,
        fit: field(transform, "fit")?,
        resize_to: field(transform, "resize_to")?,
        area: field(transform, "area")?,
        ratio: field(transform, "ratio")?,
        like: field(transform, "like")?,
        filter: field(transform, "filter")?,
        rotate: field(transform, "rotate")?,
        flip: field(transform, "flip")?,
        dtype: field(transform, "dtype")?.map(|DTypeName(name)| name),
        mean: field(transform, "mean")?,
        std: field(transform, "std")?,
        layout: field(transform, "layout")?,
    };
    Ok(settings.build()?)
}

struct DTypeName(String);

impl Argument for DTypeName {
    const EXPECTED: &str = "a NumPy dtype or its name";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return value.extract().map(Self);
        }
        numpy(value.py())?.call_method1("dtype", (value,))?.getattr("name")?.extract().map(Self)
    }
}

#[pyfunction]
pub(crate) fn check_transform(transform: Object<'_>) -> Result<()> {
    build(&transform).map(drop)
}

#[pyfunction]
pub(crate) fn apply_transform<'py>(
    transform: Object<'py>,
    image: Object<'py>,
) -> Result<Object<'py>> {
    let (py, transform) = (image.py(), build(&transform)?);
    let apply = |image| match &transform {
        AnyTransform::Float32(transform) => apply(py, transform, image),
        AnyTransform::Float16(transform) => apply(py, transform, image),
        AnyTransform::Uint8(transform) => apply(py, transform, image),
    };
    let (encoded, array);
    if !(is_foreign_array(&image)? || image.hasattr("__array_interface__")?) {
        encoded = read("image", &image)?;
        return apply(match &encoded {
            Encoded::File(path) => path.as_path().into(),
            Encoded::Bytes(bytes) => Image::from(&**bytes),
        });
    }
    array = elements::<u8>("image", &image)?;
    let mut pixels = array.as_array();
    if pixels.ndim() == 2 {
        pixels.insert_axis_inplace(Axis(2));
    }
    let message = format!("image must be (height, width, channels), not {:?}", pixels.shape());
    apply(Image::from(pixels.into_dimensionality().map_err(|_| PyValueError::new_err(message))?))
}

fn apply<'py, T: Pixel + numpy::Element>(
    py: Python<'py>,
    transform: &Transform<T>,
    image: Image<'_>,
) -> Result<Object<'py>> {
    Ok(py.detach(|| transform.apply(image))?.into_pyarray(py).into_any())
}
