//! The enum attributes of ONNX's `Resize`. Each parses from the strings that ONNX uses for it.

use serde::{Deserialize, Serialize};

use crate::names::parse_by_name;

/// How an output's index maps to a coordinate in the source: ONNX's
/// `coordinate_transformation_mode`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coordinates {
    /// Output `i` reads the source at `(i + ½) / scale - ½`, as in PyTorch.
    #[default]
    HalfPixel,
    /// As `HalfPixel`, but shifted so that the output stays centred when the input length times the
    /// scale is not an integer.
    HalfPixelSymmetric,
    /// As `HalfPixel`, but an output of length 1 reads coordinate 0.
    PytorchHalfPixel,
    /// Output `i` reads the source at `i / scale`, so the first input and output pixels coincide.
    Asymmetric,
    /// Output `i` reads the source at `i * (input_len - 1) / (output_len - 1)`, so the first pixels
    /// coincide, and so do the last.
    AlignCorners,
    /// As `AlignCorners`, over the [region of interest](crate::Resize::roi).
    TfCropAndResize,
    /// Output `i` reads the source at `(i + ½) / scale`. Only opsets 11 and 12 have this mode. An
    /// axis with a scale of 1 is copied rather than shifted by half a pixel, as in onnxruntime.
    TfHalfPixelForNn,
}

/// How nearest-neighbour interpolation rounds a coordinate to a pixel: ONNX's `nearest_mode`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// Rounds to the nearest pixel, and down on a tie.
    #[default]
    RoundPreferFloor,
    /// Rounds to the nearest pixel, and up on a tie.
    RoundPreferCeil,
    /// Rounds down.
    Floor,
    /// Rounds up.
    Ceil,
    /// `Ceil` on an axis that shrinks, and `Floor` on one that grows. This is what onnxruntime does
    /// for [opset 10](crate::Resize::opset10). It is not one of ONNX's own `nearest_mode` values.
    Simple,
}

/// Whether a resize to given sizes keeps the aspect ratio: ONNX's `keep_aspect_ratio_policy`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AspectPolicy {
    /// Each axis is resized to exactly its size, so the aspect ratio may change.
    #[default]
    Stretch,
    /// All axes use one scale: the largest at which no axis is longer than its size.
    NotLarger,
    /// All axes use one scale: the smallest at which no axis is shorter than its size.
    NotSmaller,
}

parse_by_name! {
    Coordinates: "coordinate_transformation_mode",
    Rounding: "nearest_mode",
    AspectPolicy: "keep_aspect_ratio_policy",
}
