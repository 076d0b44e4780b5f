//! Runs a transform on a single image, without a loader, as a server does.

mod prepared;
mod scratch;

use augment::{Annotations, Matrix, Operation, Targets};
use ndarray::Array3;
use sampling::Generator;

pub use prepared::Prepared;
pub use scratch::recycle;

use super::{Transform, check_batch_bytes, check_result};
use crate::{Error, Image, Pixel, SettingError};

/// The result of [`Transform::trace`]: one transformed image, and what was done to it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Transformed<T> {
    /// The result, in the transform's layout.
    pub pixels: Array3<T>,
    /// The operations that were applied, in order, with their randomly drawn values.
    pub applied: Vec<Operation>,
    /// The matrix that maps input coordinates to output coordinates. It is `None` if a step moved
    /// pixels in a way that no matrix describes.
    pub matrix: Option<Matrix>,
    /// The boxes and the mask that were passed in, in the output's coordinates.
    pub targets: Targets,
}

impl<T: Pixel> Transform<T> {
    /// Transforms one [`Image`], which may be a path, a file's bytes or an array. The pixels are
    /// the same as a loader's, so serving matches training.
    ///
    /// Random steps are seeded by the operating system on each call, so forked processes do not
    /// repeat each other's choices.
    ///
    /// # Errors
    /// If a setting is out of range, there is no size, or the image cannot be read.
    pub fn apply<'a>(&self, image: impl Into<Image<'a>>) -> Result<Array3<T>, Error> {
        Ok(self.trace(image, None)?.pixels)
    }

    /// Like [`apply`](Self::apply), but writes the result into `output` in row-major order.
    /// `output` can be a buffer that is reused between requests, or one row of a batch.
    ///
    /// ```
    /// # let photo = "../dataprep-cli/pictures/color/coffee.jpg";
    /// let transform = batch_loader::Transform::new(224);
    /// let mut buffer = vec![0.0; transform.output_shape()?.iter().product()];
    /// transform.apply_into(photo, &mut buffer)?;
    /// # Ok::<(), batch_loader::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`apply`](Self::apply) and [`output_shape`](Self::output_shape), or if the length of
    /// `output` is not the product of that shape. `output` is then unchanged.
    pub fn apply_into<'a>(
        &self,
        image: impl Into<Image<'a>>,
        output: &mut [T],
    ) -> Result<(), Error> {
        let size = self.definition.check()?.output_size(None).map_err(SettingError::from)?;
        let format = self.definition.output();
        let len = format.len(1, size);
        let expected = format_args!("{len}, for the shape {:?}", format.shape(size));
        SettingError::check(output.len() == len, "the buffer's length", expected, output.len())?;
        self.prepare()?.run(&image.into(), Annotations::default(), None, |canvas| {
            let result = canvas.finish()?;
            check_result(result.size(), size)?;
            format.store_one(&result, output);
            Ok(())
        })
    }

    /// The shape of every result: (channels, height, width), or (height, width, channels) with
    /// [`Layout::Hwc`](resample_ops::Layout::Hwc).
    ///
    /// # Errors
    /// If a setting is out of range, or the size of the result is unset or depends on the image.
    pub fn output_shape(&self) -> Result<[usize; 3], SettingError> {
        let size = self.definition.check()?.output_size(None)?;
        check_batch_bytes(1, [(self.definition.output(), size)])?;
        Ok(self.definition.output().shape(size))
    }

    /// Like [`apply`](Self::apply), but draws random choices from `generator`, so they are
    /// reproducible.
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

    /// Like [`apply`](Self::apply), or [`apply_with`](Self::apply_with) if there is a `generator`,
    /// but also returns the operations that were applied.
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

    /// Like [`trace`](Self::trace), but also transforms the boxes and the mask in `targets`.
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
    pub fn trace_with<'a>(
        &self,
        image: impl Into<Image<'a>>,
        targets: Targets,
        generator: Option<Generator>,
    ) -> Result<Transformed<T>, Error> {
        self.prepare()?.trace_with(&image.into(), targets, generator)
    }

    /// Checks the settings once, for a caller that transforms many single images.
    ///
    /// # Errors
    /// If a setting is out of range, or a step needs a size and there is none.
    #[doc(hidden)]
    pub fn prepare(&self) -> Result<Prepared<T>, Error> {
        Prepared::new(self.definition.clone())
    }
}
