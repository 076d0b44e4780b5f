//! The multi-scale batch sampler, which gives each step an image size.

mod groups;
mod scales;

use std::sync::Arc;

use groups::{Groups, Ratios};
pub(crate) use groups::{Widths, check_ratios, whole_ratio};
pub(crate) use scales::Scales;

use super::Options;
use super::plan::{Batching, Remaining};
use super::runs::Runs;
use super::schedule::Shape;
use crate::memory::OutOfMemory;
use crate::{Batches, Error, Generator, Indices, Order, Settings, Shard, Size, Tail};

/// Builds [`Batches`] that each ask for one of several image sizes.
///
/// Steps cycle through the sizes until the samples are used up. If the order is random, the full
/// steps are then shuffled, and incomplete ones stay last. All ranks use the same size in each
/// step, so none waits for a slower one.
///
/// ```
/// use sampling::{MultiScale, Sequential, Size};
///
/// let sizes = [Size::square(128), Size::square(256)];
/// let batches = MultiScale::new(Sequential::new(10), sizes, 8).constant_pixels(true).build()?;
///
/// let steps: Vec<_> = batches.epoch(0).map(|it| (it.size(), it.indices().len())).collect();
/// assert_eq!(steps, [(Some(sizes[0]), 8), (Some(sizes[1]), 2)]);
/// # Ok::<(), sampling::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct MultiScale {
    options: Options,
    scales: Scales,
    batch_size: usize,
    aspect_ratios: Option<Vec<f64>>,
    widths: Option<Widths>,
}

impl MultiScale {
    /// Batches of `batch_size` samples on each rank, at each of `sizes` in turn.
    pub fn new(
        order: impl Order,
        sizes: impl IntoIterator<Item = Size>,
        batch_size: usize,
    ) -> Self {
        let sizes = sizes.into_iter().collect();
        let scales = Scales { sizes, constant_pixels: false, multiple_of: Size::square(1) };
        Self::with_scales(order, scales, batch_size)
    }

    pub(crate) fn with_scales(order: impl Order, scales: Scales, batch_size: usize) -> Self {
        let options = Options::new(order);
        Self { options, scales, batch_size, aspect_ratios: None, widths: None }
    }

    /// Uses `batch_size` for the first size only, and scales it for the others so that all batches
    /// hold about the same number of pixels.
    pub fn constant_pixels(mut self, constant_pixels: bool) -> Self {
        self.scales.constant_pixels = constant_pixels;
        self
    }

    /// Rounds each side of each size down to a multiple, such as a network's stride.
    pub fn multiple_of(mut self, multiple_of: Size) -> Self {
        self.scales.multiple_of = multiple_of;
        self
    }

    /// Groups samples of similar aspect ratio (width / height) into the same step. If the order is
    /// random, the groups change every epoch.
    ///
    /// A step's width is then its height times its greatest ratio, rounded up to the multiple and
    /// capped at the size's own width. So only a sample wider than the cap is ever squeezed.
    pub fn aspect_ratios(self, aspect_ratios: impl Into<Vec<f64>>) -> Self {
        Self { aspect_ratios: Some(aspect_ratios.into()), ..self }
    }

    /// Overrides how a step's width is computed from its [aspect ratios](Self::aspect_ratios).
    pub(crate) fn widths(self, widths: Widths) -> Self {
        Self { widths: Some(widths), ..self }
    }

    /// Yields only the batches of one rank.
    pub fn shard(mut self, shard: impl Into<Option<Shard>>) -> Self {
        self.options.shard = shard.into();
        self
    }

    /// Chooses what happens to samples that do not fill a step.
    pub fn tail(mut self, tail: Tail) -> Self {
        self.options.tail = tail;
        self
    }

    /// Checks the settings once, so that iterating cannot fail.
    ///
    /// # Errors
    /// If there is no size, a side rounds to 0, a batch size is out of range, an aspect ratio is
    /// missing or not a positive number, or [`Tail::Even`] is impossible.
    pub fn build(self) -> Result<Batches, Error> {
        let Self { options, scales, batch_size, aspect_ratios, widths } = self;
        let widths = widths.unwrap_or(Widths::Narrowed { multiple_of: scales.multiple_of.width });
        let checked = |ratios| Ratios::new(&*options.order, ratios, widths).map(Arc::new);
        let ratios = aspect_ratios.map(checked).transpose()?;
        options.build(BySize { scales, ratios }, batch_size)
    }
}

/// Gives each step one of the sizes, and groups samples by aspect ratio if there are `ratios`.
#[derive(Debug)]
struct BySize {
    scales: Scales,
    ratios: Option<Arc<Ratios>>,
}

impl Batching for BySize {
    fn describe(&self, order: Settings) -> Settings {
        let Scales { sizes, constant_pixels, multiple_of } = &self.scales;
        let settings = order
            .with("batches", "multi_scale")
            .with("sizes", sizes.iter().map(Size::to_string).collect::<Vec<_>>().join(" "))
            .with("constant_pixels", constant_pixels)
            .with("multiple_of", multiple_of);
        match &self.ratios {
            Some(ratios) => settings.with("aspect_ratios", ratios.digest()),
            None => settings,
        }
    }

    fn shapes(&self, batch_size: usize) -> Result<Vec<Shape>, Error> {
        self.scales.shapes(batch_size)
    }

    fn shuffles_steps(&self) -> bool {
        true
    }

    fn all_units(
        &self,
        indices: &Indices,
        _: Option<Generator>,
    ) -> Result<Box<dyn Remaining>, OutOfMemory> {
        Ok(match &self.ratios {
            Some(ratios) => Box::new(Groups::new(Arc::clone(ratios), indices.clone())?),
            None => Box::new(Runs::new(indices.len())),
        })
    }
}
