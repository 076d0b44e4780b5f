//! Python's resampling functions: `resize`, `resize_image`, `grid_sample` and the rest. Each turns
//! its keyword arguments into the Rust operation's settings, and [`operation`] runs it.

#![expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

mod operation;
mod output;

use dataprep::resample::{
    AffineGrid, GridSample, ImageResize, Like, Rect, Resize, UnknownName, Warp,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{Argument, Object, optional, read, sequence};
use crate::arrays::MAX_AXES;
use crate::errors::Result;

/// Wraps a builder, and calls its setters only for the arguments that the caller gave, so that the
/// defaults are defined once, in Rust.
struct Settings<B>(B);

impl<B> Settings<B> {
    fn set<T: Argument, V: From<T>>(
        self,
        name: &str,
        value: Option<Object<'_>>,
        setter: fn(B, V) -> B,
    ) -> Result<Self> {
        Ok(self.apply(optional::<T>(name, value)?.map(V::from), setter))
    }

    fn choose<V: for<'a> TryFrom<&'a [u8], Error = UnknownName>>(
        self,
        name: &str,
        value: Option<Object<'_>>,
        setter: fn(B, V) -> B,
    ) -> Result<Self> {
        let choice = optional(name, value)?.map(|Choice(bytes)| V::try_from(&bytes));
        Ok(self.apply(choice.transpose()?, setter))
    }

    fn apply<V>(self, value: Option<V>, setter: fn(B, V) -> B) -> Self {
        match value {
            Some(value) => Self(setter(self.0, value)),
            None => self,
        }
    }
}

/// The name of an enum's variant, from a `str` or from the `bytes` of an ONNX attribute.
struct Choice(Vec<u8>);

impl Argument for Choice {
    const EXPECTED: &str = "a string";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        match value.cast::<PyBytes>() {
            Ok(bytes) => Ok(Self(bytes.as_bytes().to_vec())),
            Err(_) => Ok(Self(value.extract::<String>()?.into_bytes())),
        }
    }
}

/// A boolean argument that also accepts 0 and 1, as ONNX attributes store them.
struct Flag(bool);

impl Argument for Flag {
    const EXPECTED: &str = "True or False";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        value.extract().map(Self).or_else(|_| match value.extract::<u8>()? {
            number @ (0 | 1) => Ok(Self(number == 1)),
            _ => Err(PyValueError::new_err(())),
        })
    }
}

impl From<Flag> for bool {
    fn from(Flag(flag): Flag) -> Self {
        flag
    }
}

/// A list argument with one number for each axis, or with two in the case of `roi`.
struct List<T>(Vec<T>);

macro_rules! lists {
    ($($type:ty: $expected:literal,)*) => {$(
        impl Argument for List<$type> {
            const EXPECTED: &str = $expected;

            fn extract(value: &Object<'_>) -> PyResult<Self> {
                sequence(value, 2 * MAX_AXES).map(Self)
            }
        }
    )*};
}

lists! {
    usize: "a list of whole numbers, 0 or more, one for each axis",
    isize: "a list of whole numbers, one for each axis",
    f32: "a list of numbers for the axes",
}

impl<T> From<List<T>> for Vec<T> {
    fn from(List(items): List<T>) -> Self {
        items
    }
}

