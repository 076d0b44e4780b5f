use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use dataprep::dataset::LabelColumn;
use dataprep::loader::{self, AnyTransform, Batch, Pixel};
use dataprep::{ImageDataset, Transform, sampling};
use numpy::PyArray4;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Object, optional};
use crate::dataset::Dataset;
use crate::errors::Result;
use crate::sampling::{Batches, Plan};
use crate::{files, transform};

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

type Source = Arc<ImageDataset>;

/// Starts an epoch of a loader of any pixel type.
type Start = Box<dyn Fn(sampling::Epoch) -> Box<dyn AnyEpoch> + Send + Sync>;

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Loader(Start);

#[pymethods]
impl Loader {
    #[new]
    #[pyo3(signature = (data, batches, transform, *, threads, prefetch, seed))]
    fn new(
        data: &Dataset,
        batches: &Batches,
        transform: Object<'_>,
        threads: Option<Object<'_>>,
        prefetch: Option<Object<'_>>,
        seed: Option<Object<'_>>,
    ) -> Result<Self> {
        let settings = Settings {
            data,
            batches,
            threads: optional("threads", threads)?,
            prefetch: optional("prefetch", prefetch)?,
            seed: optional("seed", seed)?,
        };
        match transform::build(&transform)? {
            AnyTransform::Float32(transform) => settings.build(transform),
            AnyTransform::Float16(transform) => settings.build(transform),
            AnyTransform::Uint8(transform) => settings.build(transform),
        }
    }

    fn load(&self, plan: &Plan) -> Epoch {
        Epoch(Mutex::new(self.0(plan.start())))
    }
}

struct Settings<'a> {
    data: &'a Dataset,
    batches: &'a Batches,
    threads: Option<usize>,
    prefetch: Option<usize>,
    seed: Option<u64>,
}

impl Settings<'_> {
    fn build<T: Pixel + numpy::Element>(self, transform: Transform<T>) -> Result<Loader> {
        let mut builder =
            loader::Loader::builder(Arc::clone(&self.data.0), self.batches.0.clone(), transform);
        if let Some(seed) = self.seed {
            builder = builder.seed(seed);
        }
        let loader = builder.threads(self.threads).prefetch(self.prefetch).build()?;
        Ok(Loader(Box::new(move |epoch| Box::new(loader.load(epoch)))))
    }
}

/// The mutex only makes it `Sync`, and is never locked: PyO3 already grants one borrow at a time.
#[pyclass]
struct Epoch(Mutex<Box<dyn AnyEpoch>>);

impl Epoch {
    fn inner(&mut self) -> &mut dyn AnyEpoch {
        &mut **self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Epoch {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __len__(&mut self) -> usize {
        self.inner().steps_left()
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyDict>>> {
        self.inner().next_dict(py)
    }
}

trait AnyEpoch: Send {
    fn steps_left(&self) -> usize;
    fn next_dict<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyDict>>>;
}

impl<T: Pixel + numpy::Element> AnyEpoch for loader::Epoch<Source, T> {
    fn steps_left(&self) -> usize {
        self.len()
    }

    fn next_dict<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyDict>>> {
        // A batch is taken only after the last look for signals, or Ctrl-C would throw it away.
        loop {
            let is_ready = py.detach(|| self.wait(PATIENCE));
            py.check_signals()?;
            if is_ready {
                return self.next().map(|batch| to_dict(py, batch?)).transpose();
            }
        }
    }
}

/// The base object of a batch's pixels. Their memory goes back to the loader with the last view.
#[pyclass(frozen)]
struct BatchMemory(
    #[expect(dead_code, reason = "it is only kept alive")] Box<dyn Any + Send + Sync>,
);

fn to_dict<T: Pixel + numpy::Element>(
    py: Python<'_>,
    mut batch: Batch<T, LabelColumn>,
) -> Result<Bound<'_, PyDict>> {
    let (fields, pixels) = (batch.fields(), batch.images_mut().raw_view_mut());
    let owner = Bound::new(py, BatchMemory(Box::new(batch)))?.into_any();
    #[expect(unsafe_code, reason = "NumPy is lent memory that the loader will use again")]
    // SAFETY: the pixels are on the heap, so moving the batch has not moved them. `owner` keeps
    // them until NumPy drops it with the last view, and gives no other way to them.
    let image = unsafe { PyArray4::borrow_from_array(&pixels.deref_into_view_mut(), owner) };

    let dict = PyDict::new(py);
    dict.set_item("image", image)?;
    for (name, field) in fields {
        dict.set_item(name, files::to_python(py, field)?)?;
    }
    Ok(dict)
}
