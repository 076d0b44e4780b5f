//! From one image to its row of a batch.

mod definition;
mod input;
mod pipeline;
mod recipe;
mod settings;
mod views;

use std::marker::PhantomData;
use std::mem;

use augment::steps::Lambda;
use augment::text::Encoder;
use augment::{Annotations, Matrix, Operation, Step, Targets};
use image_dataset::{Alpha, Color, ImageReader};
use ndarray::{Array3, ArrayViewMut3, Axis};
use resample_ops::{Layout, Like};
use sampling::{Generator, Size};

pub(crate) use definition::Definition;
pub(crate) use input::Decoder;
pub use pipeline::MAX_BATCH_BYTES;
pub(crate) use pipeline::{Choices, Pipeline, check_batch_bytes, check_result};
pub use recipe::{MAX_JSON_BYTES, Recipe};
pub use settings::{AnyTransform, TransformSettings};
pub use views::{AnyPixel, MAX_VIEWS, Views};

use crate::{Error, Fit, Image, Normalize, Pixel, SettingError};

/// What is done to each image: decode, run the [steps](Self::steps), and
/// [normalise](Self::normalize) to pixels of type `T`. Without steps there is a shorthand for the
/// commonest: [fit](Self::fit), [rotate](Self::rotate) and [flip](Self::flip), in that order.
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
    definition: Definition,
    pixel: PhantomData<T>,
}

/// One image after a [`Transform`], and what was done to it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Transformed<T> {
    /// The result, in the transform's layout.
    pub pixels: Array3<T>,
    /// Every operation in order, with the values drawn.
    pub applied: Vec<Operation>,
    /// The map from the source to the result, unless a step has moved pixels in another way.
    pub matrix: Option<Matrix>,
    /// The boxes and the mask that were given, where they are in the result.
    pub targets: Targets,
}

impl Transform {
    /// A centre crop to `size`, as `f32` from 0 to 1 with the channels first. A single number is
    /// both sides.
    pub fn new(size: impl Into<Size>) -> Self {
        Self::default().size(size)
    }
}

/// As [`new`](Transform::new), for a multi-scale sampler, whose batches bring their own size.
impl Default for Transform {
    fn default() -> Self {
        Self::of(Definition::default())
    }
}

impl<T: Pixel> Transform<T> {
    fn of(definition: Definition) -> Self {
        Self { definition: Definition { dtype: T::DTYPE, ..definition }, pixel: PhantomData }
    }

    /// Sets the size that steps take if they have none of their own. A multi-scale batch's size
    /// overrides it.
    pub fn size(mut self, size: impl Into<Size>) -> Self {
        self.definition.size = Some(size.into());
        self
    }

    /// Runs these [steps](augment::steps) in place of the shorthand.
    ///
    /// ```
    /// use augment::steps::{RandomResizedCrop, TrivialAugmentWide};
    /// use batch_loader::Transform;
    ///
    /// let steps = [RandomResizedCrop::default().into(), TrivialAugmentWide::default().into()];
    /// let train = Transform::new(224).steps(steps);
    /// ```
    pub fn steps(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.definition.steps = Some(steps.into_iter().collect());
        self
    }

    /// Chooses the channels.
    pub fn color(mut self, color: Color) -> Self {
        self.definition.reader = self.definition.reader.color(color);
        self
    }

    /// See [`ImageReader::alpha`].
    pub fn alpha(mut self, alpha: Alpha) -> Self {
        self.definition.reader = self.definition.reader.alpha(alpha);
        self
    }

    /// See [`ImageReader::exif`].
    pub fn exif(mut self, exif: bool) -> Self {
        self.definition.reader = self.definition.reader.exif(exif);
        self
    }

    /// See [`ImageReader::max_pixels`].
    pub fn max_pixels(mut self, max_pixels: usize) -> Self {
        self.definition.reader = self.definition.reader.max_pixels(max_pixels);
        self
    }

    /// Chooses how an image is brought to the size.
    pub fn fit(mut self, fit: Fit) -> Self {
        self.definition.shorthand.fit = fit;
        self
    }

    /// Chooses whose pixels the resize gives. PyTorch's are antialiased, as torchvision has them.
    pub fn like(mut self, like: Like) -> Self {
        self.definition.like = like;
        self
    }

    /// Rotates each picture about its centre by up to `degrees` either way, repeating its edges.
    pub fn rotate(mut self, degrees: f64) -> Self {
        self.definition.shorthand.rotate = degrees;
        self
    }

    /// Mirrors each picture left to right with this `chance`.
    pub fn flip(mut self, chance: f64) -> Self {
        self.definition.shorthand.flip = chance;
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
        self.definition.edit = Some(Lambda::edit(edit));
        self
    }

