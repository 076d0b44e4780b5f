use crate::{MAX_SIDE, MAX_SPATIAL_AXES, Rect, Size, UnknownName};

/// Why an operation could not be done.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    UnknownName(#[from] UnknownName),

    #[error("DATAPREP_SIMD is {value:?}; expected portable, sse2, sse4.2, avx2, avx512 or neon")]
    UnknownInstructionSet { value: String },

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
        "the box {region} is empty or leaves an image {} wide and {} high",
        image.width,
        image.height
    )]
    BoxOutside { region: Rect<f64>, image: Size },

    #[error(
        "the window {window} is empty or leaves a result {} wide and {} high",
        size.width,
        size.height
    )]
    WindowOutside { window: Rect<usize>, size: Size },

    #[error(
        "Pillow takes the last of {channels} channels for alpha: set alpha to true if it is, or to \
         false to resize each channel on its own"
    )]
    AlphaUnstated { channels: usize },

    #[error("alpha needs 2 or 4 channels, not {channels}")]
    NoAlphaChannel { channels: usize },

    #[error(
        "an input of shape {input:?} and a grid of shape {grid:?} do not fit: they must be \
         (N, C, d1..dr) and (N, o1..or, r), with r from 1 to {MAX_SPATIAL_AXES}"
    )]
    GridShape { input: Vec<usize>, grid: Vec<usize> },

    #[error("an input of shape {shape:?} has no pixel to sample")]
    NothingToSample { shape: Vec<usize> },

    #[error("an image of {bytes} bytes is past the limit of 4 GiB for sampling")]
    TooLargeToSample { bytes: usize },

    #[error("the matrix {matrix:?} is not finite")]
    MatrixNotFinite { matrix: [[f64; 3]; 3] },

    #[error("the matrix {matrix:?} is singular, so it cannot be inverted")]
    MatrixSingular { matrix: [[f64; 3]; 3] },
}

impl Error {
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
