//! Converts between a `Transform` and the flat settings that Python, the command and JSON use.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use augment::text::Encoder;
use augment::{Numbers, Step};
use batch_structure::DType;
use half::f16;
use image_dataset::ImageReader;
use resample_ops::{Like, by_name};
use sampling::Size;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

use super::Definition;
use crate::{Fit, Normalize, PerChannel, SettingError, Transform};

/// The settings of a [`Transform`] as command-line flags, keyword arguments or JSON give them.
/// Enums are strings, and `None` means the default. Each field corresponds to the `Transform`
/// method or the [`Fit`] field of the same name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "`Transform` and `Fit` explain each")]
pub struct TransformSettings {
    #[serde(serialize_with = "write_size", deserialize_with = "read_size")]
    pub size: Option<Size>,
    pub steps: Option<Vec<Step>>,
    pub color: Option<String>,
    pub alpha: Option<String>,
    pub exif: Option<bool>,
    pub max_pixels: Option<usize>,
    pub fit: Option<String>,
    pub resize_to: Option<usize>,
    pub area: Option<[f64; 2]>,
    pub ratio: Option<[f64; 2]>,
    pub like: Option<String>,
    pub filter: Option<String>,
    pub rotate: Option<f64>,
    pub flip: Option<f64>,
    pub targets: Option<bool>,
    pub mask_fill: Option<i32>,
    pub dtype: Option<String>,
    #[serde(deserialize_with = "read_numbers")]
    pub mean: Option<Vec<f32>>,
    #[serde(deserialize_with = "read_numbers")]
    pub std: Option<Vec<f32>>,
    pub layout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<Encoder>,
}

/// A [`Transform`] whose pixel type was chosen at run time.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum AnyTransform {
    Float32(Transform<f32>),
    Float16(Transform<f16>),
    Uint8(Transform<u8>),
}

impl AnyTransform {
    /// See [`Transform::reader`].
    pub const fn reader(&self) -> ImageReader {
        self.definition().reader
    }

