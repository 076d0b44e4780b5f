//! The element type of an array that may come from another library.

use std::fmt;

use crate::DType;

/// The element type of an array from any library.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ElementType {
    /// A type that a [`Tensor`](crate::Tensor) can hold.
    Known(DType),
    /// The name of any other type. Such arrays can be stacked, but not padded.
    Other(String),
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(dtype) => dtype.fmt(f),
            Self::Other(name) => name.fmt(f),
        }
    }
}
