use image_dataset::Color;
use ndarray::{Array3, ArrayRef3, ArrayView3, Axis, CowArray, s};
use resample_ops::{Layout, Padding, Rect, Warp};
use sampling::{Generator, Size};

use super::fit::Placement;
use super::{Steps, store};
use crate::{Error, Fit, Image, Pixel, SettingError, Transform};

/// A [`Transform`] that has been checked.
#[derive(Debug)]
pub(crate) struct Pipeline<T> {
    steps: Steps,
    levels: [[T; 256]; 3],
}

/// What was done to one image. Each is there only if the transform's settings make it vary.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Choices {
    pub(crate) crop: Option<Rect<usize>>,
    pub(crate) flipped: Option<bool>,
    pub(crate) valid_width: Option<usize>,
}

impl<T: Pixel> Pipeline<T> {
    pub(crate) fn new(transform: &Transform<T>) -> Result<Self, SettingError> {
        transform.check()?;
        let steps = transform.steps.clone();
        Ok(Self { levels: steps.normalize.unwrap_or_default().levels(), steps })
    }

    pub(crate) const fn steps(&self) -> &Steps {
        &self.steps
    }

    /// The size for a batch that has `asked` for one, or not.
    pub(crate) fn size(&self, asked: Option<Size>) -> Result<Size, SettingError> {
        let size = asked.or(self.steps.size).ok_or(SettingError::NoSize)?;
        self.steps.fit.check_size(size)?;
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

    /// Fills all of `target`, which has room for one result.
    pub(crate) fn run(
        &self,
        image: Image<'_>,
        size: Size,
        generator: Generator,
        target: &mut [T],
    ) -> Result<Choices, Error> {
        let reader = &self.steps.reader;
        let (pixels, path): (CowArray<'_, _, _>, _) = match image {
            Image::File(path) => (reader.read(&path)?.into(), Some(path)),
            Image::Encoded(bytes) => (reader.decode(&bytes).map_err(Error::Decode)?.into(), None),
            Image::Pixels(pixels) => (pixels, None),
        };
        self.run_on_pixels(&pixels, size, generator, target).map_err(|cause| match path {
            Some(path) => Error::InFile { path: path.into_owned(), cause: cause.into() },
            None => cause,
        })
    }

    /// A grey image keeps its one channel until it is stored.
    fn run_on_pixels(
        &self,
        image: &ArrayRef3<u8>,
        size: Size,
        mut generator: Generator,
        target: &mut [T],
    ) -> Result<Choices, Error> {
        let Steps { fit, like, rotate, flip, layout, .. } = &self.steps;
        let ((height, width, found), channels) = (image.dim(), self.color().channels());
        if image.is_empty() || (found != 1 && found != channels) {
            return Err(Error::ImageShape { shape: image.dim().into(), channels });
        }

        // These are always drawn, and first, so that one setting never changes another's choices.
        let degrees = generator.between(-rotate, *rotate);
        let flipped = generator.between(0.0, 1.0) < *flip;
        let Placement { crop, resize } = fit.place(Size { height, width }, size, &mut generator)?;

        let cropped = image.slice(s![crop.top..crop.bottom, crop.left..crop.right, ..]);
        let mut picture = resize.like(*like).run(&cropped)?;
        if degrees != 0.0 {
            picture = turn(&picture, degrees)?;
        }
        store::store(&picture, flipped, &self.levels[..channels], *layout, size.width, target);
        Ok(Choices {
            crop: matches!(fit, Fit::RandomCrop { .. }).then_some(crop),
            flipped: (*flip > 0.0).then_some(flipped),
            valid_width: matches!(fit, Fit::PadWidth).then_some(picture.dim().1),
        })
    }

    /// One result as an RGB picture again, for people to look at.
    pub(crate) fn to_rgb(&self, mut result: ArrayView3<'_, T>) -> Array3<u8> {
        if self.steps.layout == Layout::Chw {
            result.permute_axes([1, 2, 0]);
        }
        let normalize = self.steps.normalize.unwrap_or_default();
        let channels = match self.color() {
            Color::Rgb => [0, 1, 2],
            Color::Bgr => [2, 1, 0],
            Color::Gray => [0, 0, 0],
        };
        let mut picture = Array3::zeros((result.dim().0, result.dim().1, 3));
        for (mut plane, channel) in picture.axis_iter_mut(Axis(2)).zip(channels) {
            let pixels = result.index_axis(Axis(2), channel);
            plane.zip_mut_with(&pixels, |level, &pixel| *level = normalize.undo(pixel, channel));
        }
        picture
    }
}

/// Turns `picture` anticlockwise about its centre.
fn turn(picture: &ArrayRef3<u8>, degrees: f64) -> Result<Array3<u8>, resample_ops::Error> {
    let (height, width, _) = picture.dim();
    let (x, y) = ((width - 1) as f64 / 2.0, (height - 1) as f64 / 2.0);
    let (sin, cos) = degrees.to_radians().sin_cos();
    let matrix = [[cos, sin, x - cos * x - sin * y], [-sin, cos, y + sin * x - cos * y]];
    let warp = Warp::affine(matrix, resample_ops::Size { height, width });
    warp.padding(Padding::Border).parallel(false).run(picture)
}
