//! [`Compose`] validates a list of steps, and runs it on an image.

#[cfg(test)]
mod arbitrary;
mod split;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::{ptr, slice};

use ndarray::{Array3, ArrayRef3};
use resample_ops::Like;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::steps::behavior::{self, Context, SampleContext};
use crate::steps::{check_requested, scaled};
use crate::{Canvas, ChannelOrder, Error, Generator};
use crate::{MAX_STEPS, Partner, Scratch, SettingError, Size, Step};

/// A validated list of steps.
///
/// Each step has its own random stream, derived from the sample's generator, the step's name, and
/// the number of earlier steps with that name. Adding a step therefore does not change the random
/// choices of steps with other names.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Compose {
    steps: Vec<Step>,
    /// The key of each step's random stream, in depth-first order.
    keys: Vec<u64>,
    /// The index of the step that uses other samples of the batch, if there is one.
    partner_step: Option<usize>,
    size: Option<Size>,
    like: Like,
}

impl Compose {
    /// Validates `steps`. Resizing will match Pillow.
    ///
    /// # Errors
    /// If a setting is out of range, a step follows one that must be last, or there are too many
    /// steps.
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Result<Self, SettingError> {
        Self::like(steps, Like::default())
    }

    /// Like [`new`](Self::new), but resizing matches the library that `like` names. Steps without a
    /// filter of their own use `like`'s.
    ///
    /// # Errors
    /// Like [`new`](Self::new), or if the library lacks a step's filter.
    pub fn like(steps: impl IntoIterator<Item = Step>, like: Like) -> Result<Self, SettingError> {
        let steps: Vec<_> = steps.into_iter().take(MAX_STEPS + 1).collect();
        let mut counts = HashMap::<_, u64>::new();
        let mut keys = Vec::new();
        let partner_step = steps.iter().position(|step| step.behavior().needs_partners());
        for step in behavior::flatten(&steps)? {
            let is_in_place =
                partner_step.is_some_and(|number| ptr::eq(step, &raw const steps[number]));
            if step.behavior().needs_partners() && !is_in_place {
                return Err(SettingError::MisplacedPartners { step: step.name() });
            }
            step.behavior().check(like).map_err(|cause| cause.in_step(step.name()))?;
            let count = counts.entry(step.name()).or_default();
            keys.push(xxh3_64_with_seed(step.name().as_bytes(), *count));
            *count += 1;
        }
        behavior::must_be_last(&steps)?;
        Ok(Self { steps, keys, partner_step, size: None, like })
    }

    /// Sets the output size for steps that have no `size` of their own.
    pub fn size(self, size: impl Into<Size>) -> Self {
        Self { size: Some(size.into()), ..self }
    }

