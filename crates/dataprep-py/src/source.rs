//! Adapts a data set that is written in Python to the loader's [`Source`] trait.

mod snapshot;
mod threads;

use std::io;
use std::sync::{Mutex, PoisonError};

use dataprep::Size;
use dataprep::augment::{Annotations, TargetKinds, Targets};
use dataprep::dataset::ImageReader;
use dataprep::loader::{self, Image, Interrupted, Source, SourceError, is_fault_of_file};
use dataprep::ndarray::Array3;
use pyo3::exceptions::{PyException, PyMemoryError, PyOSError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyWeakrefReference};

use crate::arguments::Object;
use crate::errors::Exception;
use crate::images::{Encoded, GivenImage, with_channels};
use crate::targets::GivenTargets;
use snapshot::snapshot;
pub(crate) use threads::{Threaded, Ticket};

/// A source that calls the `Items` object of `_sources.py`. Items are fetched with the GIL held.
/// Worker threads only call [`read`](Source::read), which does not need the GIL.
pub(crate) struct Items {
    /// A weak reference to Python's `Items`. Python's `Loader` holds the strong one, so that the
    /// garbage collector can see it and break cycles.
    object: Py<PyWeakrefReference>,
    len: usize,
    /// The reader that decodes images, or `None` if the loader has no transform and so no images.
    reader: Option<ImageReader>,
    /// Whether labels are also read as class numbers, which mixup and cutmix need.
    reads_classes: bool,
    /// Which targets the most recent sample with targets had. An empty batch gets the same fields.
    target_kinds: Mutex<TargetKinds>,
}

/// One fetched item, copied so that the data set can reuse its own objects.
pub(crate) struct Record {
    index: usize,
    image: OwnedImage,
    targets: GivenTargets,
    class: Option<i64>,
    text: Option<String>,
    fields: Py<PyDict>,
}

enum OwnedImage {
    None,
    Encoded(Encoded),
    /// A copy of the pixels, because the data set may overwrite its array while a worker reads it.
    Pixels(Array3<u8>),
}

impl OwnedImage {
    fn copy(image: &Object<'_>, reader: Option<&ImageReader>) -> PyResult<Self> {
        let Some(reader) = reader else { return Ok(Self::None) };
        Ok(match GivenImage::read(image, reader)? {
            GivenImage::Encoded(encoded) => Self::Encoded(encoded),
            GivenImage::Converted(pixels) => Self::Pixels(pixels),
            GivenImage::Pixels(array) => Self::Pixels(
                reader.copy_pixels(&with_channels("image", &array)?).map_err(Exception::from)?,
            ),
        })
    }
}

impl Items {
    pub(crate) fn new(
        items: &Object<'_>,
        reader: Option<ImageReader>,
        reads_classes: bool,
    ) -> PyResult<Self> {
        let object = PyWeakrefReference::new(items)?.unbind();
        Ok(Self {
            len: items.len()?,
            object,
            reader,
            reads_classes,
            target_kinds: Mutex::default(),
        })
    }

    /// Copies an `item` that `Items.fetch` returned. If that raised, the exception is classified as
    /// a bad sample, which can be skipped, or as an interruption, which cannot.
    fn accept(
        &self,
        py: Python<'_>,
        index: usize,
        item: PyResult<Object<'_>>,
    ) -> Result<Record, SourceError> {
        item.and_then(|item| self.record(py, index, &item)).map_err(|raised| {
            if !is_sample_error(py, &raised).unwrap_or(false) {
                return Interrupted(raised.into()).into();
            }
            with_note(py, raised, &format!("while loading sample {index}")).into()
        })
    }

