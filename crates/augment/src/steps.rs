//! The augmentation steps. Their names, settings, defaults and random distributions match
//! `torchvision.transforms.v2`, and their pixels match what it produces on Pillow images. Steps
//! that come from ultralytics match its distributions and OpenCV's pixels.
//!
//! Each step is a plain struct that implements `Default` and converts into a [`Step`]. A setting
//! named `p` is the probability that the step is applied. A `fill` is one grey value or three RGB
//! values. The "requested size" is the size of the transform, or of the batch if it has its own.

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
pub(crate) use sizes::{check_requested, scaled};
pub use text::{FaintNoise, PadWidth, TrimRows};
pub use text_warp::{TextWarp, TextWarpKind};
pub use timm::TimmRandAugment;
pub use toggles::{
    RandomAutocontrast, RandomEqualize, RandomGrayscale, RandomHorizontalFlip, RandomInvert,
    RandomVerticalFlip,
};
pub use warp::{RandomAffine, RandomPerspective, RandomRotation};
