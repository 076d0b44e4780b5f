//! The native half of Python's `Loader`.

mod dict;
mod epoch;
mod plans;

use std::path::PathBuf;
use std::sync::Arc;

use dataprep::loader::{self, AnyPixel, OnError, Preview, Source, Views};
use dataprep::resample::by_name;
use dataprep::{Mix, sampling};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyTuple};

use crate::arguments::{Argument, Object, optional};
use crate::dataset::Dataset;
use crate::errors::Result;
use crate::sampling::{Batches, Plan, to_checkpoint};
use crate::settings::to_python;
use crate::source::{Items, Threaded};
use crate::{steps, transform};
use dict::Columns;
use epoch::{AnyEpoch, Epoch};
use plans::{ForeignEpoch, ForeignPlans};

/// A loader with its source type erased, since a Python class cannot be generic.
trait AnyLoader: Send + Sync {
    fn start(&self, epoch: sampling::Epoch) -> Box<dyn AnyEpoch>;
    fn follow(&self, batches: Py<PyIterator>, epoch: u64) -> Box<dyn AnyEpoch>;
    fn data(&self) -> Option<u64>;
    fn sheet(&self) -> std::result::Result<Preview, loader::Error>;
}

impl<S: Source<Labels: Columns>> AnyLoader for loader::Loader<S, AnyPixel> {
    fn start(&self, epoch: sampling::Epoch) -> Box<dyn AnyEpoch> {
        Box::new(self.load(epoch))
    }

    fn follow(&self, batches: Py<PyIterator>, epoch: u64) -> Box<dyn AnyEpoch> {
        let plans = ForeignPlans::new(batches, epoch, self.source().len());
        Box::new(ForeignEpoch {
            failure: plans.failure.clone(),
            batches: Box::new(self.load(plans)),
        })
    }

    fn data(&self) -> Option<u64> {
        self.fingerprint()
    }

    fn sheet(&self) -> std::result::Result<Preview, loader::Error> {
        self.preview()
    }
}

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Loader(Box<dyn AnyLoader>);

#[pymethods]
impl Loader {
    #[new]
    #[pyo3(signature = (
        data, batches, transform, *, mix, threads, fetch_threads, prefetch, cache, cache_dir,
        on_error, seed
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn new(
        data: Object<'_>,
        batches: &Batches,
        transform: Object<'_>,
        mix: Option<Object<'_>>,
        threads: Option<Object<'_>>,
        fetch_threads: Option<Object<'_>>,
        prefetch: Option<Object<'_>>,
        cache: Option<Object<'_>>,
        cache_dir: Option<Object<'_>>,
        on_error: Option<Object<'_>>,
        seed: Option<Object<'_>>,
    ) -> Result<Self> {
        let settings = Settings {
            batches: batches.0.clone(),
            mix: mix.as_ref().map(steps::read_mix).transpose()?,
            threads: optional("threads", threads)?,
            prefetch: optional("prefetch", prefetch)?,
            cache: optional("cache", cache)?,
            cache_dir: optional("cache_dir", cache_dir)?,
            on_error: by_name("on_error", optional::<String>("on_error", on_error)?.as_deref())?,
            seed: optional("seed", seed)?,
        };
        let (reader, views) = if transform.is_none() {
            (None, Views::none())
        } else if let Ok(list) = transform.cast::<PyTuple>() {
            let views = list.iter().map(|it| transform::build(&it)).collect::<Result<Vec<_>>>()?;
            (views.first().map(loader::AnyTransform::reader), views.into())
        } else {
            let transform = transform::build(&transform)?;
            (Some(transform.reader()), transform.into())
        };
        let fetch_threads = optional("fetch_threads", fetch_threads)?;
        if let Ok(files) = data.cast::<Dataset>() {
            return settings.build(Arc::clone(&files.get().0), views);
        }
        let items = Items::new(&data, reader, mix.is_some())?;
        match fetch_threads {
            None | Some(FetchThreads(0)) => settings.build(items, views),
            Some(FetchThreads(count)) => settings.build(Threaded::new(items, count), views),
        }
    }

    /// Renders a grid of the first batches' images, and returns it as the bytes of a PNG file.
    fn preview(&self, py: Python<'_>) -> Result<Vec<u8>> {
        let sheet = py.detach(|| self.0.sheet())?;
        let mut png = Vec::new();
        py.detach(|| sheet.write_png(&mut png)).map_err(PyErr::from)?;
        Ok(png)
    }

    fn load(&self, plan: &Plan, skipped: Py<PyDict>, fetchers: Py<PyAny>) -> Epoch {
        Epoch::new(self.0.start(plan.start()), skipped, fetchers)
    }

    /// Starts an epoch over `batches`, an iterator from a batch sampler that is written in Python.
    fn follow(
        &self,
        batches: Py<PyIterator>,
        epoch: u64,
        skipped: Py<PyDict>,
        fetchers: Py<PyAny>,
    ) -> Epoch {
        Epoch::new(self.0.follow(batches, epoch), skipped, fetchers)
    }

    /// Returns a sampler's `state` with the data set's fingerprint added.
    fn with_data<'py>(&self, state: Object<'py>) -> Result<Object<'py>> {
        let data = state.py().detach(|| self.0.data());
        Ok(to_python(state.py(), &to_checkpoint(&state)?.with_data(data))?)
    }

    fn check_data(&self, state: Object<'_>) -> Result<()> {
        Ok(to_checkpoint(&state)?.check_data(state.py().detach(|| self.0.data()))?)
    }
}

struct Settings {
    batches: sampling::Batches,
    mix: Option<Mix>,
    threads: Option<usize>,
    prefetch: Option<usize>,
    cache: Option<Bytes>,
    cache_dir: Option<PathBuf>,
    on_error: OnError,
    seed: Option<u64>,
}

impl Settings {
    fn build(self, source: impl Source<Labels: Columns>, views: Views<AnyPixel>) -> Result<Loader> {
        let mut builder = loader::Loader::builder(source, self.batches, views).mix(self.mix);
        if let Some(seed) = self.seed {
            builder = builder.seed(seed);
        }
        if let Some(Bytes(bytes)) = self.cache {
            builder = builder.cache(bytes);
        }
        if let Some(folder) = self.cache_dir {
            builder = builder.cache_dir(folder);
        }
        builder = builder.threads(self.threads).prefetch(self.prefetch).on_error(self.on_error);
        Ok(Loader(Box::new(builder.build()?)))
    }
}

struct FetchThreads(usize);

impl Argument for FetchThreads {
    const EXPECTED: &str = "a whole number from 0 to 1024";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        let count = value.extract()?;
        if count <= 1024 { Ok(Self(count)) } else { Err(PyValueError::new_err(())) }
    }
}

struct Bytes(usize);

impl Argument for Bytes {
    const EXPECTED: &str = "a number of bytes, such as 8e9";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        let bytes: f64 = value.extract()?;
        // A cache size of `True`, or of a fraction such as 0.5, is rejected, since it would
        // silently cache nothing.
        if bytes == 0.0 || bytes > 1.0 {
            Ok(Self(bytes as usize))
        } else {
            Err(PyValueError::new_err(()))
        }
    }
}
