#![expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use dataprep::resample::{Element, GridSample, ImageResize, Like, Rect, Size, Warp, by_name};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use serde::Deserialize;

use crate::arguments::{Object, optional, read};
use crate::arrays::{Footprint, compute, elements, native, typed, wrong_dtype};
use crate::errors::Result;

/// How points are sampled.
#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Linear,
}

fn read_size(size: &Object<'_>) -> PyResult<Size> {
    read("size", size).map(|dataprep::Size { height, width }| Size { height, width })
}

/// Resizes uint8 images to `size`, which is (height, width), with another library's exact bytes.
///
/// `like` is "pillow" (the default) or "pillow12", and `filter` one of "nearest", "box", "bilinear"
/// (the default), "hamming", "bicubic" and "lanczos". `x` is (..., H, W, C), or with
/// `layout="chw"` (..., C, H, W), or (H, W). `box` is the part of `x` to resize, as (left, top,
/// right, bottom). With 2 or 4 channels, `alpha` must say whether the last one is alpha.
#[pyfunction]
#[pyo3(signature = (
    x, size, *, like=None, filter=None, layout=None, r#box=None, alpha=None, out=None
))]
pub(crate) fn resize_image<'py>(
    x: Object<'py>,
    size: Object<'py>,
    like: Option<&str>,
    filter: Option<&str>,
    layout: Option<&str>,
    r#box: Option<Object<'py>>,
    alpha: Option<bool>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let mut resize = ImageResize::to(read_size(&size)?)
        .like(Like::from_names(like, filter)?)
        .layout(by_name("layout", layout)?);
    if let Some([left, top, right, bottom]) = optional::<[f64; 4]>("box", r#box)? {
        resize = resize.source_box(Rect { left, top, right, bottom });
    }
    if let Some(alpha) = alpha {
        resize = resize.alpha(alpha);
    }
    let x = elements::<u8>("x", &x)?;
    let source = x.as_array();
    compute(
        x.py(),
        &[Footprint::of(&x)],
        out,
        || resize.run(&source),
        |mut out| resize.run_into(&source, &mut out),
    )
}

/// ONNX's `GridSample` in its "linear" mode, on float32 or uint8.
///
/// `x` is (N, C, d1..dr), `grid` is float32 of (N, o1..or, r), and the result is (N, C, o1..or).
/// `padding_mode` is "zeros" (the default), "border" or "reflection".
#[pyfunction]
#[pyo3(signature = (x, grid, *, mode=None, padding_mode=None, align_corners=false, out=None))]
pub(crate) fn grid_sample<'py>(
    x: Object<'py>,
    grid: Object<'py>,
    mode: Option<&str>,
    padding_mode: Option<&str>,
    align_corners: bool,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    fn run<'py, T: Element + numpy::Element>(
        sample: GridSample,
        x: PyReadonlyArrayDyn<'py, T>,
        grid: PyReadonlyArrayDyn<'py, f32>,
        out: Option<Object<'py>>,
    ) -> Result<Object<'py>> {
        let (input, points) = (x.as_array(), grid.as_array());
        compute(
            x.py(),
            &[Footprint::of(&x), Footprint::of(&grid)],
            out,
            || sample.run(&input, &points),
            |mut out| sample.run_into(&input, &points, &mut out),
        )
    }

    let Mode::Linear = by_name("mode", mode)?;
    let sample = GridSample::default()
        .padding(by_name("padding_mode", padding_mode)?)
        .align_corners(align_corners);
    let grid = elements("grid", &grid)?;
    match Samplable::new(&x)? {
        Samplable::Floats(x) => run(sample, x, grid, out),
        Samplable::Bytes(x) => run(sample, x, grid, out),
    }
}

/// Warps float32 or uint8 images to `size`, which is (height, width), with linear sampling.
///
/// `matrix`, 2x3 or 3x3, maps a source pixel (column, row, 1) to the result, or with `inverse` the
/// other way. `padding_mode` is "zeros" (the default), which reads `fill`, "border" or
/// "reflection".
#[pyfunction]
#[pyo3(signature = (
    x, matrix, size, *, mode=None, padding_mode=None, fill=None, inverse=false, layout=None,
    out=None
))]
pub(crate) fn warp_image<'py>(
    x: Object<'py>,
    matrix: Object<'py>,
    size: Object<'py>,
    mode: Option<&str>,
    padding_mode: Option<&str>,
    fill: Option<Object<'py>>,
    inverse: bool,
    layout: Option<&str>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    fn run<'py, T: Element + numpy::Element>(
        warp: Warp,
        x: PyReadonlyArrayDyn<'py, T>,
        out: Option<Object<'py>>,
    ) -> Result<Object<'py>> {
        let source = x.as_array();
        compute(
            x.py(),
            &[Footprint::of(&x)],
            out,
            || warp.run(&source),
            |mut out| warp.run_into(&source, &mut out),
        )
    }

    let Mode::Linear = by_name("mode", mode)?;
    let mut warp = match matrix.len() {
        Ok(2) => Warp::affine(read("matrix", &matrix)?, read_size(&size)?),
        _ => Warp::perspective(read("matrix", &matrix)?, read_size(&size)?),
    };
    warp = warp
        .inverse(inverse)
        .padding(by_name("padding_mode", padding_mode)?)
        .layout(by_name("layout", layout)?);
    if let Some(fill) = optional("fill", fill)? {
        warp = warp.fill(fill);
    }
    match Samplable::new(&x)? {
        Samplable::Floats(x) => run(warp, x, out),
        Samplable::Bytes(x) => run(warp, x, out),
    }
}

enum Samplable<'py> {
    Floats(PyReadonlyArrayDyn<'py, f32>),
    Bytes(PyReadonlyArrayDyn<'py, u8>),
}

impl<'py> Samplable<'py> {
    fn new(x: &Object<'py>) -> PyResult<Self> {
        let x = native("x", x)?;
        let found = typed(&x)?.map(Self::Floats).or(typed(&x)?.map(Self::Bytes));
        found.ok_or_else(|| wrong_dtype("x", "float32 or uint8", &x))
    }
}
