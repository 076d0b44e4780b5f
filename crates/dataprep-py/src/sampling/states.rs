//! Converts a Python state dict to a [`Checkpoint`], by way of JSON.

use std::fmt::Display;

use dataprep::sampling::Checkpoint;
use dataprep::structure::Printable;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;

use crate::arguments::{Object, brief_repr};
use crate::errors::Result;

/// The limit on a state's size as JSON, which is many times that of the largest valid checkpoint.
const MAX_JSON_BYTES: usize = 1 << 20;

pub(crate) fn to_checkpoint(state: &Object<'_>) -> Result<Checkpoint> {
    if !state.is_instance_of::<PyDict>() {
        let message = format!("state must be a dict from checkpoint, not {}", brief_repr(state));
        return Err(PyTypeError::new_err(message).into());
    }
    let stored: Value = serde_json::from_str(&to_json(state)?).map_err(unreadable)?;
    stored["version"].as_u64().map(Checkpoint::check_version).transpose()?;
    Ok(serde_json::from_value(stored).map_err(unreadable)?)
}

/// Serializes `state` incrementally, so that an oversized one is rejected as soon as it passes the
/// limit.
fn to_json(state: &Object<'_>) -> PyResult<String> {
    let encoder = state.py().import("json")?.call_method0("JSONEncoder")?;
    let mut text = String::new();
    for piece in encoder.call_method1("iterencode", (state,))?.try_iter()? {
        text += piece.map_err(unreadable)?.extract()?;
        if text.len() > MAX_JSON_BYTES {
            return Err(unreadable(format!("it exceeds the limit of {MAX_JSON_BYTES} bytes")));
        }
    }
    Ok(text)
}

/// Builds the error for an invalid state. `cause` may quote the state, so it is escaped and
/// truncated.
fn unreadable(cause: impl Display) -> PyErr {
    let cause = Printable(cause).to_string();
    PyValueError::new_err(format!("cannot read the state: {cause:.300}"))
}
