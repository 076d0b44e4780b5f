//! Linear sampling at arbitrary points. [`GridSample`] and [`Warp`] say where the points are, and
//! share the rest.

mod axis;
mod element;
mod grid;
mod taps;
#[cfg(test)]
mod tests;
mod warp;

use serde::{Deserialize, Serialize};

pub use element::Element;
pub use grid::{GridSample, MAX_SPATIAL_AXES};
pub use warp::Warp;

/// What a tap outside the image reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Padding {
    /// Zero, or a warp's [fill](Warp::fill).
    #[default]
    Zeros,
    /// The nearest pixel of the edge.
    Border,
    /// The image, mirrored over and over.
    Reflection,
}
