//! Converts and applies Python's `Transform`, which is a plain dataclass.

use std::mem;

use dataprep::Recipe;
use dataprep::half::f16;
use dataprep::loader::{AnyTransform, Pixel, Prepared, TransformSettings, recycle};
use dataprep::ndarray::{Array3, arr2};
use dataprep::sampling::Generator;
use numpy::{IntoPyArray, PyArray3};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::{Argument, Object, optional};
use crate::arrays::numpy;
use crate::errors::Result;
use crate::images::GivenImage;
use crate::settings::to_python;
use crate::steps;
use crate::targets::{self, GivenTargets};

pub(crate) fn build(transform: &Object<'_>) -> Result<AnyTransform> {
    fn field<T: Argument>(transform: &Object<'_>, name: &str) -> PyResult<Option<T>> {
        optional(name, Some(transform.getattr(name)?))
    }
    let steps = Some(transform.getattr("steps")?).filter(|steps| !steps.is_none());
    let settings = TransformSettings {
        size: field(transform, "size")?,
        steps: steps.map(|steps| steps::read_all(&steps, 1)).transpose()?,
        color: field(transform, "color")?,
        alpha: field(transform, "alpha")?,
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
        targets: field(transform, "targets")?,
        mask_fill: field(transform, "mask_fill")?,
        dtype: field(transform, "dtype")?.map(|DTypeName(name)| name),
        mean: field(transform, "mean")?,
        std: field(transform, "std")?,
        layout: field(transform, "layout")?,
        encoder: field(transform, "encoder")?,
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

/// Returns a description for `==` and `hash`. It is equal for equivalent transforms, but does not
/// distinguish the functions of `Lambda` steps.
#[pyfunction]
pub(crate) fn describe_transform(transform: Object<'_>) -> Result<String> {
    Ok(format!("{:?}", build(&transform)?))
}

#[pyfunction]
pub(crate) fn transform_json(transform: Object<'_>) -> Result<String> {
    Ok(build(&transform)?.to_json()?)
}

/// Returns the settings of the recipe called `name`, or else of the JSON `text`. The result is a
/// dict, or a list of dicts for a recipe with several views.
#[pyfunction]
#[pyo3(signature = (*, name=None, text=None))]
pub(crate) fn read_recipe<'py>(
    py: Python<'py>,
    name: Option<Object<'py>>,
    text: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let recipe = match optional::<String>("name", name)? {
        Some(name) => Recipe::named(&name)?,
        None => Recipe::from_json(&optional::<String>("text", text)?.unwrap_or_default())?,
    };
    recipe.build()?;
    let views = to_python(py, &recipe.views)?;
    Ok(if recipe.is_list { views } else { views.get_item(0)? })
}

/// A `Transform` that has been converted and checked. The Python object caches it between calls on
/// single images.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct PreparedTransform(AnyPrepared);

enum AnyPrepared {
    Float32(Prepared<f32>),
    Float16(Prepared<f16>),
    Uint8(Prepared<u8>),
}

#[pymethods]
impl PreparedTransform {
    #[new]
    fn new(transform: Object<'_>) -> Result<Self> {
        Ok(Self(match build(&transform)? {
            AnyTransform::Float32(it) => AnyPrepared::Float32(it.prepare()?),
            AnyTransform::Float16(it) => AnyPrepared::Float16(it.prepare()?),
            AnyTransform::Uint8(it) => AnyPrepared::Uint8(it.prepare()?),
        }))
    }

    /// Transforms one image, and returns the pixels. If `targets` is given, it returns a tuple of
    /// the pixels, the transformed targets, the operations applied and the 3x3 matrix.
    fn apply<'py>(
        &self,
        image: Object<'py>,
        seed: Object<'py>,
        targets: Option<Object<'py>>,
    ) -> Result<Object<'py>> {
        let targets = targets.as_ref().map(GivenTargets::read).transpose()?;
        let generator = optional("seed", Some(seed))?.map(|seed| Generator::for_sample(seed, 0, 0));
        match &self.0 {
            AnyPrepared::Float32(it) => apply(it, &image, generator, targets.as_ref()),
            AnyPrepared::Float16(it) => apply(it, &image, generator, targets.as_ref()),
            AnyPrepared::Uint8(it) => apply(it, &image, generator, targets.as_ref()),
        }
    }
}

fn apply<'py, T: Pixel + numpy::Element>(
    transform: &Prepared<T>,
    image: &Object<'py>,
    generator: Option<Generator>,
    given: Option<&GivenTargets>,
) -> Result<Object<'py>> {
    let py = image.py();
    let image = GivenImage::read(image, &transform.reader())?;
    let image = image.borrow()?;
    let done = py.detach(|| {
        let targets = given.map(|given| given.decode(&transform.reader())).transpose()?;
        transform.trace_with(&image, targets.unwrap_or_default(), generator)
    })?;
    let pixels = to_numpy(py, done.pixels)?;
    if given.is_none() {
        return Ok(pixels);
    }
    let moved = targets::to_dict(py, &done.targets)?;
    let matrix = done.matrix.map(|matrix| arr2(&matrix.0).into_pyarray(py));
    Ok((pixels, moved, to_python(py, &done.applied)?, matrix).into_pyobject(py)?.into_any())
}

/// The NumPy `base` object that owns an 8-bit result. Its memory is reused once it is dropped.
#[pyclass(frozen)]
struct ResultMemory(Vec<u8>);

impl Drop for ResultMemory {
    fn drop(&mut self) {
        recycle(mem::take(&mut self.0));
    }
}

fn to_numpy<T: Pixel + numpy::Element>(
    py: Python<'_>,
    mut pixels: Array3<T>,
) -> PyResult<Object<'_>> {
    if size_of::<T>() > 1 {
        return Ok(pixels.into_pyarray(py).into_any());
    }
    let view = pixels.raw_view_mut();
    let owner =
        Bound::new(py, ResultMemory(bytemuck::cast_vec(pixels.into_raw_vec_and_offset().0)))?;
    #[expect(unsafe_code, reason = "NumPy borrows a buffer that will be reused")]
    // SAFETY: the pixels are on the heap, so moving their vector has not moved them. `owner` keeps
    // them until NumPy drops it with the last view, and gives no other way to them.
    let array =
        unsafe { PyArray3::borrow_from_array(&view.deref_into_view_mut(), owner.into_any()) };
    Ok(array.into_any())
}
