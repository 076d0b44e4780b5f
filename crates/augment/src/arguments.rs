//! The forms that torchvision's arguments take, and the checks that steps share.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::check;
use crate::{SettingError, Size};

/// The longest side and the widest padding that a step may be given.
pub const MAX_SIDE: usize = 1 << 14;

/// One number or a few, where torchvision takes either. Make it with `into` from a number, a pair
/// or an array.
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

/// Unlike an untagged enum, this keeps the error of the number that is at fault.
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
    /// If there are not one or two. The message calls them `setting`.
    pub fn to_size(&self, setting: &'static str) -> Result<Size, SettingError> {
        match self.0[..] {
            [side] => Ok(Size::square(side)),
            [height, width] => Ok(Size { height, width }),
            _ => Err(SettingError::out_of_range(setting, "one number or (height, width)", self)),
        }
    }
}

impl Numbers<f64> {
    /// Reads the numbers as (low, high) within `bounds`. `spread` turns a single one into both.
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
    /// Reads the numbers as a colour: a grey level, or red, green and blue.
    pub(crate) fn to_fill(&self) -> Result<[u8; 3], SettingError> {
        match self.0[..] {
            [level] => Ok([level; 3]),
            [red, green, blue] => Ok([red, green, blue]),
            _ => Err(SettingError::out_of_range("fill", "one level or three", self)),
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

/// Checks the chance that a step is applied.
pub(crate) fn check_chance(p: f64) -> Result<(), SettingError> {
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
    let holds = !size.is_empty() && size.height.max(size.width) <= MAX_SIDE;
    check(holds, setting, format_args!("from 1 to {MAX_SIDE} on each side"), size)?;
    Ok(size)
}
