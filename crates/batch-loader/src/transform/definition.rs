//! The settings inside a `Transform`, and their validation.

use augment::steps::{Lambda, Shorthand};
use augment::text::Encoder;
use augment::{Compose, Mask, Step};
use batch_structure::DType;
use image_dataset::ImageReader;
use resample_ops::{ImageResize, Layout, Like};
use sampling::Size;
use serde::Serialize;

use crate::images::Output;
use crate::{Normalize, SettingError};

/// All the settings of a transform, with the pixel type as a run-time value.
///
/// Its serialised form is stored in an export's `dataprep.json` and compared on every rerun. A new
/// setting must therefore be skipped when it has its default value, or existing folders would be
/// rejected.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Definition {
    pub(crate) size: Option<Size>,
    #[serde(flatten)]
    pub(crate) reader: ImageReader,
    #[serde(flatten)]
    pub(crate) shorthand: Shorthand,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) steps: Option<Vec<Step>>,
    pub(crate) like: Like,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) edit: Option<Lambda>,
    #[serde(skip_serializing_if = "Clone::clone")]
    pub(crate) targets: bool,
    #[serde(skip_serializing_if = "is_default_fill")]
    pub(crate) mask_fill: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) encoder: Option<Encoder>,
    pub(crate) normalize: Option<Normalize>,
    pub(crate) layout: Layout,
    #[serde(skip)]
    pub(crate) dtype: DType,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
const fn is_default_fill(fill: &i32) -> bool {
    *fill == Mask::FILL
}

impl Default for Definition {
    fn default() -> Self {
        Self {
            size: None,
            reader: ImageReader::default().keep_gray(true),
            shorthand: Shorthand::default(),
            steps: None,
            like: Like::default(),
            edit: None,
            targets: true,
            mask_fill: Mask::FILL,
            encoder: None,
            normalize: None,
            layout: Layout::Chw,
            dtype: DType::F32,
        }
    }
}

impl Definition {
    /// The settings that decide how the result is stored.
    pub(crate) fn output(&self) -> Output {
        Output {
            dtype: self.dtype,
            color: self.reader.output_color(),
            normalize: self.normalize.unwrap_or_default(),
            layout: self.layout,
        }
    }

    /// Validates the settings and returns the steps that they describe. A missing size is allowed,
    /// since a multi-scale sampler may supply it.
    pub(crate) fn check(&self) -> Result<Compose, SettingError> {
        // Planning a trivial resize reports an invalid `DATAPREP_SIMD` variable now, rather than as
        // an error of the first sample.
        ImageResize::to(Size::square(1)).like(self.like).plan::<u8>((1, 1))?;
        let mut steps = match &self.steps {
            None => vec![self.shorthand.clone().into()],
            Some(steps) if self.shorthand == Shorthand::default() => steps.clone(),
            Some(_) => return Err(SettingError::BesideSteps { setting: "fit, rotate or flip" }),
        };
        self.limit_joining(&mut steps);
        let edit = self.edit.clone().map(Step::from);
        let mut compose = Compose::like(steps.into_iter().chain(edit), self.like)?;
        if let Some(size) = self.size {
            compose = compose.size(size);
            compose.check_size()?;
        }
        let Output { dtype, color, .. } = self.output();
        compose.check_output(color.channels(), dtype == DType::U8)?;
        self.normalize.map(|normalize| normalize.check(dtype, color)).transpose()?;
        Ok(compose)
    }
}
