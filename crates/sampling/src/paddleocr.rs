//! PaddleOCR's `MultiScaleSampler`: either with its bugs fixed ([`Sampler`]), or reproduced exactly
//! ([`Replay`]).
//!
//! ```
//! use sampling::Size;
//! use sampling::paddleocr::{DataSet, MultiScaleSampler};
//!
//! let scales = [32, 48].map(|height| Size { height, width: 320 });
//! let sampler = MultiScaleSampler::new(DataSet::new(1000), scales).first_bs(96).build()?;
//!
//! let batches: Vec<_> = sampler.epoch(0).collect();
//! assert_eq!(batches.iter().map(|batch| batch.indices.len()).sum::<usize>(), 1000);
//! # Ok::<(), sampling::Error>(())
//! ```

mod data_set;
mod replay;

use std::sync::Arc;

pub use data_set::DataSet;
pub use replay::Replay;

use crate::batches::{Scales, Widths, check_batch_size, whole_ratio};
use crate::error::at_least_one;
pub use crate::twister::PythonRandom;
use crate::{Batches, Error, MultiScale, Order, Random, Sequential, Shard, Size};

/// One batch for PaddleOCR's `MultiScaleDataSet`, which takes `(width, height, index, ratio)` for
/// each sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    /// The image size, which is one of the scales.
    pub size: Size,
    /// The samples. With [`DataSet::ds_width`], these index `wh_ratio_sort` instead of the data.
    pub indices: Vec<usize>,
    /// With [`DataSet::ds_width`], the data set makes the width `height × round(ratio)`.
    pub ratio: Option<f64>,
}

/// Builds a [`Sampler`] or a [`Replay`]. The settings have the original's names and defaults.
#[derive(Debug, Clone)]
#[must_use]
pub struct MultiScaleSampler {
    data: DataSet,
    scales: Scales,
    first_bs: usize,
    is_training: bool,
    max_w: f64,
    seed: Option<u64>,
    shard: Shard,
}

impl MultiScaleSampler {
    /// Training batches of `data` at each of `scales`.
    pub fn new(data: DataSet, scales: impl IntoIterator<Item = Size>) -> Self {
        let (sizes, multiple_of) = (scales.into_iter().collect(), Size { height: 16, width: 8 });
        Self {
            data,
            scales: Scales { sizes, constant_pixels: false, multiple_of },
            first_bs: 128,
            is_training: true,
            max_w: 480.0,
            seed: None,
            shard: Shard::default(),
        }
    }

    /// The batch size at the first scale. The default is 128.
    pub fn first_bs(self, first_bs: usize) -> Self {
        Self { first_bs, ..self }
    }

    /// Whether every scale uses `first_bs`, as by default. Otherwise batch sizes are scaled so that
    /// all batches have about the same number of pixels.
    pub fn fix_bs(mut self, fix_bs: bool) -> Self {
        self.scales.constant_pixels = !fix_bs;
        self
    }

    /// Rounds the scales down to multiples. The default is 16 for heights and 8 for widths.
    pub fn divided_factor(mut self, divided_factor: Size) -> Self {
        self.scales.multiple_of = divided_factor;
        self
    }

    /// Chooses training (the default) or evaluation, which uses only the first scale, unrounded,
    /// and does not shuffle.
    pub fn is_training(self, is_training: bool) -> Self {
        Self { is_training, ..self }
    }

    /// The greatest width with [`DataSet::ds_width`]. The default is 480.
    pub fn max_w(self, max_w: f64) -> Self {
        Self { max_w, ..self }
    }

    /// Sets the seed for shuffling. The default is the data set's seed, or else 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Yields only the batches of one rank.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Builds the sampler with PaddleOCR's bugs fixed. Unlike the original, it yields each sample
    /// exactly once, makes new batches in every epoch, and gives all ranks the same scale in each
    /// step.
    ///
    /// # Errors
    /// If a setting is out of range, ranks would disagree on the data set's order, or evaluation
    /// cannot give every rank as many batches.
    pub fn build(self) -> Result<Sampler, Error> {
        let (scales, world_size) = (self.checked_scales()?, self.shard.world_size());
        let DataSet { len, seed, shuffles_lines, .. } = self.data;
        let is_unseeded = shuffles_lines && seed.is_none();
        if is_unseeded && world_size > 1 {
            return Err(Error::UnseededLines { world_size });
        }
        let order: Arc<dyn Order> = if self.is_training {
            Arc::new(Random::new(len).seed(self.seed.or(seed).unwrap_or(0)))
        } else {
            Arc::new(Sequential::new(len))
        };
        // PaddleOCR's data set computes each batch's width from its ratio, so the sampler must not.
        let batches = self.batches(order, scales, Widths::Kept)?;
        let batches = batches.unresumable(is_unseeded.then_some(Error::UnseededResume));
        let batches = batches.with_settings(|settings| {
            let settings =
                settings.with("max_w", self.max_w).with("shuffles_lines", shuffles_lines);
            seed.into_iter()
                .fold(settings, |settings, seed| settings.with("data_source.seed", seed))
        });
        Ok(Sampler { batches, max_w: self.max_w })
    }

