//! Loading batches ahead of the caller, on threads.

mod buffer;
mod epoch;
mod job;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{env, fmt, thread};

use sampling::Batches;

pub(crate) use buffer::Buffer;
use buffer::Spares;
pub use epoch::Epoch;

use crate::transform::Pipeline;
use crate::{Error, Pixel, SettingError, Source, Transform};

/// The most threads, and the most batches ahead, since each of those has a thread too.
const MAX_THREADS: usize = 1024;

/// Turns a batch sampler's indices into batches of pixels of type `T`, on several threads.
///
/// A sample's random choices come from the seed, the epoch and its position in the order. So the
/// bytes are the same whatever the number of threads or ranks.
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
    spares: Arc<Spares<T>>,
}

impl<S: Source, T: Pixel> Loader<S, T> {
    /// A loader with the [`builder`](Self::builder)'s defaults.
    ///
    /// # Errors
    /// As [`LoaderBuilder::build`].
    pub fn new(source: S, batches: Batches, transform: Transform<T>) -> Result<Self, Error> {
        Self::builder(source, batches, transform).build()
    }

    /// Starts a loader whose threads, prefetching or seed are to be chosen.
    pub fn builder(source: S, batches: Batches, transform: Transform<T>) -> LoaderBuilder<S, T> {
        LoaderBuilder { source, batches, transform, seed: 0, threads: None, prefetch: None }
    }

    /// The batches of epoch number `epoch`, in order.
    pub fn epoch(&self, epoch: u64) -> Epoch<S, T> {
        self.load(self.shared.batches.epoch(epoch))
    }

    /// Loads any of the sampler's batches, such as the rest of an epoch or several epochs on end.
    pub fn load<P: Iterator<Item = sampling::Batch>>(&self, plans: P) -> Epoch<S, T, P> {
        Epoch::new(Arc::clone(&self.shared), plans)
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

    pub(crate) fn seed(&self) -> u64 {
        self.shared.seed
    }
}

impl<S, T> fmt::Debug for Loader<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shared { batches, seed, threads, prefetch, .. } = &*self.shared;
        let mut debug = f.debug_struct("Loader");
        debug.field("batches", batches).field("seed", seed);
        debug.field("threads", threads).field("prefetch", prefetch).finish_non_exhaustive()
    }
}

/// The settings of a [`Loader`].
#[derive(Debug)]
#[must_use]
pub struct LoaderBuilder<S, T> {
    source: S,
    batches: Batches,
    transform: Transform<T>,
    seed: u64,
    threads: Option<usize>,
    prefetch: Option<usize>,
}

impl<S: Source, T: Pixel> LoaderBuilder<S, T> {
    /// Seeds the transform's random choices. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many threads work on samples. `None`, the default, is this process's share of the cores
    /// that it may use, where `LOCAL_WORLD_SIZE` or `PADDLE_LOCAL_SIZE` ranks share a machine.
    pub fn threads(self, threads: impl Into<Option<usize>>) -> Self {
        Self { threads: threads.into(), ..self }
    }

    /// How many batches may be made ahead of the caller. `None`, the default, is two, or as many as
    /// keep the threads busy.
    pub fn prefetch(self, prefetch: impl Into<Option<usize>>) -> Self {
        Self { prefetch: prefetch.into(), ..self }
    }

    /// Checks the settings once.
    ///
    /// # Errors
    /// [`Error::Setting`] if one is out of range, the sampler is for more samples than there are,
    /// or neither it nor the transform has a size.
    pub fn build(self) -> Result<Loader<S, T>, Error> {
        let Self { source, batches, transform, seed, threads, prefetch } = self;
        if let Some(needed) = batches.order().samples_needed().filter(|&it| it > source.len()) {
            return Err(SettingError::TooFewSamples { needed, len: source.len() }.into());
        }
        let pipeline = Pipeline::new(&transform)?;
        pipeline.size(batches.sizes().next())?;
        batches.sizes().try_for_each(|size| pipeline.size(Some(size)).map(drop))?;

        let threads = checked_count("threads", threads.unwrap_or_else(share_of_cores))?;
        let enough = || (2 * threads).div_ceil(batches.least_batch_size()).clamp(2, MAX_THREADS);
        let prefetch = checked_count("prefetch", prefetch.unwrap_or_else(enough))?;
        let spares = Arc::new(Spares::new(prefetch + 2));
        let shared = Shared { source, batches, pipeline, seed, threads, prefetch, spares };
        Ok(Loader { shared: Arc::new(shared) })
    }
}

fn checked_count(setting: &'static str, count: usize) -> Result<usize, SettingError> {
    let holds = (1..=MAX_THREADS).contains(&count);
    SettingError::check(holds, setting, format_args!("from 1 to {MAX_THREADS}"), count)?;
    Ok(count)
}

fn share_of_cores() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let count = |name| env::var(name).ok()?.parse().ok();
    let ranks = count("LOCAL_WORLD_SIZE").or_else(|| count("PADDLE_LOCAL_SIZE"));
    (cores / ranks.unwrap_or(NonZeroUsize::MIN)).clamp(1, MAX_THREADS)
}
