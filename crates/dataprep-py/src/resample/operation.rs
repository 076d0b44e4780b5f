//! Runs a resampling operation on a NumPy array: dispatches on its dtype, and releases the GIL
//! while computing.

use dataprep::half::{bf16, f16};
use dataprep::ndarray::{ArrayRefD, ArrayViewD, Dimension, Ix3, IxDyn};
use dataprep::resample::{self, AffineGrid, Error, GridSample, ImageResize, Resize, Warp};
use numpy::{
    Complex32, Complex64, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::output::{MemorySpan, Output};
use crate::arguments::Object;
use crate::arrays::{Untyped, native, wrong_dtype};
use crate::errors::Result;

type Computed<T> = std::result::Result<T, Error>;

/// What [`run`] needs from an operation: the result's shape, and a way to compute the result.
pub(super) trait Operation<T>: Sync {
    fn shape(&self, source: &[usize]) -> Computed<IxDyn>;

    fn fill(&self, source: &ArrayRefD<T>, target: &mut ArrayRefD<T>) -> Computed<()>;
}

macro_rules! operations {
    ($($type:ty),*) => {$(
        impl<T: resample::Element> Operation<T> for $type {
            fn shape(&self, source: &[usize]) -> Computed<IxDyn> {
                self.result_shape(source)
            }

            fn fill(&self, source: &ArrayRefD<T>, target: &mut ArrayRefD<T>) -> Computed<()> {
                self.run_into(source, target)
            }
        }
    )*};
}

operations!(Resize, ImageResize, Warp);

impl<T: resample::Element, G: resample::Float> Operation<T> for (GridSample, ArrayViewD<'_, G>) {
    fn shape(&self, source: &[usize]) -> Computed<IxDyn> {
        self.0.result_shape(source, self.1.shape())
    }

    fn fill(&self, source: &ArrayRefD<T>, target: &mut ArrayRefD<T>) -> Computed<()> {
        self.0.run_into(source, &self.1, target)
    }
}

impl<T: resample::Float> Operation<T> for AffineGrid {
    fn shape(&self, theta: &[usize]) -> Computed<IxDyn> {
        self.result_shape(theta)
    }

    fn fill(&self, theta: &ArrayRefD<T>, grid: &mut ArrayRefD<T>) -> Computed<()> {
        match theta.view().into_dimensionality::<Ix3>() {
            Ok(theta) => self.run_into(&theta, grid),
            Err(_) => self.result_shape(theta.shape()).map(drop),
        }
    }
}

/// Casts the Python array `$value` to its element type, binds it to `$typed` and evaluates `$body`.
/// The `floats` form accepts only float dtypes, and the `any` form every numeric one. Other dtypes
/// raise a `TypeError` that names the argument `$name`.
macro_rules! with_array {
    (any $name:literal, $value:expr, $typed:ident => $body:expr) => {
        with_array!($name, "numbers", $value, $typed => $body;
            (b'b', 1) => bool, (b'c', 8) => Complex32, (b'c', 16) => Complex64,
            (b'u', 1) => u8, (b'u', 2) => u16, (b'u', 4) => u32, (b'u', 8) => u64,
            (b'i', 1) => i8, (b'i', 2) => i16, (b'i', 4) => i32, (b'i', 8) => i64)
    };
    (floats $name:literal, $value:expr, $typed:ident => $body:expr) => {
        with_array!($name, "floats", $value, $typed => $body;)
    };
    ($name:literal, $what:literal, $value:expr, $typed:ident => $body:expr; $($key:pat => $more:ty),*) => {{
        let array = native($name, $value)?;
        match type_key(&array)? {
            (b'f', 2) => with_array!(@ f16, array, $typed => $body),
            (b'f', 4) => with_array!(@ f32, array, $typed => $body),
            (b'f', 8) => with_array!(@ f64, array, $typed => $body),
            BFLOAT16 => with_array!(@ bf16, array, $typed => $body),
            $($key => with_array!(@ $more, array, $typed => $body),)*
            _ => Err(wrong_dtype($name, $what, &array).into()),
        }
    }};
    (@ $type:ty, $array:ident, $typed:ident => $body:expr) => {{
        let $typed = $array.cast::<PyArrayDyn<$type>>().map_err(PyErr::from)?;
        $body
    }};
}

/// Our [`type_key`] for the `bfloat16` of the `ml_dtypes` package, to which NumPy gives the same
/// kind as to raw bytes.
const BFLOAT16: (u8, usize) = (b'B', 2);

/// Identifies a dtype by NumPy's character for its kind and by its size in bytes.
fn type_key(array: &Untyped<'_>) -> PyResult<(u8, usize)> {
    let dtype = array.dtype();
    if dtype.kind() == b'V' && dtype.getattr("name")?.eq("bfloat16")? {
        return Ok(BFLOAT16);
    }
    Ok((dtype.kind(), dtype.itemsize()))
}

/// Defines a function that runs a single-input operation on an array of any numeric dtype.
macro_rules! single_input_operations {
    ($($name:ident: $type:ty;)*) => {$(
        pub(super) fn $name<'py>(operation: &$type, x: &Object<'py>, out: Option<Object<'py>>) -> Result<Object<'py>> {
            with_array!(any "x", x, x => run(operation, x, None, out))
        }
    )*};
}

single_input_operations! {
    resize: Resize;
    resize_image: ImageResize;
    warp: Warp;
}

pub(super) fn grid_sample<'py>(
    sample: GridSample,
    x: &Object<'py>,
    grid: &Object<'py>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    with_array!(floats "grid", grid, grid => {
        let points = grid.try_readonly().map_err(PyErr::from)?;
        let operation = (sample, points.as_array());
        with_array!(any "x", x, x => run(&operation, x, Some(MemorySpan::of(grid)), out))
    })
}

pub(super) fn affine_grid<'py>(
    grid: &AffineGrid,
    theta: &Object<'py>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    with_array!(floats "theta", theta, theta => run(grid, theta, None, out))
}

/// Runs `operation` into `out`, or into a new array. `other` is the second input, if there is one,
/// which `out` must not overlap either.
fn run<'py, T: numpy::Element>(
    operation: &dyn Operation<T>,
    source: &Bound<'py, PyArrayDyn<T>>,
    other: Option<MemorySpan<'_, 'py>>,
    out: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let (py, shape) = (source.py(), || operation.shape(source.shape()));
    let output = match out {
        Some(out) => {
            Output::given(out, shape, [Some(MemorySpan::of(source)), other].iter().flatten())?
        }
        None => Output::new(py, shape()?.slice())?,
    };
    let source = source.try_readonly().map_err(PyErr::from)?;
    let source = source.as_array();
    output.fill(|mut target| Ok(py.detach(|| operation.fill(&source, &mut target))?))
}
