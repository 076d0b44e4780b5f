//! Calls a Python function from the loader's worker threads, for `steps.Lambda`.
//!
//! Python terminates any thread that asks for the GIL during interpreter shutdown, which is
//! unsound when the thread has Rust frames. So an `atexit` hook refuses new calls, and waits for
//! running ones.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use dataprep::augment::Generator;
use dataprep::decode::ImageReader;
use dataprep::ndarray::Array3;
use dataprep::steps::{Function, FunctionError, Lambda};
use numpy::IntoPyArray;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyWeakrefReference};
use pyo3::{intern, wrap_pyfunction};

use crate::arguments::Object;
use crate::arrays::elements;
use crate::errors::Exception;
use crate::images::with_channels;

const RESULT: &str = "a Lambda's result";

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);

/// Builds a native step that calls the given Python `Lambda`.
pub(super) fn from_python(step: &Object<'_>) -> PyResult<Lambda> {
    Ok(Lambda::new(PythonFunction(PyWeakrefReference::new(step)?.unbind())))
}

/// A weak reference to a Python `Lambda`. Its `Transform` holds the strong one, so that the garbage
/// collector can see it and break cycles.
struct PythonFunction(Py<PyWeakrefReference>);

impl PythonFunction {
    fn run(&self, py: Python<'_>, pixels: Array3<u8>, seed: u64) -> PyResult<Array3<u8>> {
        let step = self.0.bind(py).upgrade();
        let step = step.ok_or_else(|| PyRuntimeError::new_err("the Lambda no longer exists"))?;
        let made = step.call_method1(intern!(py, "_run"), (pixels.into_pyarray(py), seed))?;
        let made = elements(RESULT, &made)?;
        let made = with_channels(RESULT, &made)?;
        if made.is_empty() {
            // An empty result is passed on, so that the step reports its shape in the usual error.
            return Ok(Array3::zeros(made.dim()));
        }
        Ok(ImageReader::default().copy_pixels(&made).map_err(Exception::from)?)
    }
}

impl Function for PythonFunction {
    fn call(
        &self,
        pixels: Array3<u8>,
        generator: &mut Generator,
    ) -> Result<Array3<u8>, FunctionError> {
        let _call = Call::begin().ok_or("a Lambda cannot run, since Python is exiting")?;
        Ok(Python::attach(|py| self.run(py, pixels, generator.next_u64()))?)
    }
}

/// A guard that counts one running call into Python. `begin` returns `None` during shutdown.
pub(crate) struct Call;

impl Call {
    pub(crate) fn begin() -> Option<Self> {
        RUNNING_CALLS.fetch_add(1, SeqCst);
        let call = Self;
        (!IS_EXITING.load(SeqCst)).then_some(call)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        // The subtraction is checked because a fork inside the call resets the child's count of
        // running calls to 0.
        RUNNING_CALLS.try_update(SeqCst, SeqCst, |count| count.checked_sub(1)).ok();
    }
}

#[pyfunction]
fn wait_for_lambdas(py: Python<'_>) -> PyResult<()> {
    IS_EXITING.store(true, SeqCst);
    while RUNNING_CALLS.load(SeqCst) > 0 {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
        py.check_signals()?;
    }
    Ok(())
}

/// Resets the count of running `Lambda` calls in a forked child, which does not inherit the threads
/// that were making calls.
#[pyfunction]
fn forget_lambdas() {
    RUNNING_CALLS.store(0, SeqCst);
}

/// Registers the `atexit` hook that waits for running `Lambda` calls, and the fork hook that resets
/// their count.
pub(crate) fn guard_exit(py: Python<'_>) -> PyResult<()> {
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(wait_for_lambdas, py)?,))?;
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [("after_in_child", wrap_pyfunction!(forget_lambdas, py)?)];
        register.call((), Some(&hooks.into_py_dict(py)?))?;
    }
    Ok(())
}
