//! Argument types that accept what torchvision's transforms accept, and validation that several
//! steps share.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::check;
use crate::{MAX_SIDE, SettingError, Size};

/// A setting that is either one number or a short list, such as `size=224` or `size=(224, 320)`.
/// Create it with `into` from a number, a pair or an array.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Numbers<T>(pub Vec<T>);

impl<T> From<T> for Numbers<T> {
    fn from(number: T) -> Self {
        Self(vec![number])
    }
}

impl<T> From<(T, T)> for Numbers<T> {
    fn from((first, second): (T, T)) -> Self {
        Self(vec![first, second])
    }
}

impl<T, const N: usize> From<[T; N]> for Numbers<T> {
    fn from(numbers: [T; N]) -> Self {
        Self(numbers.into())
    }
}

impl<T: Display> Display for Numbers<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [number] = &self.0[..] {
            return number.fmt(f);
        }
        let numbers: Vec<_> = self.0.iter().take(8).map(T::to_string).collect();
        write!(f, "({}{})", numbers.join(", "), if self.0.len() > 8 { ", ..." } else { "" })
    }
}

impl<T: Serialize> Serialize for Numbers<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [number] => number.serialize(serializer),
            numbers => numbers.serialize(serializer),
        }
    }
}

/// This is written by hand because `#[serde(untagged)]` would replace a specific error, such as
/// "256 is not a u8", with a generic one.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Numbers<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(Vec<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = Numbers<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number or a list of numbers")
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Numbers<T>, E> {
                T::deserialize(number.into_deserializer()).map(Numbers::from)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Numbers<T>, E> {
                T::deserialize(number.into_deserializer()).map(Numbers::from)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Numbers<T>, E> {
                T::deserialize(number.into_deserializer()).map(Numbers::from)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(
                mut self,
                mut list: A,
            ) -> Result<Numbers<T>, A::Error> {
                while let Some(number) = list.next_element()? {
                    self.0.push(number);
                }
                Ok(Numbers(self.0))
            }
        }

        deserializer.deserialize_any(Visitor(Vec::new()))
    }
}

impl Numbers<usize> {
    /// Reads the numbers as (height, width), or as one number for both.
    ///
    /// # Errors
    /// If there are not one or two numbers. The error message names `setting`.
    pub fn to_size(&self, setting: &'static str) -> Result<Size, SettingError> {
        match self.0[..] {
            [side] => Ok(Size::square(side)),
            [height, width] => Ok(Size { height, width }),
            _ => Err(SettingError::out_of_range(setting, "one number or (height, width)", self)),
        }
    }
}

impl Numbers<f64> {
    /// Reads the numbers as a (low, high) range that must lie within `bounds`. If there is only one
    /// number, `spread` converts it to a range.
    pub(crate) fn to_range(
        &self,
        setting: &'static str,
        bounds: RangeInclusive<f64>,
        spread: impl FnOnce(f64) -> [f64; 2],
    ) -> Result<[f64; 2], SettingError> {
        let [low, high] = match self.0[..] {
            [number] => spread(number),
            [low, high] => [low, high],
            _ => return Err(SettingError::out_of_range(setting, "one number or two", self)),
        };
        let (least, most) = bounds.into_inner();
        let expected = format_args!("a range from low to high within ({least}, {most})");
        check(least <= low && low <= high && high <= most, setting, expected, self)?;
        Ok([low, high])
    }
}

impl Numbers<u8> {
    /// Reads the numbers as an RGB colour. One number means a shade of grey.
    pub(crate) fn to_fill(&self) -> Result<[u8; 3], SettingError> {
        match self.0[..] {
            [level] => Ok([level; 3]),
            [red, green, blue] => Ok([red, green, blue]),
            _ => {
                Err(SettingError::out_of_range("fill", "one grey value or three RGB values", self))
            }
        }
    }
}

pub(crate) fn check_within<T: PartialOrd + Display>(
    setting: &'static str,
    value: T,
    bounds: RangeInclusive<T>,
) -> Result<(), SettingError> {
    let expected = format_args!("from {} to {}", bounds.start(), bounds.end());
    check(bounds.contains(&value), setting, expected, value)
}

/// Checks that the setting `p` is a probability.
pub(crate) fn check_probability(p: f64) -> Result<(), SettingError> {
    check_within("p", p, 0.0..=1.0)
}

pub(crate) fn check_range(
    setting: &'static str,
    range: [f64; 2],
    bounds: RangeInclusive<f64>,
) -> Result<(), SettingError> {
    Numbers::<f64>::from(range).to_range(setting, bounds, |_| range).map(drop)
}

pub(crate) fn check_size(setting: &'static str, size: Size) -> Result<Size, SettingError> {
    let is_valid = !size.is_empty() && size.height.max(size.width) <= MAX_SIDE;
    check(is_valid, setting, format_args!("from 1 to {MAX_SIDE} on each side"), size)?;
    Ok(size)
}
