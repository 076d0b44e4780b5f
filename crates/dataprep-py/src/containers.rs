//! Describes a Python container without its children, and rebuilds it around new ones.

use std::fmt;
use std::hash::{Hash, Hasher};

use dataprep::structure::{Fields, Keyed, Role};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::Object;

/// The Python module that opens and rebuilds custom containers.
pub(crate) const CONTAINERS: &str = "dataprep_rs._containers";

/// A key or a field's name. It compares and hashes as in Python.
pub(crate) struct Key(pub(crate) Py<PyAny>);

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.is(&other.0) || Python::attach(|py| self.0.bind(py).eq(&other.0).unwrap_or(false))
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Python::attach(|py| self.0.bind(py).hash().ok()).hash(state);
    }
}

pub(crate) enum Container {
    List(usize),
    Tuple(usize),
    Dict(Box<[Key]>),
    Custom(Box<Custom>),
}

/// A container that is not exactly a list, a tuple or a dict, such as a dataclass.
pub(crate) struct Custom {
    pub(crate) kind: Py<PyType>,
    pub(crate) role: Role,
    pub(crate) len: usize,
    pub(crate) keys: Box<[Key]>,
    pub(crate) rebuild: Rebuild,
}

impl Custom {
    /// Returns the plain list, tuple or dict with the same keys or length.
    pub(crate) fn plain(&self, py: Python<'_>) -> Container {
        match self.role {
            Role::List => Container::List(self.len),
            Role::Tuple => Container::Tuple(self.len),
            _ => Container::Dict(self.keys.iter().map(|key| Key(key.0.clone_ref(py))).collect()),
        }
    }
}

/// The Python function that builds a custom container from a list of children. It is Python's
/// `None` if the container is to be rebuilt as a plain one.
pub(crate) enum Rebuild {
    Ready(Py<PyAny>),
    /// The rebuilding function has not been made yet: `rebuilder(original)` returns it. That call
    /// is slow, so it is skipped for containers that are only read.
    Deferred {
        rebuilder: Py<PyAny>,
        original: Py<PyAny>,
    },
}

impl Rebuild {
    fn function<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self {
            Self::Ready(function) => Ok(function.bind(py).clone()),
            Self::Deferred { rebuilder, original } => rebuilder.bind(py).call1((original,)),
        }
    }
}

impl Container {
    pub(crate) fn kind<'py>(&self, py: Python<'py>) -> Bound<'py, PyType> {
        match self {
            Self::List(_) => py.get_type::<PyList>(),
            Self::Tuple(_) => py.get_type::<PyTuple>(),
            Self::Dict(_) => py.get_type::<PyDict>(),
            Self::Custom(custom) => custom.kind.bind(py).clone(),
        }
    }

    /// Builds a new container of this type around `children`.
    #[inline]
    pub(crate) fn fill<'py>(
        &self,
        py: Python<'py>,
        children: impl ExactSizeIterator<Item = Object<'py>>,
    ) -> PyResult<Object<'py>> {
        Ok(match self {
            Self::List(_) => PyList::new(py, children)?.into_any(),
            Self::Tuple(_) => PyTuple::new(py, children)?.into_any(),
            Self::Dict(keys) => dict_of(py, keys, children)?,
            Self::Custom(custom) => {
                let rebuild = custom.rebuild.function(py)?;
                if rebuild.is_none() {
                    return custom.plain(py).fill(py, children);
                }
                rebuild.call1((PyList::new(py, children)?,))?
            }
        })
    }

    /// Reports every Python object that this holds to the garbage collector.
    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        if let Self::Custom(custom) = self {
            visit.call(&custom.kind)?;
            match &custom.rebuild {
                Rebuild::Ready(function) => visit.call(function)?,
                Rebuild::Deferred { rebuilder, original } => {
                    visit.call(rebuilder)?;
                    visit.call(original)?;
                }
            }
        }
        self.keys().iter().try_for_each(|key| visit.call(&key.0))
    }
}

#[inline]
fn dict_of<'py>(
    py: Python<'py>,
    keys: &[Key],
    children: impl Iterator<Item = Object<'py>>,
) -> PyResult<Object<'py>> {
    let dict = PyDict::new(py);
    keys.iter().zip(children).try_for_each(|(key, it)| dict.set_item(&key.0, it))?;
    Ok(dict.into_any())
}

impl Keyed for Container {
    fn child_count(&self) -> usize {
        match self {
            Self::List(len) | Self::Tuple(len) => *len,
            Self::Dict(keys) => keys.len(),
            Self::Custom(custom) => custom.len,
        }
    }

    fn child_name(&self, position: usize) -> String {
        self.keys().get(position).map_or_else(|| position.to_string(), |key| key.0.to_string())
    }
}

impl Fields for Container {
    type Key = Key;

    fn role(&self) -> Role {
        match self {
            Self::List(_) => Role::List,
            Self::Tuple(_) => Role::Tuple,
            Self::Dict(_) => Role::Record,
            Self::Custom(custom) => custom.role,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Custom(ours), Self::Custom(theirs)) => ours.kind.is(&theirs.kind),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    fn keys(&self) -> &[Key] {
        match self {
            Self::List(_) | Self::Tuple(_) => &[],
            Self::Dict(keys) => keys,
            Self::Custom(custom) => &custom.keys,
        }
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| self.kind(py).name().map_or(Ok(()), |name| name.fmt(f)))
    }
}
