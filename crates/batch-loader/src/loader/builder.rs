//! The settings of a loader, their defaults and their validation.

use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use batch_structure::DType;
use once_cell::race::OnceBox;
use sampling::{Batches, Shard};
use serde::Deserialize;

use super::{Loader, Prefetch, Shared};
use crate::cache::{Cache, CacheSettings};
use crate::transform::Pipeline;
use crate::{Error, Mix, SettingError, Source, Views};

/// The maximum for both `threads` and `prefetch`.
const MAX_COUNT: usize = 1024;

/// The most samples that are prefetched for each thread by default. It is enough to keep the other
/// threads busy while one works on a large image.
const SAMPLES_AHEAD_PER_THREAD: usize = 16;

/// What the loader does with a *bad sample*: one that cannot be fetched, read, decoded or
/// transformed. It never substitutes another sample.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// The iterator returns an error in place of the sample's batch.
    #[default]
    Raise,
    /// The sample is left out of its batch, which may become empty, and is listed in
    /// [`Batch::skipped`](crate::Batch::skipped). A failure of the machine, a panic, and
    /// [`MAX_BAD_RUN`](crate::MAX_BAD_RUN) consecutive bad samples are still errors.
    Skip,
}

/// The settings of a [`Loader`].
#[derive(Debug)]
#[must_use]
pub struct LoaderBuilder<S, T> {
    source: S,
    batches: Batches,
    views: Views<T>,
    mix: Option<Mix>,
    seed: u64,
    threads: Option<usize>,
    prefetch: Option<usize>,
    cache: CacheSettings,
    on_error: OnError,
}

impl<S: Source, T> LoaderBuilder<S, T> {
    pub(super) fn new(source: S, batches: Batches, views: Views<T>) -> Self {
        Self {
            source,
            batches,
            views,
            mix: None,
            seed: 0,
            threads: None,
            prefetch: None,
            cache: CacheSettings::default(),
            on_error: OnError::default(),
        }
    }

    /// Applies `MixUp` or `CutMix` to each batch, which then has [mixed
    /// labels](crate::Batch::mixed_labels). It needs a single transform with float pixels, and a
    /// source with [classes](Source::class).
    pub fn mix(self, mix: impl Into<Option<Mix>>) -> Self {
        Self { mix: mix.into(), ..self }
    }

    /// Seeds the transform's random choices. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of worker threads. The default, `None`, is this rank's [share of the
    /// cores](Shard::share_of_cores).
    pub fn threads(self, threads: impl Into<Option<usize>>) -> Self {
        Self { threads: threads.into(), ..self }
    }

    /// Sets how many batches are prepared ahead of the caller. The default, `None`, starts at one
    /// sample for each thread, and doubles whenever the caller has to wait. It stops at two batches,
    /// or at 16 samples for each thread if that is more.
    pub fn prefetch(self, prefetch: impl Into<Option<usize>>) -> Self {
        Self { prefetch: prefetch.into(), ..self }
    }

    /// Caches decoded images in up to this many `bytes` of memory. By default there is no cache.
    ///
    /// The cache fills once and never evicts, which suits shuffled epochs. If the transform starts
    /// with deterministic steps, such as a resize, their result is what is cached.
    ///
    /// With [`cache_dir`](Self::cache_dir), this limits the size of the files instead.
    pub fn cache(mut self, bytes: usize) -> Self {
        self.cache.bytes = Some(bytes);
        self
    }

    /// Stores the [cache](Self::cache) in files under `folder`, where all of this user's processes
    /// and later runs share it. Without a size limit, it leaves a tenth of the disk free. If files
    /// are damaged or deleted, their images are decoded again.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache.folder = Some(folder.into());
        self
    }

    /// Sets what happens to bad samples.
    pub fn on_error(self, on_error: OnError) -> Self {
        Self { on_error, ..self }
    }

    /// Validates the settings and builds the loader.
    ///
    /// # Errors
    /// [`Error::Setting`] if one is out of range, the sampler is for another number of samples,
    /// or neither it nor the transform has a size. [`Error::Sampling`] if this process is one of
    /// several ranks and the sampler was given no shard. [`Error::Write`] or
    /// [`Error::CacheNotPrivate`] if the cache's folder cannot be used.
    pub fn build(self) -> Result<Loader<S, T>, Error> {
        let Self { source, batches, views, mix, seed, threads, prefetch, cache, on_error } = self;
        batches.check_shard(Shard::from_env)?;
        let (order, len) = (batches.order(), source.len());
        let expected = order.data_len().or(order.samples_needed().filter(|&needed| needed > len));
        if let Some(expected) = expected.filter(|&expected| expected != len) {
            return Err(SettingError::SampleCount { expected, len }.into());
        }
        views.check()?;
        mix.map(|mix| check_mix(&mix, &views)).transpose()?;

        let threads = threads.unwrap_or_else(|| batches.shard().share_of_cores().min(MAX_COUNT));
        let threads = checked_count("threads", threads)?;
        let depths = match prefetch {
            Some(depth) => checked_count("prefetch", depth)?..=depth,
            None => default_depths(threads, source.concurrent_reads(), batches.least_batch_size()),
        };
        let prefetch = Prefetch::new(&depths);
        let spares = prefetch.max_depth() + 2;
        let pipelines = views.definitions.into_iter().map(|it| Pipeline::new(it, spares));
        let pipelines = pipelines.collect::<Result<Vec<_>, _>>()?;
        let size_varies = batches.sizes().next().is_some();
        let reader = pipelines.first().map(|it| it.definition.reader).unwrap_or_default();
        let steps = match &pipelines[..] {
            [only] => Some((&only.compose, only.order())),
            _ => None,
        };
        let shared = Shared {
            cache: Cache::new(cache, source.len(), reader, steps, size_varies)?,
            pipelines,
            is_list: views.is_list,
            source,
            batches,
            mix,
            seed,
            threads,
            prefetch,
            on_error,
            fingerprint: OnceBox::new(),
        };
        if shared.pipelines.len() > 1 && shared.needs_partners() {
            let setting = "a step that takes other samples";
            return Err(SettingError::Unused { setting, needs: "a single view" }.into());
        }
        shared.check_targets()?;
        shared.sizes(shared.batches.sizes().next(), 1)?;
        shared.batches.sizes().try_for_each(|size| shared.sizes(Some(size), 1).map(drop))?;
        Ok(Loader { shared: Arc::new(shared), pixel: PhantomData })
    }
}

/// The range of prefetch depths, in batches, that keeps this many `threads` and a source's
/// `concurrent_reads` busy.
fn default_depths(
    threads: usize,
    concurrent_reads: usize,
    batch_size: usize,
) -> RangeInclusive<usize> {
    let batches_for = |samples: usize| {
        samples.max(concurrent_reads.saturating_mul(2)).div_ceil(batch_size).min(MAX_COUNT)
    };
    batches_for(threads)..=batches_for(SAMPLES_AHEAD_PER_THREAD * threads).max(2)
}

fn check_mix<T>(mix: &Mix, views: &Views<T>) -> Result<(), SettingError> {
    mix.check()?;
    let needs = match &views.definitions[..] {
        [view] if view.dtype != DType::U8 => return Ok(()),
        [_] => "a float dtype",
        _ => "a single view",
    };
    Err(SettingError::Unused { setting: "mix", needs })
}

fn checked_count(setting: &'static str, count: usize) -> Result<usize, SettingError> {
    let is_valid = (1..=MAX_COUNT).contains(&count);
    SettingError::check(is_valid, setting, format_args!("from 1 to {MAX_COUNT}"), count)?;
    Ok(count)
}
