//! [`Canvas`] applies operations to one image.
//!
//! Work is deferred wherever that cannot change the result. A crop only narrows a view. A resize or
//! a mosaic waits until later crops have shown which window is needed. A horizontal flip is left to
//! the code that stores the result, and a grey image stays in one channel until an operation needs
//! colour. The logical image is therefore the stored pixels, then any pending resize or mosaic,
//! then any pending flip.

mod finish;
mod mosaic;
mod pixels;
mod text;

use std::mem;

use fearless_simd::Level;
use ndarray::{Array3, ArrayRef3, ArrayView3};
use resample_ops::{Blur, Like, Rect, simd};

use mosaic::PendingMosaic;
use pixels::Pixels;
pub use pixels::Scratch;

use crate::arrays::{copy, zeros};
use crate::motion::resize;
use crate::rects::{part_of, size_of_rect};
use crate::{
    Annotations, ChannelOrder, Error, Margins, Matrix, Motion, Operation, PaddingMode, Partner,
    Size, kernels,
};

/// The largest image that is prefetched whole. Reading such an image from a shuffled array ends
/// before the hardware prefetcher gets up to speed.
const MAX_PREFETCHED_BYTES: usize = 4096;

/// An image, with its annotations, while [steps run](crate::Compose::run) on it.
#[derive(Debug)]
pub struct Canvas<'a> {
    pixels: Pixels<'a>,
    resize: Option<PendingResize>,
    mosaic: Option<PendingMosaic<'a>>,
    is_flipped: bool,
    /// The number of channels in the result. A grey image is stored in one channel even if this is
    /// 3.
    channels: usize,
    order: ChannelOrder,
    level: Level,
    applied: Vec<Operation>,
    matrix: Option<Matrix>,
    pub(crate) annotations: Annotations,
}

/// A resize to `size` that has not run yet. Only `window` of its output will be computed.
#[derive(Debug, Clone, Copy)]
struct PendingResize {
    size: Size,
    like: Like,
    window: Rect<usize>,
}

impl<'a> Canvas<'a> {
    /// Creates a canvas whose result has three channels in this `order`, or one if `order` is
    /// `None`. `image` is (height, width, channels) with any strides. It must have one channel, or
    /// as many as the result.
    ///
    /// # Errors
    /// [`Error::ImageShape`] if the image is empty or has another number of channels.
    #[expect(clippy::needless_pass_by_value, reason = "the view is kept")]
    pub fn new(
        image: ArrayView3<'a, u8>,
        order: Option<ChannelOrder>,
        scratch: &'a mut Scratch,
    ) -> Result<Self, Error> {
        let channels = if order.is_some() { 3 } else { 1 };
        if !has_valid_shape(&image, channels) {
            return Err(Error::ImageShape { shape: image.dim().into(), channels });
        }
        let level = simd::level()?;
        if let Some(bytes) = image.to_slice().filter(|bytes| bytes.len() <= MAX_PREFETCHED_BYTES) {
            simd::prefetch(level, bytes, 0, bytes.len());
        }
        Ok(Self {
            pixels: Pixels::new(image, scratch),
            resize: None,
            mosaic: None,
            is_flipped: false,
            channels,
            order: order.unwrap_or_default(),
            level,
            applied: Vec::new(),
            matrix: Some(Matrix::IDENTITY),
            annotations: Annotations::default(),
        })
    }

    /// Creates a canvas that continues from where [`into_partner`](Self::into_partner) stopped.
    ///
    /// # Errors
    /// The same as [`new`](Self::new).
    pub fn resume(
        partner: &'a Partner,
        order: Option<ChannelOrder>,
        scratch: &'a mut Scratch,
    ) -> Result<Self, Error> {
        Ok(Self {
            applied: partner.applied.clone(),
            matrix: partner.matrix,
            annotations: partner.annotations.clone(),
            ..Self::new(partner.pixels.view(), order, scratch)?
        })
    }

    /// Attaches annotations to the image. Call this before running any step.
    ///
    /// # Errors
    /// If the mask's size differs from the image's.
    pub fn annotate(&mut self, annotations: Annotations) -> Result<(), Error> {
        let size = self.size();
        self.annotations = annotations;
        self.annotations.targets.fit(size)
    }

    /// The size of the image after the operations so far, including the pending ones.
    pub fn size(&self) -> Size {
        let window = self.resize.map(|it| it.window).or(self.mosaic.map(|it| it.window));
        window.map_or(self.pixels.size(), size_of_rect)
    }