    pub(super) const fn definition(&self) -> &Definition {
        match self {
            Self::Float32(transform) => &transform.definition,
            Self::Float16(transform) => &transform.definition,
            Self::Uint8(transform) => &transform.definition,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DTypeName {
    #[default]
    Float32,
    Float16,
    Uint8,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FitName {
    #[default]
    CenterCrop,
    RandomCrop,
    PadWidth,
    Stretch,
}

impl TransformSettings {
    /// Validates the settings and builds the transform.
    ///
    /// # Errors
    /// If a name is unknown, a value is out of range, or a setting would have no effect.
    pub fn build(&self) -> Result<AnyTransform, SettingError> {
        let definition = self.definition()?;
        Ok(match definition.dtype {
            DType::U8 => AnyTransform::Uint8(Transform::of(definition)),
            DType::F16 => AnyTransform::Float16(Transform::of(definition)),
            _ => AnyTransform::Float32(Transform::of(definition)),
        })
    }

    /// The inverse of [`definition`](Self::definition).
    pub(super) fn of(definition: &Definition) -> serde_json::Result<Self> {
        let Definition { shorthand, steps, normalize, .. } = definition;
        // The reader serialises to the same field names as this struct has.
        let mut settings = Self::deserialize(json!(definition.reader))?;
        settings.size = definition.size;
        settings.steps.clone_from(steps);
        settings.encoder.clone_from(&definition.encoder);
        if steps.is_none() {
            let pair = |range: &RangeInclusive<f64>| Some([*range.start(), *range.end()]);
            let fit = match &shorthand.fit {
                Fit::CenterCrop { resize_to } => {
                    settings.resize_to = *resize_to;
                    json!(FitName::CenterCrop)
                }
                Fit::RandomCrop { area, ratio } => {
                    (settings.area, settings.ratio) = (pair(area), pair(ratio));
                    json!(FitName::RandomCrop)
                }
                plain => json!(plain),
            };
            settings.fit = serde_json::from_value(fit)?;
            settings.rotate = Some(shorthand.rotate);
            settings.flip = Some(shorthand.flip);
        }
        let like: BTreeMap<_, _> = serde_json::from_value(json!(definition.like))?;
        (settings.like, settings.filter) = like.into_iter().next().unzip();
        settings.targets = Some(definition.targets);
        settings.mask_fill = Some(definition.mask_fill);
        settings.dtype = Some(definition.dtype.to_string());
        settings.mean = normalize.map(|it| it.mean.to_vec());
        settings.std = normalize.map(|it| it.std.to_vec());
        settings.layout = serde_json::from_value(json!(definition.layout))?;
        Ok(settings)
    }

    pub(super) fn definition(&self) -> Result<Definition, SettingError> {
        let dtype = match by_name("dtype", self.dtype.as_deref())? {
            DTypeName::Float32 => DType::F32,
            DTypeName::Float16 => DType::F16,
            DTypeName::Uint8 => DType::U8,
        };
        self.check_steps_alone()?;
        let like = Like::from_names(self.like.as_deref(), self.filter.as_deref())?;
        let mut transform = set(Transform::default(), self.size, Transform::size);
        transform = set(transform, self.steps.clone(), Transform::steps);
        transform = transform.fit(self.fit()?).like(like);
        transform = transform.color(by_name("color", self.color.as_deref())?);
        transform = transform.alpha(by_name("alpha", self.alpha.as_deref())?);
        transform = set(transform, self.exif, Transform::exif);
        transform = set(transform, self.max_pixels, Transform::max_pixels);
        transform = set(transform, self.rotate, Transform::rotate);
        transform = set(transform, self.flip, Transform::flip);
        transform = set(transform, self.targets, Transform::targets);
        transform = set(transform, self.mask_fill, Transform::mask_fill);
        transform = set(transform, self.normalize()?, Transform::normalize);
        transform = set(transform, self.encoder.clone(), Transform::encoder);
        let layout = self.layout.as_deref().map(|name| by_name("layout", Some(name)));
        transform = set(transform, layout.transpose()?, Transform::layout);
        let definition = Definition { dtype, ..transform.definition };
        definition.check().map(|_| definition)
    }

    /// Checks that `steps` is not combined with any of the shorthand settings.
    fn check_steps_alone(&self) -> Result<(), SettingError> {
        let shorthand = [
            ("fit", self.fit.is_some()),
            ("resize_to", self.resize_to.is_some()),
            ("area", self.area.is_some()),
            ("ratio", self.ratio.is_some()),
            ("rotate", self.rotate.is_some()),
            ("flip", self.flip.is_some()),
        ];
        match shorthand.into_iter().find(|&(_, is_set)| is_set && self.steps.is_some()) {
            Some((setting, _)) => Err(SettingError::BesideSteps { setting }),
            None => Ok(()),
        }
    }

    fn fit(&self) -> Result<Fit, SettingError> {
        let name: FitName = by_name("fit", self.fit.as_deref())?;
        for (setting, is_set, owner, needs) in [
            ("resize_to", self.resize_to.is_some(), FitName::CenterCrop, "the fit center_crop"),
            ("area", self.area.is_some(), FitName::RandomCrop, "the fit random_crop"),
            ("ratio", self.ratio.is_some(), FitName::RandomCrop, "the fit random_crop"),
        ] {
            if is_set && name != owner {
                return Err(SettingError::Unused { setting, needs });
            }
        }
        Ok(match name {
            FitName::CenterCrop => Fit::CenterCrop { resize_to: self.resize_to },
            FitName::RandomCrop => Fit::RandomCrop {
                area: self.area.map_or(Fit::AREA, |[low, high]| low..=high),
                ratio: self.ratio.map_or(Fit::RATIO, |[low, high]| low..=high),
            },
            FitName::PadWidth => Fit::PadWidth,
            FitName::Stretch => Fit::Stretch,
        })
    }

    fn normalize(&self) -> Result<Option<Normalize>, SettingError> {
        let per_channel = |setting, values: Option<&[f32]>, default| match values {
            None => Ok(default),
            Some(&[all]) => Ok(PerChannel::All(all)),
            Some(&[first, second, third]) => Ok(PerChannel::Each([first, second, third])),
            Some(values) => Err(SettingError::OutOfRange {
                setting,
                expected: "one number or three".to_owned(),
                found: format!("{values:?}"),
            }),
        };
        let default = Normalize::default();
        let normalize = Normalize {
            mean: per_channel("mean", self.mean.as_deref(), default.mean)?,
            std: per_channel("std", self.std.as_deref(), default.std)?,
        };
        Ok((normalize != default).then_some(normalize))
    }
}

/// Calls a builder's `setter` if there is a `value`.
fn set<B, V>(builder: B, value: Option<V>, setter: impl FnOnce(B, V) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

#[expect(clippy::ref_option, reason = "serde passes a reference")]
fn write_size<S: Serializer>(size: &Option<Size>, serializer: S) -> Result<S::Ok, S::Error> {
    size.map(|size| [size.height, size.width]).serialize(serializer)
}

fn read_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Size>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a whole number or [height, width]")]
    enum Given {
        Side(usize),
        Sides(Size),
    }
    Ok(Option::deserialize(deserializer)?.map(|given| match given {
        Given::Side(side) => Size::square(side),
        Given::Sides(size) => size,
    }))
}

fn read_numbers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<f32>>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(|Numbers(numbers)| numbers))
}
