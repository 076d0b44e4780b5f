//! Samplers without their epoch counter, which the Python classes keep.

mod batches;
mod orders;
mod paddleocr;
mod passes;
mod sequences;
mod states;
mod steps;

use dataprep::sampling;
use pyo3::prelude::*;

pub(crate) use batches::Batches;
pub(crate) use orders::Order;
pub(crate) use paddleocr::{OcrReplay, OcrSampler};
pub(crate) use passes::{Plan, Relay};
pub(crate) use sequences::copy_sequence;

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
#[pyclass(frozen, eq, hash, from_py_object, module = "dataprep_rs")]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shard(sampling::Shard);

#[pymethods]
impl Shard {
    #[new]
    fn new(rank: Object<'_>, world_size: Object<'_>) -> Result<Self> {
        Ok(Self(sampling::Shard::new(read("rank", &rank)?, read("world_size", &world_size)?)?))
    }

    /// The shard that torchrun, paddle.distributed.launch or srun gave this process.
    ///
    /// Without a launcher it is `Shard(0, 1)`.
    #[staticmethod]
    fn from_env() -> Result<Self> {
        Ok(Self(sampling::Shard::from_env()?))
    }

    /// This process's number, from 0.
    #[getter]
    fn rank(&self) -> usize {
        self.0.rank()
    }

    /// How many processes there are.
    #[getter]
    fn world_size(&self) -> usize {
        self.0.world_size()
    }

    fn __getnewargs__(&self) -> (usize, usize) {
        (self.rank(), self.world_size())
    }

    fn __repr__(&self) -> String {
        format!("Shard({}, {})", self.rank(), self.world_size())
    }
}
