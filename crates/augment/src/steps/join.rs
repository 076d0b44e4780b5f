//! The step that concatenates images of words, and their labels.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use crate::arguments::{check_probability, check_size, check_within};
use crate::random::Distributions;
use crate::text::TextError;
use crate::{Annotations, Error, Numbers, Operation, SettingError, Size};

/// The largest number of partners that one sample may be joined to.
pub const MAX_PARTNERS: usize = 64;

/// Appends other samples' images on the right, and their texts to the label, as PaddleOCR's
/// `RecConAug` does.
///
/// Partners are drawn with replacement from the whole batch. Joining stops at the first that would
/// make the text too long or the image too wide.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JoinWords {
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
    /// The largest number of samples to append. By default 2.
    pub partners: usize,
    /// (height, width). Joined images are resized to this height, and their total width never
    /// exceeds this width. By default (48, 320).
    pub size: Numbers<usize>,
    /// The largest number of characters of a joined text. By default 25.
    pub max_length: usize,
}

impl Default for JoinWords {
    fn default() -> Self {
        Self { p: 0.5, partners: 2, size: (48, 320).into(), max_length: 25 }
    }
}

impl Behavior for JoinWords {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_probability(self.p)?;
        check_within("partners", self.partners, 0..=MAX_PARTNERS)?;
        check_size("size", self.size.to_size("size")?).map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        context.canvas.check_no_targets("JoinWords")?;
        let mut text = text_of(&context.canvas.annotations)?.to_owned();
        let (bounds, partners) = (self.size.to_size("size")?, context.sample.partners);
        if !context.generator.chance(self.p) || partners.is_empty() {
            return Ok(());
        }
        let width_at =
            |ratio: f64| ((ratio * bounds.height as f64).round_ties_even() as usize).max(1);
        for _ in 0..self.partners {
            let row = context.generator.up_to(partners.len() - 1);
            let (image, more_text) = (&partners[row].pixels, text_of(&partners[row].annotations)?);
            let own_ratio = ratio(context.canvas.size());
            let partner_ratio = ratio(Size { height: image.dim().0, width: image.dim().1 });
            let length = text.chars().count() + more_text.chars().count();
            if length > self.max_length || own_ratio + partner_ratio > ratio(bounds) {
                break;
            }
            context.resize(Size { width: width_at(own_ratio), ..bounds }, None)?;
            let width = width_at(partner_ratio);
            context.canvas.append(image, width, context.sample.like)?;
            context.canvas.apply(Operation::Join { partner: row, width })?;
            text.push_str(more_text);
        }
        context.canvas.annotations.text = Some(text);
        Ok(())
    }

    fn output_size(&self, _: Option<Size>, _: Option<Size>) -> Result<Option<Size>, SettingError> {
        Ok(None)
    }

    fn needs_partners(&self) -> bool {
        true
    }
}

fn text_of(annotations: &Annotations) -> Result<&str, TextError> {
    annotations.text.as_deref().ok_or(TextError::NoText)
}

fn ratio(size: Size) -> f64 {
    size.width as f64 / size.height as f64
}
