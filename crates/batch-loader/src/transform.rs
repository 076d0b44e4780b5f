//! [`Transform`], which describes how one image becomes a model's input, and its builder methods.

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

pub use apply::{Prepared, Transformed, recycle};
pub(crate) use definition::Definition;
pub(crate) use pipeline::{Choices, Pipeline, check_batch_bytes, check_result};
pub use recipe::Recipe;
pub use settings::{AnyTransform, TransformSettings};
pub use views::{AnyPixel, Views};

use crate::{Fit, Normalize, Pixel};

/// The processing of each image: decode it, run the [steps](Self::steps), and
/// [normalise](Self::normalize) it to pixels of type `T`.
///
/// Instead of listing steps, you can use the shorthand for the most common ones:
/// [`fit`](Self::fit), [`rotate`](Self::rotate) and [`flip`](Self::flip), which run in that order.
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
    /// Creates a transform that resizes and centre-crops to `size`, and returns `f32` values from 0
    /// to 1 with the channels first. `size` is one number for a square, or (height, width).
    pub fn new(size: impl Into<Size>) -> Self {
        Self::default().size(size)
    }
}

/// Like [`new`](Transform::new), but without a size. Use it with a multi-scale sampler, which sets
/// a size for each batch.
impl Default for Transform {
    fn default() -> Self {
        Self::of(Definition::default())
    }
}

impl<T: Pixel> Transform<T> {
    fn of(definition: Definition) -> Self {
        Self { definition: Definition { dtype: T::DTYPE, ..definition }, pixel: PhantomData }
    }

    /// Sets the output size, which steps use unless they have their own. A multi-scale sampler
    /// overrides it for each batch.
    pub fn size(mut self, size: impl Into<Size>) -> Self {
        self.definition.size = Some(size.into());
        self
    }

    /// Sets the [steps](augment::steps) to run. They cannot be combined with [`fit`](Self::fit),
    /// [`rotate`](Self::rotate) or [`flip`](Self::flip).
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

    /// Sets the output's channels: RGB (the default), BGR or grey.
    pub fn color(mut self, color: Color) -> Self {
        self.definition.reader = self.definition.reader.color(color);
        self
    }

    /// Sets how transparency is removed. See [`ImageReader::alpha`].
    pub fn alpha(mut self, alpha: Alpha) -> Self {
        self.definition.reader = self.definition.reader.alpha(alpha);
        self
    }

    /// Sets whether the EXIF orientation is applied. See [`ImageReader::exif`].
    pub fn exif(mut self, exif: bool) -> Self {
        self.definition.reader = self.definition.reader.exif(exif);
        self
    }

    /// Sets the largest input image that is accepted. See [`ImageReader::max_pixels`].
    pub fn max_pixels(mut self, max_pixels: usize) -> Self {
        self.definition.reader = self.definition.reader.max_pixels(max_pixels);
        self
    }

    /// Sets how an image is cropped, resized or padded to the output size.
    pub fn fit(mut self, fit: Fit) -> Self {
        self.definition.shorthand.fit = fit;
        self
    }

    /// Sets the library and the filter whose resize is reproduced exactly. The default is Pillow.
    /// PyTorch's filters are antialiased here, as they are in torchvision.
    pub fn like(mut self, like: Like) -> Self {
        self.definition.like = like;
        self
    }

    /// Rotates each image about its centre by a random angle of up to `degrees` in either
    /// direction. The corners are filled by repeating the edge pixels.
    pub fn rotate(mut self, degrees: f64) -> Self {
        self.definition.shorthand.rotate = degrees;
        self
    }

    /// Mirrors each image horizontally with the probability `chance`.
    pub fn flip(mut self, chance: f64) -> Self {
        self.definition.shorthand.flip = chance;
        self
    }

    /// Sets a closure that modifies each image just before it is normalised. It replaces any
    /// earlier one.
    ///
    /// The closure gets the image as (height, width, channels), without any padding, and the
    /// sample's random generator. Values drawn from that generator are reproducible, like the
    /// loader's own.
    ///
    /// ```
    /// # use batch_loader::Transform;
    /// # use sampling::Size;
    /// let darken = Transform::new(Size::square(224)).edit(|mut image, generator| {
    ///     let by = generator.up_to(40) as u8;
    ///     image.mapv_inplace(|level| level.saturating_sub(by));
    /// });
    /// ```
    pub fn edit(
        mut self,
        edit: impl Fn(ArrayViewMut3<'_, u8>, &mut Generator) + Send + Sync + 'static,
    ) -> Self {
        self.definition.edit = Some(Lambda::edit(edit));
        self
    }

    /// Sets whether a sample's boxes and mask are transformed with its image, which is the default.
    /// With `false` they pass through unchanged.
    pub fn targets(mut self, targets: bool) -> Self {
        self.definition.targets = targets;
        self
    }

    /// Sets the mask's value wherever a step fills the image with a constant, as padding does. The
    /// default is 255.
    pub fn mask_fill(mut self, mask_fill: i32) -> Self {
        self.definition.mask_fill = mask_fill;
        self
    }

    /// Maps each 8-bit value to `(value / 255 - mean) / std`. It is an error with `u8` pixels.
    pub fn normalize(mut self, normalize: Normalize) -> Self {
        self.definition.normalize = Some(normalize);
        self
    }

    /// Sets whether the channels are the first axis (the default) or the last.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.definition.layout = layout;
        self
    }

    /// Sets the encoder that turns each sample's text label into ids, which a loader adds to its
    /// batches' [fields](crate::Batch::fields). A label that the encoder rejects makes its sample a
    /// bad one. [`JoinWords`](augment::steps::JoinWords) never creates a label that is too long for
    /// it.
    pub fn encoder(mut self, encoder: Encoder) -> Self {
        self.definition.encoder = Some(encoder);
        self
    }

    /// Changes the pixel type to `f32`, `f16` or `u8`.
    pub fn dtype<U: Pixel>(self) -> Transform<U> {
        Transform::of(self.definition)
    }

    /// The reader that decodes images with this transform's settings.
    pub const fn reader(&self) -> ImageReader {
        self.definition.reader
    }
}
