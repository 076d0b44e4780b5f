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

use crate::step::{self, Context, SampleContext};
use crate::steps::{check_wanted, scaled};
use crate::{Canvas, ChannelOrder, Error, Generator, Margins, Motion, PaddingMode};
use crate::{Partner, Scratch, SettingError, Size, Step};

/// A checked list of steps.
///
/// Each step draws from its own stream, keyed by the sample's generator, the step's name, and how
/// many steps of that name come before it. So adding a step changes the choices of none that has
/// another name.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Compose {
    steps: Vec<Step>,
    /// The key of each step's stream, depth first.
    keys: Vec<u64>,
    /// The number of the step that takes other samples, if one does.
    partner_step: Option<usize>,
    size: Option<Size>,
    like: Like,
}

impl Compose {
    /// Checks `steps`. Their resizes will give Pillow's pixels.
    ///
    /// # Errors
    /// If a setting is out of range, a step follows erasing, or a limit is passed.
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Result<Self, SettingError> {
        Self::like(steps, Like::default())
    }

    /// As [`new`](Self::new), but resizes give the pixels of the library that `like` names, and use
    /// its filter unless they have their own.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the library lacks a step's filter.
    pub fn like(steps: impl IntoIterator<Item = Step>, like: Like) -> Result<Self, SettingError> {
        let steps: Vec<_> = steps.into_iter().take(step::MAX_STEPS + 1).collect();
        let mut counts = HashMap::<_, u64>::new();
        let mut keys = Vec::new();
        let partner_step = steps.iter().position(|step| step.behavior().needs_partners());
        for step in step::flatten(&steps)? {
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
        step::must_be_last(&steps)?;
        Ok(Self { steps, keys, partner_step, size: None, like })
    }

    /// Sets the size that steps take if they have none of their own.
    pub fn size(self, size: impl Into<Size>) -> Self {
        Self { size: Some(size.into()), ..self }
    }

    /// Every step, with the nested ones, depth first.
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        step::flatten(&self.steps).into_iter().flatten()
    }

    /// Augments an RGB or grey `image` of (height, width, channels), with any strides.
    ///
    /// # Errors
    /// If the image has another shape, a step lacks a size or cannot take this image, or erasing
    /// has a value that is no level.
    pub fn apply(&self, image: &ArrayRef3<u8>, generator: Generator) -> Result<Array3<u8>, Error> {
        let order = (image.dim().2 != 1).then_some(ChannelOrder::Rgb);
        let mut scratch = Scratch::default();
        let mut canvas = Canvas::new(image.view(), order, &mut scratch)?;
        self.check_output(canvas.channels(), true)?;
        self.run(&mut canvas, None, generator)?;
        let mut pixels = canvas.to_array()?;
        let augmented = canvas.finish()?;
        let right = augmented.size().width - pixels.dim().1;
        if right > 0 {
            let margins = Margins { right, ..Margins::default() };
            let mut scratch = Scratch::default();
            let mut padded = Canvas::new(pixels.view(), order, &mut scratch)?;
            padded.apply(Motion::Pad { margins, mode: PaddingMode::Constant, fill: [0; 3] })?;
            pixels = padded.to_array()?;
        }
        if let Some(erasure) = augmented.erasure() {
            erasure.apply(pixels.view_mut(), |value| value as u8);
        }
        Ok(pixels)
    }

    /// Runs the steps on `canvas`, for a caller that keeps its memory and stores the result itself.
    /// `size` overrides [the one that was set](Self::size).
    ///
    /// # Errors
    /// If a step lacks a size, cannot take this image, or needs partners.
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

    /// Whether a step takes other samples of the batch. The steps then run in two phases:
    /// [before it](Self::run_before_partners) on each sample, and then
    /// [from it on](Self::run_with_partners).
    pub const fn needs_partners(&self) -> bool {
        self.partner_step.is_some()
    }

    /// Runs the steps before any that needs partners.
    ///
    /// # Errors
    /// If a step lacks a size or cannot take this image.
    pub fn run_before_partners(
        &self,
        canvas: &mut Canvas<'_>,
        size: Option<Size>,
        generator: Generator,
    ) -> Result<(), Error> {
        let end = self.partner_step.unwrap_or(self.steps.len());
        self.run_range(0..end, canvas, &[], size, generator)
    }

    /// Runs the other steps on a [resumed](Canvas::resume) canvas, with the same `generator`.
    /// `partners` are all the good samples of the batch, in order.
    ///
    /// # Errors
    /// If a step lacks a size or cannot take this image.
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
        let wanted = size.or(self.size);
        if let Some(wanted) = wanted {
            check_wanted(wanted)?;
            canvas.allow(wanted);
        }
        let (root, shared) = (generator.clone(), generator.clone());
        let sample = &mut SampleContext { root, shared, wanted, like: self.like, partners };
        Context { canvas, generator, sample, keys: &self.keys }
            .run_steps(&self.steps, |number| range.contains(&number))
    }

    /// Checks that the steps can take [the size that was set](Self::size).
    ///
    /// # Errors
    /// If it is empty or too large, or a step cannot reach it.
    pub fn check_size(&self) -> Result<(), SettingError> {
        self.size.map(check_wanted).transpose()?;
        step::output_size(&self.steps, None, self.size).map(drop)
    }

    /// The size that the steps give to every image when `wanted` is asked for. That is `wanted`
    /// itself, or the share of it that a step is set to give.
    ///
    /// # Errors
    /// If they give another size, or one that depends on the image or on chance.
    pub fn output_size(&self, wanted: Option<Size>) -> Result<Size, SettingError> {
        let wanted = wanted.or(self.size);
        wanted.map(check_wanted).transpose()?;
        let (mut size, mut last_change) = (None, None);
        for step in &self.steps {
            let next = step::output_size(slice::from_ref(step), size, wanted)?;
            if next != size {
                (size, last_change) = (next, Some(step.name()));
            }
        }
        let (Some(found), Some(step)) = (size, last_change) else {
            return Err(SettingError::UnknownSize {
                steps: self.steps.iter().map(Step::name).collect(),
            });
        };
        let Some(wanted) = wanted.filter(|&wanted| wanted != found) else { return Ok(found) };
        let mut shares = self.all_steps().filter_map(|step| step.behavior().share());
        if shares.any(|share| scaled(wanted, share) == found) {
            return Ok(found);
        }
        Err(SettingError::OtherSize { wanted, found, step })
    }

    /// Checks that any erasing suits a result of so many `channels`, which may keep its 8-bit
    /// levels.
    ///
    /// # Errors
    /// If it has three values for one channel, or noise or a fraction for levels.
    pub fn check_output(&self, channels: usize, keeps_levels: bool) -> Result<(), SettingError> {
        self.all_steps().try_for_each(|step| match step {
            Step::RandomErasing(erasing) => {
                erasing.check_output(channels, keeps_levels).map_err(|it| it.in_step(step.name()))
            }
            _ => Ok(()),
        })
    }
}
