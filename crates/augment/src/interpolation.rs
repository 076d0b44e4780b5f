//! Interpolation filters by their torchvision names, and their equivalents in each resize library.

use resample_ops::{Like, Mode, opencv, pillow, torch};
use serde::{Deserialize, Serialize};

use crate::random::Distributions;
use crate::{Generator, SettingError};

/// An interpolation filter, named as in torchvision. Warps support only nearest, bilinear, bicubic
/// and random.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum Interpolation {
    Nearest,
    #[serde(alias = "linear")]
    Bilinear,
    #[serde(alias = "cubic")]
    Bicubic,
    #[serde(alias = "nearest_exact")]
    NearestExact,
    /// Pillow's box filter, and OpenCV's area.
    #[serde(alias = "area")]
    Box,
    Hamming,
    Lanczos,
    /// Bilinear or bicubic with equal probability, as in timm.
    Random,
}

impl Interpolation {
    /// Resolves `Random` to bilinear or bicubic. Other filters are returned unchanged.
    pub(crate) fn draw(self, generator: &mut Generator) -> Self {
        match self {
            Self::Random => *generator.pick(&[Self::Bilinear, Self::Bicubic]),
            _ => self,
        }
    }

    /// Returns the equivalent filter of the library that `like` names.
    pub(crate) fn for_resize(self, like: Like) -> Result<Like, SettingError> {
        use opencv::Filter as Cv;
        use pillow::Filter as Pil;
        use torch::Filter as Torch;

        let (pillow, opencv, torch) = match self {
            Self::Nearest => (Pil::Nearest, Some(Cv::Nearest), Some(Torch::Nearest)),
            Self::NearestExact => (Pil::Nearest, Some(Cv::NearestExact), Some(Torch::NearestExact)),
            Self::Bilinear | Self::Random => {
                (Pil::Bilinear, Some(Cv::Linear), Some(Torch::Bilinear))
            }
            Self::Bicubic => (Pil::Bicubic, Some(Cv::Cubic), Some(Torch::Bicubic)),
            Self::Box => (Pil::Box, Some(Cv::Area), None),
            Self::Hamming => (Pil::Hamming, None, None),
            Self::Lanczos => (Pil::Lanczos, None, Some(Torch::Lanczos)),
        };
        let found = match like {
            Like::Pillow12(_) => Some(Like::Pillow12(pillow)),
            Like::OpenCv(_) => opencv.map(Like::OpenCv),
            Like::Torch(_) => torch.map(Like::Torch),
            _ => Some(Like::Pillow(pillow)),
        };
        found.ok_or_else(|| self.unsupported("a filter of the library that `like` names"))
    }

    pub(crate) fn for_warp(self) -> Result<Mode, SettingError> {
        match self {
            Self::Nearest | Self::NearestExact => Ok(Mode::Nearest),
            Self::Bilinear | Self::Random => Ok(Mode::Linear),
            Self::Bicubic => Ok(Mode::Cubic),
            _ => Err(self.unsupported("nearest, bilinear, bicubic or random")),
        }
    }

    fn unsupported(self, expected: &str) -> SettingError {
        SettingError::out_of_range("interpolation", expected, serde_json::json!(self))
    }
}
