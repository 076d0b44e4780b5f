//! Image augmentation with torchvision's random choices and Pillow's pixels.
//!
//! ```
//! use augment::steps::{ColorJitter, RandomHorizontalFlip, RandomResizedCrop};
//! use augment::{Compose, Generator};
//! use ndarray::Array3;
//!
//! let augment = Compose::new([
//!     RandomResizedCrop::default().into(),
//!     RandomHorizontalFlip::default().into(),
//!     ColorJitter { brightness: 0.4.into(), ..Default::default() }.into(),
//! ])?
//! .size(224);
//!
//! let photo = Array3::from_elem((480, 640, 3), 128);
//! let (seed, epoch, position) = (1, 0, 7);
//! let augmented = augment.apply(&photo, Generator::for_sample(seed, epoch, position))?;
//! assert_eq!(augmented.dim(), (224, 224, 3));
//! # Ok::<(), augment::Error>(())
//! ```
//!
//! A [`Step`] makes random choices, from its own random stream and the image's size, and turns them
//! into [`Operation`]s, which hold the chosen values. An internal canvas applies the operations to
//! the pixels. A [`Compose`] is a validated list of steps. This crate does no I/O and starts no
//! threads.

mod arguments;
mod arrays;
mod augmented;
mod canvas;
mod compose;
mod control_points;
mod erasure;
mod error;
mod hsv;
mod interpolation;
mod kernels;
mod limits;
mod matrix;
mod mix;
mod motion;
mod operation;
mod partner;
mod random;
mod recipes;
mod rects;
pub mod steps;
mod targets;
pub mod text;
mod tone;

pub use arguments::Numbers;
pub use compose::Compose;
pub use control_points::ControlPoint;
pub use erasure::{Erasure, Paint};
pub use error::{Error, SettingError};
pub use hsv::HsvGains;
pub use interpolation::Interpolation;
pub use limits::{MAX_DEPTH, MAX_PIXELS, MAX_SIDE, MAX_STEPS};
pub use matrix::Matrix;
pub use mix::{Mix, Mixing};
pub use motion::{Distortion, Margins, Motion, PaddingMode, ScaleShift};
pub use operation::Operation;
pub use partner::Annotations;
pub use resample_ops::Size;
pub use sampling::Generator;
pub use steps::Step;
pub use targets::{Boxes, Mask, TargetKinds, Targets};
pub use tone::Tone;

// These exports are for the loader, and are not part of the stable API.
#[doc(hidden)]
pub use {
    augmented::{Augmented, AugmentedBytes},
    canvas::{Canvas, Scratch},
    control_points::moving_least_squares,
    kernels::ChannelOrder,
    partner::Partner,
    recipes::RECIPES,
};
