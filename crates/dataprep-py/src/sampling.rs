//! The native half of the samplers. They are stateless: the Python classes keep the epoch counter.

mod batches;
mod orders;
mod paddleocr;
mod passes;
mod sequences;
mod states;
mod steps;

use dataprep::resample::by_name;
use dataprep::sampling;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

pub(crate) use batches::Batches;
pub(crate) use orders::Order;
pub(crate) use paddleocr::{OcrReplay, OcrSampler};
pub(crate) use passes::{CountingIterator, Plan, tick};
pub(crate) use sequences::copy_sequence;
pub(crate) use states::to_checkpoint;

use crate::arguments::{Argument, Count, Object, optional, read};
use crate::errors::Result;

/// Passes an argument to a builder's `setter`, unless the argument is `None`.
fn set<B, T: Argument>(
    builder: B,
    setter: impl FnOnce(B, T) -> B,
    name: &str,
    value: Option<Object<'_>>,
) -> PyResult<B> {
    Ok(match optional(name, value)? {
        Some(value) => setter(builder, value),
        None => builder,
    })
}

/// Converts a string argument to the enum variant of that name, or `None` to the default.
fn choice<T: DeserializeOwned + Default>(
    name: &'static str,
    value: Option<Object<'_>>,
) -> Result<T> {
    Ok(by_name(name, optional::<String>(name, value)?.as_deref())?)
}

/// Validates an epoch number.
#[pyfunction]
pub(crate) fn epoch_number(epoch: Object<'_>) -> PyResult<u64> {
    read("epoch", &epoch)
}

/// Returns `n` if it is an integer, and otherwise `len(n)`.
#[pyfunction]
pub(crate) fn sample_count(n: Object<'_>) -> PyResult<usize> {
    read("n", &n).map(|Count(len)| len)
}

/// Identifies this process in distributed training: rank `rank` of `world_size`, counting from 0.
///
/// Pass it to a batch sampler as `shard`, and the sampler yields only this rank's batches.
#[pyclass(frozen, from_py_object, module = "dataprep_rs")]
#[derive(Clone, Copy)]
pub(crate) struct Shard(
    /// The shard, or `None` if `from_env` found no launcher. If the process later turns out to be
    /// one of several ranks, its sampler then raises an error rather than give every rank every
    /// sample.
    Option<sampling::Shard>,
);

impl Shard {
    /// Returns this process's shard, from PyTorch's process group if there is one, and otherwise
    /// from the launcher's environment variables.
    fn of_process(py: Python<'_>) -> Result<Self> {
        let group = py.import("dataprep_rs._frameworks")?.call_method0("process_group")?;
        Ok(Self(match group.extract::<Option<(usize, usize)>>()? {
            Some((rank, world_size)) => Some(sampling::Shard::new(rank, world_size)?),
            None => sampling::Shard::from_launcher()?,
        }))
    }

    fn get(self) -> sampling::Shard {
        self.0.unwrap_or_default()
    }
}

impl Argument for Shard {
    const EXPECTED: &str = "a Shard";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        value.extract().map_err(Into::into)
    }
}

#[pymethods]
impl Shard {
    #[new]
    fn new(rank: Object<'_>, world_size: Object<'_>) -> Result<Self> {
        let (rank, world_size) = (read("rank", &rank)?, read("world_size", &world_size)?);
        Ok(Self(Some(sampling::Shard::new(rank, world_size)?)))
    }

    /// Returns this process's shard.
    ///
    /// It comes from PyTorch's process group if that is initialized, and otherwise from the
    /// environment variables of torchrun, paddle.distributed.launch, mpirun or srun. If launchers
    /// are nested, the innermost one counts. With none of these, it is `Shard(0, 1)`.
    #[staticmethod]
    fn from_env(py: Python<'_>) -> Result<Self> {
        Self::of_process(py)
    }

    /// Recreates, for unpickling, the shard that `from_env` returns when there is no launcher.
    #[staticmethod]
    #[pyo3(name = "_unlaunched")]
    const fn unlaunched() -> Self {
        Self(None)
    }

    /// This process's rank, counting from 0.
    #[getter]
    fn rank(&self) -> usize {
        self.get().rank()
    }

    /// The number of processes that train together.
    #[getter]
    fn world_size(&self) -> usize {
        self.get().world_size()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.get() == other.get()
    }

    fn __hash__(&self) -> usize {
        self.rank() ^ self.world_size().rotate_left(16)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let class = py.get_type::<Self>();
        match self.0 {
            Some(shard) => (class, (shard.rank(), shard.world_size())).into_bound_py_any(py),
            None => (class.getattr("_unlaunched")?, ()).into_bound_py_any(py),
        }
    }

    fn __repr__(&self) -> String {
        format!("Shard({}, {})", self.rank(), self.world_size())
    }
}