    /// Says whether a sample's boxes and mask follow its image, which is the default. Otherwise
    /// they pass through unchanged.
    pub fn targets(mut self, targets: bool) -> Self {
        self.definition.targets = targets;
        self
    }

    /// Sets the number that a mask gets wherever its image gets a constant fill. The default is 255.
    pub fn mask_fill(mut self, mask_fill: i32) -> Self {
        self.definition.mask_fill = mask_fill;
        self
    }

    /// Makes each level `(level / 255 - mean) / std`. It is not for `u8` pixels.
    pub fn normalize(mut self, normalize: Normalize) -> Self {
        self.definition.normalize = Some(normalize);
        self
    }

    /// Says where the channels go.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.definition.layout = layout;
        self
    }

    /// Has a loader encode each sample's text, which adds to its batches'
    /// [fields](crate::Batch::fields). A label that the `encoder` refuses makes a bad sample, and
    /// [`JoinWords`](augment::steps::JoinWords) makes none that is too long for it.
    pub fn encoder(mut self, encoder: Encoder) -> Self {
        self.definition.encoder = Some(encoder);
        self
    }

    /// Chooses the type of the pixels.
    pub fn dtype<U: Pixel>(self) -> Transform<U> {
        Transform::of(self.definition)
    }

    /// Gives the pixels that a loader would, so that serving matches training. Any random choices
    /// are seeded by the operating system, so that forked processes make their own.
    ///
    /// # Errors
    /// If a setting is out of range, there is no size, or the image cannot be read.
    pub fn apply<'a>(&self, image: impl Into<Image<'a>>) -> Result<Array3<T>, Error> {
        Ok(self.trace(image, None)?.pixels)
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
        Ok(self.trace(image, Some(generator))?.pixels)
    }

    /// As [`apply`](Self::apply) or [`apply_with`](Self::apply_with), and tells what was done.
    ///
    /// # Errors
    /// As [`apply`](Self::apply).
    pub fn trace<'a>(
        &self,
        image: impl Into<Image<'a>>,
        generator: Option<Generator>,
    ) -> Result<Transformed<T>, Error> {
        self.trace_with(image, Targets::default(), generator)
    }

    /// As [`trace`](Self::trace), with `targets` that follow the image.
    ///
    /// ```
    /// use augment::{Boxes, Targets};
    /// use batch_loader::Transform;
    /// use ndarray::Array3;
    ///
    /// let boxes = Some(Boxes::new(vec![[0.0, 2.0, 4.0, 6.0]], None)?);
    /// let (image, targets) = (Array3::zeros((10, 10, 3)), Targets { boxes, mask: None });
    /// let moved = Transform::new(20).flip(1.0).trace_with(image, targets, None)?.targets;
    /// assert_eq!(moved.boxes.unwrap().edges(), [[12.0, 4.0, 20.0, 12.0]]);
    /// # Ok::<(), batch_loader::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`apply`](Self::apply), or if a mask has another size than the image.
    #[expect(clippy::missing_panics_doc, reason = "the pipeline has the transform's pixel type")]
    pub fn trace_with<'a>(
        &self,
        image: impl Into<Image<'a>>,
        mut targets: Targets,
        generator: Option<Generator>,
    ) -> Result<Transformed<T>, Error> {
        let mut annotations = Annotations::default();
        if self.definition.targets {
            annotations.targets = mem::take(&mut targets);
        }
        let generator = match generator {
            Some(generator) => generator,
            None => Generator::for_sample(getrandom::u64().map_err(Error::NoEntropy)?, 0, 0),
        };
        let pipeline = Pipeline::new(self.definition.clone(), 0)?;
        let output = self.definition.output();
        // Unlike a batch, a lone image may have whatever size the steps give it.
        let expected = match pipeline.size(None) {
            Err(SettingError::NoSize) => return Err(SettingError::NoSize.into()),
            size => size.ok(),
        };
        check_batch_bytes(1, expected.map(|size| (output, size)))?;
        Decoder::default().with_pixels(&image.into(), &self.reader(), None, |pixels, _| {
            let mut scratch = augment::Scratch::default();
            let mut canvas = pipeline.canvas(&pixels, annotations, &mut scratch)?;
            pipeline.compose.run(&mut canvas, None, generator)?;
            let picture = canvas.finish()?;
            check_result(&picture, expected.unwrap_or(picture.size()))?;
            let result = pipeline.allocate(1, picture.size())?;
            result.store(0, &picture);
            let pixels = result.finish().into_array().expect("it is of type T");
            let augment::Augmented { applied, matrix, annotations, .. } = picture;
            let targets = if self.definition.targets { annotations.targets } else { targets };
            Ok(Transformed { pixels: pixels.index_axis_move(Axis(0), 0), applied, matrix, targets })
        })
    }

    /// How images are decoded, and the limit on their pixels.
    pub const fn reader(&self) -> ImageReader {
        self.definition.reader
    }
}
