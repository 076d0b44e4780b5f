//! The native half of the drop-in for PaddleOCR's `MultiScaleSampler`.
//!
//! Throughout, `data` is a dict of the attributes of PaddleOCR's data set, and `settings` is a dict
//! of the sampler's arguments.

use dataprep::sampling::paddleocr::{self, DataSet, MultiScaleSampler, PythonRandom};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::sequences::{WidthFirst, each, numbers, whole_numbers};
use super::steps::Steps;
use super::{Batches, Order, Plan, Shard, set};
use crate::arguments::{Object, optional, read};
use crate::errors::Result;

type Dict<'py> = Bound<'py, PyDict>;

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct OcrSampler(paddleocr::Sampler);

#[pymethods]
impl OcrSampler {
    #[new]
    fn new(data: Dict<'_>, settings: Dict<'_>) -> Result<Self> {
        Ok(Self(builder(&data, &settings)?.build()?))
    }

    /// Builds a batch sampler over `order` for our own `Loader`, rather than for PaddleOCR's.
    #[staticmethod]
    #[pyo3(signature = (order, data, **settings))]
    fn for_loader(order: &Order, data: Dict<'_>, settings: Option<Dict<'_>>) -> Result<Batches> {
        let settings = settings.unwrap_or_else(|| PyDict::new(data.py()));
        Ok(Batches(builder(&data, &settings)?.build_over(order.shared())?))
    }

    fn batches(&self) -> Batches {
        Batches(self.0.batches().clone())
    }

    fn translate(&self, plan: &Plan) -> Steps {
        let sampler = self.0.clone();
        Steps::new(plan.start().map(move |batch| sampler.translate(&batch)), to_tuples)
    }
}

/// Reproduces the original sampler's batches exactly, for `replay=True`.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct OcrReplay(paddleocr::Replay);

#[pymethods]
impl OcrReplay {
    #[new]
    fn new(data: Dict<'_>, settings: Dict<'_>, outputs: Object<'_>) -> Result<Self> {
        let global = PythonRandom::about_to_give(&outputs.extract()?);
        Ok(Self(builder(&data, &settings)?.replay(global)?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn counts_epochs(&self) -> bool {
        self.0.counts_epochs()
    }

    fn last_pass(&self, epochs: Vec<u64>) -> Steps {
        Steps::new(self.0.pass(&epochs), to_tuples)
    }
}

fn data_set(data: &Dict<'_>) -> Result<DataSet> {
    let item = |name| data.as_any().get_item(name);
    let data_set = DataSet::new(read("len(data_source)", &item("len")?)?)
        .seed(optional::<u64>("data_source.seed", data.get_item("seed")?)?)
        .shuffles_lines(item("shuffles_lines")?.is_truthy()?);
    let Some(ratios) = data.get_item("wh_ratio")? else { return Ok(data_set) };
    let ratios = numbers("wh_ratio", &ratios.extract().map_err(PyErr::from)?)?;
    let places = item("wh_ratio_sort")?.extract().map_err(PyErr::from)?;
    let places = whole_numbers("wh_ratio_sort", &places)?;
    Ok(data_set.ds_width(ratios.as_slice().map_err(PyErr::from)?, &places)?)
}

fn builder(data: &Dict<'_>, settings: &Dict<'_>) -> Result<MultiScaleSampler> {
    let get = |name| settings.get_item(name);
    let scales = each("scales", &settings.as_any().get_item("scales")?)?;
    let mut it = MultiScaleSampler::new(data_set(data)?, scales.iter().map(|WidthFirst(it)| *it));
    let factor = |it: MultiScaleSampler, WidthFirst(factor)| it.divided_factor(factor);
    it = set(it, MultiScaleSampler::first_bs, "first_bs", get("first_bs")?)?;
    it = set(it, MultiScaleSampler::fix_bs, "fix_bs", get("fix_bs")?)?;
    it = set(it, factor, "divided_factor", get("divided_factor")?)?;
    it = set(it, MultiScaleSampler::is_training, "is_training", get("is_training")?)?;
    it = set(it, MultiScaleSampler::max_w, "max_w", get("max_w")?)?;
    it = set(it, MultiScaleSampler::seed, "seed", get("seed")?)?;
    Ok(set(it, |it, shard: Shard| it.shard(shard.get()), "shard", get("shard")?)?)
}

fn to_tuples(py: Python<'_>, batch: paddleocr::Batch) -> PyResult<Object<'_>> {
    // The width, height and ratio objects are created once and shared by all the batch's tuples.
    let width = batch.size.width.into_pyobject(py)?;
    let height = batch.size.height.into_pyobject(py)?;
    let ratio = batch.ratio.into_pyobject(py)?;
    let tuples = batch.indices.iter().map(|&index| (&width, &height, index as i64, &ratio));
    Ok(PyList::new(py, tuples)?.into_any())
}
