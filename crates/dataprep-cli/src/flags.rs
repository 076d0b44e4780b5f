//! The flags that choose samples and pixels. One that is left out leaves the library's default.

use clap::Args;
use dataprep::loader::TransformSettings;
use dataprep::resample::{UnknownName, by_name};
use dataprep::sampling::{self, Batches, Order};
use dataprep::{FixedSize, MultiScale, Random, Sequential, Shard, Size, Tail};

#[derive(Args)]
#[command(next_help_heading = "Samples")]
pub(crate) struct SamplerFlags {
    /// 224, or HEIGHTxWIDTH such as 48x320. Repeat it for multi-scale batches
    #[arg(long = "size", value_name = "SIZE", default_value = "224")]
    sizes: Vec<Size>,

    /// Samples in a batch, on each rank
    #[arg(long, value_name = "N", default_value_t = 32)]
    batch_size: usize,

    /// Take --batch-size to be for the first size, and scale it for the others
    #[arg(long)]
    constant_pixels: bool,

    /// Round each size down to a multiple of this: 8, or HEIGHTxWIDTH
    #[arg(long, value_name = "SIZE")]
    multiple_of: Option<Size>,

    /// Keep the samples in the source's order
    #[arg(long)]
    no_shuffle: bool,

    /// Seeds the order and the random choices about each picture
    #[arg(long, value_name = "N", default_value_t)]
    pub(crate) seed: u64,

    /// This process's number, from 0 [default: the launcher's, or 0]
    #[arg(long, value_name = "N", requires = "world_size")]
    rank: Option<usize>,

    /// How many processes share the samples [default: the launcher's, or 1]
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
    pub(crate) fn build(&self, samples: usize) -> Result<Batches, sampling::Error> {
        if self.no_shuffle {
            self.build_over(Sequential::new(samples))
        } else {
            self.build_over(Random::new(samples).seed(self.seed))
        }
    }

    fn build_over(&self, order: impl Order) -> Result<Batches, sampling::Error> {
        let shard = match self.rank.zip(self.world_size) {
            Some((rank, world_size)) => Shard::new(rank, world_size)?,
            None => Shard::from_env()?,
        };
        let tail = self.tail.unwrap_or_default();
        if self.only_size().is_some() {
            return FixedSize::new(order, self.batch_size).shard(shard).tail(tail).build();
        }
        let mut sampler = MultiScale::new(order, self.sizes.clone(), self.batch_size);
        if let Some(multiple_of) = self.multiple_of {
            sampler = sampler.multiple_of(multiple_of);
        }
        sampler.constant_pixels(self.constant_pixels).shard(shard).tail(tail).build()
    }

    /// `None` if the sampler gives the sizes.
    pub(crate) fn only_size(&self) -> Option<Size> {
        match (&self.sizes[..], self.multiple_of) {
            (&[size], None) => Some(size),
            _ => None,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Pixels")]
pub(crate) struct TransformFlags {
    #[arg(
        long,
        help = "How to bring images to size: center_crop (the default), random_crop, pad_width or stretch"
    )]
    fit: Option<String>,

    /// The shorter side before the centre crop [default: the least that covers the size]
    #[arg(long, value_name = "N")]
    resize_to: Option<usize>,

    /// The random crop's share of the image [default: 0.08,1]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair)]
    area: Option<[f64; 2]>,

    /// The random crop's width over its height [default: 0.75,1.333...]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair)]
    ratio: Option<[f64; 2]>,

    /// Whose pixels the resize gives: pillow (the default), pillow12, opencv or torch
    #[arg(long)]
    like: Option<String>,

    /// One of that library's filters, such as nearest, by default its bilinear one
    #[arg(long)]
    filter: Option<String>,

    /// Turn each picture by up to this many degrees either way
    #[arg(long, value_name = "DEGREES")]
    rotate: Option<f64>,

    /// The chance of mirroring each picture, from 0 to 1
    #[arg(long, value_name = "CHANCE")]
    flip: Option<f64>,

    /// rgb (the default), bgr or gray
    #[arg(long)]
    color: Option<String>,

    /// float32 (the default), float16 or uint8
    #[arg(long)]
    dtype: Option<String>,

    /// Subtracted from pixels of 0 to 1: one number, or three with commas
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    mean: Option<Vec<f32>>,

    /// What pixels are then divided by: one number, or three with commas
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    std: Option<Vec<f32>>,

    /// chw (the default) or hwc
    #[arg(long)]
    layout: Option<String>,

    /// Leave pictures as they are stored, whatever their EXIF orientation
    #[arg(long)]
    no_exif: bool,

    /// Refuse images of more pixels [default: 2^28]
    #[arg(long, value_name = "N")]
    max_pixels: Option<usize>,
}

fn pair(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = || {
        let (low, high) = text.split_once(',')?;
        Some([low.trim().parse().ok()?, high.trim().parse().ok()?])
    };
    numbers().ok_or("expected two numbers with a comma between them")
}

impl TransformFlags {
    pub(crate) fn settings(&self, size: Option<Size>) -> TransformSettings {
        TransformSettings {
            size,
            color: self.color.clone(),
            exif: self.no_exif.then_some(false),
            max_pixels: self.max_pixels,
            fit: self.fit.clone(),
            resize_to: self.resize_to,
            area: self.area,
            ratio: self.ratio,
            like: self.like.clone(),
            filter: self.filter.clone(),
            rotate: self.rotate,
            flip: self.flip,
            dtype: self.dtype.clone(),
            mean: self.mean.clone(),
            std: self.std.clone(),
            layout: self.layout.clone(),
        }
    }
}
