use image_dataset::Color;
use ndarray::{ArrayView3, ArrayViewMut3, Axis, s};
use resample_ops::{ImageResize, Layout, Like, Padding, Rect, Warp, torch};
use sampling::{Generator, Size};

use super::normalize::Channel;
use super::{Scratch, Steps, input, store};
use crate::cache::Slot;
use crate::{Error, Fit, Image, Pixel, SettingError, Transform};

/// The most bytes that the pixels of one batch may take: 16 GiB.
pub const MAX_BATCH_BYTES: u64 = 1 << 34;

/// A [`Transform`] that has been checked.
#[derive(Debug)]
pub(crate) struct Pipeline<T> {
    steps: Steps,
    channels: [Channel<T>; 3],
}

/// What is wanted of one image.
pub(crate) struct Task<'a, T> {
    pub(crate) size: Size,
    pub(crate) generator: Generator,
    pub(crate) slot: Option<Slot<'a>>,
    /// Room for one result, all of which is filled.
    pub(crate) target: &'a mut [T],
}

/// What was done to one image.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choices {
    pub(crate) crop: Rect<usize>,
    pub(crate) flipped: bool,
    pub(crate) valid_width: usize,
}

/// Which of the [`Choices`] are worth reporting, since the settings make them vary.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Varying {
    pub(crate) crop: bool,
    pub(crate) flipped: bool,
    pub(crate) valid_width: bool,
}

impl<T: Pixel> Pipeline<T> {
    pub(crate) fn new(transform: &Transform<T>) -> Result<Self, SettingError> {
        transform.check()?;
        let steps = transform.steps.clone();
        Ok(Self { channels: steps.normalize.unwrap_or_default().channels(), steps })
    }

    pub(crate) const fn steps(&self) -> &Steps {
        &self.steps
    }

    /// The size for a batch of so many `samples` that has `asked` for one, or not.
    pub(crate) fn size(&self, asked: Option<Size>, samples: usize) -> Result<Size, SettingError> {
        let size = asked.or(self.steps.size).ok_or(SettingError::NoSize)?;
        self.steps.fit.check_size(size)?;
        let bytes = self.len(samples, size).saturating_mul(size_of::<T>()) as u64;
        if bytes > MAX_BATCH_BYTES {
            return Err(SettingError::BatchTooLarge { samples, size });
        }
        Ok(size)
    }

    const fn color(&self) -> Color {
        self.steps.reader.output_color()
    }

    /// The shape of one result.
    pub(crate) const fn shape(&self, Size { height, width }: Size) -> [usize; 3] {
        match self.steps.layout {
            Layout::Hwc => [height, width, self.color().channels()],
            Layout::Chw => [self.color().channels(), height, width],
        }
    }

    /// How many elements `samples` results take, or `usize::MAX` if more.
    pub(crate) fn len(&self, samples: usize, size: Size) -> usize {
        self.shape(size).into_iter().fold(samples, usize::saturating_mul)
    }

    pub(crate) fn allocate(&self, samples: usize, size: Size) -> Result<Vec<T>, Error> {
        bytemuck::try_zeroed_vec(self.len(samples, size))
            .map_err(|()| Error::OutOfMemory { samples, size })
    }

    pub(crate) fn varying(&self) -> Varying {
        Varying {
            crop: matches!(self.steps.fit, Fit::RandomCrop { .. }),
            flipped: self.steps.flip > 0.0,
            valid_width: self.steps.fit == Fit::PadWidth,
        }
    }

    pub(crate) fn run(
        &self,
        image: &Image<'_>,
        task: Task<'_, T>,
        scratch: &mut Scratch,
    ) -> Result<Choices, Error> {
        let done = self.run_steps(image, task, scratch);
        let Image::File(path) = image else { return done };
        done.map_err(|cause| match cause {
            Error::Read(_) => cause,
            Error::Decode(cause) => Error::Read(cause.in_file(&**path).into()),
            _ => Error::InFile { path: path.to_path_buf(), cause: cause.into() },
        })
    }