    /// Iterates over all steps, including nested ones, in depth-first order.
    #[doc(hidden)]
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        behavior::flatten(&self.steps).into_iter().flatten()
    }

    /// Augments an RGB or grey `image` of (height, width, channels), with any strides.
    ///
    /// # Errors
    /// If the image has another shape, a step needs a size and has none, a step cannot be applied
    /// to this image, or an erasing value is not an integer from 0 to 255.
    pub fn apply(&self, image: &ArrayRef3<u8>, generator: Generator) -> Result<Array3<u8>, Error> {
        let order = (image.dim().2 != 1).then_some(ChannelOrder::Rgb);
        let mut scratch = Scratch::default();
        let mut canvas = Canvas::new(image.view(), order, &mut scratch)?;
        self.check_output(canvas.channels(), true)?;
        self.run(&mut canvas, None, generator)?;
        Ok(canvas.finish_as_bytes()?.pixels)
    }

    /// Runs the steps on `canvas`, for a caller that reuses its buffers and stores the result
    /// itself. `size` overrides [the configured size](Self::size).
    ///
    /// # Errors
    /// If a step needs a size and has none, cannot be applied to this image, or uses other samples.
    #[doc(hidden)]
    pub fn run(
        &self,
        canvas: &mut Canvas<'_>,
        size: Option<Size>,
        generator: Generator,
    ) -> Result<(), Error> {
        if let Some(number) = self.partner_step {
            return Err(SettingError::NeedsPartners { step: self.steps[number].name() }.into());
        }
        self.run_before_partners(canvas, size, generator)
    }

    /// Whether a step uses other samples of the batch, called its partners. The steps then run in
    /// two phases: [those before it](Self::run_before_partners) on every sample, and then [the
    /// rest](Self::run_with_partners).
    #[doc(hidden)]
    pub const fn needs_partners(&self) -> bool {
        self.partner_step.is_some()
    }

    /// Runs the steps that come before the one that needs partners, or all steps if none does.
    ///
    /// # Errors
    /// If a step needs a size and has none, or cannot be applied to this image.
    #[doc(hidden)]
    pub fn run_before_partners(
        &self,
        canvas: &mut Canvas<'_>,
        size: Option<Size>,
        generator: Generator,
    ) -> Result<(), Error> {
        let end = self.partner_step.unwrap_or(self.steps.len());
        self.run_range(0..end, canvas, &[], size, generator)
    }

    /// Runs the remaining steps on a [resumed](Canvas::resume) canvas. `generator` must be the one
    /// that the first phase got. `partners` are the batch's samples that loaded without error, in
    /// order.
    ///
    /// # Errors
    /// If a step needs a size and has none, or cannot be applied to this image.
    #[doc(hidden)]
    pub fn run_with_partners<'a>(
        &self,
        canvas: &mut Canvas<'a>,
        partners: &'a [&'a Partner],
        size: Option<Size>,
        generator: Generator,
    ) -> Result<(), Error> {
        let all = self.steps.len();
        self.run_range(self.partner_step.unwrap_or(all)..all, canvas, partners, size, generator)
    }

    fn run_range<'a>(
        &self,
        range: Range<usize>,
        canvas: &mut Canvas<'a>,
        partners: &'a [&'a Partner],
        size: Option<Size>,
        generator: Generator,
    ) -> Result<(), Error> {
        let requested = size.or(self.size);
        if let Some(requested) = requested {
            check_requested(requested)?;
            canvas.allow(requested);
        }
        let (root, shared) = (generator.clone(), generator.clone());
        let sample = &mut SampleContext { root, shared, requested, like: self.like, partners };
        Context { canvas, generator, sample, keys: &self.keys }
            .run_steps(&self.steps, |number| range.contains(&number))
    }

    /// Checks that the steps work with [the configured size](Self::size).
    ///
    /// # Errors
    /// If the size is empty or too large, or a step cannot produce it.
    #[doc(hidden)]
    pub fn check_size(&self) -> Result<(), SettingError> {
        self.size.map(check_requested).transpose()?;
        behavior::output_size(&self.steps, None, self.size).map(drop)
    }

    /// Returns the size of every result when the size `requested` is requested. It is `requested`
    /// itself, or a fraction of it if a step sets `share`.
    ///
    /// # Errors
    /// If the steps produce any other size, or a size that depends on the image or on a random
    /// choice.
    #[doc(hidden)]
    pub fn output_size(&self, requested: Option<Size>) -> Result<Size, SettingError> {
        let requested = requested.or(self.size);
        requested.map(check_requested).transpose()?;
        let (mut size, mut last_change) = (None, None);
        for step in &self.steps {
            let next = behavior::output_size(slice::from_ref(step), size, requested)?;
            if next != size {
                (size, last_change) = (next, Some(step.name()));
            }
        }
        let (Some(found), Some(step)) = (size, last_change) else {
            return Err(SettingError::UnknownSize {
                steps: self.steps.iter().map(Step::name).collect(),
            });
        };
        let Some(requested) = requested.filter(|&requested| requested != found) else {
            return Ok(found);
        };
        let mut shares = self.all_steps().filter_map(|step| step.behavior().share());
        if shares.any(|share| scaled(requested, share) == found) {
            return Ok(found);
        }
        Err(SettingError::OtherSize { requested, found, step })
    }

    /// Checks that erasing values suit a result with this many `channels`, and with `u8` pixels if
    /// `is_uint8` is set.
    ///
    /// # Errors
    /// If there are three values for one channel, or `u8` pixels would get noise or a fractional
    /// value.
    #[doc(hidden)]
    pub fn check_output(&self, channels: usize, is_uint8: bool) -> Result<(), SettingError> {
        self.all_steps().try_for_each(|step| match step {
            Step::RandomErasing(erasing) => {
                erasing.check_output(channels, is_uint8).map_err(|it| it.in_step(step.name()))
            }
            _ => Ok(()),
        })
    }
}
