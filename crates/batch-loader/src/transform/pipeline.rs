//! A validated transform, in the form in which the loader runs it.

use std::sync::Arc;

use augment::{Annotations, Augmented, Canvas, ChannelOrder, Compose, Operation, Step};
use image_dataset::Color;
use ndarray::ArrayRef3;
use resample_ops::Rect;
use sampling::Size;

use super::Definition;
use crate::images::{self, Format, Output, ShouldWait, Unfinished};
use crate::{Error, Fit, MAX_BATCH_BYTES, SettingError};

/// A validated [`Transform`](crate::Transform): its settings, its steps and its output format.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) definition: Definition,
    pub(crate) compose: Compose,
    format: Arc<dyn Format>,
    /// Whether some step, at any depth, may pad the width, so that batches have `valid_width`.
    pads_width: bool,
}

/// What the `fit` and `flip` settings did to one image, for a batch's `box`, `flipped` and
/// `valid_width` fields. A field is `None` if the transform does not have that setting.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choices {
    pub(crate) crop: Option<Rect<usize>>,
    pub(crate) flipped: Option<bool>,
    pub(crate) valid_width: Option<usize>,
}

impl Pipeline {
    /// Validates `definition`. The pipeline keeps up to `spares` batch buffers for reuse.
    pub(crate) fn new(definition: Definition, spares: usize) -> Result<Self, SettingError> {
        let compose = definition.check()?;
        let pads_width = definition.shorthand.fit == Fit::PadWidth
            || compose.all_steps().any(|step| matches!(step, Step::PadWidth(_)));
        let format = images::format(definition.output(), spares);
        Ok(Self { definition, compose, format, pads_width })
    }

    /// The output size. `requested` is the size that a multi-scale sampler has set for the batch.
    pub(crate) fn size(&self, requested: Option<Size>) -> Result<Size, SettingError> {
        Ok(self.compose.output_size(requested)?)
    }

    pub(crate) fn allocate(
        &self,
        count: usize,
        size: Size,
        should_wait: ShouldWait<'_>,
    ) -> Result<Box<dyn Unfinished>, Error> {
        Arc::clone(&self.format).allocate(count, size, should_wait)
    }

    /// The order of the colour channels, or `None` for grey.
    pub(crate) const fn order(&self) -> Option<ChannelOrder> {
        match self.definition.reader.output_color() {
            Color::Rgb => Some(ChannelOrder::Rgb),
            Color::Bgr => Some(ChannelOrder::Bgr),
            Color::Gray => None,
        }
    }

    /// Wraps decoded `pixels` and their annotations in a canvas, on which the steps run.
    pub(crate) fn canvas<'a>(
        &self,
        pixels: &'a ArrayRef3<u8>,
        mut annotations: Annotations,
        scratch: &'a mut augment::Scratch,
    ) -> Result<Canvas<'a>, Error> {
        let mut canvas = Canvas::new(pixels.view(), self.order(), scratch)?;
        let mask = &mut annotations.targets.mask;
        *mask = mask.take().map(|mask| mask.with_fill(self.definition.mask_fill));
        canvas.annotate(annotations)?;
        Ok(canvas)
    }

    /// The random choices that were made for `result`. With `None` the values are
    /// placeholders, which only show the fields that are present.
    pub(crate) fn choices(&self, result: Option<&Augmented<'_>>) -> Choices {
        use augment::Motion::{Crop, HorizontalFlip};
        let shorthand = &self.definition.shorthand;
        let applied = result.map_or(&[][..], |result| &result.applied);
        let crop = match applied.first() {
            Some(&Operation::Motion(Crop(rect))) => rect,
            _ => Size::square(0).into(),
        };
        Choices {
            crop: matches!(shorthand.fit, Fit::RandomCrop { .. }).then_some(crop),
            flipped: (shorthand.flip > 0.0).then(|| applied.contains(&HorizontalFlip.into())),
            valid_width: self.pads_width.then(|| result.map_or(0, |result| result.pixels.dim().1)),
        }
    }
}

/// Checks that a batch of `samples` images, summed over all `views`, is within [`MAX_BATCH_BYTES`].
pub(crate) fn check_batch_bytes(
    samples: usize,
    views: impl IntoIterator<Item = (Output, Size)>,
) -> Result<(), SettingError> {
    let mut bytes = 0_u64;
    for (output, size) in views {
        bytes = bytes
            .saturating_add(output.len(samples, size).saturating_mul(output.dtype.size()) as u64);
        if bytes > MAX_BATCH_BYTES {
            return Err(SettingError::BatchTooLarge { samples, size });
        }
    }
    Ok(())
}

/// Checks that the steps produced the `expected` size. Only a `Lambda` can produce another.
pub(crate) fn check_result(found: Size, expected: Size) -> Result<(), Error> {
    if found == expected {
        Ok(())
    } else {
        Err(augment::Error::LambdaSize { found, expected }.into())
    }
}
