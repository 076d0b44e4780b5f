use serde::{Deserialize, Serialize};

use crate::names::parse_by_name;

/// How a value between pixels is made from those around it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The nearest pixel, bit for bit. The default of [`Resize`](crate::Resize).
    Nearest,
    /// From two pixels on each axis. The default of sampling and warps.
    #[default]
    #[serde(alias = "bilinear")]
    Linear,
    /// From four pixels on each axis.
    #[serde(alias = "bicubic")]
    Cubic,
}

parse_by_name!(Mode: "mode");
