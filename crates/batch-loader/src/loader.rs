//! [`Loader`], which prefetches batches on worker threads.
//!
//! An [`Epoch`] turns each of the sampler's batches (a *plan*) into a `job::Job`, and queues it for
//! the threads in `workers`. They run `sample` on each row, and send back a `loaded::Loaded`. The
//! epoch finishes those, and returns them in the sampler's order.

mod builder;
mod epoch;
mod epochs;
mod job;
mod loaded;
mod prefetch;
mod sample;
mod workers;

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use image_dataset::ImageReader;
use once_cell::race::OnceBox;
use sampling::{Batches, Checkpoint, Size};

pub use builder::{LoaderBuilder, OnError};
pub use epoch::Epoch;
pub use epochs::Epochs;
use prefetch::Prefetch;

use crate::cache::Cache;
use crate::transform::{Pipeline, check_batch_bytes};
use crate::{Error, Mix, Preview, SettingError, Source, Views};

/// Turns a batch sampler's indices into batches of pixels of type `T`, on several threads.
///
/// A sample's random choices depend only on the seed, the epoch and its position in the epoch's
/// order. Its pixels are therefore the same for any number of threads or ranks, with or without a
/// cache, and after resuming.
pub struct Loader<S, T = f32> {
    pub(crate) shared: Arc<Shared<S>>,
    pixel: PhantomData<fn() -> T>,
}

/// The state that a loader shares with its epochs and their worker threads.
pub(crate) struct Shared<S> {
    pub(crate) source: S,
    batches: Batches,
    /// One pipeline for each view.
    pub(crate) pipelines: Vec<Pipeline>,
    pub(crate) is_list: bool,
    pub(crate) mix: Option<Mix>,
    pub(crate) seed: u64,
    pub(crate) threads: usize,
    prefetch: Prefetch,
    on_error: OnError,
    cache: Cache,
    fingerprint: OnceBox<Option<u64>>,
}

impl<S: Source> Shared<S> {
    /// The reader that decodes the images. All views have the same one.
    fn reader(&self) -> ImageReader {
        self.pipelines[0].definition.reader
    }

    /// Whether a step, such as a mosaic, combines a sample with others from its batch (its
    /// *partners*).
    fn needs_partners(&self) -> bool {
        self.pipelines.iter().any(|pipeline| pipeline.compose.needs_partners())
    }

    /// Whether boxes and masks are transformed with their images.
    fn transforms_targets(&self) -> bool {
        self.pipelines.iter().any(|pipeline| pipeline.definition.targets)
    }

    /// Rejects boxes and masks that would have to be transformed through mixing or several views,
    /// which is not supported.
    fn check_targets(&self) -> Result<(), SettingError> {
        let setting = if self.mix.is_some() { "mix" } else { "several views" };
        let is_possible = self.mix.is_none() && self.pipelines.len() == 1;
        if self.transforms_targets() && !is_possible && self.source.target_kinds().any() {
            return Err(SettingError::TargetsWith { setting });
        }
        Ok(())
    }

    /// The output size of each view, after checking that a batch of `samples` is within the limit
    /// on bytes. `requested` is the size that a multi-scale sampler has set for the batch.
    fn sizes(&self, requested: Option<Size>, samples: usize) -> Result<Vec<Size>, SettingError> {
        let sizes =
            self.pipelines.iter().map(|it| it.size(requested)).collect::<Result<Vec<_>, _>>()?;
        let outputs = self.pipelines.iter().map(|it| it.definition.output());
        check_batch_bytes(samples, outputs.zip(sizes.iter().copied()))?;
        Ok(sizes)
    }

    /// The rest of the epoch that `checkpoint` was taken in.
    fn resume(&self, checkpoint: &Checkpoint) -> Result<sampling::Epoch, sampling::Error> {
        checkpoint.check_data(self.fingerprint())?;
        self.batches.resume(checkpoint)
    }

    /// The source's fingerprint. It is cached, because computing it visits every sample.
    fn fingerprint(&self) -> Option<u64> {
        *self.fingerprint.get_or_init(|| self.source.fingerprint().into())
    }
}

impl<S: Source, T> Loader<S, T> {
    /// Creates a loader with the [`builder`](Self::builder)'s defaults. `transform` may be a list
    /// of transforms, to get several views of each image.
    ///
    /// # Errors
    /// As [`LoaderBuilder::build`].
    pub fn new(source: S, batches: Batches, transform: impl Into<Views<T>>) -> Result<Self, Error> {
        Self::builder(source, batches, transform).build()
    }

    /// Returns a builder, to set the seed, the threads, the cache or the handling of bad samples.
    pub fn builder(
        source: S,
        batches: Batches,
        transform: impl Into<Views<T>>,
    ) -> LoaderBuilder<S, T> {
        LoaderBuilder::new(source, batches, transform.into())
    }

    /// The batches of epoch number `epoch`, in order. If the sampler cannot plan the epoch, as when
    /// memory runs out, that error is the only item.
    pub fn epoch(&self, epoch: u64) -> Epoch<S, T> {
        match self.shared.batches.try_epoch(epoch) {
            Ok(plans) => self.load(plans),
            Err(error) => Epoch::failed(Arc::clone(&self.shared), epoch, error.into()),
        }
    }

    /// The batches of a range of epochs as one iterator, with no pause between epochs. It can be
    /// [checkpointed](Epochs::checkpoint) and [resumed](Epochs::resume) at any batch. An open range
    /// such as `0..` ends only if an epoch has no batches.
    pub fn epochs(&self, epochs: impl RangeBounds<u64>) -> Epochs<S, T> {
        let start = match epochs.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match epochs.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => u64::MAX,
        };
        Epochs::new(Arc::clone(&self.shared), None, start..end)
    }

    /// The batches that remained in an epoch when its [`checkpoint`](Epoch::checkpoint) was taken.
    ///
    /// # Errors
    /// As [`Batches::resume`], or if the source's samples have changed since the checkpoint.
    pub fn resume(&self, checkpoint: &Checkpoint) -> Result<Epoch<S, T>, sampling::Error> {
        self.shared.resume(checkpoint).map(|rest| self.load(rest))
    }

    /// Loads the batches that `plans` describes. They may come from this loader's sampler or be
    /// built with [`sampling::Batch::new`].
    pub fn load<P: FusedIterator<Item = sampling::Batch>>(&self, plans: P) -> Epoch<S, T, P> {
        Epoch::new(Arc::clone(&self.shared), plans)
    }

    /// The source's [fingerprint](Source::fingerprint), which is stored in checkpoints.
    pub fn fingerprint(&self) -> Option<u64> {
        self.shared.fingerprint()
    }

    /// The source of the samples.
    pub fn source(&self) -> &S {
        &self.shared.source
    }

    /// The batch sampler.
    pub fn batches(&self) -> &Batches {
        &self.shared.batches
    }

    /// Draws a grid of thumbnails of the first batches of epoch 0.
    ///
    /// # Errors
    /// If one of those batches cannot be loaded.
    pub fn preview(&self) -> Result<Preview, Error> {
        let mut preview = Preview::default();
        for batch in self.load(self.batches().try_epoch(0)?.take(Preview::BATCHES)) {
            preview.add(&batch?)?;
        }
        Ok(preview)
    }
}

impl<S, T> fmt::Debug for Loader<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shared { batches, seed, threads, prefetch, on_error, .. } = &*self.shared;
        let mut debug = f.debug_struct("Loader");
        debug.field("batches", batches).field("seed", seed).field("on_error", on_error);
        debug.field("threads", threads).field("prefetch", prefetch).finish_non_exhaustive()
    }
}