    pub(crate) const fn channels(&self) -> usize {
        self.channels
    }

    /// Raises the limit on the image's area, so that `size` is allowed even above
    /// [`MAX_PIXELS`](crate::MAX_PIXELS).
    pub(crate) fn allow(&mut self, size: Size) {
        self.pixels.max_area = self.pixels.max_area.max(size.area());
    }

    /// Applies an operation, now or later, and records it.
    pub(crate) fn apply(&mut self, operation: impl Into<Operation>) -> Result<(), Error> {
        let operation = operation.into();
        let Self { level, order, .. } = *self;
        let channels = self.pixels.channels();
        match operation {
            Operation::Motion(motion) => self.move_by(motion)?,
            Operation::Tone(tone) => {
                self.run_resize()?;
                if let Some(map) = tone.resolve(level, order, self.pixels.bytes()?, channels) {
                    self.map(channels, |from, to| map.apply(level, from, to))?;
                }
            }
            Operation::Hsv(gains) => {
                let tables = gains.tables();
                self.map(channels, |from, to| tables.apply(level, order, channels, from, to))?;
            }
            Operation::Saturation { .. } | Operation::Hue { .. } | Operation::Grayscale
                if channels == 1 => {}
            Operation::Saturation { factor } => {
                self.map(3, |from, to| kernels::saturate(level, order, factor as f32, from, to))?;
            }
            Operation::Hue { shift } => {
                let shift = (shift * 255.0) as i32 as u8;
                self.map(3, |from, to| kernels::shift_hue(level, order, shift, from, to))?;
            }
            Operation::Grayscale => {
                self.map(1, |from, to| kernels::to_gray(level, order, from, to))?;
            }
            Operation::Sharpness { factor } => {
                let width = self.size().width;
                self.run_flip()?;
                self.map(channels, |from, to| {
                    kernels::sharpen(level, factor as f32, from, to, width, channels);
                })?;
            }
            Operation::GaussianBlur { kernel_size, sigma } => {
                let blur = kernel_size.map_or(Blur::pillow(sigma), |it| Blur::gaussian(it, sigma));
                self.run_flip()?;
                self.pixels
                    .render_with(self.size(), channels, |from, to| Ok(blur.run_into(from, to)?))?;
            }
            Operation::TextWarp { ref points } => self.warp_text(points)?,
            Operation::FaintNoise { seed } => self.add_faint_noise(seed)?,
            // The caller pads the pixels when it stores them, so only the targets change here.
            Operation::PadWidth { width } => {
                let before = self.size();
                let right = width.saturating_sub(before.width);
                let margins = Margins { right, ..Margins::default() };
                let pad = Motion::Pad { margins, mode: PaddingMode::Constant, fill: [0; 3] };
                self.annotations.targets.follow(pad, before)?;
            }
            // These operations are only recorded here. Their steps, or the caller, change the
            // pixels.
            Operation::Lambda
            | Operation::Erase(_)
            | Operation::Mosaic { .. }
            | Operation::Join { .. } => {}
        }
        self.applied.push(operation);
        Ok(())
    }

    /// Runs all pending work, and returns a copy of the image with the result's number of channels.
    #[expect(clippy::wrong_self_convention, reason = "it first runs the pending work")]
    pub(crate) fn to_array(&mut self) -> Result<Array3<u8>, Error> {
        self.run_flip()?;
        self.add_color()?;
        let mut array = zeros(self.size(), self.channels)?;
        copy(&self.pixels.view(), &mut array);
        Ok(array)
    }

    /// Replaces the image with the array that a user's function returned.
    pub(crate) fn replace(&mut self, image: &ArrayRef3<u8>) -> Result<(), Error> {
        let (height, width, channels) = image.dim();
        if !has_valid_shape(image, self.channels) {
            let shape = image.dim().into();
            return Err(Error::LambdaShape { shape, channels: self.channels });
        }
        let size = Size { height, width };
        if size != self.size() && self.annotations.targets.kinds().any() {
            return Err(Error::LambdaLosesTargets { before: self.size(), found: size });
        }
        self.matrix = self.matrix.filter(|_| size == self.size());
        self.pixels.render_with(size, channels, |_, target| {
            copy(image, target);
            Ok(())
        })?;
        self.apply(Operation::Lambda)
    }

