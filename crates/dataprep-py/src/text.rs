//! The native half of Python's `TextEncoder`, which turns text labels into rows of ids.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dataprep::augment::text::{Encoder, EncoderSettings, Encoding, Survey, TextError};
use dataprep::loader::read_dictionary;
use dataprep::resample::by_name;
use numpy::PyArray1;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;

use crate::arguments::{Argument, MAX_LIST_LEN, Object, optional, read, sequence};
use crate::errors::Result;
use crate::settings::{attributes, parse, to_python};

#[pyclass(frozen, module = "dataprep_rs._native")]
pub(crate) struct TextEncoder(Encoder);

#[pymethods]
impl TextEncoder {
    /// Builds an encoder from the attributes of Python's `TextEncoder`.
    #[new]
    fn new(given: Object<'_>) -> Result<Self> {
        let dictionary = match optional("dictionary", Some(given.getattr("dictionary")?))? {
            Some(Dictionary::File(path)) => Some(read_dictionary(path)?),
            Some(Dictionary::Entries(entries)) => Some(entries),
            None => None,
        };
        let others = attributes("TextEncoder", &given, &["dictionary"])?;
        let others = parse("TextEncoder: ", others.into())?;
        Ok(Self(Encoder::new(EncoderSettings { dictionary, ..others })?))
    }

    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_python(py, self.0.settings())
    }

    fn encode<'py>(&self, label: Object<'py>) -> PyResult<Bound<'py, PyDict>> {
        let py = label.py();
        let encoded = self.0.encode(&read::<String>("label", &label)?).map_err(to_value_error)?;
        let rows = PyDict::new(py);
        for &encoding in &self.0.settings().encodings {
            rows.set_item(encoding.key(), PyArray1::from_iter(py, self.0.row(encoding, &encoded)))?;
        }
        rows.set_item("length", encoded.length())?;
        Ok(rows)
    }

    fn decode(&self, ids: Object<'_>, encoding: Option<Object<'_>>) -> Result<String> {
        let Row(ids) = read("ids", &ids)?;
        Ok(self.0.decode(self.encoding(encoding)?, ids).map_err(to_value_error)?)
    }

    fn num_classes(&self, encoding: Option<Object<'_>>) -> Result<usize> {
        Ok(self.0.num_classes(self.encoding(encoding)?))
    }

    /// Checks `labels` against the encoder. It returns the indices of the usable labels, the number
    /// that are too long, the number that are empty, and a count of each unknown character.
    fn survey(
        &self,
        labels: Vec<PyBackedStr>,
    ) -> (Vec<usize>, usize, usize, BTreeMap<char, usize>) {
        let Survey { usable, too_long, empty, unknown, .. } = self.0.survey(labels);
        (usable, too_long, empty, unknown)
    }
}

impl TextEncoder {
    /// Returns the encoding called `name`, or the encoder's first encoding if `name` is `None`.
    fn encoding(&self, name: Option<Object<'_>>) -> Result<Encoding> {
        Ok(match optional::<String>("encoding", name)? {
            Some(name) => by_name("encoding", Some(&name))?,
            None => self.0.settings().encodings[0],
        })
    }
}

fn to_value_error(error: TextError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

impl Argument for Encoder {
    const EXPECTED: &str = "a TextEncoder";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        let native = value.getattr("_native").map_err(|_| PyTypeError::new_err(()))?;
        Ok(native.cast::<TextEncoder>()?.get().0.clone())
    }
}

enum Dictionary {
    File(PathBuf),
    Entries(Vec<String>),
}

impl Argument for Dictionary {
    const EXPECTED: &str = "a file's path or a list of characters";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        value
            .extract()
            .map(Self::File)
            .or_else(|_| sequence(value, MAX_LIST_LEN).map(Self::Entries))
    }
}

struct Row(Vec<i64>);

impl Argument for Row {
    const EXPECTED: &str = "one row of whole numbers";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        sequence(value, MAX_LIST_LEN).map(Self)
    }
}
