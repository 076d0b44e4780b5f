//! The native half of Python's `ImageDataset`.

mod arrays;
pub(crate) mod labels;

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dataprep::ImageDataset;
use dataprep::dataset::{self, AnnotationSource, DatasetBuilder, Labels, Location};
use dataprep::resample::by_name;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, ToPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arguments::{Argument, MAX_LIST_LEN, Object, optional, read, sequence};
use crate::errors::Result;
use crate::targets;
use arrays::BorrowedImages;

/// A data set that Python objects and loaders can share.
#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct Dataset(pub(crate) Arc<ImageDataset>);

#[pymethods]
impl Dataset {
    /// Opens a data set. Relative paths are resolved against `working_directory`, which is pickled
    /// with the data set so that unpickling finds the same files from any directory.
    #[new]
    #[pyo3(signature = (
        source, *, root, labels, classes, path_column=None, label_column=None, working_directory=None
    ))]
    fn new(
        source: Object<'_>,
        root: Option<Object<'_>>,
        labels: Option<Object<'_>>,
        classes: Option<Object<'_>>,
        path_column: Option<Object<'_>>,
        label_column: Option<Object<'_>>,
        working_directory: Option<PathBuf>,
    ) -> Result<Self> {
        let start = working_directory.unwrap_or_default();
        let Sources(first, others) = read("source", &source)?;
        // An empty path is left empty so that it is rejected. Joining it would silently select the
        // working directory.
        let locate =
            |path: PathBuf| if path.as_os_str().is_empty() { path } else { start.join(path) };
        let mut builder = ImageDataset::builder(locate(first));
        builder = others.into_iter().map(locate).fold(builder, DatasetBuilder::list);
        if let Some(root) = optional::<PathBuf>("root", root)? {
            builder = builder.root(start.join(root));
        }
        if let Some(name) = optional::<String>("path_column", path_column)? {
            builder = builder.path_column(name);
        }
        builder = match optional("label_column", label_column)? {
            None => builder,
            Some(LabelColumns::One(name)) => builder.label_column(name),
            Some(LabelColumns::Row(names)) => builder.label_columns(names),
        };
        if let Some(kind) = optional::<String>("labels", labels)? {
            builder = builder.labels(by_name("labels", Some(&kind))?);
        }
        if let Some(ClassNames(names)) = optional("classes", classes)? {
            builder = builder.classes(names);
        }
        open(source.py(), &builder)
    }

    /// Opens an annotated data set: the boxes of a `coco` file, the folder of `masks`, or, if
    /// neither is given, the boxes of YOLO label files.
    #[staticmethod]
    #[pyo3(signature = (images, *, coco=None, masks=None, classes=None, working_directory=None))]
    fn annotated(
        images: Object<'_>,
        coco: Option<PathBuf>,
        masks: Option<PathBuf>,
        classes: Option<Object<'_>>,
        working_directory: Option<PathBuf>,
    ) -> Result<Self> {
        let start = working_directory.unwrap_or_default();
        let coco = coco.map(|json| AnnotationSource::Coco(start.join(json)));
        let masks = masks.map(|folder| AnnotationSource::Masks(start.join(folder)));
        let mut builder = ImageDataset::builder(start.join(read::<PathBuf>("images", &images)?))
            .annotations(coco.or(masks).unwrap_or(AnnotationSource::Yolo));
        if let Some(ClassNames(names)) = optional("classes", classes)? {
            builder = builder.classes(names);
        }
        open(images.py(), &builder)
    }

    #[staticmethod]
    fn from_arrays(images: Object<'_>, labels: Option<Object<'_>>) -> Result<Self> {
        let images = BorrowedImages::new(&images)?;
        Ok(Self(Arc::new(ImageDataset::from_arrays(images, labels::read(labels)?)?)))
    }

    fn subset(&self, indices: PyReadonlyArray1<'_, usize>) -> Result<Self> {
        Ok(Self(Arc::new(self.0.subset(&indices.as_array().to_vec())?)))
    }

    /// Returns the indices of the remaining samples, and those of a random fraction `share`.
    fn split<'py>(
        &self,
        share: Object<'py>,
        seed: Object<'py>,
    ) -> Result<[Bound<'py, PyArray1<usize>>; 2]> {
        let py = share.py();
        let share = read("share", &share)?;
        let seed = read("seed", &seed)?;
        let (rest, drawn) = py.detach(|| self.0.split_indices(share, seed))?;
        Ok([rest, drawn].map(|indices| indices.into_pyarray(py)))
    }

    /// Returns a sample's image as a path, the bytes of an archive member, or a copy of its pixels.
    fn image<'py>(&self, py: Python<'py>, index: usize) -> Result<Object<'py>> {
        Ok(match self.0.location(index).ok_or_else(|| PyIndexError::new_err(index))? {
            Location::File(path) => path.into_os_string().into_bound_py_any(py)?,
            Location::Member(member) => PyBytes::new(py, &py.detach(|| member.read())?).into_any(),
            Location::Pixels(pixels) => pixels.to_pyarray(py).into_any(),
        })
    }

    /// Returns a sample's label as a batch of one, or `None` if the data set has no labels.
    fn label<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Option<Object<'py>>> {
        labels::of_batch(py, &self.0.labels().select(&[index]))
    }

    /// Returns a dict with a sample's boxes and their labels, or the path of its mask, if it has
    /// any.
    fn targets<'py>(&self, py: Python<'py>, index: usize) -> Result<Bound<'py, PyDict>> {
        targets::of_dataset(py, &self.0, index)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn paths(&self) -> Vec<OsString> {
        self.0.paths().map(|path| path.into_owned().into()).collect()
    }

    fn titles(&self) -> Vec<String> {
        self.0.titles().map(ToString::to_string).collect()
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        labels::of_dataset(py, &self.0)
    }

    fn classes(&self) -> Option<&[String]> {
        self.0.labels().class_names()
    }

    fn aspect_ratios<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f64>>> {
        let ratios =
            interruptible(py, |check_signals| self.0.aspect_ratios_with(|_| check_signals()))?;
        Ok(ratios.into_pyarray(py))
    }
}

