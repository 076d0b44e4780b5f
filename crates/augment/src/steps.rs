//! The augmentation steps. Their names, settings, defaults and random distributions match
//! `torchvision.transforms.v2`, and their pixels match what it produces on Pillow images. Steps
//! that come from ultralytics match its distributions and OpenCV's pixels.
//!
//! Each step is a plain struct that implements `Default` and converts into a [`Step`]. A setting
//! named `p` is the probability that the step is applied. A `fill` is one grey value or three RGB
//! values. The "requested size" is the size of the transform, or of the batch if it has its own.

pub(crate) mod behavior;
mod blur;
mod choice;
mod color;
mod crop;
mod detection;
mod erasing;
mod hsv;
mod join;
mod lambda;
mod mosaic;
mod pad;
mod policy;
mod resize;
mod shorthand;
mod sizes;
mod text;
mod text_warp;
mod timm;
mod toggles;
mod warp;

use serde::{Deserialize, Serialize};

pub use crate::error::FunctionError;
use behavior::Behavior;
pub use blur::{GaussianBlur, MAX_KERNEL_SIZE, MAX_SIGMA};
pub use choice::{RandomApply, RandomChoice};
pub use color::{ColorJitter, Grayscale, RandomAdjustSharpness, RandomPosterize, RandomSolarize};
pub use crop::{CenterCrop, RandomCrop, RandomResizedCrop, Rounding};
pub use detection::{Letterbox, RandomScaleShift, ResizeLongSide, ScaleJitter};
pub use erasing::{ErasingValue, RandomErasing};
pub use hsv::RandomHSV;
pub use join::{JoinWords, MAX_PARTNERS};
pub use lambda::{Function, Lambda};
pub use mosaic::Mosaic;
pub use pad::Pad;
pub use policy::{MAX_OPERATIONS, RandAugment, TrivialAugmentWide};
pub use resize::Resize;
pub use shorthand::Fit;
#[doc(hidden)]
pub use shorthand::Shorthand;
pub(crate) use sizes::{check_requested, scaled};
pub use text::{FaintNoise, PadWidth, TrimRows};
pub use text_warp::{TextWarp, TextWarpKind};
pub use timm::TimmRandAugment;
pub use toggles::{
    RandomAutocontrast, RandomEqualize, RandomGrayscale, RandomHorizontalFlip, RandomInvert,
    RandomVerticalFlip,
};
pub use warp::{RandomAffine, RandomPerspective, RandomRotation};

macro_rules! define_steps {
    ($($(#[$attribute:meta])* $name:ident,)*) => {
        /// Any of the [steps](crate::steps), each of which converts into this. As JSON it is an object with one
        /// key, such as `{"RandomHorizontalFlip": {"p": 0.5}}`.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "each step has its own page")]
        pub enum Step {
            $($(#[$attribute])* $name($name),)*
        }

        impl Step {
            /// The name of the step's type. The step's random stream is derived from it.
            pub const fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            pub(crate) fn behavior(&self) -> &dyn Behavior {
                match self {
                    $(Self::$name(step) => step,)*
                }
            }
        }

        $(impl From<$name> for Step {
            fn from(step: $name) -> Self {
                Self::$name(step)
            }
        })*
    };
}

define_steps! {
    Resize,
    CenterCrop,
    RandomCrop,
    RandomResizedCrop,
    Pad,
    ScaleJitter,
    Letterbox,
    ResizeLongSide,
    Mosaic,
    RandomScaleShift,
    RandomHSV,
    RandomHorizontalFlip,
    RandomVerticalFlip,
    RandomRotation,
    RandomAffine,
    RandomPerspective,
    ColorJitter,
    Grayscale,
    RandomGrayscale,
    RandomSolarize,
    RandomPosterize,
    RandomInvert,
    RandomAutocontrast,
    RandomEqualize,
    RandomAdjustSharpness,
    GaussianBlur,
    RandAugment,
    TrivialAugmentWide,
    TimmRandAugment,
    JoinWords,
    TextWarp,
    TrimRows,
    FaintNoise,
    PadWidth,
    RandomApply,
    RandomChoice,
    RandomErasing,
    #[serde(skip_deserializing)]
    Lambda,
    #[doc(hidden)]
    #[serde(skip)]
    Shorthand,
}

impl Step {
    /// The steps directly inside this one.
    pub fn children(&self) -> &[Self] {
        self.behavior().children()
    }

    /// The list of nested steps, or `None` for a step that cannot contain others.
    #[doc(hidden)]
    pub const fn children_mut(&mut self) -> Option<&mut Vec<Self>> {
        match self {
            Self::RandomApply(step) => Some(&mut step.transforms),
            Self::RandomChoice(step) => Some(&mut step.transforms),
            _ => None,
        }
    }

    /// Counts this step and all the steps nested in it.
    fn count(&self) -> usize {
        1 + self.children().iter().map(Self::count).sum::<usize>()
    }
}
