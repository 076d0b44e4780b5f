use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{env, thread};

use sampling::Batches;
use serde::Deserialize;

use super::{Loader, Shared, Spares};
use crate::cache::Cache;
use crate::transform::Pipeline;
use crate::{Error, Pixel, SettingError, Source, Transform};

/// The most threads, and the most batches ahead.
const MAX_COUNT: usize = 1024;

/// Enough that the others have work while one thread is held up by a large image.
const SAMPLES_AHEAD_PER_THREAD: usize = 16;

/// What happens to a sample that cannot be fetched, read, decoded or fitted. Another sample is
/// never put in its place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// Its batch is an error, when that is due.
    #[default]
    Raise,
    /// Its batch comes without it, empty if need be, and has it among the
    /// [`skipped`](crate::Batch::skipped). A panic is still an error.
    Skip,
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
    cache: usize,
    on_error: OnError,
}

impl<S: Source, T: Pixel> LoaderBuilder<S, T> {
    pub(super) fn new(source: S, batches: Batches, transform: Transform<T>) -> Self {
        let (threads, prefetch, on_error) = (None, None, OnError::default());
        Self { source, batches, transform, seed: 0, threads, prefetch, cache: 0, on_error }
    }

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

    /// Keeps decoded images in up to this many `bytes` of memory, and by default none. The cache
    /// fills once and evicts nothing, which suits shuffled epochs.
    pub fn cache(self, bytes: usize) -> Self {
        Self { cache: bytes, ..self }
    }

    /// Chooses what happens to bad samples.
    pub fn on_error(self, on_error: OnError) -> Self {
        Self { on_error, ..self }
    }

    /// Checks the settings once.
    ///
    /// # Errors
    /// [`Error::Setting`] if one is out of range, the sampler is for more samples than there are,
    /// or neither it nor the transform has a size.
    pub fn build(self) -> Result<Loader<S, T>, Error> {
        let Self { source, batches, transform, seed, threads, prefetch, cache, on_error } = self;
        if let Some(needed) = batches.order().samples_needed().filter(|&it| it > source.len()) {
            return Err(SettingError::TooFewSamples { needed, len: source.len() }.into());
        }
        let pipeline = Pipeline::new(&transform)?;
        pipeline.size(batches.sizes().next(), 1)?;
        batches.sizes().try_for_each(|size| pipeline.size(Some(size), 1).map(drop))?;

        let threads = checked_count("threads", threads.unwrap_or_else(share_of_cores))?;
        let enough = (SAMPLES_AHEAD_PER_THREAD * threads).div_ceil(batches.least_batch_size());
        let prefetch = checked_count("prefetch", prefetch.unwrap_or(enough.clamp(2, MAX_COUNT)))?;
        let spares = Arc::new(Spares::new(prefetch + 2));
        let cache = Cache::new(cache, source.len())?;
        let shared =
            Shared { source, batches, pipeline, seed, threads, prefetch, on_error, cache, spares };
        Ok(Loader { shared: Arc::new(shared) })
    }
}

fn checked_count(setting: &'static str, count: usize) -> Result<usize, SettingError> {
    let holds = (1..=MAX_COUNT).contains(&count);
    SettingError::check(holds, setting, format_args!("from 1 to {MAX_COUNT}"), count)?;
    Ok(count)
}

fn share_of_cores() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let count = |name| env::var(name).ok()?.parse().ok();
    let ranks = count("LOCAL_WORLD_SIZE").or_else(|| count("PADDLE_LOCAL_SIZE"));
    (cores / ranks.unwrap_or(NonZeroUsize::MIN)).clamp(1, MAX_COUNT)
}
