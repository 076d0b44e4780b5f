use resample_ops::Size;
use serde::Serialize;

use crate::{ControlPoint, Erasure, HsvGains, Motion, Tone};

/// One thing that is done to a picture, with every value already drawn. As JSON it is an object
/// with a `name`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Operation {
    /// Pillow's `ImageEnhance.Color`: 0 gives grey, and 1 changes nothing.
    Saturation { factor: f64 },
    /// Adds `shift` of a full turn to the hue, in Pillow's 8-bit HSV.
    Hue { shift: f64 },
    /// Gains in OpenCV's 8-bit HSV.
    Hsv(HsvGains),
    /// Pillow's `ImageEnhance.Sharpness`: 0 smooths, and 1 changes nothing.
    Sharpness { factor: f64 },
    /// Pillow's `convert("L")`.
    Grayscale,
    /// torchvision's blur with a kernel of this size, or without one Pillow's.
    GaussianBlur { kernel_size: Option<Size>, sigma: f64 },
    /// Lays the picture and three `partners`, which count the batch's good samples, around the
    /// `center` (x, y) of a picture of `size`.
    Mosaic { partners: [usize; 3], center: [usize; 2], size: Size, fill: [u8; 3] },
    /// Bends the picture by moving least squares, and repeats its edges.
    TextWarp { points: Vec<ControlPoint> },
    /// Takes 1 off half of the levels, which `seed` picks.
    FaintNoise { seed: u64 },
    /// Adds a `partner`, which counts the batch's good samples, on the right at this `width`.
    Join { partner: usize, width: usize },
    /// A function of the user's.
    Lambda,
    /// Paints over a box, after normalising.
    Erase(Erasure),
    /// Adds zeros on the right up to `width`, after normalising.
    PadWidth { width: usize },
    /// A change of geometry.
    #[serde(untagged)]
    Motion(Motion),
    /// A look-up table.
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