    fn record(&self, py: Python<'_>, index: usize, item: &Object<'_>) -> PyResult<Record> {
        let items = self.object.bind(py).call0()?;
        let (image, targets, fields): (Object<'_>, Object<'_>, _) = item.extract()?;
        let targets = GivenTargets::read(&targets)?;
        if targets.kinds().any() {
            *self.target_kinds.lock().unwrap_or_else(PoisonError::into_inner) = targets.kinds();
        }
        // The fields are collated a few batches later, and the data set may overwrite them before
        // then.
        let fields = snapshot(fields)?.cast_into::<PyDict>()?.unbind();
        items.setattr(intern!(py, "example"), &fields)?;
        let image = OwnedImage::copy(&image, self.reader.as_ref())?;
        let label = fields.bind(py).get_item(intern!(py, "label"))?;
        let text = label.as_ref().and_then(|label| label.cast::<PyString>().ok()?.extract().ok());
        let class = label.filter(|_| self.reads_classes).and_then(|label| label.extract().ok());
        Ok(Record { index, image, targets, class, text, fields })
    }

    fn columns(&self, py: Python<'_>, records: &[&Record]) -> PyResult<Py<PyDict>> {
        let columns = if records.is_empty() {
            self.object.bind(py).call0()?.call_method0("no_rows")?
        } else {
            let samples = PyList::new(py, records.iter().map(|record| &record.fields))?;
            self.object.bind(py).call0()?.call_method1("collate", (samples,)).map_err(|raised| {
                let indices: Vec<_> = records.iter().map(|record| record.index).collect();
                with_note(py, raised, &format!("in the batch whose indices are {indices:?}"))
            })?
        };
        Ok(columns.cast_into()?.unbind())
    }
}

impl Source for Items {
    type Record = Record;
    type Labels = Py<PyDict>;

    fn len(&self) -> usize {
        self.len
    }

    fn fetch(&self, index: usize) -> Result<Record, SourceError> {
        Python::attach(|py| {
            let items = self.object.bind(py).call0();
            let item = items.and_then(|it| it.call_method1(intern!(py, "fetch"), (index,)));
            self.accept(py, index, item)
        })
    }

    fn read<'a>(&'a self, record: &'a Record) -> Result<Image<'a>, SourceError> {
        Ok(match &record.image {
            OwnedImage::None => Image::from(&[][..]),
            OwnedImage::Encoded(encoded) => encoded.into(),
            OwnedImage::Pixels(pixels) => pixels.view().into(),
        })
    }

    fn targets(
        &self,
        record: &Record,
        _: Size,
        reader: &ImageReader,
    ) -> Result<Targets, loader::Error> {
        record.targets.decode(reader)
    }

    fn target_kinds(&self) -> TargetKinds {
        *self.target_kinds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn annotations(&self, record: &Record) -> Result<Annotations, SourceError> {
        let mut annotations = Annotations::default();
        annotations.text.clone_from(&record.text);
        Ok(annotations)
    }

    fn class(&self, record: &Record) -> Option<i64> {
        record.class
    }

    fn labels(&self, records: Vec<Record>) -> Result<Py<PyDict>, SourceError> {
        Ok(Python::attach(|py| self.columns(py, &Vec::from_iter(&records)))?)
    }
}

/// Whether an exception means that the sample is bad, and so may be skipped. Failures that a retry
/// might not hit do not count: Ctrl-C, other signal handlers' exceptions, and system errors such as
/// running out of memory or file descriptors.
fn is_sample_error(py: Python<'_>, raised: &PyErr) -> PyResult<bool> {
    if !raised.is_instance_of::<PyException>(py) || raised.is_instance_of::<PyMemoryError>(py) {
        return Ok(false);
    }
    if raised.is_instance_of::<PyOSError>(py)
        && let Ok(number) = raised.value(py).getattr("errno")?.extract()
        && !is_fault_of_file(&io::Error::from_raw_os_error(number))
    {
        return Ok(false);
    }
    let signals = py.import("dataprep_rs._signals")?;
    Ok(!signals.call_method1("is_from_signal_handler", (raised.traceback(py),))?.is_truthy()?)
}

/// Adds a note to an exception. Before Python 3.11 there is no `add_note`, and nothing is added.
fn with_note(py: Python<'_>, raised: PyErr, note: &str) -> PyErr {
    raised.value(py).call_method1("add_note", (note,)).ok();
    raised
}
