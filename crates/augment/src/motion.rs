//! Geometric operations. Each defines, in one place, its output size, its matrix and how it renders
//! pixels, so that images, masks and boxes always move together.

mod distortion;
mod pad;
mod scale_shift;

use ndarray::{ArrayRef3, s};
use resample_ops::{ImageResize, Like, Mode, Padding, Rect, Warp, pillow, simd, torch};
use serde::Serialize;

pub use distortion::Distortion;
pub use pad::{Margins, PaddingMode};
pub use scale_shift::ScaleShift;

use crate::arrays::{PACKED, Rows, copy};
use crate::rects::size_of_rect;
use crate::{Error, Matrix, Size, kernels};

/// A geometric operation. Fill colours are RGB.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Motion {
    /// Keeps a part of the image.
    Crop(Rect<usize>),
    /// Resizes to `size`, matching the library and filter that `like` names.
    Resize { size: Size, like: Like },
    /// Adds `margins`.
    Pad {
        #[serde(flatten)]
        margins: Margins,
        mode: PaddingMode,
        fill: [u8; 3],
    },
    /// Mirrors left and right.
    HorizontalFlip,
    /// Mirrors top and bottom.
    VerticalFlip,
    /// Rotates anticlockwise about the centre, and fills the corners by repeating edge pixels.
    RotateWithEdges { degrees: f64 },
    /// Scales and translates into an image of `size`, as OpenCV's bilinear `warpAffine` does.
    /// `fill` is a grey value.
    ScaleShift {
        #[serde(flatten)]
        map: ScaleShift,
        size: Size,
        fill: u8,
    },
    /// An affine or perspective warp that matches Pillow's `Image.transform`.
    #[serde(untagged)]
    Warp {
        #[serde(flatten)]
        distortion: Distortion,
        interpolation: Mode,
        fill: [u8; 3],
    },
}

impl Motion {
    /// The output size for an input of size `before`.
    pub(crate) fn size(&self, before: Size) -> Size {
        match self {
            Self::Crop(rect) => size_of_rect(*rect),
            Self::Resize { size, .. } | Self::ScaleShift { size, .. } => *size,
            Self::Pad { margins, .. } => margins.around(before),
            Self::Warp { distortion, .. } => distortion.backward(before).1,
            Self::HorizontalFlip | Self::VerticalFlip | Self::RotateWithEdges { .. } => before,
        }
    }

    /// The transform from input to output coordinates, or `None` if the warp is not invertible.
    pub(crate) fn matrix(&self, before: Size) -> Option<Matrix> {
        let (height, width) = (before.height as f64, before.width as f64);
        Some(match self {
            Self::Crop(rect) => Matrix::shift(-(rect.left as f64), -(rect.top as f64)),
            Self::Resize { size, .. } => {
                Matrix::scale(size.width as f64 / width, size.height as f64 / height)
            }
            Self::Pad { margins, .. } => Matrix::shift(margins.left as f64, margins.top as f64),
            Self::HorizontalFlip => Matrix::scale(-1.0, 1.0).then(Matrix::shift(width, 0.0)),
            Self::VerticalFlip => Matrix::scale(1.0, -1.0).then(Matrix::shift(0.0, height)),
            Self::RotateWithEdges { degrees } => rotation(*degrees, width / 2.0, height / 2.0),
            Self::ScaleShift { map, .. } => map.matrix(),
            Self::Warp { distortion, .. } => distortion.backward(before).0.inverse()?,
        })
    }

    /// The RGB colour of output pixels that lie outside the input, if the operation has one.
    pub(crate) const fn fill(&self) -> Option<[u8; 3]> {
        match self {
            Self::Pad { mode: PaddingMode::Constant, fill, .. } | Self::Warp { fill, .. } => {
                Some(*fill)
            }
            _ => None,
        }
    }

