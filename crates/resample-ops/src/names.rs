//! Parses enum settings from their names, for command-line flags and Python keyword arguments.
//!
//! Serde's derive already knows each enum's names, so parsing goes through it.

use std::fmt::Display;

use serde::de::{self, DeserializeOwned, IntoDeserializer};

/// The error for a string that names none of a setting's values. It lists the valid names.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{setting} must be one of {expected:?}, not {found:?}")]
pub struct UnknownName {
    setting: &'static str,
    expected: &'static [&'static str],
    found: String,
}

// Serde supplies the list of valid names here, and `by_name` fills in the other fields.
impl de::Error for UnknownName {
    fn custom<T: Display>(_: T) -> Self {
        Self::unknown_variant("", &[])
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self { setting: "", expected, found: String::new() }
    }
}

/// Returns the enum variant whose serde name is `name`, or the default variant for `None`.
///
/// This is public only so that dataprep's other crates can word their errors the same way.
///
/// # Errors
/// If no variant has that name. The message names `setting`, and lists the valid names.
#[doc(hidden)]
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
