//! [`Operation`], the record of what a step did to an image.

use resample_ops::Size;
use serde::Serialize;

use crate::{ControlPoint, Erasure, HsvGains, Motion, Tone};

/// One deterministic operation on an image, with all random values already chosen. It serialises as
/// an object with a `name`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Operation {
    /// Pillow's `ImageEnhance.Color`: 0 gives grey, and 1 changes nothing.
    Saturation { factor: f64 },
    /// Shifts the hue by `shift`, a fraction of the full hue circle, in Pillow's 8-bit HSV.
    Hue { shift: f64 },
    /// Adjusts hue, saturation and value in OpenCV's 8-bit HSV.
    Hsv(HsvGains),
    /// Pillow's `ImageEnhance.Sharpness`: 0 smooths, and 1 changes nothing.
    Sharpness { factor: f64 },
    /// Pillow's `convert("L")`.
    Grayscale,
    /// torchvision's Gaussian blur if there is a `kernel_size`, and otherwise Pillow's.
    GaussianBlur { kernel_size: Option<Size>, sigma: f64 },
    /// Builds a mosaic of `size`, in which the image and three `partners` meet at `center` (x, y).
    /// A partner is an index among the batch's samples that loaded without error.
    Mosaic { partners: [usize; 3], center: [usize; 2], size: Size, fill: [u8; 3] },
    /// Warps the image by moving least squares. Edge pixels are repeated.
    TextWarp { points: Vec<ControlPoint> },
    /// Subtracts 1 from a random half of the pixel values. `seed` determines which.
    FaintNoise { seed: u64 },
    /// Appends another sample on the right, resized to `width`. `partner` is an index among the
    /// batch's samples that loaded without error.
    Join { partner: usize, width: usize },
    /// A call of a user's function.
    Lambda,
    /// Erases a rectangle, after normalising.
    Erase(Erasure),
    /// Adds zeros on the right up to `width`, after normalising.
    PadWidth { width: usize },
    /// A geometric operation.
    #[serde(untagged)]
    Motion(Motion),
    /// A pointwise operation on each channel, which is a look-up table.
    #[serde(untagged)]
    Tone(Tone),
}

impl From<Motion> for Operation {
    fn from(motion: Motion) -> Self {
        Self::Motion(motion)
    }
}

impl From<Tone> for Operation {
    fn from(tone: Tone) -> Self {
        Self::Tone(tone)
    }
}
