//! The annotations of an image, and the snapshot of a sample that other samples of its batch can
//! use.

use ndarray::Array3;

use crate::{Matrix, Operation, Targets};

/// The labels that steps must keep consistent with the image.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Annotations {
    /// The boxes and the mask.
    pub targets: Targets,
    /// The text that the image shows.
    pub text: Option<String>,
}

/// A snapshot of a sample after the steps that precede [one that uses other
/// samples](crate::Compose::needs_partners).
#[derive(Debug)]
pub struct Partner {
    /// Contiguous (height, width, channels). A grey image may have one channel.
    pub(crate) pixels: Array3<u8>,
    pub(crate) annotations: Annotations,
    pub(crate) applied: Vec<Operation>,
    pub(crate) matrix: Option<Matrix>,
}

impl Partner {
    /// The annotations at the time of the snapshot.
    pub const fn annotations(&self) -> &Annotations {
        &self.annotations
    }
}
