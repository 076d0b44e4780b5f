//! Carrying out operations on one picture.
//!
//! Work is put off where that changes no byte. A crop is a view, a resize waits to learn which
//! window is kept, a horizontal flip waits for whoever stores the result, and grey stays one channel
//! until something needs colour. So the picture is the stored pixels, then resized or laid in a
//! mosaic, then flipped.

mod mosaic;
mod pixels;
mod text;

use std::mem;

use fearless_simd::Level;
use ndarray::{Array3, ArrayRef3, ArrayView3};
use resample_ops::{Blur, Like, Rect, simd};

use mosaic::PendingMosaic;
pub use pixels::{MAX_PIXELS, Scratch};
use pixels::{Pixels, part_of};

use crate::motion::{PACKED, copy, resize, size_of_rect};
use crate::{
    Annotations, ChannelOrder, Erasure, Error, Margins, Matrix, Motion, Operation, PaddingMode,
    Partner, Size, kernels,
};

/// One picture while [steps run](crate::Compose::run) on it.
#[derive(Debug)]
pub struct Canvas<'a> {
    pixels: Pixels<'a>,
    resize: Option<PendingResize>,
    mosaic: Option<PendingMosaic<'a>>,
    is_flipped: bool,
    /// How many channels the result has, though a grey picture is kept in one.
    channels: usize,
    order: ChannelOrder,
    level: Level,
    applied: Vec<Operation>,
    matrix: Option<Matrix>,
    pub(crate) annotations: Annotations,
}

#[derive(Debug, Clone, Copy)]
struct PendingResize {
    size: Size,
    like: Like,
    window: Rect<usize>,
}

/// A picture whose steps are done, but for what is cheapest while it is stored: the caller spreads
/// grey over the channels, flips, normalises, pads and erases.
#[derive(Debug)]
#[non_exhaustive]
pub struct Augmented<'a> {
    /// Packed (height, width, channels).
    pub pixels: ArrayView3<'a, u8>,
    /// Whether the pixels are still to be mirrored left to right.
    pub is_flipped: bool,
    /// Every operation, in order.
    pub applied: Vec<Operation>,
    /// The map from the source to the result, unless a step has moved pixels in another way.
    pub matrix: Option<Matrix>,
    /// The annotations, as the steps left them.
    pub annotations: Annotations,
}

impl Augmented<'_> {
    /// The size of the result, with any padding.
    pub fn size(&self) -> Size {
        let (height, width, _) = self.pixels.dim();
        let padded = self.applied.iter().find_map(|operation| match operation {
            Operation::PadWidth { width } => Some(*width),
            _ => None,
        });
        Size { height, width: padded.unwrap_or(width).max(width) }
    }

    /// The box that is still to be erased.
    pub fn erasure(&self) -> Option<&Erasure> {
        match self.applied.last() {
            Some(Operation::Erase(erasure)) => Some(erasure),
            _ => None,
        }
    }
}

impl<'a> Canvas<'a> {
    /// A canvas for a result in colour of this `order`, or in grey for `None`. `image` is
    /// (height, width, channels) with any strides, and is grey or has the result's channels.
    ///
    /// # Errors
    /// [`Error::ImageShape`] for any other image.
    #[expect(clippy::needless_pass_by_value, reason = "the view is kept")]
    pub fn new(
        image: ArrayView3<'a, u8>,
        order: Option<ChannelOrder>,
        scratch: &'a mut Scratch,
    ) -> Result<Self, Error> {
        let channels = if order.is_some() { 3 } else { 1 };
        if !suits(&image, channels) {
            return Err(Error::ImageShape { shape: image.dim().into(), channels });
        }
        Ok(Self {
            pixels: Pixels::new(image, scratch),
            resize: None,
            mosaic: None,
            is_flipped: false,
            channels,
            order: order.unwrap_or_default(),
            level: simd::level()?,
            applied: Vec::new(),
            matrix: Some(Matrix::IDENTITY),
            annotations: Annotations::default(),
        })
    }

    /// A canvas that goes on from where [`into_partner`](Self::into_partner) stopped.
    ///
    /// # Errors
    /// As [`new`](Self::new).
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

