//! A data set that is written in Python, as a source for the loader.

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
use crate::dataset::Encoded;
use crate::errors::Exception;
use crate::targets::GivenTargets;
use crate::transform::{GivenImage, with_channels};
use snapshot::snapshot;
pub(crate) use threads::{Threaded, Ticket};

/// Calls the `Items` of `_sources.py`. Workers only [`read`](Source::read), which needs no lock.
pub(crate) struct Items {
    /// Python's `Loader` keeps them alive, where the collector can see it.
    object: Py<PyWeakrefReference>,
    len: usize,
    /// `None` if there is no transform, and so no image.
    reader: Option<ImageReader>,
    /// Whether labels are read as class numbers, for mixing.
    reads_classes: bool,
    /// Those of the latest sample that had any.
    target_kinds: Mutex<TargetKinds>,
}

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
    /// A copy, since the data set may write to its array again while a worker reads.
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

    /// Copies an `item` that `Items.fetch` returned, or tells whose fault its exception is.
    fn accept(
        &self,
        py: Python<'_>,
        index: usize,
        item: PyResult<Object<'_>>,
    ) -> Result<Record, SourceError> {
        item.and_then(|item| self.record(py, index, &item)).map_err(|raised| {
            if !is_fault_of_sample(py, &raised).unwrap_or(false) {
                return Interrupted(raised.into()).into();
            }
            noted(py, raised, &format!("while loading sample {index}")).into()
        })
    }

    fn record(&self, py: Python<'_>, index: usize, item: &Object<'_>) -> PyResult<Record> {
        let items = self.object.bind(py).call0()?;
        let (image, targets, fields): (Object<'_>, Object<'_>, _) = item.extract()?;
        let targets = GivenTargets::read(&targets)?;
        if targets.kinds().any() {
            *self.target_kinds.lock().unwrap_or_else(PoisonError::into_inner) = targets.kinds();
        }
        // They are collated batches later, by when the data set may have filled them again.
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
                noted(py, raised, &format!("in the batch whose indices are {indices:?}"))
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

/// Whether an exception makes a bad sample, which may be skipped. Those that another try might not
/// meet do not: Ctrl-C, any other signal handler's, and those of the machine.
fn is_fault_of_sample(py: Python<'_>, raised: &PyErr) -> PyResult<bool> {
    if !raised.is_instance_of::<PyException>(py) || raised.is_instance_of::<PyMemoryError>(py) {
        return Ok(false);
    }
    if raised.is_instance_of::<PyOSError>(py)
        && let Ok(number) = raised.value(py).getattr("errno")?.extract()
        && !is_fault_of_file(&io::Error::from_raw_os_error(number))
    {
        return Ok(false);
    }
    let sources = py.import("dataprep_rs._sources")?;
    Ok(!sources.call_method1("is_from_signal_handler", (raised.traceback(py),))?.is_truthy()?)
}

/// Before Python 3.11 there are no notes, and the exception stays as it is.
fn noted(py: Python<'_>, raised: PyErr, note: &str) -> PyErr {
    raised.value(py).call_method1("add_note", (note,)).ok();
    raised
}
