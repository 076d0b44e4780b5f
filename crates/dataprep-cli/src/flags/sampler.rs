//! The flags that choose the order of samples, the batches and this process's shard.

use std::sync::Arc;

use clap::Args;
use dataprep::resample::{UnknownName, by_name};
use dataprep::sampling::{self, Batches, Order, Repeated};
use dataprep::{Error, FixedSize, MultiScale, Random, Sequential, Shard, Size, Tail};

#[derive(Args)]
#[command(next_help_heading = "Samples")]
pub(crate) struct SamplerFlags {
    /// The size of the output images: 224, or HEIGHTxWIDTH such as 48x320. Repeat the flag for
    /// multi-scale batches [default: the recipe's size, or 224]
    #[arg(long = "size", value_name = "SIZE")]
    sizes: Vec<Size>,

    /// Samples in a batch, on each rank
    #[arg(long, value_name = "N", default_value_t = 32)]
    batch_size: usize,

    /// Use --batch-size for the first size, and scale it for the others to keep the pixel count
    #[arg(long)]
    constant_pixels: bool,

    /// Round each size down to a multiple of this: 8, or HEIGHTxWIDTH
    #[arg(long, value_name = "SIZE")]
    multiple_of: Option<Size>,

    /// Group images of similar aspect ratio, and make each batch only as wide as it needs (for
    /// text)
    #[arg(long)]
    aspect_groups: bool,

    /// Keep the samples in the source's order
    #[arg(long)]
    no_shuffle: bool,

    /// Repeated augmentation: give each sample N times in a row, keeping the epoch's length
    #[arg(long, value_name = "N")]
    repeat: Option<usize>,

    /// The seed for shuffling and for random augmentations
    #[arg(long, value_name = "N", default_value_t)]
    pub(crate) seed: u64,

    /// This process's rank, from 0 [default: from a launcher such as torchrun, or 0]
    #[arg(long, value_name = "N", requires = "world_size")]
    rank: Option<usize>,

    /// How many processes share the samples [default: from a launcher such as torchrun, or 1]
    #[arg(long, value_name = "N", requires = "rank")]
    world_size: Option<usize>,

    /// What happens to samples that do not fill a step: even (the default), drop, pad or uneven
    #[arg(long, value_parser = tail)]
    tail: Option<Tail>,
}

fn tail(name: &str) -> Result<Tail, UnknownName> {
    by_name("tail", Some(name))
}

impl SamplerFlags {
    /// Builds the batch sampler for a data set of `samples`. `size` is the transform's size, for
    /// use if there is no `--size`. `aspect_ratios` reads every image's header, so it is called
    /// only if needed.
    pub(crate) fn build(
        &self,
        samples: usize,
        size: Option<Size>,
        aspect_ratios: impl FnOnce() -> Result<Vec<f64>, Error>,
    ) -> Result<Batches, Error> {
        let ratios = self.aspect_groups.then(aspect_ratios).transpose()?;
        let mut order: Arc<dyn Order> = if self.no_shuffle {
            Arc::new(Sequential::new(samples))
        } else {
            Arc::new(Random::new(samples).seed(self.seed))
        };
        if let Some(times) = self.repeat {
            order = Arc::new(Repeated::new(order, times)?);
        }
        Ok(self.build_over(order, size, ratios)?)
    }

    fn build_over(
        &self,
        order: impl Order,
        size: Option<Size>,
        ratios: Option<Vec<f64>>,
    ) -> Result<Batches, sampling::Error> {
        let shard = self.shard()?;
        let tail = self.tail.unwrap_or_default();
        if !self.is_multi_scale() {
            return FixedSize::new(order, self.batch_size).shard(shard).tail(tail).build();
        }
        let sizes =
            if self.sizes.is_empty() { size.into_iter().collect() } else { self.sizes.clone() };
        let mut sampler = MultiScale::new(order, sizes, self.batch_size);
        if let Some(multiple_of) = self.multiple_of {
            sampler = sampler.multiple_of(multiple_of);
        }
        if let Some(ratios) = ratios {
            sampler = sampler.aspect_ratios(ratios);
        }
        sampler.constant_pixels(self.constant_pixels).shard(shard).tail(tail).build()
    }

    pub(crate) fn shard(&self) -> Result<Shard, sampling::Error> {
        match self.rank.zip(self.world_size) {
            Some((rank, world_size)) => Shard::new(rank, world_size),
            None => Shard::from_env(),
        }
    }

    /// Whether the sampler, rather than the transform, decides each batch's image size.
    pub(crate) const fn is_multi_scale(&self) -> bool {
        self.sizes.len() > 1 || self.multiple_of.is_some() || self.aspect_groups
    }

    pub(crate) fn first_size(&self) -> Option<Size> {
        self.sizes.first().copied()
    }
}
