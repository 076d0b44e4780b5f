//! Reading arguments, with errors that name the argument and its value.

use std::path::PathBuf;

use dataprep::Size;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

pub(crate) type Object<'py> = Bound<'py, PyAny>;

/// A type that a Python argument can be converted to.
pub(crate) trait Argument: Sized {
    /// What the argument should have been, to follow the words "must be" in an error message.
    const EXPECTED: &str;

    fn extract(value: &Object<'_>) -> PyResult<Self>;
}

/// Converts the argument called `name`. An error says what was expected and what was found.
pub(crate) fn read<T: Argument>(name: &str, value: &Object<'_>) -> PyResult<T> {
    T::extract(value).map_err(|cause| {
        let message = format!("{name} must be {}, not {}", T::EXPECTED, brief_repr(value));
        if cause.is_instance_of::<PyTypeError>(value.py()) {
            PyTypeError::new_err(message)
        } else {
            PyValueError::new_err(message)
        }
    })
}

/// Converts an argument as [`read`] does, unless it is missing or `None`.
pub(crate) fn optional<T: Argument>(name: &str, value: Option<Object<'_>>) -> PyResult<Option<T>> {
    value.filter(|value| !value.is_none()).map(|value| read(name, &value)).transpose()
}

/// Converts a sequence of at most `max_len` items. The length is checked first because PyO3's `Vec`
/// conversion allocates whatever length a sequence reports, so `range(10**12)` would abort the
/// process.
pub(crate) fn sequence<'py, T: FromPyObjectOwned<'py>>(
    value: &Object<'py>,
    max_len: usize,
) -> PyResult<Vec<T>> {
    if value.len()? > max_len { Err(PyValueError::new_err(())) } else { value.extract() }
}

/// The largest number of paths or names in one argument.
pub(crate) const MAX_LIST_LEN: usize = 1 << 24;

/// Returns the first 100 characters of `repr(value)`, for an error message.
pub(crate) fn brief_repr(value: &Object<'_>) -> String {
    format!("{:.100}", format!("{value:?}"))
}

macro_rules! plain_arguments {
    ($($type:ty: $expected:literal,)*) => {$(
        impl Argument for $type {
            const EXPECTED: &str = $expected;

            fn extract(value: &Object<'_>) -> PyResult<Self> {
                value.extract().map_err(Into::into)
            }
        }
    )*};
}

plain_arguments! {
    bool: "True or False",
    usize: "a whole number, 0 or more",
    u64: "a whole number from 0 to 2**64 - 1",
    i32: "a whole number from -2**31 to 2**31 - 1",
    f64: "a number",
    [f64; 2]: "two numbers",
    [f64; 4]: "four numbers",
    f32: "a number",
    [[f64; 3]; 2]: "2 or 3 rows of 3 numbers",
    [[f64; 3]; 3]: "2 or 3 rows of 3 numbers",
    String: "a string",
    PathBuf: "a path",
}

impl Argument for Size {
    const EXPECTED: &str = "(height, width) or one number for both";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        if value.len().is_err() {
            return value.extract().map(Self::square);
        }
        value.extract().map(|[height, width]: [usize; 2]| Self { height, width })
    }
}

impl Argument for Vec<f32> {
    const EXPECTED: &str = "one number, or one for each channel";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        match value.len() {
            Ok(1) => value.extract(),
            Ok(_) => value.extract().map(<[f32; 3]>::into),
            Err(_) => Ok(vec![value.extract()?]),
        }
    }
}

/// A number of samples, given as an integer or as any object with a length.
pub(crate) struct Count(pub(crate) usize);

impl Argument for Count {
    const EXPECTED: &str = "a whole number below 2**63, or something with a length";

    fn extract(value: &Object<'_>) -> PyResult<Self> {
        if value.is_instance_of::<pyo3::types::PyString>() {
            // A string has a length, but it is almost certainly a path rather than a data set.
            return Err(PyTypeError::new_err(()));
        }
        value.len().or_else(|_| Ok(value.extract::<isize>()?.try_into()?)).map(Self)
    }
}