    /// Like [`build`](Self::build), but takes the samples from any `order`, for dataprep's own
    /// loader. With [`DataSet::ds_width`], each has the width that PaddleOCR's data set would give
    /// it. Only the order's seed is used.
    ///
    /// # Errors
    /// If a setting is out of range, or evaluation cannot give every rank as many batches.
    pub fn build_over(self, order: impl Order) -> Result<Batches, Error> {
        let widths = Widths::WholeRatio { max_width: self.max_w };
        self.batches(order, self.checked_scales()?, widths)
    }

    fn batches(&self, order: impl Order, scales: Scales, widths: Widths) -> Result<Batches, Error> {
        let mut sampler = MultiScale::with_scales(order, scales, self.first_bs).shard(self.shard);
        if let Some(ratios) = &self.data.ratios {
            sampler = sampler.aspect_ratios(&ratios[..]).widths(widths);
        }
        let world_size = self.shard.world_size();
        sampler.build().map_err(|error| match error {
            Error::NoEvenTail { samples, .. } => Error::NoEvenEvaluation { samples, world_size },
            _ => error,
        })
    }

    /// Reproduces the original's batches exactly, bugs included. Like the original, it ignores
    /// [`seed`](Self::seed) and uses Python's global generator, whose state you pass as `global`.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn replay(self, global: PythonRandom) -> Result<Replay, Error> {
        Replay::new(&self, &self.checked_scales()?.shapes(self.first_bs)?, global)
    }

    /// The scales in use, validated here so that errors use PaddleOCR's names for the settings.
    fn checked_scales(&self) -> Result<Scales, Error> {
        check_batch_size("first_bs", self.first_bs)?;
        if self.max_w.is_nan() || self.max_w <= 0.0 {
            return Err(Error::MaxWidth { max_width: self.max_w });
        }
        let mut scales = self.scales.clone();
        if !self.is_training {
            scales.sizes.truncate(1);
            scales.multiple_of = Size::square(1);
        }
        at_least_one("divided_factor", scales.multiple_of.height.min(scales.multiple_of.width))?;
        let pair = |size: Size| [size.width, size.height];
        match scales.shapes(self.first_bs) {
            Err(Error::NoSizes { .. }) => Err(Error::NoSizes { name: "scales" }),
            Err(Error::EmptySize { index, size, multiple_of }) => {
                Err(Error::EmptyScale { index, scale: pair(size), factor: pair(multiple_of) })
            }
            checked => checked.map(|_| scales),
        }
    }
}

/// PaddleOCR's multi-scale sampler with its bugs fixed. It gives one rank's batches for every
/// epoch, and is built by [`MultiScaleSampler::build`].
#[derive(Debug, Clone)]
pub struct Sampler {
    batches: Batches,
    max_w: f64,
}

impl Sampler {
    /// The batches of epoch number `epoch`.
    pub fn epoch(&self, epoch: u64) -> impl ExactSizeIterator<Item = Batch> + Send + use<> {
        let this = self.clone();
        self.batches.epoch(epoch).map(move |batch| this.translate(&batch))
    }

    /// The batch sampler underneath, for checkpoints and resuming.
    pub const fn batches(&self) -> &Batches {
        &self.batches
    }

    /// Converts one of the [`batches`](Self::batches) for PaddleOCR's data set. The ratio is made
    /// an integer, so that the data set's own rounding neither squeezes a sample nor exceeds
    /// `max_w`.
    pub fn translate(&self, batch: &crate::Batch) -> Batch {
        let size = batch.size().unwrap_or(Size::square(1));
        let ratio = batch.aspect_ratio().map(|it| whole_ratio(it, size.height, self.max_w));
        Batch { size, indices: batch.indices().to_vec(), ratio }
    }
}
