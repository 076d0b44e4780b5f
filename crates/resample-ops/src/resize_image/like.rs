//! [`Like`], which names the library and the filter that an image resize matches.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, by_name, opencv, pillow, torch};

/// The library whose result to match, and which of its filters. The default is Pillow's bilinear.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Like {
    /// Pillow 13, which resizes the height first when the height shrinks much more than the width.
    Pillow(pillow::Filter),
    /// Pillow up to version 12, which always resizes the width first. Most published models were
    /// trained on its pixels.
    Pillow12(pillow::Filter),
    /// OpenCV 5's `resize`.
    OpenCv(opencv::Filter),
    /// PyTorch's `interpolate`, on the CPU.
    Torch(torch::Filter),
}

impl Default for Like {
    fn default() -> Self {
        Self::Pillow(pillow::Filter::default())
    }
}

impl Like {
    /// Looks up a library and one of its filters, as in `"pillow"` and `"bicubic"`. The library
    /// defaults to Pillow, and the filter to the library's bilinear one.
    ///
    /// # Errors
    /// [`Error::UnknownName`], which lists the names that are known.
    pub fn from_names(library: Option<&str>, filter: Option<&str>) -> Result<Self, Error> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "lowercase")]
        enum Library {
            #[default]
            Pillow,
            Pillow12,
            OpenCv,
            Torch,
        }
        Ok(match by_name("like", library)? {
            Library::Pillow => Self::Pillow(by_name("filter", filter)?),
            Library::Pillow12 => Self::Pillow12(by_name("filter", filter)?),
            Library::OpenCv => Self::OpenCv(by_name("filter", filter)?),
            Library::Torch => Self::Torch(by_name("filter", filter)?),
        })
    }

    /// Whether the filter can resize `u8` images, as all but PyTorch's area can.
    pub(crate) fn takes_8_bits(self) -> bool {
        self != Self::Torch(torch::Filter::Area)
    }

    pub(super) fn is_pillow(self) -> bool {
        matches!(self, Self::Pillow(_) | Self::Pillow12(_))
    }

    pub(super) fn is_nearest(self) -> bool {
        matches!(
            self,
            Self::Pillow(pillow::Filter::Nearest)
                | Self::Pillow12(pillow::Filter::Nearest)
                | Self::OpenCv(opencv::Filter::Nearest | opencv::Filter::NearestExact)
                | Self::Torch(torch::Filter::Nearest | torch::Filter::NearestExact)
        )
    }

    /// Whether the filter has `antialias` and `align_corners` options.
    pub(super) fn has_choices(self) -> bool {
        matches!(self, Self::Torch(torch::Filter::Bilinear | torch::Filter::Bicubic))
    }

    /// Whether the filter antialiases by default.
    pub(super) fn antialiases(self) -> bool {
        self.is_pillow() || self == Self::Torch(torch::Filter::Lanczos)
    }
}

impl fmt::Display for Like {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (library, filter) = match self {
            Self::Pillow(filter) | Self::Pillow12(filter) => ("Pillow", format!("{filter:?}")),
            Self::OpenCv(filter) => ("OpenCV", format!("{filter:?}")),
            Self::Torch(filter) => ("PyTorch", format!("{filter:?}")),
        };
        write!(f, "{library}'s {filter} filter")
    }
}