/// ONNX's `Resize`, with its names and defaults, on an array of any rank and numeric type.
///
/// Give either `sizes` or `scales`, with a value for each of `axes` (by default all). `mode` is
/// "nearest" (the default), "linear" or "cubic". `roi` lists starts and then ends, for the
/// `coordinate_transformation_mode` "tf_crop_and_resize".
///
/// The attributes and inputs of a node of opset 11 or later may be passed as the model file has
/// them: `bytes` for strings, 0 and 1 for booleans, and empty arrays for an unused `scales` or
/// `roi`. For older nodes, use `resize_opset10`.
#[pyfunction]
#[pyo3(signature = (
    x, sizes=None, *, scales=None, axes=None, mode=None, coordinate_transformation_mode=None,
    nearest_mode=None, keep_aspect_ratio_policy=None, cubic_coeff_a=None, antialias=None,
    exclude_outside=None, roi=None, extrapolation_value=None, out=None
))]
#[expect(clippy::doc_markdown, reason = "it is Python's docstring")]
pub(crate) fn resize<'py>(
    x: Object<'py>,
    sizes: Option<Object<'py>>,
    scales: Option<Object<'py>>,
    axes: Option<Object<'py>>,
    mode: Option<Object<'py>>,
    coordinate_transformation_mode: Option<Object<'py>>,
    nearest_mode: Option<Object<'py>>,
    keep_aspect_ratio_policy: Option<Object<'py>>,
    cubic_coeff_a: Option<Object<'py>>,
    antialias: Option<Object<'py>>,
    exclude_outside: Option<Object<'py>>,
    roi: Option<Object<'py>>,
    extrapolation_value: Option<Object<'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let Settings(resize) = Settings(Resize::default())
        .set::<List<usize>, Vec<_>>("sizes", sizes, Resize::sizes)?
        .set::<List<f32>, Vec<_>>("scales", scales, Resize::scales)?
        .set::<List<isize>, Vec<_>>("axes", axes, Resize::axes)?
        .choose("mode", mode, Resize::mode)?
        .choose(
            "coordinate_transformation_mode",
            coordinate_transformation_mode,
            Resize::coordinates,
        )?
        .choose("nearest_mode", nearest_mode, Resize::rounding)?
        .choose("keep_aspect_ratio_policy", keep_aspect_ratio_policy, Resize::aspect_policy)?
        .set::<f64, _>("cubic_coeff_a", cubic_coeff_a, Resize::cubic_coeff_a)?
        .set::<Flag, _>("antialias", antialias, Resize::antialias)?
        .set::<Flag, _>("exclude_outside", exclude_outside, Resize::exclude_outside)?
        .set::<List<f32>, Vec<_>>("roi", roi, Resize::roi)?
        .set::<f64, _>("extrapolation_value", extrapolation_value, Resize::extrapolation_value)?;
    operation::resize(&resize, &x, out)
}

/// ONNX's `Resize` of opset 10, and the `Upsample` (opsets 7 to 9) that it replaced.
///
/// `scales` has a value for each axis, and `mode` is "nearest" (the default) or "linear". Unlike in
/// later opsets, output `i` reads the input at `i / scale`, which "nearest" rounds up on an axis
/// that shrinks and down on one that grows.
#[pyfunction]
#[pyo3(signature = (x, scales, *, mode=None, out=None))]
pub(crate) fn resize_opset10<'py>(
    x: Object<'py>,
    scales: Object<'py>,
    mode: Option<Object<'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let resize = Resize::opset10(read::<List<f32>>("scales", &scales)?);
    let Settings(resize) = Settings(resize).choose("mode", mode, Resize::mode)?;
    operation::resize(&resize, &x, out)
}

/// Resizes images to `size`, which is (height, width), with another library's pixels.
///
/// `like` is "pillow" (the default), "pillow12", "opencv" or "torch", and `filter` one of that
/// library's, by default its bilinear one. `x` is (..., H, W, C), or with `layout="chw"`
/// (..., C, H, W), or (H, W). It holds uint8 or float32, or for a nearest filter anything.
///
/// For Pillow, `box` is the part of `x` to resize, as (left, top, right, bottom), and uint8 with 2
/// or 4 channels needs `alpha` to say whether the last is alpha. `antialias` and `align_corners`
/// are PyTorch's.
#[pyfunction]
#[pyo3(signature = (
    x, size, *, like=None, filter=None, layout=None, r#box=None, alpha=None, antialias=None,
    align_corners=None, out=None
))]
pub(crate) fn resize_image<'py>(
    x: Object<'py>,
    size: Object<'py>,
    like: Option<&str>,
    filter: Option<&str>,
    layout: Option<Object<'py>>,
    r#box: Option<Object<'py>>,
    alpha: Option<Object<'py>>,
    antialias: Option<Object<'py>>,
    align_corners: Option<Object<'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let edges = optional::<[f64; 4]>("box", r#box)?;
    let resize = ImageResize::to(read("size", &size)?).like(Like::from_names(like, filter)?);
    let Settings(resize) = Settings(resize)
        .choose("layout", layout, ImageResize::layout)?
        .apply(
            edges.map(|[left, top, right, bottom]| Rect { left, top, right, bottom }),
            ImageResize::source_box,
        )
        .set::<Flag, _>("alpha", alpha, ImageResize::alpha)?
        .set::<Flag, _>("antialias", antialias, ImageResize::antialias)?
        .set::<Flag, _>("align_corners", align_corners, ImageResize::align_corners)?;
    operation::resize_image(&resize, &x, out)
}

