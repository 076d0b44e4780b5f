//! Calling a Python function from the loader's threads.
//!
//! Python kills a thread that asks for the GIL while the interpreter shuts down, and Rust cannot
//! survive that. So the exit refuses new calls, and waits for those under way.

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
use crate::transform::with_channels;

const RESULT: &str = "a Lambda's result";

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// A step that calls Python's `Lambda`.
pub(super) fn calling(step: &Object<'_>) -> PyResult<Lambda> {
    Ok(Lambda::new(PythonFunction(PyWeakrefReference::new(step)?.unbind())))
}

/// Python's `Transform` keeps the step alive, where the garbage collector can see it.
struct PythonFunction(Py<PyWeakrefReference>);

impl PythonFunction {
    fn run(&self, py: Python<'_>, pixels: Array3<u8>, seed: u64) -> PyResult<Array3<u8>> {
        let step = self.0.bind(py).upgrade();
        let step = step.ok_or_else(|| PyRuntimeError::new_err("the Lambda no longer exists"))?;
        let made = step.call_method1(intern!(py, "_run"), (pixels.into_pyarray(py), seed))?;
        let made = elements(RESULT, &made)?;
        let made = with_channels(RESULT, &made)?;
        if made.is_empty() {
            // The step refuses it by its shape.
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

/// Counts as a call under way until it is dropped.
pub(crate) struct Call;

impl Call {
    pub(crate) fn begin() -> Option<Self> {
        CALLS_UNDER_WAY.fetch_add(1, SeqCst);
        let call = Self;
        (!IS_EXITING.load(SeqCst)).then_some(call)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        // A fork from inside a call has already set the count to 0.
        CALLS_UNDER_WAY.try_update(SeqCst, SeqCst, |count| count.checked_sub(1)).ok();
    }
}

#[pyfunction]
fn wait_for_lambdas(py: Python<'_>) -> PyResult<()> {
    IS_EXITING.store(true, SeqCst);
    while CALLS_UNDER_WAY.load(SeqCst) > 0 {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
        py.check_signals()?;
    }
    Ok(())
}

/// A forked child has none of the threads whose calls were counted.
#[pyfunction]
fn forget_lambdas() {
    CALLS_UNDER_WAY.store(0, SeqCst);
}

/// Registers the hooks for exit and fork.
pub(crate) fn guard_exit(py: Python<'_>) -> PyResult<()> {
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(wait_for_lambdas, py)?,))?;
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [("after_in_child", wrap_pyfunction!(forget_lambdas, py)?)];
        register.call((), Some(&hooks.into_py_dict(py)?))?;
    }
    Ok(())
}
