use resample_ops::{Like, Mode, opencv, pillow, torch};
use serde::{Deserialize, Serialize};

use crate::random::Draws;
use crate::{Generator, SettingError};

/// A filter, by torchvision's name. Warps take only the first three, and `Random`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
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
    /// Bilinear or bicubic with equal chances, as in timm.
    Random,
}

impl Interpolation {
    /// Settles `Random`.
    pub(crate) fn draw(self, generator: &mut Generator) -> Self {
        match self {
            Self::Random => *generator.pick(&[Self::Bilinear, Self::Bicubic]),
            _ => self,
        }
    }

    /// This filter in the library that `like` names.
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
        found.ok_or_else(|| self.refused("a filter of the library that `like` names"))
    }

    pub(crate) fn for_warp(self) -> Result<Mode, SettingError> {
        match self {
            Self::Nearest | Self::NearestExact => Ok(Mode::Nearest),
            Self::Bilinear | Self::Random => Ok(Mode::Linear),
            Self::Bicubic => Ok(Mode::Cubic),
            _ => Err(self.refused("nearest, bilinear, bicubic or random")),
        }
    }

    fn refused(self, expected: &str) -> SettingError {
        SettingError::out_of_range("interpolation", expected, serde_json::json!(self))
    }
}