    /// Renders `source`, whose rows must be contiguous, into the contiguous `target`. `fill` is
    /// [the fill colour](Self::fill), converted to the image's channels.
    pub(crate) fn render(
        &self,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
        fill: [u8; 4],
    ) -> Result<(), Error> {
        let (height, width, channels) = source.dim();
        let before = Size { height, width };
        let rows = || Rows::new(source.view()).expect(PACKED);
        match *self {
            Self::Crop(Rect { left, top, right, bottom }) => {
                copy(&source.slice(s![top..bottom, left..right, ..]), target);
            }
            Self::Resize { size, like } => resize(size, like).run_into(source, target)?,
            Self::Pad { margins, mode, .. } => {
                pad::render(margins, mode, &fill[..channels], rows(), bytes(target));
            }
            Self::HorizontalFlip => {
                let source = rows();
                let rows = bytes(target).chunks_exact_mut(source.row_len()).enumerate();
                kernels::flip_rows(
                    simd::level()?,
                    channels,
                    rows.map(|(y, to)| (source.row(y), to)),
                );
            }
            Self::VerticalFlip => rows().copy_to((0..height).rev(), bytes(target)),
            Self::RotateWithEdges { degrees } => {
                rotation_with_edges(degrees, before).run_into(source, target)?;
            }
            Self::ScaleShift { map, fill, .. } => map.render(source, target, fill)?,
            Self::Warp { distortion, interpolation, .. } => {
                let (backward, size) = distortion.backward(before);
                let warp = pillow::Transform::new(backward.0, size);
                warp.mode(interpolation).fill(fill).run_into(source, target)?;
            }
        }
        Ok(())
    }

    /// Like [`render`](Self::render), but with nearest-neighbour sampling, as masks need. There may
    /// be four channels, which hold the bytes of an `i32`.
    pub(crate) fn render_nearest(
        &self,
        source: &ArrayRef3<u8>,
        target: &mut ArrayRef3<u8>,
        fill: [u8; 4],
    ) -> Result<(), Error> {
        let (height, width, _) = source.dim();
        let before = Size { height, width };
        let (backward, size) = match *self {
            Self::Crop(_) | Self::Pad { .. } | Self::HorizontalFlip | Self::VerticalFlip => {
                return self.render(source, target, fill);
            }
            Self::Resize { size, .. } => {
                let nearest = resize(size, Like::Pillow(pillow::Filter::Nearest)).alpha(false);
                return Ok(nearest.run_into(source, target)?);
            }
            Self::RotateWithEdges { degrees } => {
                let nearest = rotation_with_edges(degrees, before).mode(Mode::Nearest);
                return Ok(nearest.run_into(source, target)?);
            }
            Self::ScaleShift { map, size, .. } => (map.backward(), size),
            Self::Warp { distortion, .. } => distortion.backward(before),
        };
        let warp = pillow::Transform::new(backward.0, size);
        Ok(warp.mode(Mode::Nearest).fill(fill).run_into(source, target)?)
    }
}

fn bytes(image: &mut ArrayRef3<u8>) -> &mut [u8] {
    image.as_slice_mut().expect(PACKED)
}

fn rotation_with_edges(degrees: f64, size: Size) -> Warp {
    // `Warp`'s origin is the centre of the top left pixel.
    let matrix = rotation(degrees, (size.width - 1) as f64 / 2.0, (size.height - 1) as f64 / 2.0);
    Warp::perspective(matrix.0, size).padding(Padding::Border).parallel(false)
}

/// Configures a single-threaded resize. A loader already runs one sample on each thread.
///
/// `torch.nn.functional.interpolate` does not antialias by default. This does, because PyTorch
/// users resize images with torchvision, which does.
pub(crate) fn resize(size: Size, like: Like) -> ImageResize {
    let resize = ImageResize::to(size).like(like).parallel(false);
    match like {
        Like::Torch(torch::Filter::Bilinear | torch::Filter::Bicubic) => resize.antialias(true),
        _ => resize,
    }
}

/// An anticlockwise rotation about the point (x, y).
fn rotation(degrees: f64, x: f64, y: f64) -> Matrix {
    let (sin, cos) = libm::sincos(degrees.to_radians());
    Matrix::affine([cos, sin, x - cos * x - sin * y], [-sin, cos, y + sin * x - cos * y])
}
