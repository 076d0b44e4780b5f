//! What travels with a picture, and what a step sees of the other samples of its batch.

use ndarray::Array3;

use crate::{Matrix, Operation, Targets};

/// What is known about a picture, and which steps keep in line with it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Annotations {
    /// The boxes and the mask.
    pub targets: Targets,
    /// The text that the picture shows.
    pub text: Option<String>,
}

/// A sample that has been through the steps before [one that needs
/// partners](crate::Compose::needs_partners).
#[derive(Debug)]
pub struct Partner {
    /// Packed (height, width, channels). A grey picture may have one channel.
    pub(crate) pixels: Array3<u8>,
    pub(crate) annotations: Annotations,
    pub(crate) applied: Vec<Operation>,
    pub(crate) matrix: Option<Matrix>,
}

impl Partner {
    /// The annotations, as the steps so far have left them.
    pub const fn annotations(&self) -> &Annotations {
        &self.annotations
    }
}
