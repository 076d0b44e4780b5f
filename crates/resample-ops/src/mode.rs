//! The interpolation mode, which ONNX's `Resize`, grid sampling and warps share.

use serde::{Deserialize, Serialize};

use crate::names::parse_by_name;

/// How a value between pixels is interpolated from the pixels around it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Copies the nearest pixel, bit for bit. The default of [`Resize`](crate::Resize).
    Nearest,
    /// Linear interpolation, from two pixels on each axis. The default of sampling and warps.
    #[default]
    #[serde(alias = "bilinear")]
    Linear,
    /// Cubic interpolation, from four pixels on each axis.
    #[serde(alias = "bicubic")]
    Cubic,
}

parse_by_name!(Mode: "mode");
