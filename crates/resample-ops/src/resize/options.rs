//! The choices of ONNX's `Resize`. Each parses from its attribute's strings.

use serde::{Deserialize, Serialize};

use crate::names::parse_by_name;

/// Where in the source an output lies: `coordinate_transformation_mode`. In the formulas, output
/// `i` of `m` is resized by `s` from `n` inputs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coordinates {
    /// `(i + ½) / s - ½`, as in PyTorch.
    #[default]
    HalfPixel,
    /// The same, but centred where `n·s` is not whole.
    HalfPixelSymmetric,
    /// As `HalfPixel`, but 0 if `m` is 1.
    PytorchHalfPixel,
    /// `i / s`.
    Asymmetric,
    /// `i (n - 1) / (m - 1)`.
    AlignCorners,
    /// As `AlignCorners`, over the [region of interest](crate::Resize::roi).
    TfCropAndResize,
    /// `(i + ½) / s`, which only opsets 11 and 12 have. An axis with a scale of 1 is copied rather
    /// than shifted by half a pixel, as in onnxruntime.
    TfHalfPixelForNn,
}

/// Which pixel is the nearest: `nearest_mode`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// The nearer, and of two the earlier.
    #[default]
    RoundPreferFloor,
    /// The nearer, and of two the later.
    RoundPreferCeil,
    /// The earlier.
    Floor,
    /// The later.
    Ceil,
    /// `Ceil` on an axis that shrinks, and `Floor` on one that grows. This is what onnxruntime does
    /// for [opset 10](crate::Resize::opset10), and what OpenVINO calls `simple`.
    Simple,
}

/// What sizes mean: `keep_aspect_ratio_policy`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AspectPolicy {
    /// Each axis gets its size.
    #[default]
    Stretch,
    /// The axes share the greatest scale at which none exceeds its size.
    NotLarger,
    /// The axes share the least scale at which none falls short of its size.
    NotSmaller,
}

parse_by_name! {
    Coordinates: "coordinate_transformation_mode",
    Rounding: "nearest_mode",
    AspectPolicy: "keep_aspect_ratio_policy",
}
