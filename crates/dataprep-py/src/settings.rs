//! Converts settings between Python objects and the library's serde types, by way of JSON values.

use dataprep::structure::Printable;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::arguments::{Object, brief_repr, sequence};

/// The longest list that a setting can be: `RandomChoice` has one weight for each of its steps.
const MAX_LEN: usize = dataprep::augment::MAX_STEPS;

/// Collects the attributes of `object` as JSON, except those that are `None` or listed in
/// `left_out`. Error messages start with `owner`.
pub(crate) fn attributes(
    owner: &str,
    object: &Object<'_>,
    left_out: &[&str],
) -> PyResult<Map<String, Value>> {
    let mut settings = Map::new();
    for (name, value) in object.getattr("__dict__")?.cast::<PyDict>()? {
        let name: String = name.extract()?;
        if !value.is_none() && !left_out.contains(&name.as_str()) {
            let refused = || {
                let expected = "a finite number, a string or a short list of numbers";
                format!("{owner}: {name} must be {expected}, not {}", brief_repr(&value))
            };
            let is_number = value.extract::<f64>().is_ok();
            let json = single(&value).or_else(|| list(&value)).ok_or_else(|| {
                if is_number {
                    PyValueError::new_err(refused())
                } else {
                    PyTypeError::new_err(refused())
                }
            })?;
            settings.insert(name, json);
        }
    }
    Ok(settings)
}

fn single(value: &Object<'_>) -> Option<Value> {
    if let Ok(text) = value.cast::<PyString>() {
        return text.to_cow().ok().map(Value::from);
    }
    if let Ok(flag) = value.cast::<PyBool>() {
        return Some(flag.is_true().into());
    }
    if value.len().is_ok() {
        return None;
    }
    // A float with no fraction is accepted where an integer is expected, as in torchvision.
    let number = value.extract::<f64>().ok()?;
    let whole = number as i64;
    if whole as f64 == number {
        Some(whole.into())
    } else {
        Number::from_f64(number).map(Value::from)
    }
}

fn list(value: &Object<'_>) -> Option<Value> {
    sequence::<Object<'_>>(value, MAX_LEN).ok()?.iter().map(single).collect()
}

/// Deserializes and validates settings. An error message is `prefix`, the setting's name and the
/// cause.
pub(crate) fn parse<T: DeserializeOwned>(prefix: &str, settings: Value) -> PyResult<T> {
    serde_path_to_error::deserialize(settings).map_err(|error| {
        // serde's messages name Rust types, which mean nothing to a Python user.
        let cause = Printable(error.inner()).to_string();
        let cause = cause.replace("usize", "a whole number, 0 or more").replace("u8", "0 to 255");
        let cause = cause.replace("i64", "a whole number").replace("f64", "a number");
        let path: Vec<_> = error.path().iter().map(ToString::to_string).collect();
        let message = format!("{prefix}{}: {cause:.600}", path.join(": "));
        if cause.starts_with("invalid type") {
            PyTypeError::new_err(message)
        } else {
            PyValueError::new_err(message)
        }
    })
}

/// Converts `value` to plain Python objects, by serializing it to JSON and calling `json.loads`.
pub(crate) fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Object<'py>> {
    let text = serde_json::to_string(value);
    let text = text.map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    py.import("json")?.call_method1("loads", (text,))
}
