//! Converts Python's steps and `Mix` to the library's types. The Python objects are plain
//! dataclasses with no native state, so they are converted on every use.

mod lambda;

use dataprep::Mix;
use dataprep::augment::{Compose, MAX_DEPTH, MAX_STEPS, SettingError, Step};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use serde_json::json;

pub(crate) use lambda::{Call, guard_exit};

use crate::arguments::{Object, brief_repr};
use crate::errors::Result;
use crate::settings::{attributes, parse, to_python};

/// The name of the attribute that holds a step's nested steps, as in `RandomApply`.
const CHILDREN: &str = "transforms";

/// Converts a tuple of steps. `depth` is its nesting level, which is 1 at the top.
pub(crate) fn read_all(steps: &Object<'_>, depth: usize) -> Result<Vec<Step>> {
    if depth > MAX_DEPTH {
        return Err(SettingError::TooDeep.into());
    }
    if steps.len()? > MAX_STEPS {
        return Err(SettingError::TooManySteps.into());
    }
    steps.try_iter()?.map(|step| read(&step?, depth)).collect()
}

fn read(step: &Object<'_>, depth: usize) -> Result<Step> {
    let Some(name) = step.getattr_opt(intern!(step.py(), "_step_name"))? else {
        return Err(PyTypeError::new_err(format!(
            "a step must be one of dataprep_rs.steps, not {}: wrap a function in steps.Lambda, and \
             give torchvision's transforms to Transform.from_torchvision",
            brief_repr(step)
        ))
        .into());
    };
    let name: String = name.extract()?;
    if name == "Lambda" {
        return Ok(lambda::from_python(step)?.into());
    }
    let mut parsed: Step = parse("", json!({ &name: attributes(&name, step, &[CHILDREN])? }))?;
    if let Some(children) = parsed.children_mut() {
        *children = read_all(&step.getattr(CHILDREN)?, depth + 1)?;
    }
    Ok(parsed)
}

/// Validates a step, and returns its settings with every default filled in, without nested steps.
#[pyfunction]
pub(crate) fn check_step(step: Object<'_>) -> Result<Object<'_>> {
    let mut parsed = read(&step, 1)?;
    drop(Compose::new([parsed.clone()])?);
    parsed.children_mut().map(Vec::clear);
    Ok(to_python(step.py(), &parsed)?.get_item(parsed.name())?)
}

pub(crate) fn read_mix(mix: &Object<'_>) -> Result<Mix> {
    let mix: Mix = parse("Mix: ", attributes("Mix", mix, &[])?.into())?;
    mix.check()?;
    Ok(mix)
}

/// Validates a `Mix`, and returns its settings with every default filled in.
#[pyfunction]
pub(crate) fn check_mix(mix: Object<'_>) -> Result<Object<'_>> {
    Ok(to_python(mix.py(), &read_mix(&mix)?)?)
}
