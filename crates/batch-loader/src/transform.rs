//! From one image to its row of a batch.

mod apply;
mod definition;
mod overrides;
mod pipeline;
mod recipe;
mod settings;
mod text;
mod views;

use std::marker::PhantomData;

use augment::Step;
use augment::steps::Lambda;
use augment::text::Encoder;
use image_dataset::{Alpha, Color, ImageReader};
use ndarray::ArrayViewMut3;
use resample_ops::{Layout, Like};
use sampling::{Generator, Size};

pub use apply::Transformed;
pub(crate) use definition::Definition;
pub(crate) use pipeline::{Choices, Pipeline, check_batch_bytes, check_result};
pub use recipe::Recipe;
pub use settings::{AnyTransform, TransformSettings};
pub use views::{AnyPixel, Views};

use crate::{Fit, Normalize, Pixel};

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

    /// How images are decoded, and the limit on their pixels.
    pub const fn reader(&self) -> ImageReader {
        self.definition.reader
    }
}
