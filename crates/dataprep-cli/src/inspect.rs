//! `dataprep inspect`, which prints the structure, shapes and dtypes of a saved batch.

use std::fmt;
use std::path::PathBuf;

use clap::Args;
use dataprep::structure::Value;
use dataprep::{Error, Tree};
use serde_json::json;

use crate::output::Report;

#[derive(Args)]
pub(crate) struct Inspect {
    /// A batch that was saved, or any other safetensors file
    file: PathBuf,
}

impl Inspect {
    pub(crate) fn run(&self) -> Result<Outline, Error> {
        Ok(Outline(dataprep::load(&self.file)?))
    }
}

pub(crate) struct Outline(Tree);

impl Report for Outline {
    fn to_json(&self) -> serde_json::Value {
        outline(&self.0)
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The outline as JSON. A value that JSON cannot represent, such as NaN, becomes a string.
fn outline(tree: &Tree) -> serde_json::Value {
    match tree {
        Tree::Array(array) => json!({ "dtype": array.dtype().to_string(), "shape": array.shape() }),
        Tree::List(children) | Tree::Tuple(children) => children.iter().map(outline).collect(),
        Tree::Map(children) => {
            children.iter().map(|(key, it)| (key.to_string(), outline(it))).collect()
        }
        Tree::Padded(it) => json!({ "data": outline(&it.data), "shapes": outline(&it.shapes) }),
        Tree::Value(Value::None) => json!(null),
        Tree::Value(Value::Bool(value)) => json!(value),
        Tree::Value(Value::Int(value)) => json!(value),
        Tree::Value(Value::Float(value)) if value.is_finite() => json!(value),
        Tree::Value(Value::Str(value)) => json!(value),
        other => json!(other.to_string()),
    }
}
