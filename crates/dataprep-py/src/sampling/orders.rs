//! The native half of the samplers that yield single indices.

use std::sync::Arc;

use dataprep::sampling::{
    self, Mixture, Random, Repeated, Sequential, SortKey, Sorted, Subset, Weighted,
};
use numpy::{Element, PyArray1, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::sequences::{NonNegative, cast, copied, numbers, try_with_capacity, whole_numbers};
use super::{choice, set};
use crate::arguments::{Object, brief_repr, read};
use crate::arrays::{Untyped, numpy};
use crate::errors::Result;

/// The order of the samples in each epoch.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Order(Arc<dyn sampling::Order>);

impl Order {
    pub(super) fn shared(&self) -> Arc<dyn sampling::Order> {
        Arc::clone(&self.0)
    }

    fn sorted_by<K: SortKey + Element>(
        &self,
        pool_size: usize,
        keys: PyReadonlyArray1<'_, K>,
    ) -> Result<Self> {
        let keys = keys.as_slice().map_err(PyErr::from)?.iter().copied();
        Ok(Self(Arc::new(Sorted::new(self.shared(), pool_size, keys)?)))
    }
}

#[pymethods]
impl Order {
    #[staticmethod]
    fn sequential(n: usize) -> Self {
        Self(Arc::new(Sequential::new(n)))
    }

    #[staticmethod]
    #[pyo3(signature = (n, *, seed, stream))]
    fn random(n: usize, seed: Option<Object<'_>>, stream: Option<Object<'_>>) -> Result<Self> {
        let stream = choice("stream", stream)?;
        Ok(Self(Arc::new(set(Random::new(n), Random::seed, "seed", seed)?.stream(stream)?)))
    }

    #[staticmethod]
    #[pyo3(signature = (weights, *, num_samples, replacement, seed))]
    fn weighted<'py>(
        weights: Untyped<'py>,
        num_samples: Option<Object<'py>>,
        replacement: Option<Object<'py>>,
        seed: Option<Object<'py>>,
    ) -> Result<Self> {
        let weights = numbers("weights", &weights)?;
        let mut it = Weighted::new(weights.as_slice().map_err(PyErr::from)?);
        it = set(it, |it, NonNegative(count)| it.num_samples(count), "num_samples", num_samples)?;
        it = set(it, Weighted::replacement, "replacement", replacement)?;
        it = set(it, Weighted::seed, "seed", seed)?;
        Ok(Self(Arc::new(weights.py().detach(|| it.build())?)))
    }

    #[staticmethod]
    #[pyo3(signature = (sizes, ratios, *, seed))]
    fn mixture(sizes: Untyped<'_>, ratios: Untyped<'_>, seed: Option<Object<'_>>) -> Result<Self> {
        let (sizes, ratios) = (whole_numbers("sizes", &sizes)?, numbers("ratios", &ratios)?);
        let mixture = Mixture::new(&sizes, ratios.as_slice().map_err(PyErr::from)?)?;
        Ok(Self(Arc::new(set(mixture, Mixture::seed, "seed", seed)?)))
    }

    #[staticmethod]
    fn balancing_weights(labels: Untyped<'_>) -> PyResult<Bound<'_, PyArray1<f64>>> {
        Ok(PyArray1::from_slice(labels.py(), Weighted::balanced(class_ids(&labels)?).weights()))
    }

    #[staticmethod]
    fn sorted(order: &Self, pool_size: Object<'_>, keys: Untyped<'_>) -> Result<Self> {
        let pool_size = read("pool_size", &pool_size)?;
        // Integer keys stay integers, because large ones could become equal as floats. Python's
        // unbounded integers are replaced by their ranks in sorted order.
        match keys.dtype().kind() {
            b'b' | b'i' => order.sorted_by(pool_size, cast::<i64>(&keys)?),
            b'u' => order.sorted_by(pool_size, cast::<u64>(&keys)?),
            b'O' if !numbers("keys", &keys)?.as_array().iter().any(|key| key.is_nan()) => {
                let numpy = numpy(keys.py())?;
                let rising = numpy.call_method1("sort", (&keys,))?;
                let ranks = numpy.call_method1("searchsorted", (rising, keys))?;
                order.sorted_by(pool_size, cast::<i64>(ranks.cast().map_err(PyErr::from)?)?)
            }
            _ => order.sorted_by(pool_size, numbers("keys", &keys)?),
        }
    }

    #[staticmethod]
    fn subset(order: &Self, indices: Untyped<'_>) -> Result<Self> {
        Ok(Self(Arc::new(Subset::new(order.shared(), whole_numbers("indices", &indices)?)?)))
    }

    #[staticmethod]
    fn repeated(order: &Self, times: Object<'_>) -> Result<Self> {
        Ok(Self(Arc::new(Repeated::new(order.shared(), read("times", &times)?)?)))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn indices<'py>(&self, py: Python<'py>, epoch: u64) -> Result<Bound<'py, PyArray1<i64>>> {
        let mut indices = try_with_capacity(self.0.len())?;
        py.detach(|| {
            self.0.try_epoch(epoch).map(|order| order.gather(0..order.len(), &mut indices))
        })?;
        Ok(PyArray1::from_vec(py, indices.into_iter().map(|index| index as i64).collect()))
    }
}

/// Assigns an integer id to each label. Labels that are equal in Python get the same id.
fn class_ids(labels: &Untyped<'_>) -> PyResult<Vec<i64>> {
    if matches!(labels.dtype().kind(), b'b' | b'i' | b'u') {
        return copied(&cast(labels)?, |id| id);
    }
    let ids = PyDict::new(labels.py());
    let id = |(index, label): (usize, PyResult<Object<'_>>)| {
        let label = label?;
        // NaN is rejected because it differs from itself, so each NaN would become a new class.
        if label.hash().is_err() || label.ne(&label)? {
            let found = brief_repr(&label);
            let message = format!("labels[{index}] must be a class's number or name, not {found}");
            return Err(PyValueError::new_err(message));
        }
        ids.call_method1(pyo3::intern!(ids.py(), "setdefault"), (label, index))?.extract()
    };
    labels.call_method0("tolist")?.try_iter()?.enumerate().map(id).collect()
}
