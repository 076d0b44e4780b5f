//! Choices by name, for flags and keyword arguments.

use std::fmt::Display;

use serde::de::{self, DeserializeOwned, IntoDeserializer};

/// A name that a setting does not have.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{setting} must be one of {expected:?}, not {found:?}")]
pub struct UnknownName {
    setting: &'static str,
    expected: &'static [&'static str],
    found: String,
}

impl de::Error for UnknownName {
    fn custom<T: Display>(_: T) -> Self {
        Self::unknown_variant("", &[])
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self { setting: "", expected, found: String::new() }
    }
}

/// The variant of an enum that serde calls `name`, or without a name its default.
///
/// ```
/// use resample_ops::{Padding, by_name};
///
/// assert_eq!(by_name("padding", Some("border")), Ok(Padding::Border));
/// ```
///
/// # Errors
/// If there is none. The message calls the choice `setting`, and lists the names.
pub fn by_name<T: DeserializeOwned + Default>(
    setting: &'static str,
    name: Option<&str>,
) -> Result<T, UnknownName> {
    let Some(name) = name else { return Ok(T::default()) };
    T::deserialize(name.into_deserializer()).map_err(|error| UnknownName {
        setting,
        found: name.to_owned(),
        ..error
    })
}

/// Implements `FromStr` for enums that each serve one setting, and `TryFrom<&[u8]>`, because ONNX
/// stores string attributes as bytes.
macro_rules! parse_by_name {
    ($($type:ty: $setting:literal),* $(,)?) => {$(
        impl std::str::FromStr for $type {
            type Err = crate::UnknownName;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                crate::by_name($setting, Some(name))
            }
        }

        impl TryFrom<&[u8]> for $type {
            type Error = crate::UnknownName;

            fn try_from(name: &[u8]) -> Result<Self, Self::Error> {
                String::from_utf8_lossy(name).parse()
            }
        }
    )*};
}
pub(crate) use parse_by_name;
