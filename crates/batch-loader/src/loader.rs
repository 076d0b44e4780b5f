//! Loading batches ahead of the caller, on threads.

mod buffer;
mod builder;
mod epoch;
mod job;
mod rows;
mod workers;

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;

use once_cell::race::OnceBox;
use sampling::{Batches, Checkpoint};

pub(crate) use buffer::Buffer;
use buffer::Spares;
pub use builder::{LoaderBuilder, MAX_BAD_RUN, OnError};
pub use epoch::Epoch;

use crate::cache::Cache;
use crate::transform::Pipeline;
use crate::{Error, Pixel, Source, Transform};

/// Turns a batch sampler's indices into batches of pixels of type `T`, on several threads.
///
/// A sample's random choices come from the seed, the epoch and its position in the order. So the
/// bytes are the same whatever the threads, the ranks and the cache, and after resuming.
pub struct Loader<S, T = f32> {
    shared: Arc<Shared<S, T>>,
}

/// What a loader's epochs and their threads all see.
struct Shared<S, T> {
    source: S,
    batches: Batches,
    pipeline: Pipeline<T>,
    seed: u64,
    threads: usize,
    prefetch: usize,
    on_error: OnError,
    cache: Cache,
    spares: Arc<Spares<T>>,
    fingerprint: OnceBox<Option<u64>>,
}

impl<S: Source, T> Shared<S, T> {
    /// The source's fingerprint, which is kept, since it takes a pass over all samples.
    fn fingerprint(&self) -> Option<u64> {
        *self.fingerprint.get_or_init(|| self.source.fingerprint().into())
    }
}

impl<S: Source, T: Pixel> Loader<S, T> {
    /// A loader with the [`builder`](Self::builder)'s defaults.
    ///
    /// # Errors
    /// As [`LoaderBuilder::build`].
    pub fn new(source: S, batches: Batches, transform: Transform<T>) -> Result<Self, Error> {
        Self::builder(source, batches, transform).build()
    }

    /// Starts a loader whose seed, threads, cache or way with bad samples is to be chosen.
    pub fn builder(source: S, batches: Batches, transform: Transform<T>) -> LoaderBuilder<S, T> {
        LoaderBuilder::new(source, batches, transform)
    }

    /// The batches of epoch number `epoch`, in order.
    pub fn epoch(&self, epoch: u64) -> Epoch<S, T> {
        self.load(self.shared.batches.epoch(epoch))
    }

    /// The batches that an epoch had left at its [`checkpoint`](Epoch::checkpoint).
    ///
    /// # Errors
    /// As [`Batches::resume`], and if the source has other samples than it had then.
    pub fn resume(&self, checkpoint: &Checkpoint) -> Result<Epoch<S, T>, sampling::Error> {
        checkpoint.check_data(self.fingerprint())?;
        self.shared.batches.resume(checkpoint).map(|rest| self.load(rest))
    }

    /// Loads any of the sampler's batches, such as several epochs with no pause between them.
    pub fn load<P: FusedIterator<Item = sampling::Batch>>(&self, plans: P) -> Epoch<S, T, P> {
        Epoch::new(Arc::clone(&self.shared), plans)
    }

    /// The [fingerprint](Source::fingerprint) of the source, which checkpoints hold.
    pub fn fingerprint(&self) -> Option<u64> {
        self.shared.fingerprint()
    }

    /// The batch sampler.
    pub fn batches(&self) -> &Batches {
        &self.shared.batches
    }

    pub(crate) fn source(&self) -> &S {
        &self.shared.source
    }

    pub(crate) fn pipeline(&self) -> &Pipeline<T> {
        &self.shared.pipeline
    }

    pub(crate) fn threads(&self) -> usize {
        self.shared.threads
    }

    pub(crate) fn seed(&self) -> u64 {
        self.shared.seed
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