    /// A grey image keeps its one channel for as long as it can.
    fn run_steps(
        &self,
        image: &Image<'_>,
        Task { size, mut generator, slot, target }: Task<'_, T>,
        Scratch { file, decoded, resized, turned, edited }: &mut Scratch,
    ) -> Result<Choices, Error> {
        let Steps { reader, fit, like, rotate, flip, edit, layout, .. } = &self.steps;
        let pixels = input::pixels(image, reader, slot, file, decoded)?;
        let (height, width, _) = pixels.dim();

        // These are always drawn, and first, so that one setting never changes another's choices.
        let degrees = generator.between(-rotate, *rotate);
        let flipped = generator.between(0.0, 1.0) < *flip;
        let placement = fit.place(Size { height, width }, size, &mut generator)?;

        let Rect { left, top, right, bottom } = placement.crop;
        let source = pixels.slice(s![top..bottom, left..right, ..]);
        let mut picture = resized.picture(placement.size, source.dim().2)?;
        as_torchvision(placement.resize, *like).run_into(&source, &mut picture)?;
        if degrees != 0.0 {
            let mut turned = turned.picture(placement.size, source.dim().2)?;
            turn(placement.size, degrees).run_into(&picture, &mut turned)?;
            picture = turned;
        }
        let channels = &self.channels[..self.color().channels()];
        match edit {
            Some(edit) => {
                let mut edited = edited.picture(placement.size, channels.len())?;
                edit.run(&picture, flipped, &mut edited, &mut generator);
                store::store(&edited, false, channels, *layout, size.width, target);
            }
            None => store::store(&picture, flipped, channels, *layout, size.width, target),
        }
        Ok(Choices { crop: placement.crop, flipped, valid_width: placement.size.width })
    }

    /// One result as an RGB picture again, for people to look at.
    pub(crate) fn to_rgb<'a>(
        &self,
        mut result: ArrayView3<'_, T>,
        scratch: &'a mut Scratch,
    ) -> Result<ArrayViewMut3<'a, u8>, Error> {
        if self.steps.layout == Layout::Chw {
            result.permute_axes([1, 2, 0]);
        }
        let normalize = self.steps.normalize.unwrap_or_default();
        let channels = match self.color() {
            Color::Rgb => [0, 1, 2],
            Color::Bgr => [2, 1, 0],
            Color::Gray => [0, 0, 0],
        };
        let (height, width, _) = result.dim();
        let mut picture = scratch.edited.picture(Size { height, width }, 3)?;
        for (mut plane, channel) in picture.axis_iter_mut(Axis(2)).zip(channels) {
            let pixels = result.index_axis(Axis(2), channel);
            plane.zip_mut_with(&pixels, |level, &pixel| *level = normalize.undo(pixel, channel));
        }
        Ok(picture)
    }
}

/// `interpolate` does not antialias unless told, but PyTorch's users load images with torchvision,
/// which does.
fn as_torchvision(resize: ImageResize, like: Like) -> ImageResize {
    match like {
        Like::Torch(torch::Filter::Bilinear | torch::Filter::Bicubic) => {
            resize.like(like).antialias(true)
        }
        _ => resize.like(like),
    }
}

/// Turns a picture anticlockwise about its centre.
fn turn(Size { height, width }: Size, degrees: f64) -> Warp {
    let (x, y) = ((width - 1) as f64 / 2.0, (height - 1) as f64 / 2.0);
    let (sin, cos) = degrees.to_radians().sin_cos();
    let matrix = [[cos, sin, x - cos * x - sin * y], [-sin, cos, y + sin * x - cos * y]];
    let warp = Warp::affine(matrix, resample_ops::Size { height, width });
    warp.padding(Padding::Border).parallel(false)
}
