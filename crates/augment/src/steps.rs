//! The steps. Their names, settings, defaults and distributions are those of
//! `torchvision.transforms.v2`, and their pixels are those that it gives on Pillow images. Those that
//! come from ultralytics have its distributions and OpenCV's pixels.
//!
//! Each is a plain struct with a `Default`, and converts into a [`Step`](crate::Step). A `p` is the
//! chance that the step is applied, and a `fill` is a grey level or red, green and blue.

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

pub use blur::{GaussianBlur, MAX_KERNEL_SIZE, MAX_SIGMA};
pub use choice::{RandomApply, RandomChoice};
pub use color::{ColorJitter, Grayscale, RandomAdjustSharpness, RandomPosterize, RandomSolarize};
pub use crop::{CenterCrop, RandomCrop, RandomResizedCrop, Rounding};
pub use detection::{Letterbox, RandomScaleShift, ResizeLongSide, ScaleJitter};
pub use erasing::{ErasingValue, RandomErasing};
pub use hsv::RandomHSV;
pub use join::{JoinWords, MAX_PARTNERS};
pub use lambda::{Function, FunctionError, Lambda};
pub use mosaic::Mosaic;
pub use pad::Pad;
pub use policy::{MAX_OPERATIONS, RandAugment, TrivialAugmentWide};
pub use resize::Resize;
pub use shorthand::{Fit, Shorthand};
pub(crate) use sizes::{check_wanted, scaled};
pub use text::{FaintNoise, PadWidth, TrimRows};
pub use text_warp::{TextWarp, TextWarpKind};
pub use timm::TimmRandAugment;
pub use toggles::{
    RandomAutocontrast, RandomEqualize, RandomGrayscale, RandomHorizontalFlip, RandomInvert,
    RandomVerticalFlip,
};
pub use warp::{RandomAffine, RandomPerspective, RandomRotation};
