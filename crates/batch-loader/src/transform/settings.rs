use half::f16;
use image_dataset::ImageReader;
use resample_ops::{Like, by_name};
use sampling::Size;
use serde::Deserialize;

use crate::{Fit, Normalize, PerChannel, Pixel, SettingError, Transform};

/// A [`Transform`] as flags, keyword arguments or a configuration file give it: flat, with names
/// for choices, and `None` for a default. Each field is the method or the [`Fit`] field of its
/// name.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "`Transform` and `Fit` explain each")]
pub struct TransformSettings {
    pub size: Option<Size>,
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
    pub dtype: Option<String>,
    pub mean: Option<Vec<f32>>,
    pub std: Option<Vec<f32>>,
    pub layout: Option<String>,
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
        match self {
            Self::Float32(transform) => transform.reader(),
            Self::Float16(transform) => transform.reader(),
            Self::Uint8(transform) => transform.reader(),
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

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FitName {
    #[default]
    CenterCrop,
    RandomCrop,
    PadWidth,
    Stretch,
}

impl TransformSettings {
    /// Checks the settings, and makes the transform.
    ///
    /// # Errors
    /// If a name is unknown, a value is out of range, or a setting would have no effect.
    pub fn build(&self) -> Result<AnyTransform, SettingError> {
        Ok(match by_name("dtype", self.dtype.as_deref())? {
            DTypeName::Float32 => AnyTransform::Float32(self.build_as()?),
            DTypeName::Float16 => AnyTransform::Float16(self.build_as()?),
            DTypeName::Uint8 => AnyTransform::Uint8(self.build_as()?),
        })
    }

    fn build_as<T: Pixel>(&self) -> Result<Transform<T>, SettingError> {
        let like = Like::from_names(self.like.as_deref(), self.filter.as_deref())?;
        let mut transform = self.size.map_or_else(Transform::default, Transform::new).dtype::<T>();
        transform = transform.fit(self.fit()?).like(like);
        transform = transform.color(by_name("color", self.color.as_deref())?);
        transform = transform.alpha(by_name("alpha", self.alpha.as_deref())?);
        transform = set(transform, self.exif, Transform::exif);
        transform = set(transform, self.max_pixels, Transform::max_pixels);
        transform = set(transform, self.rotate, Transform::rotate);
        transform = set(transform, self.flip, Transform::flip);
        transform = set(transform, self.normalize()?, Transform::normalize);
        let layout = self.layout.as_deref().map(|name| by_name("layout", Some(name)));
        transform = set(transform, layout.transpose()?, Transform::layout);
        transform.check()?;
        Ok(transform)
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

fn set<B, V>(builder: B, value: Option<V>, setter: impl FnOnce(B, V) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}
