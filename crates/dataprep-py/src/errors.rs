//! Maps the library's errors to Python exceptions.

use std::io;
use std::path::Path;

use dataprep::{Error, dataset, loader, sampling, structure};
use pyo3::exceptions::{
    PyIndexError, PyMemoryError, PyOSError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

pyo3::create_exception!(
    dataprep_rs,
    ImageError,
    PyValueError,
    "Raised for an image that is empty, truncated, damaged, too large or in an unsupported format."
);

/// A wrapper around `PyErr`, so that `?` can convert both Python's errors and the library's.
pub(crate) struct Exception(PyErr);

pub(crate) type Result<T> = std::result::Result<T, Exception>;

impl From<Exception> for PyErr {
    fn from(Exception(error): Exception) -> Self {
        error
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

macro_rules! from_library {
    ($($error:ty),*) => {$(
        impl From<$error> for Exception {
            fn from(error: $error) -> Self {
                Self(translate(&error.into()))
            }
        }
    )*};
}

from_library!(
    sampling::Error,
    dataprep::resample::Error,
    structure::Error,
    dataset::Error,
    dataset::DecodeError,
    dataprep::decode::Error,
    dataprep::augment::SettingError,
    loader::Error,
    loader::SettingError
);

impl From<dataprep::resample::UnknownName> for Exception {
    fn from(error: dataprep::resample::UnknownName) -> Self {
        Self(PyValueError::new_err(error.to_string()))
    }
}

fn translate(error: &Error) -> PyErr {
    use structure::CollateError::Unlike;
    use structure::Difference::{DType, Kind};
    use structure::Error::{Collate, Load, Save};
    use structure::FileError::{Io, UnsupportedDType};

    let message = error.to_string();
    match error {
        Error::Structure(Save { file, cause: Io(cause) } | Load { file, cause: Io(cause) }) => {
            os_error(cause, file, message)
        }
        Error::Structure(
            Save { cause: UnsupportedDType { .. }, .. }
            | Load { cause: UnsupportedDType { .. }, .. }
            | Collate(Unlike { difference: Kind | DType, .. }),
        ) => PyTypeError::new_err(message),
        Error::Sampling(sampling::Error::OutOfMemory { .. }) => PyMemoryError::new_err(message),
        Error::Dataset(error) => from_dataset_error(error, message),
        Error::Decode(cause) => from_decode_error(cause, message),
        Error::Loader(error) => from_loader_error(error, message),
        _ => PyValueError::new_err(message),
    }
}

fn from_decode_error(error: &dataset::DecodeError, message: String) -> PyErr {
    match error {
        dataset::DecodeError::OutOfMemory { .. } => PyMemoryError::new_err(message),
        _ => ImageError::new_err(message),
    }
}

fn from_dataset_error(error: &dataset::Error, message: String) -> PyErr {
    match error {
        dataset::Error::Io { path, cause } => os_error(cause, path, message),
        dataset::Error::Image { cause, .. } => from_decode_error(cause, message),
        dataset::Error::IndexOutOfRange { .. } => PyIndexError::new_err(message),
        dataset::Error::Thread(_) | dataset::Error::ArchiveChanged { .. } => {
            PyRuntimeError::new_err(message)
        }
        _ => PyValueError::new_err(message),
    }
}

fn from_loader_error(error: &loader::Error, message: String) -> PyErr {
    use loader::{Error as Loader, ErrorKind};
    match (error, error.kind()) {
        (_, ErrorKind::OutOfMemory) => PyMemoryError::new_err(message),
        (Loader::Sample { cause, .. } | Loader::InFile { cause, .. }, _) => {
            from_loader_error(cause, message)
        }
        (
            Loader::Source(cause)
            | Loader::Interrupted(loader::Interrupted(cause))
            | Loader::Augment(dataprep::augment::Error::Function(cause)),
            _,
        ) => match python_error(&**cause) {
            Some(raised) => Python::attach(|py| raised.clone_ref(py)),
            None => PyValueError::new_err(message),
        },
        (Loader::Read(error), _) => from_dataset_error(error, message),
        (Loader::IndexOutOfRange { .. }, _) => PyIndexError::new_err(message),
        (_, ErrorKind::BadImage) => ImageError::new_err(message),
        (_, ErrorKind::System) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Returns the Python exception inside `error`, if there is one, so that it can be raised
/// unchanged.
fn python_error<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a PyErr> {
    match error.downcast_ref() {
        Some(loader::Interrupted(cause)) => cause.downcast_ref(),
        None => error.downcast_ref(),
    }
}

/// Builds an `OSError`. Given an errno, Python picks the subclass, such as `FileNotFoundError`.
fn os_error(cause: &io::Error, path: &Path, message: String) -> PyErr {
    match cause.raw_os_error().filter(|_| cfg!(unix)) {
        Some(number) => {
            let text = cause.to_string().replace(&format!(" (os error {number})"), "");
            PyOSError::new_err((number, text, path.as_os_str().to_owned()))
        }
        None => io::Error::new(cause.kind(), message).into(),
    }
}
