//! A checked transform, and the running of a loader's transforms on one sample.

use std::sync::Arc;

use augment::{Annotations, Augmented, Canvas, ChannelOrder, Compose, Operation, Step};
use image_dataset::Color;
use ndarray::ArrayRef3;
use resample_ops::Rect;
use sampling::Size;

use super::Definition;
use crate::images::{self, Format, Output, Unfinished};
use crate::{Error, Fit, MAX_BATCH_BYTES, SettingError};

/// A [`Transform`](crate::Transform) that has been checked.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) definition: Definition,
    pub(crate) compose: Compose,
    format: Arc<dyn Format>,
}

/// What the shorthand did to one image, for the keys that it adds to a batch. Each is `None` unless
/// the settings make it vary.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choices {
    pub(crate) crop: Option<Rect<usize>>,
    pub(crate) flipped: Option<bool>,
    pub(crate) valid_width: Option<usize>,
}

impl Pipeline {
    /// It keeps the memory of up to `spares` batches for later ones.
    pub(crate) fn new(definition: Definition, spares: usize) -> Result<Self, SettingError> {
        let compose = definition.check()?;
        Ok(Self { format: images::format(definition.output(), spares), definition, compose })
    }

    /// The size of the results in a batch that has `asked` for one, or not.
    pub(crate) fn size(&self, asked: Option<Size>) -> Result<Size, SettingError> {
        Ok(self.compose.output_size(asked)?)
    }

    pub(crate) fn allocate(&self, count: usize, size: Size) -> Result<Box<dyn Unfinished>, Error> {
        Arc::clone(&self.format).allocate(count, size)
    }

    /// The order of the colours, or `None` for grey.
    pub(crate) const fn order(&self) -> Option<ChannelOrder> {
        match self.definition.reader.output_color() {
            Color::Rgb => Some(ChannelOrder::Rgb),
            Color::Bgr => Some(ChannelOrder::Bgr),
            Color::Gray => None,
        }
    }

    /// A canvas of decoded `pixels`, for the steps to run on.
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

    /// The choices for a picture, or without one only which of them there are.
    pub(crate) fn choices(&self, picture: Option<&Augmented<'_>>) -> Choices {
        use augment::Motion::{Crop, HorizontalFlip};
        let shorthand = &self.definition.shorthand;
        let mut steps = self.definition.steps.iter().flatten();
        let pads_width = |step: &Step| matches!(step, Step::PadWidth(_));
        let applied = picture.map_or(&[][..], |picture| &picture.applied);
        let crop = match applied.first() {
            Some(&Operation::Motion(Crop(rect))) => rect,
            _ => Size::square(0).into(),
        };
        Choices {
            crop: matches!(shorthand.fit, Fit::RandomCrop { .. }).then_some(crop),
            flipped: (shorthand.flip > 0.0).then(|| applied.contains(&HorizontalFlip.into())),
            valid_width: (shorthand.fit == Fit::PadWidth || steps.any(pads_width))
                .then(|| picture.map_or(0, |picture| picture.pixels.dim().1)),
        }
    }
}

/// Refuses a batch of so many `samples` whose views would together take too much memory.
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

/// Refuses a picture whose size is not the one that its steps were known to give.
pub(crate) fn check_result(picture: &Augmented<'_>, expected: Size) -> Result<(), Error> {
    let found = picture.size();
    if found == expected {
        Ok(())
    } else {
        Err(augment::Error::LambdaSize { found, expected }.into())
    }
}