    /// Gives the picture its annotations, before any step has run.
    ///
    /// # Errors
    /// If a mask has another size than the picture.
    pub fn annotate(&mut self, annotations: Annotations) -> Result<(), Error> {
        let size = self.size();
        self.annotations = annotations;
        self.annotations.targets.fit(size)
    }

    /// Copies the picture out, for the other samples of its batch to see.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub fn into_partner(mut self) -> Result<Partner, Error> {
        self.run_flip()?;
        let pixels = self.copy_out()?;
        let Self { annotations, applied, matrix, .. } = self;
        Ok(Partner { pixels, annotations, applied, matrix })
    }

    /// The size that the picture has now.
    pub fn size(&self) -> Size {
        let window = self.resize.map(|it| it.window).or(self.mosaic.map(|it| it.window));
        window.map_or(self.pixels.size(), size_of_rect)
    }

    /// Does the work that was put off.
    ///
    /// # Errors
    /// If the picture is too large, or there is no memory for it.
    pub fn finish(mut self) -> Result<Augmented<'a>, Error> {
        self.run_resize()?;
        self.pixels.pack()?;
        if let Some(boxes) = &mut self.annotations.targets.boxes {
            boxes.drop_slivers();
        }
        let Self { pixels, is_flipped, applied, matrix, annotations, .. } = self;
        Ok(Augmented { pixels: pixels.into_view(), is_flipped, applied, matrix, annotations })
    }

    pub(crate) const fn channels(&self) -> usize {
        self.channels
    }

    /// Lets the picture reach `size`, even if that is over [`MAX_PIXELS`].
    pub(crate) fn allow(&mut self, size: Size) {
        self.pixels.max_area = self.pixels.max_area.max(size.area());
    }

    pub(crate) fn apply(&mut self, operation: impl Into<Operation>) -> Result<(), Error> {
        let operation = operation.into();
        let Self { level, order, .. } = *self;
        let channels = self.pixels.channels();
        match operation {
            Operation::Motion(motion) => self.move_by(motion)?,
            Operation::Tone(tone) => tone.apply(level, order, self.levels_mut()?, channels),
            Operation::Hsv(gains) => gains.apply(level, order, self.levels_mut()?, channels),
            Operation::Saturation { .. } | Operation::Hue { .. } | Operation::Grayscale
                if channels == 1 => {}
            Operation::Saturation { factor } => {
                kernels::saturate(level, order, factor as f32, self.levels_mut()?);
            }
            Operation::Hue { shift } => {
                kernels::shift_hue(level, order, (shift * 255.0) as i32 as u8, self.levels_mut()?);
            }
            Operation::Grayscale => {
                self.filter(1, |from, to| kernels::to_gray(level, order, from, to))?;
            }
            Operation::Sharpness { factor } => {
                let width = self.size().width;
                self.run_flip()?;
                self.filter(channels, |from, to| {
                    kernels::sharpen(level, factor as f32, from, to, width, channels);
                })?;
            }
            Operation::GaussianBlur { kernel_size, sigma } => {
                let blur = kernel_size.map_or(Blur::pillow(sigma), |it| Blur::gaussian(it, sigma));
                self.run_flip()?;
                self.pixels
                    .redraw(self.size(), channels, |from, to| Ok(blur.run_into(from, to)?))?;
            }
            Operation::TextWarp { ref points } => self.warp_text(points)?,
            Operation::FaintNoise { seed } => self.add_faint_noise(seed)?,
            // The pixels are padded as they are stored.
            Operation::PadWidth { width } => {
                let before = self.size();
                let right = width.saturating_sub(before.width);
                let margins = Margins { right, ..Margins::default() };
                let pad = Motion::Pad { margins, mode: PaddingMode::Constant, fill: [0; 3] };
                self.annotations.targets.follow(pad, before)?;
            }
            // Their work is done elsewhere, and they are only listed here.
            Operation::Lambda
            | Operation::Erase(_)
            | Operation::Mosaic { .. }
            | Operation::Join { .. } => {}
        }
        self.applied.push(operation);
        Ok(())
    }

    /// A copy of the picture as it is now, with all its channels.
    #[expect(clippy::wrong_self_convention, reason = "it first does the work that was put off")]
    pub(crate) fn to_array(&mut self) -> Result<Array3<u8>, Error> {
        self.run_flip()?;
        self.add_color()?;
        self.copy_out()
    }

    fn copy_out(&self) -> Result<Array3<u8>, Error> {
        let mut array = zeros(self.pixels.size(), self.pixels.channels())?;
        copy(&self.pixels.view(), &mut array);
        Ok(array)
    }

    /// Puts what a function made of [the picture](Self::to_array) in its place.
    pub(crate) fn replace(&mut self, picture: &ArrayRef3<u8>) -> Result<(), Error> {
        let (height, width, channels) = picture.dim();
        if !suits(picture, self.channels) {
            let shape = picture.dim().into();
            return Err(Error::LambdaShape { shape, channels: self.channels });
        }
        let size = Size { height, width };
        if size != self.size() && self.annotations.targets.kinds().any() {
            return Err(Error::LambdaLosesTargets { before: self.size(), found: size });
        }
        self.matrix = self.matrix.filter(|_| size == self.size());
        self.pixels.redraw(size, channels, |_, target| {
            copy(picture, target);
            Ok(())
        })?;
        self.apply(Operation::Lambda)
    }

    /// Moves the picture, and everything that follows it.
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
                self.draw(Motion::ScaleShift { map, size, fill })?;
            }
            Motion::Pad { margins, .. } if margins == Margins::default() => {}
            Motion::Resize { size, .. } if size == before => {}
            Motion::Resize { size, like } => {
                self.run_flip()?;
                self.resize = Some(PendingResize { size, like, window: size.into() });
            }
            _ => {
                self.run_flip()?;
                self.draw(motion)?;
            }
        }
        Ok(())
    }

    fn draw(&mut self, motion: Motion) -> Result<(), Error> {
        let fill = self.fill_levels(motion.fill().unwrap_or_default())?;
        self.pixels.pack_rows()?;
        let size = motion.size(self.size());
        self.pixels.redraw(size, self.pixels.channels(), |from, to| motion.draw(from, to, fill))
    }

    /// An RGB colour in the picture's channels, of which a grey picture may need more.
    fn fill_levels(&mut self, rgb: [u8; 3]) -> Result<[u8; 4], Error> {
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

    fn add_color(&mut self) -> Result<(), Error> {
        if self.pixels.channels() == self.channels {
            return Ok(());
        }
        let level = self.level;
        self.filter(self.channels, |from, to| kernels::from_gray(level, from, to))
    }

    /// The pixels, for an operation that treats each alone, and so can leave a flip waiting.
    fn levels_mut(&mut self) -> Result<&mut [u8], Error> {
        self.run_resize()?;
        self.pixels.bytes_mut()
    }

    /// Runs a `kernel` from the packed pixels to as many new ones of so many `channels`.
    fn filter(
        &mut self,
        channels: usize,
        kernel: impl FnOnce(&[u8], &mut [u8]),
    ) -> Result<(), Error> {
        self.run_resize()?;
        self.pixels.pack()?;
        self.pixels.redraw(self.size(), channels, |from, to| {
            kernel(from.as_slice().expect(PACKED), to.as_slice_mut().expect(PACKED));
            Ok(())
        })
    }

    /// Runs any waiting resize or mosaic.
    fn run_resize(&mut self) -> Result<(), Error> {
        self.run_mosaic()?;
        let Some(PendingResize { size, like, window }) = self.resize.take() else { return Ok(()) };
        self.pixels.redraw(size_of_rect(window), self.pixels.channels(), |from, to| {
            Ok(resize(size, like).window(window).run_into(from, to)?)
        })
    }

    /// Runs any waiting flip, and first the resize that comes before it.
    fn run_flip(&mut self) -> Result<(), Error> {
        self.run_resize()?;
        if mem::take(&mut self.is_flipped) { self.draw(Motion::HorizontalFlip) } else { Ok(()) }
    }
}

fn suits(image: &ArrayRef3<u8>, channels: usize) -> bool {
    !image.is_empty() && [1, channels].contains(&image.dim().2)
}

pub(crate) fn zeros(size: Size, channels: usize) -> Result<Array3<u8>, Error> {
    let bytes = bytemuck::try_zeroed_vec(size.height * size.width * channels).ok();
    let shape = (size.height, size.width, channels);
    bytes.and_then(|it| Array3::from_shape_vec(shape, it).ok()).ok_or(Error::OutOfMemory { size })
}
