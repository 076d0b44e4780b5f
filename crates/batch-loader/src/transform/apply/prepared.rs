//! A transform that has been checked once, and can then be applied to many single images.

use std::marker::PhantomData;
use std::mem;

use augment::{Annotations, Augmented, AugmentedBytes, Canvas, Targets};
use image_dataset::ImageReader;
use ndarray::{Array3, Axis};
use sampling::{Generator, Size};

use super::Transformed;
use super::scratch::with_scratch;
use crate::decoder::Decoder;
use crate::transform::{Definition, Pipeline, check_batch_bytes, check_result};
use crate::{Error, Image, Pixel, SettingError};

/// A [`Transform`](crate::Transform) whose settings have been checked. On a small image,
/// checking takes longer than the steps do, so the Python package keeps this between calls.
#[derive(Debug)]
pub struct Prepared<T> {
    pipeline: Pipeline,
    /// The size of every result, unless it depends on the image or is random.
    size: Option<Size>,
    pixel: PhantomData<T>,
}

impl<T: Pixel> Prepared<T> {
    pub(super) fn new(definition: Definition) -> Result<Self, Error> {
        let pipeline = Pipeline::new(definition, 0)?;
        // Unlike a batch, a single image may have whatever size the steps give it.
        let size = match pipeline.size(None) {
            Err(SettingError::NoSize) => return Err(SettingError::NoSize.into()),
            size => size.ok(),
        };
        check_batch_bytes(1, size.map(|size| (pipeline.definition.output(), size)))?;
        Ok(Self { pipeline, size, pixel: PhantomData })
    }

    /// See [`Transform::reader`](crate::Transform::reader).
    pub const fn reader(&self) -> ImageReader {
        self.pipeline.definition.reader
    }

    /// See [`Transform::trace_with`](crate::Transform::trace_with).
    ///
    /// # Errors
    /// The same as that method's.
    pub fn trace_with(
        &self,
        image: &Image<'_>,
        mut targets: Targets,
        generator: Option<Generator>,
    ) -> Result<Transformed<T>, Error> {
        let definition = &self.pipeline.definition;
        let mut annotations = Annotations::default();
        if definition.targets {
            annotations.targets = mem::take(&mut targets);
        }
        let mut result = self.run(image, annotations, generator, |canvas| {
            if definition.output().is_interleaved_bytes() {
                self.take_bytes(canvas)
            } else {
                self.convert(canvas)
            }
        })?;
        if !definition.targets {
            result.targets = targets;
        }
        Ok(result)
    }

    /// Returns the canvas's own buffer, for a result that needs no conversion.
    fn take_bytes(&self, canvas: Canvas<'_>) -> Result<Transformed<T>, Error> {
        let AugmentedBytes { pixels, applied, matrix, annotations } = canvas.finish_as_bytes()?;
        let (height, width, _) = pixels.dim();
        let size = Size { height, width };
        check_result(size, self.size.unwrap_or(size))?;
        let shape = self.pipeline.definition.output().shape(size);
        let elements = bytemuck::cast_vec(pixels.into_raw_vec_and_offset().0);
        let pixels = Array3::from_shape_vec(shape, elements).expect("`T` is `u8`");
        Ok(Transformed { pixels, applied, matrix, targets: annotations.targets })
    }

    /// Converts the canvas to the transform's pixel type and layout, as a batch of one.
    fn convert(&self, canvas: Canvas<'_>) -> Result<Transformed<T>, Error> {
        let result = canvas.finish()?;
        let size = result.size();
        check_result(size, self.size.unwrap_or(size))?;
        let batch = self.pipeline.allocate(1, size, &|_| false)?;
        batch.store(0, &result);
        let pixels = batch.finish().into_array().expect("the pixels are of type `T`");
        let Augmented { applied, matrix, annotations, .. } = result;
        let pixels = pixels.index_axis_move(Axis(0), 0);
        Ok(Transformed { pixels, applied, matrix, targets: annotations.targets })
    }

    /// Decodes `image`, runs the steps, and passes the canvas to `finish`.
    pub(super) fn run<R>(
        &self,
        image: &Image<'_>,
        annotations: Annotations,
        generator: Option<Generator>,
        finish: impl FnOnce(Canvas<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let generator = match generator {
            Some(generator) => generator,
            None => Generator::for_sample(getrandom::u64().map_err(Error::NoEntropy)?, 0, 0),
        };
        Decoder::default().with_pixels(image, &self.reader(), None, |pixels, _| {
            with_scratch(|scratch| {
                let mut canvas = self.pipeline.canvas(&pixels, annotations, scratch)?;
                self.pipeline.compose.run(&mut canvas, None, generator)?;
                finish(canvas)
            })
        })
    }
}
