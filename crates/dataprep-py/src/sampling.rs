//! Samplers without their epoch counter, which the Python classes keep.

mod batches;
mod orders;
mod paddleocr;
mod passes;
mod sequences;
mod states;
mod steps;

use dataprep::sampling;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

pub(crate) use batches::Batches;
pub(crate) use orders::Order;
pub(crate) use paddleocr::{OcrReplay, OcrSampler};
pub(crate) use passes::{Plan, Relay, tick};
pub(crate) use sequences::copy_sequence;
pub(crate) use states::to_checkpoint;

use crate::arguments::{Argument, Count, Object, optional, read};
use crate::errors::Result;

/// Hands an argument to a builder's `setter`, unless it is `None`.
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

#[pyfunction]
pub(crate) fn epoch_number(epoch: Object<'_>) -> PyResult<u64> {
    read("epoch", &epoch)
}

#[pyfunction]
pub(crate) fn sample_count(n: Object<'_>) -> PyResult<usize> {
    read("n", &n).map(|Count(len)| len)
}

/// One process's place among all that train together. Ranks count from 0.
#[pyclass(frozen, from_py_object, module = "dataprep_rs")]
#[derive(Clone, Copy)]
pub(crate) struct Shard(
    /// `None` where `from_env` found no launcher. Should the process turn out to be one of several
    /// ranks after all, its sampler is then refused instead of giving it every sample.
    Option<sampling::Shard>,
);

impl Shard {
    /// The place of this process. PyTorch's process group knows it best, if there is one.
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

#[pymethods]
impl Shard {
    #[new]
    fn new(rank: Object<'_>, world_size: Object<'_>) -> Result<Self> {
        let (rank, world_size) = (read("rank", &rank)?, read("world_size", &world_size)?);
        Ok(Self(Some(sampling::Shard::new(rank, world_size)?)))
    }

    /// This process's shard in PyTorch's process group or, before there is one, the shard that its
    /// innermost launcher gave it: torchrun, paddle.distributed.launch, mpirun or srun.
    ///
    /// Without either it is `Shard(0, 1)`.
    #[staticmethod]
    fn from_env(py: Python<'_>) -> Result<Self> {
        Self::of_process(py)
    }

    /// What `from_env` gives without a launcher, for unpickling.
    #[staticmethod]
    #[pyo3(name = "_unlaunched")]
    const fn unlaunched() -> Self {
        Self(None)
    }

    /// This process's number, from 0.
    #[getter]
    fn rank(&self) -> usize {
        self.get().rank()
    }

    /// How many processes there are.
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
