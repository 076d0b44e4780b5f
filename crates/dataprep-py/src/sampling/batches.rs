//! The native half of the batch samplers.

use dataprep::sampling::{self, FixedSize, MultiScale, TokenBudget};
use pyo3::prelude::*;

use super::sequences::{copied, each, numbers, whole_numbers};
use super::states::to_checkpoint;
use super::{Order, Plan, Shard, choice, set};
use crate::arguments::{Object, optional, read};
use crate::arrays::Untyped;
use crate::errors::Result;

/// A batch sampler. It plans any epoch on request, and holds no position of its own.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Batches(pub(crate) sampling::Batches);

#[pymethods]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
impl Batches {
    #[staticmethod]
    #[pyo3(signature = (order, batch_size, *, shard=None, tail=None))]
    fn fixed_size(
        order: &Order,
        batch_size: Object<'_>,
        shard: Option<Object<'_>>,
        tail: Option<Object<'_>>,
    ) -> Result<Self> {
        let sampler = FixedSize::new(order.shared(), read("batch_size", &batch_size)?);
        Ok(Self(sampler.shard(given(shard)?).tail(choice("tail", tail)?).build()?))
    }

    #[staticmethod]
    #[pyo3(signature = (
        order, lengths, max_tokens, *, packed, max_batch_size, pad_to_multiple, pool_size,
        oversize, fewest_steps, shard, tail
    ))]
    fn tokens(
        order: &Order,
        lengths: Untyped<'_>,
        max_tokens: Object<'_>,
        packed: Option<Object<'_>>,
        max_batch_size: Option<Object<'_>>,
        pad_to_multiple: Option<Object<'_>>,
        pool_size: Option<Object<'_>>,
        oversize: Option<Object<'_>>,
        fewest_steps: Option<Object<'_>>,
        shard: Option<Object<'_>>,
        tail: Option<Object<'_>>,
    ) -> Result<Self> {
        let lengths = whole_numbers("lengths", &lengths)?;
        let mut it = TokenBudget::new(order.shared(), lengths, read("max_tokens", &max_tokens)?);
        it = set(it, TokenBudget::packed, "packed", packed)?;
        it = set(it, TokenBudget::max_batch_size, "max_batch_size", max_batch_size)?;
        it = set(it, TokenBudget::pad_to_multiple, "pad_to_multiple", pad_to_multiple)?;
        it = set(it, TokenBudget::pool_size, "pool_size", pool_size)?;
        it = set(it, TokenBudget::fewest_steps, "fewest_steps", fewest_steps)?;
        it = it.oversize(choice("oversize", oversize)?);
        Ok(Self(it.shard(given(shard)?).tail(choice("tail", tail)?).build()?))
    }

    #[staticmethod]
    #[pyo3(signature = (
        order, sizes, batch_size, *, constant_pixels, multiple_of, aspect_ratios, shard, tail
    ))]
    fn multi_scale(
        order: &Order,
        sizes: Object<'_>,
        batch_size: Object<'_>,
        constant_pixels: Option<Object<'_>>,
        multiple_of: Option<Object<'_>>,
        aspect_ratios: Option<Untyped<'_>>,
        shard: Option<Object<'_>>,
        tail: Option<Object<'_>>,
    ) -> Result<Self> {
        let sizes = each("sizes", &sizes)?;
        let mut it = MultiScale::new(order.shared(), sizes, read("batch_size", &batch_size)?);
        it = set(it, MultiScale::constant_pixels, "constant_pixels", constant_pixels)?;
        it = set(it, MultiScale::multiple_of, "multiple_of", multiple_of)?;
        if let Some(ratios) = aspect_ratios {
            it = it.aspect_ratios(copied(&numbers("aspect_ratios", &ratios)?, |ratio| ratio)?);
        }
        Ok(Self(it.shard(given(shard)?).tail(choice("tail", tail)?).build()?))
    }

    #[getter]
    fn shard(&self) -> Shard {
        Shard(Some(self.0.shard()))
    }

    #[getter]
    fn drops_tail(&self) -> bool {
        self.0.tail() == sampling::Tail::Drop
    }

    fn check_shard(&self, py: Python<'_>) -> Result<()> {
        self.0.check_shard(|| Shard::of_process(py).map(Shard::get))
    }

    fn skipped(&self) -> &[usize] {
        self.0.skipped()
    }

    fn plan(&self, py: Python<'_>, epoch: u64) -> Result<Plan> {
        Ok(Plan::new(py.detach(|| self.0.try_epoch(epoch))?))
    }

    fn resume(&self, state: Object<'_>) -> Result<Plan> {
        let checkpoint = to_checkpoint(&state)?;
        Ok(Plan::new(state.py().detach(|| self.0.resume(&checkpoint))?))
    }
}

/// Converts the `shard` argument. The result is `None` if no shard was given or no launcher found.
fn given(shard: Option<Object<'_>>) -> PyResult<Option<sampling::Shard>> {
    Ok(optional::<Shard>("shard", shard)?.and_then(|shard| shard.0))
}
