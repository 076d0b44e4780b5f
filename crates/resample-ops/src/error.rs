//! The crate's error type, and helpers for the checks that several operations share.

use crate::{Blur, Like, MAX_RESIZED_LEN, MAX_SIDE, MAX_SPATIAL_AXES, Rect, Size, UnknownName};

/// Why an operation could not be done.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    UnknownName(#[from] UnknownName),

    #[error("DATAPREP_SIMD is {value:?}; expected portable, sse4.2, avx2, avx512 or neon")]
    UnknownInstructionSet { value: String },

    #[error("{setting} cannot be used with {with}")]
    Conflict { setting: &'static str, with: String },

    #[error("{setting} must be finite, not {value}")]
    NotFinite { setting: &'static str, value: f64 },

    #[error("the length of {setting} must be {expected} for these axes, not {found}")]
    WrongCount { setting: &'static str, expected: usize, found: usize },

    #[error("values of {element} cannot be interpolated: use the mode nearest")]
    NearestOnly { element: &'static str },

    #[error("a resize needs either sizes or scales, and not both")]
    SizesOrScales,

    #[error("a scale must be above 0 and finite as a 32-bit float, not {scale}")]
    BadScale { scale: f32 },

    #[error("an array without axes cannot be resized")]
    NoAxes,

    #[error("axis {axis} is out of range for {rank} axes")]
    AxisOutOfRange { axis: isize, rank: usize },

    #[error("axis {axis} is listed twice in axes")]
    AxisRepeated { axis: isize },

    #[error("a length of {len} on axis {axis} is past the limit of {MAX_RESIZED_LEN} for resizing")]
    AxisTooLong { axis: usize, len: usize },

    #[error("a row of {bytes} bytes is past the limit of 4 GiB for resizing")]
    RowTooLong { bytes: usize },

    #[error("lengths of {lengths:?} cannot be resized to {sizes:?}, because an axis is empty")]
    ResizeFromNothing { lengths: Vec<usize>, sizes: Vec<usize> },

    #[error(
        "{like} takes {} images, not {element}",
        if like.takes_8_bits() { "u8 or f32" } else { "f32" }
    )]
    ImageElement { like: Like, element: &'static str },

    #[error("an image needs at least 2 axes, a pixel and a channel, but the shape is {shape:?}")]
    NotAnImage { shape: Vec<usize> },

    #[error("the size {size} is empty")]
    EmptySize { size: Size },

    #[error("a side of {side} is past the limit of {MAX_SIDE}")]
    SideTooLong { side: usize },

    #[error("there is no memory for an array of shape {shape:?}")]
    OutOfMemory { shape: Vec<usize> },

    #[error("the {array} has shape {found:?}, but {expected:?} is needed")]
    WrongShape { array: &'static str, expected: Vec<usize>, found: Vec<usize> },

    #[error(
        "the box {region} is empty or extends outside an image {} wide and {} high",
        image.width,
        image.height
    )]
    BoxOutside { region: Rect<f64>, image: Size },

    #[error(
        "the window {window} is empty or extends outside a result {} wide and {} high",
        size.width,
        size.height
    )]
    WindowOutside { window: Rect<usize>, size: Size },

    #[error(
        "Pillow treats the last of {channels} channels as alpha: set alpha to true if it is, or to \
         false to resize each channel on its own"
    )]
    AlphaUnstated { channels: usize },

    #[error(
        "alpha needs 2 or 4 channels of u8 and a Pillow filter, not {channels} of {element} \
         and {like}"
    )]
    NoAlphaChannel { like: Like, channels: usize, element: &'static str },

    #[error(
        "an input of shape {input:?} and a grid of shape {grid:?} do not match: they must be \
         (N, C, d1..dr) and (N, o1..or, r), with r from 1 to {MAX_SPATIAL_AXES}"
    )]
    GridShape { input: Vec<usize>, grid: Vec<usize> },

    #[error(
        "theta of shape {theta:?} and the size {size:?} do not match: they must be (N, 2, 3) and \
         (N, C, H, W), or (N, 3, 4) and (N, C, D, H, W), with no side of 0"
    )]
    ThetaShape { theta: Vec<usize>, size: Vec<usize> },

    #[error("an input of shape {shape:?} has no pixel to sample")]
    NothingToSample { shape: Vec<usize> },

    #[error("an image of {bytes} bytes is past the limit of 4 GiB for sampling")]
    TooLargeToSample { bytes: usize },

    #[error("the matrix {matrix:?} is not finite")]
    MatrixNotFinite { matrix: [[f64; 3]; 3] },

    #[error("the matrix {matrix:?} is singular, so it cannot be inverted")]
    MatrixSingular { matrix: [[f64; 3]; 3] },

    #[error("this warp takes images of 1 to 4 channels, not {channels}")]
    TooManyChannels { channels: usize },

    #[error(
        "the sides of a blur's kernel must be odd and at most {}, not {kernel}",
        Blur::MAX_KERNEL
    )]
    BlurKernel { kernel: Size },

    #[error("a blur's sigma must be above 0 and finite, not {sigma}")]
    BlurSigma { sigma: f64 },

    #[error("a blur's radius must be from 0 to {}, not {radius}", Blur::MAX_RADIUS)]
    BlurRadius { radius: f64 },
}

impl Error {
    pub(crate) fn check_finite(setting: &'static str, value: f64) -> Result<(), Self> {
        if value.is_finite() { Ok(()) } else { Err(Self::NotFinite { setting, value }) }
    }

    pub(crate) fn check_count(
        setting: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::WrongCount { setting, expected, found }) }
    }

    pub(crate) fn check_shape(
        array: &'static str,
        expected: &[usize],
        found: &[usize],
    ) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::WrongShape { array, expected: expected.to_vec(), found: found.to_vec() })
    }
}
