//! From one image to its row of a batch.

mod edit;
mod fit;
mod input;
mod normalize;
mod pipeline;
mod scratch;
mod settings;
mod store;

use std::marker::PhantomData;

use image_dataset::{Alpha, Color, ImageReader};
use ndarray::{Array3, ArrayViewMut3};
use resample_ops::{Layout, Like};
use sampling::{Generator, Size};
use serde::Serialize;

use edit::Edit;
pub use fit::Fit;
pub(crate) use fit::resize;
pub use normalize::{IMAGENET, Normalize, PerChannel, Pixel};
pub use pipeline::MAX_BATCH_BYTES;
pub(crate) use pipeline::{Choices, Pipeline, Task, Varying};
pub(crate) use scratch::Scratch;
pub use settings::{AnyTransform, TransformSettings};

use crate::{Error, Image, SettingError};

/// What is done to each image: decode, [fit](Self::fit), [rotate](Self::rotate),
/// [flip](Self::flip), [edit](Self::edit) and [normalise](Self::normalize) to pixels of type `T`,
/// in that order.
///
/// ```
/// use batch_loader::{Normalize, Transform};
/// use ndarray::Array3;
/// use sampling::Size;
///
/// let transform = Transform::new(Size::square(2)).normalize(Normalize::new(0.5, 0.5));
/// let white = Array3::from_elem((30, 40, 3), 255);
/// assert_eq!(transform.apply(white)?, Array3::from_elem((3, 2, 2), 1.0));
/// # Ok::<(), batch_loader::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Transform<T = f32> {
    steps: Steps,
    pixel: PhantomData<T>,
}

/// The settings that do not depend on the pixel type.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Steps {
    size: Option<Size>,
    #[serde(flatten)]
    reader: ImageReader,
    fit: Fit,
    like: Like,
    rotate: f64,
    flip: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    edit: Option<Edit>,
    normalize: Option<Normalize>,
    layout: Layout,
}

impl Transform {
    /// A centre crop to `size`, as `f32` from 0 to 1 with the channels first.
    pub fn new(size: Size) -> Self {
        let mut transform = Self::default();
        transform.steps.size = Some(size);
        transform
    }
}

/// As [`new`](Transform::new), for a multi-scale sampler, whose batches bring their own size.
impl Default for Transform {
    fn default() -> Self {
        let steps = Steps {
            size: None,
            reader: ImageReader::default().keep_gray(true),
            fit: Fit::default(),
            like: Like::default(),
            rotate: 0.0,
            flip: 0.0,
            edit: None,
            normalize: None,
            layout: Layout::Chw,
        };
        Self { steps, pixel: PhantomData }
    }
}

impl<T: Pixel> Transform<T> {
    /// Chooses the channels.
    pub fn color(mut self, color: Color) -> Self {
        self.steps.reader = self.steps.reader.color(color);
        self
    }

    /// See [`ImageReader::alpha`].
    pub fn alpha(mut self, alpha: Alpha) -> Self {
        self.steps.reader = self.steps.reader.alpha(alpha);
        self
    }

    /// See [`ImageReader::exif`].
    pub fn exif(mut self, exif: bool) -> Self {
        self.steps.reader = self.steps.reader.exif(exif);
        self
    }

    /// See [`ImageReader::max_pixels`].
    pub fn max_pixels(mut self, max_pixels: usize) -> Self {
        self.steps.reader = self.steps.reader.max_pixels(max_pixels);
        self
    }

    /// Chooses how an image is brought to the size.
    pub fn fit(mut self, fit: Fit) -> Self {
        self.steps.fit = fit;
        self
    }

    /// Chooses whose pixels the resize gives. PyTorch's are antialiased, as torchvision has them.
    pub fn like(mut self, like: Like) -> Self {
        self.steps.like = like;
        self
    }

    /// Turns each picture about its centre by up to `degrees` either way, repeating its edges.
    pub fn rotate(mut self, degrees: f64) -> Self {
        self.steps.rotate = degrees;
        self
    }

    /// Mirrors each picture left to right with this `chance`.
    pub fn flip(mut self, chance: f64) -> Self {
        self.steps.flip = chance;
        self
    }

    /// Has `edit` change each picture before it is normalised, in place of any earlier `edit`.
    ///
    /// The picture is height, width and the colour's channels, without any padding. Choices that
    /// are drawn from the generator, which is the sample's own, repeat as the loader's do.
    ///
    /// ```
    /// # use batch_loader::Transform;
    /// # use sampling::Size;
    /// let darken = Transform::new(Size::square(224)).edit(|mut picture, generator| {
    ///     let by = generator.up_to(40) as u8;
    ///     picture.mapv_inplace(|level| level.saturating_sub(by));
    /// });
    /// ```
    pub fn edit(
        mut self,
        edit: impl Fn(ArrayViewMut3<'_, u8>, &mut Generator) + Send + Sync + 'static,
    ) -> Self {
        self.steps.edit = Some(Edit::new(edit));
        self
    }

    /// Makes each level `(level / 255 - mean) / std`. It is not for `u8` pixels.
    pub fn normalize(mut self, normalize: Normalize) -> Self {
        self.steps.normalize = Some(normalize);
        self
    }

    /// Says where the channels go.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.steps.layout = layout;
        self
    }

    /// Chooses the type of the pixels.
    pub fn dtype<U: Pixel>(self) -> Transform<U> {
        Transform { steps: self.steps, pixel: PhantomData }
    }

    /// Gives the pixels that a loader would, so that serving matches training. Any random choices
    /// are seeded by the operating system, so that forked processes make their own.
    ///
    /// # Errors
    /// If a setting is out of range, there is no size, or the image cannot be read.
    pub fn apply<'a>(&self, image: impl Into<Image<'a>>) -> Result<Array3<T>, Error> {
        let seed = getrandom::u64().map_err(Error::NoEntropy)?;
        self.apply_with(image, Generator::for_sample(seed, 0, 0))
    }

    /// As [`apply`](Self::apply), with the random choices of `generator`.
    ///
    /// # Errors
    /// As [`apply`](Self::apply).
    pub fn apply_with<'a>(
        &self,
        image: impl Into<Image<'a>>,
        generator: Generator,
    ) -> Result<Array3<T>, Error> {
        let pipeline = Pipeline::new(self)?;
        let size = pipeline.size(None, 1)?;
        let mut pixels = pipeline.allocate(1, size)?;
        let task = Task { size, generator, slot: None, target: &mut pixels };
        pipeline.run(&image.into(), task, &mut Scratch::default())?;
        let shape = pipeline.shape(size);
        Array3::from_shape_vec(shape, pixels).map_err(|_| Error::OutOfMemory { samples: 1, size })
    }

    /// How images are decoded, and the limit on their pixels.
    pub const fn reader(&self) -> ImageReader {
        self.steps.reader
    }

    /// Checks all the settings, though there need be no size.
    fn check(&self) -> Result<(), SettingError> {
        let Steps { size, reader, fit, rotate, flip, normalize, .. } = &self.steps;
        // This finds a bad `DATAPREP_SIMD` before any sample is blamed for it.
        resize(Size::square(1)).like(self.steps.like).plan::<u8>((1, 1))?;
        fit.check()?;
        size.map_or(Ok(()), |size| fit.check_size(size))?;
        SettingError::check((0.0..=180.0).contains(rotate), "rotate", "from 0 to 180", rotate)?;
        SettingError::check((0.0..=1.0).contains(flip), "flip", "from 0 to 1", flip)?;
        normalize.map_or(Ok(()), |normalize| normalize.check::<T>(reader.output_color()))
    }
}
