//! Sampling an image at arbitrary points. [`GridSample`], [`Warp`], [`Transform`] and [`ShiftGrid`]
//! differ only in how they compute the points' coordinates, and share the [`sampler`].
//!
//! The sampler works on blocks of points, in three steps:
//! 1. The operation writes each point's coordinates.
//! 2. [`cells`] turns them into a *cell* for each point: the pixels around it (its *taps*) and
//!    their weights. The cells are reused for every plane of the image.
//! 3. A kernel reads the cells. [`copy`] does nearest-neighbour sampling. [`blend`] computes
//!    weighted sums for pixels with few channels, and [`pixels`] for pixels with many. [`bilinear`]
//!    has faster loops for the commonest pixels.
//!
//! All kernels add their terms in the same order and use no fused multiply-add, so neither the
//! kernel nor the instruction set changes a result.

mod axis;
mod bilinear;
mod blend;
mod cells;
mod copy;
mod grid;
mod line;
mod origins;
mod pair;
mod pixels;
mod sampler;
mod shift_grid;
#[cfg(test)]
mod tests;
mod transform;
mod warp;

use serde::{Deserialize, Serialize};

pub use grid::{GridSample, MAX_SPATIAL_AXES};
pub use shift_grid::ShiftGrid;
pub use transform::Transform;
pub use warp::Warp;

use crate::names::parse_by_name;

/// The value of pixels outside the image.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Padding {
    /// Zero, or a warp's [fill](Warp::fill).
    #[default]
    Zeros,
    /// The nearest pixel on the edge of the image.
    Border,
    /// The image, mirrored at its edges as many times as needed.
    Reflection,
}

parse_by_name!(Padding: "padding_mode");