/// Reads a PaddleOCR label list, and returns its paths, its labels and any aspect ratios.
#[pyfunction]
pub(crate) fn read_paddleocr_list(
    py: Python<'_>,
    path: PathBuf,
    delimiter: &str,
    has_sizes: bool,
) -> Result<(Vec<String>, Vec<String>, Vec<f64>)> {
    let list = py.detach(|| dataset::PaddleOcrList::read(&path, delimiter, has_sizes))?;
    Ok((list.paths, list.labels, list.aspect_ratios))
}

fn open(py: Python<'_>, builder: &DatasetBuilder) -> Result<Dataset> {
    let mut show = dataprep_cli::follow_indexing();
    let data = interruptible(py, move |check_signals| {
        builder.open_with(|progress| {
            show(progress)?;
            check_signals()
        })
    })?;
    Ok(Dataset(Arc::new(data)))
}

/// Runs `work` with the GIL released. `work` receives a function to call now and then, which
/// returns `Break` once a signal handler has raised, as it does for Ctrl-C.
fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&mut dyn FnMut() -> ControlFlow<()>) -> std::result::Result<T, dataset::Error>
    + Send,
) -> Result<T> {
    let (mut signals, mut checked) = (Ok(()), Instant::now());
    let outcome = py.detach(|| {
        work(&mut || {
            #[expect(clippy::redundant_closure_for_method_calls, reason = "for any lifetime")]
            if checked.elapsed() > SIGNAL_CHECK_INTERVAL {
                (signals, checked) = (Python::attach(|py| py.check_signals()), Instant::now());
            }
            if signals.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    });
    signals?;
    Ok(outcome?)
}

/// How often long work checks for signals. Each check takes the GIL, and may have to wait for it.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The `source` argument: its first path, and any further ones.
struct Sources(PathBuf, Vec<PathBuf>);

impl Argument for Sources {
    const EXPECTED: &str = "a path, or a list of one or more paths";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        let paths: Vec<PathBuf> =
            value.extract().map(|it| vec![it]).or_else(|_| sequence(value, MAX_LIST_LEN))?;
        let (first, rest) = paths.split_first().ok_or_else(|| PyValueError::new_err(()))?;
        Ok(Self(first.clone(), rest.to_vec()))
    }
}

enum LabelColumns {
    One(String),
    Row(Vec<String>),
}

impl Argument for LabelColumns {
    const EXPECTED: &str = "a string, or a list of strings";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        value.extract().map(Self::One).or_else(|_| sequence(value, MAX_LIST_LEN).map(Self::Row))
    }
}

struct ClassNames(Vec<String>);

impl Argument for ClassNames {
    const EXPECTED: &str = "a list of strings or integers, 2**24 at most";

    /// Accepts only sequences. A set is rejected because its order differs between processes.
    fn extract(value: &Object<'_>) -> PyResult<Self> {
        let name = |it: &Object<'_>| it.extract().or_else(|_| Ok(it.extract::<i64>()?.to_string()));
        sequence::<Object<'_>>(value, MAX_LIST_LEN)?
            .iter()
            .map(name)
            .collect::<PyResult<_>>()
            .map(Self)
    }
}