/// ONNX's `GridSample`, which is PyTorch's `grid_sample`, on any numeric type.
///
/// `x` is (N, C, d1..dr), `grid` holds floats of (N, o1..or, r), and the result is (N, C, o1..or).
/// `mode` is "nearest", "linear" (the default) or "cubic", and `padding_mode` "zeros" (the
/// default), "border" or "reflection".
#[pyfunction]
#[pyo3(signature = (x, grid, *, mode=None, padding_mode=None, align_corners=None, out=None))]
pub(crate) fn grid_sample<'py>(
    x: Object<'py>,
    grid: Object<'py>,
    mode: Option<Object<'py>>,
    padding_mode: Option<Object<'py>>,
    align_corners: Option<Object<'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let Settings(sample) = Settings(GridSample::default())
        .choose("mode", mode, GridSample::mode)?
        .choose("padding_mode", padding_mode, GridSample::padding)?
        .set::<Flag, _>("align_corners", align_corners, GridSample::align_corners)?;
    operation::grid_sample(sample, &x, &grid, out)
}

/// ONNX's `AffineGrid`, which is PyTorch's `affine_grid`.
///
/// `theta` of (N, 2, 3) and a `size` of (N, C, H, W) give a grid of (N, H, W, 2), and (N, 3, 4)
/// with (N, C, D, H, W) gives (N, D, H, W, 3).
#[pyfunction]
#[pyo3(signature = (theta, size, *, align_corners=None, out=None))]
pub(crate) fn affine_grid<'py>(
    theta: Object<'py>,
    size: Object<'py>,
    align_corners: Option<Object<'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let Settings(grid) = Settings(AffineGrid::new(read::<List<usize>>("size", &size)?))
        .set::<Flag, _>("align_corners", align_corners, AffineGrid::align_corners)?;
    operation::affine_grid(&grid, &theta, out)
}

/// Warps images to `size`, which is (height, width), as OpenCV does.
///
/// `matrix`, 2x3 or 3x3, maps a source pixel (column, row, 1) to the result, or with `inverse` the
/// other way. `mode` is "nearest", "linear" (the default) or "cubic". `padding_mode` is "zeros"
/// (the default), which reads `fill`, "border" or "reflection".
#[pyfunction]
#[pyo3(signature = (
    x, matrix, size, *, mode=None, padding_mode=None, fill=None, inverse=None, layout=None,
    out=None
))]
pub(crate) fn warp_image<'py>(
    x: Object<'py>,
    matrix: Object<'py>,
    size: Object<'py>,
    mode: Option<Object<'py>>,
    padding_mode: Option<Object<'py>>,
    fill: Option<Object<'py>>,
    inverse: Option<Object<'py>>,
    layout: Option<Object<'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let warp = match matrix.len() {
        Ok(2) => Warp::affine(read("matrix", &matrix)?, read("size", &size)?),
        _ => Warp::perspective(read("matrix", &matrix)?, read("size", &size)?),
    };
    let Settings(warp) = Settings(warp)
        .choose("mode", mode, Warp::mode)?
        .choose("padding_mode", padding_mode, Warp::padding)?
        .choose("layout", layout, Warp::layout)?
        .set::<f64, _>("fill", fill, Warp::fill)?
        .set::<Flag, _>("inverse", inverse, Warp::inverse)?;
    operation::warp(&warp, &x, out)
}