    /// Applies a geometric operation to the pixels, the matrix and the targets.
    fn move_by(&mut self, motion: Motion) -> Result<(), Error> {
        let before = self.size();
        self.matrix = self.matrix.zip(motion.matrix(before)).map(|(all, last)| all.then(last));
        self.annotations.targets.follow(motion, before)?;
        self.move_pixels(motion)
    }

    fn move_pixels(&mut self, motion: Motion) -> Result<(), Error> {
        let before = self.size();
        match motion {
            Motion::HorizontalFlip => self.is_flipped ^= true,
            Motion::Crop(mut part) => {
                if self.is_flipped {
                    (part.left, part.right) = (before.width - part.right, before.width - part.left);
                }
                let resize = self.resize.as_mut().map(|it| &mut it.window);
                match resize.or(self.mosaic.as_mut().map(|it| &mut it.window)) {
                    Some(window) => *window = part_of(*window, part),
                    None => self.pixels.crop(part),
                }
            }
            Motion::ScaleShift { map, size, fill } => {
                let (part, margins, map) = map.window(before, size);
                let mode = PaddingMode::Constant;
                self.move_pixels(Motion::Crop(part))?;
                self.move_pixels(Motion::Pad { margins, mode, fill: [fill; 3] })?;
                self.run_flip()?;
                self.render(Motion::ScaleShift { map, size, fill })?;
            }
            Motion::Pad { margins, .. } if margins == Margins::default() => {}
            Motion::Resize { size, .. } if size == before => {}
            Motion::Resize { size, like } => {
                self.run_flip()?;
                self.resize = Some(PendingResize { size, like, window: size.into() });
            }
            _ => {
                self.run_flip()?;
                self.render(motion)?;
            }
        }
        Ok(())
    }

    /// Applies `motion` to the stored pixels immediately.
    fn render(&mut self, motion: Motion) -> Result<(), Error> {
        let fill = self.fill_values(motion.fill().unwrap_or_default())?;
        let size = motion.size(self.size());
        let channels = self.pixels.channels();
        self.pixels.pack_rows()?;
        self.pixels.render_with(size, channels, |from, to| motion.render(from, to, fill))
    }

    /// Converts an RGB fill colour to the image's channels. A grey image is first expanded to three
    /// channels if the fill is not grey.
    fn fill_values(&mut self, rgb: [u8; 3]) -> Result<[u8; 4], Error> {
        let [red, green, blue] = rgb;
        if rgb == [red; 3] {
            return Ok([red; 4]);
        }
        if self.channels == 1 {
            return Ok([kernels::luma_sum(self.level, ChannelOrder::Rgb, &rgb, 3) as u8; 4]);
        }
        self.add_color()?;
        Ok(match self.order {
            ChannelOrder::Rgb => [red, green, blue, 0],
            ChannelOrder::Bgr => [blue, green, red, 0],
        })
    }

    /// Expands a grey image to the result's number of channels.
    fn add_color(&mut self) -> Result<(), Error> {
        if self.pixels.channels() == self.channels {
            return Ok(());
        }
        let level = self.level;
        self.map(self.channels, |from, to| kernels::from_gray(level, from, to))
    }

    /// Applies a `kernel` that produces this many `channels`, between contiguous buffers. A pending
    /// flip stays pending, which suits a pointwise kernel.
    fn map(&mut self, channels: usize, kernel: impl FnOnce(&[u8], &mut [u8])) -> Result<(), Error> {
        self.run_resize()?;
        self.pixels.map(channels, kernel)
    }

    /// Runs any pending resize or mosaic.
    fn run_resize(&mut self) -> Result<(), Error> {
        self.run_mosaic()?;
        let Some(PendingResize { size, like, window }) = self.resize.take() else { return Ok(()) };
        self.pixels.render_with(size_of_rect(window), self.pixels.channels(), |from, to| {
            Ok(resize(size, like).window(window).run_into(from, to)?)
        })
    }

    /// Runs any pending flip, after the pending resize or mosaic that precedes it.
    fn run_flip(&mut self) -> Result<(), Error> {
        self.run_resize()?;
        if mem::take(&mut self.is_flipped) { self.render(Motion::HorizontalFlip) } else { Ok(()) }
    }
}

fn has_valid_shape(image: &ArrayRef3<u8>, channels: usize) -> bool {
    !image.is_empty() && [1, channels].contains(&image.dim().2)
}
