//! Sampling at arbitrary points. [`GridSample`], [`Warp`], [`Transform`] and [`ShiftGrid`] say
//! where the points are, and share the rest.
//!
//! Points go a block at a time. Their [`cells`] are found once, and serve every plane: to
//! [`copy`] the nearest pixel, or to sum short pixels in [`blend`] and long ones in [`pixels`].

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

parse_by_name!(Padding: "padding_mode");
