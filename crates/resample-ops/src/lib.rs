//! Resizes, samples and warps [`ndarray`] arrays, with the pixels that other libraries give.
//!
//! ```
//! use ndarray::array;
//! use resample_ops::{ImageResize, Like, Size, pillow::Filter};
//!
//! let resize = ImageResize::to(Size { height: 1, width: 4 }).like(Like::Pillow(Filter::Bicubic));
//! assert_eq!(resize.run(&array![[0_u8, 255]])?, array![[0, 53, 202, 255]]);
//! # Ok::<(), resample_ops::Error>(())
//! ```
//!
//! | Instead of | Use |
//! |---|---|
//! | Pillow's and OpenCV's `resize`, PyTorch's `interpolate` on images | [`ImageResize`] |
//! | ONNX's `Resize`, PyTorch's `interpolate` on anything else | [`Resize`] |
//! | ONNX's `GridSample`, PyTorch's `grid_sample` | [`GridSample`] |
//! | ONNX's `AffineGrid`, PyTorch's `affine_grid` | [`AffineGrid`] |
//! | OpenCV's `warpAffine` and `warpPerspective` | [`Warp`] |
//! | Pillow's `transform` | [`pillow::Transform`] |
//! | Pillow's `GaussianBlur`, torchvision's `gaussian_blur` | [`Blur`] |
//! | The sampling of PaddleOCR's `WarpMLS` | [`ShiftGrid`] |
//!
//! Each has `run`, which allocates its result, and `run_into`, which fills yours. Arrays may have
//! any strides. Neither the vector instructions, which are chosen when the program runs, nor the
//! number of threads changes a result.

mod affine_grid;
mod arithmetic;
mod blur;
mod convention;
mod curve;
mod element;
mod engine;
mod error;
mod flag;
mod geometry;
mod layout;
mod memory;
mod mode;
mod names;
pub mod opencv;
mod packed;
pub mod pillow;
mod plan;
mod resize;
mod resize_image;
mod row_filter;
mod sample;
mod select;
#[doc(hidden)]
pub mod simd;
mod table;
mod threads;
pub mod torch;

pub use affine_grid::AffineGrid;
pub use blur::Blur;
pub use element::{Element, Float};
pub use error::Error;
pub use geometry::{MAX_SIDE, Rect};
pub use image_size::Size;
pub use layout::Layout;
pub use mode::Mode;
pub use names::{UnknownName, by_name};
pub use plan::Plan;
pub use resize::{AspectPolicy, Coordinates, MAX_RESIZED_LEN, Resize, Rounding};
pub use resize_image::{ImageResize, Like};
pub use sample::{GridSample, MAX_SPATIAL_AXES, Padding, ShiftGrid, Warp};
pub use select::{Place, select};
