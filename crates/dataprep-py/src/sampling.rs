//! Samplers without their epoch counter, which the Python classes keep.

use std::sync::Arc;

use dataprep::resample::by_name;
use dataprep::sampling::{self, FixedSize, MultiScale, Random, Sequential};
use numpy::PyArray1;
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;

use crate::arguments::{Count, Object, brief_repr, optional, read};
use crate::errors::Result;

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

    /// The shard that torchrun, paddle.distributed.launch or srun gave this process, or Shard(0,
    /// 1).
    #[staticmethod]
    fn from_env() -> Result<Self> {
        Ok(Self(sampling::Shard::from_env()?))
    }

    #[getter]
    fn rank(&self) -> usize {
        self.0.rank()
    }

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

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Order(Arc<dyn sampling::Order>);

#[pymethods]
impl Order {
    #[staticmethod]
    fn sequential(n: usize) -> Self {
        Self(Arc::new(Sequential::new(n)))
    }

    #[staticmethod]
    fn random(n: usize, seed: Option<Object<'_>>) -> PyResult<Self> {
        let order = Random::new(n);
        Ok(Self(Arc::new(optional("seed", seed)?.map_or(order, |seed| order.seed(seed)))))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn epoch(&self, epoch: u64) -> IndexIterator {
        IndexIterator(Box::new(self.0.epoch(epoch).iter()))
    }

    fn indices<'py>(&self, py: Python<'py>, epoch: u64) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let (len, mut indices) = (self.0.len(), Vec::new());
        let refused = |_| PyMemoryError::new_err(format!("there is no memory for {len} indices"));
        indices.try_reserve_exact(len).map_err(refused)?;
        py.detach(|| self.0.epoch(epoch).gather(0..len, &mut indices));
        Ok(PyArray1::from_vec(py, indices.into_iter().map(|index| index as i64).collect()))
    }
}

#[pyclass]
struct IndexIterator(Box<dyn Iterator<Item = usize> + Send + Sync>);

#[pymethods]
impl IndexIterator {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self) -> Option<usize> {
        self.0.next()
    }
}

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Batches(pub(crate) sampling::Batches);

#[pymethods]
impl Batches {
    #[staticmethod]
    #[pyo3(signature = (order, batch_size, *, shard, tail))]
    fn fixed_size(
        order: &Order,
        batch_size: Object<'_>,
        shard: Option<Object<'_>>,
        tail: Option<&str>,
    ) -> Result<Self> {
        let sampler = FixedSize::new(Arc::clone(&order.0), read("batch_size", &batch_size)?);
        Ok(Self(
            sampler
                .shard(optional::<Shard>("shard", shard)?.unwrap_or_default().0)
                .tail(by_name("tail", tail)?)
                .build()?,
        ))
    }

    #[staticmethod]
    #[pyo3(signature = (order, sizes, batch_size, *, constant_pixels, multiple_of, shard, tail))]
    fn multi_scale(
        order: &Order,
        sizes: Object<'_>,
        batch_size: Object<'_>,
        constant_pixels: bool,
        multiple_of: Option<Object<'_>>,
        shard: Option<Object<'_>>,
        tail: Option<&str>,
    ) -> Result<Self> {
        let not_a_list =
            |_| PyTypeError::new_err(format!("sizes must be a list, not {}", brief_repr(&sizes)));
        let sizes = sizes.try_iter().map_err(not_a_list)?.enumerate();
        let sizes = sizes.map(|(index, size)| read(&format!("sizes[{index}]"), &size?));
        let sizes = sizes.collect::<PyResult<Vec<_>>>()?;
        let mut sampler =
            MultiScale::new(Arc::clone(&order.0), sizes, read("batch_size", &batch_size)?);
        if let Some(multiple_of) = optional("multiple_of", multiple_of)? {
            sampler = sampler.multiple_of(multiple_of);
        }
        let sampler = sampler
            .constant_pixels(constant_pixels)
            .shard(optional::<Shard>("shard", shard)?.unwrap_or_default().0);
        Ok(Self(sampler.tail(by_name("tail", tail)?).build()?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn shard(&self) -> Shard {
        Shard(self.0.shard())
    }

    /// `make` is called with each batch's indices, size and repeats.
    fn epoch(&self, epoch: u64, make: Py<PyAny>) -> BatchIterator {
        BatchIterator { epoch: self.0.epoch(epoch), make }
    }
}

#[pyclass]
struct BatchIterator {
    epoch: sampling::Epoch,
    make: Py<PyAny>,
}

#[pymethods]
impl BatchIterator {
    fn __len__(&self) -> usize {
        self.epoch.len()
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        let Some(batch) = self.epoch.next() else { return Ok(None) };
        let size = batch.size().map(|size| (size.height, size.width));
        self.make.call1(py, (batch.indices(), size, batch.repeats())).map(Some)
    }
}
