//! An exact reproduction of PaddleOCR's `MultiScaleSampler`, for repeating published runs.

use std::sync::Arc;

use super::{Batch, MultiScaleSampler, PythonRandom};
use crate::batches::Shape;
use crate::memory::{self, OutOfMemory};
use crate::order::check_stored;
use crate::{Error, Size};

/// The batches of PaddleOCR 2.10 on one rank, as built by [`MultiScaleSampler::replay`].
///
/// The original makes its batches once. Each pass shuffles the previous pass's order of batches.
#[derive(Debug, Clone)]
pub struct Replay {
    batches: Arc<Vec<Batch>>,
    seed: Option<u64>,
}

impl Replay {
    pub(super) fn new(
        sampler: &MultiScaleSampler,
        shapes: &[Shape],
        mut global: PythonRandom,
    ) -> Result<Self, Error> {
        let MultiScaleSampler { data, is_training, max_w, shard, .. } = sampler;
        check_stored("replay", data.len)?;
        let quota = data.len / shard.world_size();
        let mut steps = whole_cycles(shapes, quota)?;
        global.shuffle(&mut steps);

        let mut order = memory::collect(0..data.len as u32)?;
        if *is_training && data.ratios.is_none() {
            PythonRandom::seeded(data.seed.unwrap_or(0).into()).shuffle(&mut order);
        }
        let share = order.iter().skip(shard.rank()).step_by(shard.world_size());
        let share = memory::collect(share.map(|&index| index as usize))?;

        let (mut rest, mut batches) = (&share[..quota], memory::with_capacity(steps.len())?);
        for (size, len) in steps {
            let fresh;
            (fresh, rest) = rest.split_at(len.min(rest.len()));
            let indices = memory::collect(fresh.iter().chain(&share).take(len).copied())?;
            let ratio = data.ratios.as_ref().map(|ratios| {
                let ratios: Vec<_> = indices.iter().map(|&place| ratios[place]).collect();
                let (mean, height) = (numpy_sum(&ratios) / ratios.len() as f64, size.height as f64);
                if mean * height < *max_w { mean } else { max_w / height }
            });
            batches.push(Batch { size, indices, ratio });
        }
        Ok(Self { batches: Arc::new(batches), seed: data.seed })
    }

    /// How many batches every pass has.
    pub fn len(&self) -> usize {
        self.batches.len()
    }

    /// Whether passes have no batches.
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// The batches of one pass. They depend on all earlier passes, so `epochs` lists the sampler's
    /// `epoch` at the start of every pass, up to and including this one. In a run that never calls
    /// `set_epoch`, that is `[0, 1, 2]` for the third pass.
    pub fn pass(&self, epochs: &[u64]) -> impl ExactSizeIterator<Item = Batch> + use<> {
        let mut order: Vec<_> = (0..self.len()).collect();
        for &epoch in epochs {
            PythonRandom::seeded(self.seed.unwrap_or(epoch).into()).shuffle(&mut order);
        }
        let batches = Arc::clone(&self.batches);
        order.into_iter().map(move |number| batches[number].clone())
    }

    /// Whether a pass adds 1 to the original's `epoch`, which it does only without a seed.
    pub const fn counts_epochs(&self) -> bool {
        self.seed.is_none()
    }
}

/// The image size and the length of each batch. The original finishes its cycle through the scales
/// even after the rank's `quota` of samples is used up. It pads such batches with the rank's first
/// samples, but takes each of those at most once in a batch.
fn whole_cycles(shapes: &[Shape], quota: usize) -> Result<Vec<(Size, usize)>, OutOfMemory> {
    let (mut steps, mut left) = (Vec::new(), quota);
    while left > 0 {
        memory::reserve(&mut steps, shapes.len())?;
        for &Shape { size, batch_size } in shapes {
            steps.extend(size.map(|size| (size, batch_size.min(left + quota))));
            left = left.saturating_sub(batch_size);
        }
    }
    Ok(steps)
}

/// Sums in the same order as NumPy, so that rounding is identical: pairwise summation down to
/// blocks of 128 values, each of which is summed with eight accumulators.
fn numpy_sum(values: &[f64]) -> f64 {
    if values.len() > 128 {
        let (first, second) = values.split_at(values.len() / 16 * 8);
        return numpy_sum(first) + numpy_sum(second);
    }
    let (rows, rest) = values.as_chunks::<8>();
    let lane = |lane: usize| rows.iter().map(|row| row[lane]).sum::<f64>();
    let four = |first| (lane(first) + lane(first + 1)) + (lane(first + 2) + lane(first + 3));
    rest.iter().fold(four(0) + four(4), |sum, value| sum + value)
}
