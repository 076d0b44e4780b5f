//! Resizes, samples and warps [`ndarray`] arrays, with the pixels that other libraries give.
//!
//! ```
//! use ndarray::array;
//! use resample_ops::{ImageResize, Like, Size, pillow::Filter};
//!
//! let resize = ImageResize::to(Size { height: 1, width: 4 }).like(Like::Pillow(Filter::Bicubic));
//! assert_eq!(resize.run(&array![[0, 255]])?, array![[0, 53, 202, 255]]);
//! # Ok::<(), resample_ops::Error>(())
//! ```
//!
//! | Instead of | Use |
//! |---|---|
//! | Pillow's `Image.resize` | [`ImageResize`] |
//! | ONNX's `GridSample`, PyTorch's `grid_sample` | [`GridSample`] |
//! | OpenCV's `warpAffine` and `warpPerspective` | [`Warp`] |
//!
//! Each has `run`, which allocates its result, and `run_into`, which fills yours. Arrays may have
//! any strides. The vector instructions are chosen when the program runs, and never change a
//! result.

mod engine;
mod error;
mod fixed;
mod geometry;
mod layout;
mod memory;
mod names;
pub mod pillow;
mod resize_image;
mod sample;
mod simd;
mod table;
mod threads;

pub use error::Error;
pub use geometry::{MAX_SIDE, Rect, Size};
pub use layout::Layout;
pub use names::{UnknownName, by_name};
pub use resize_image::{ImagePlan, ImageResize, Like};
pub use sample::{Element, GridSample, MAX_SPATIAL_AXES, Padding, Warp};
