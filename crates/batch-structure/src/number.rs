//! Numbers of any type, and their checked conversion to an array's element type.

use std::fmt;

use half::{bf16, f16};
use num_complex::{Complex, Complex64};

/// A number that will become an array element: one from a sample, or a value to pad with.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum Number {
    Bool(bool),
    Int(i64),
    Uint(u64),
    /// An integer that needs more than 64 bits, and so does not fit in any array.
    Huge,
    Float(f64),
    Complex(Complex64),
}

impl Number {
    #[inline]
    fn to_integer(self) -> Option<i128> {
        match self {
            Self::Bool(number) => Some(number.into()),
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Float(number) if number.fract() == 0.0 => Some(number as i128),
            Self::Huge | Self::Float(_) | Self::Complex(_) => None,
        }
    }

    /// Converts to a floating-point type with `round`. A float may lose precision but must not
    /// overflow to infinity. An integer must be represented exactly.
    #[inline]
    fn rounded<T: Copy + Into<f64>>(self, round: impl Fn(f64) -> T) -> Option<T> {
        if let Self::Float(number) = self {
            return Some(round(number)).filter(|&it| it.into().is_finite() == number.is_finite());
        }
        let integer = self.to_integer()?;
        Some(round(integer as f64)).filter(|&it| it.into() as i128 == integer)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(number) => number.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Uint(number) => number.fmt(f),
            Self::Huge => f.write_str("an integer of more than 64 bits"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Complex(number) => number.fmt(f),
        }
    }
}

macro_rules! from_plain {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Number {
            fn from(number: $type) -> Self {
                Self::$variant(number.into())
            }
        }
    )*};
}

from_plain! {
    bool => Bool, u8 => Int, i32 => Int, u32 => Int, i64 => Int, u64 => Uint,
    f32 => Float, f64 => Float, Complex64 => Complex
}

impl From<i128> for Number {
    fn from(number: i128) -> Self {
        let narrow = number.try_into().map(Self::Int);
        narrow.or_else(|_| number.try_into().map(Self::Uint)).unwrap_or(Self::Huge)
    }
}

/// An element type that a [`Number`] can be converted to.
pub(crate) trait FromNumber: Sized {
    /// Converts `number`, or returns `None` if this type cannot hold it.
    fn from_number(number: Number) -> Option<Self>;
}

macro_rules! from_number {
    ($($($type:ty),+: |$number:ident| $convert:expr;)*) => {$($(
        impl FromNumber for $type {
            #[inline]
            fn from_number($number: Number) -> Option<Self> {
                $convert
            }
        }
    )+)*};
}

from_number! {
    bool: |number| u8::from_number(number)?.try_into().ok();
    u8, i8, u16, i16, u32, i32, u64, i64: |number| number.to_integer()?.try_into().ok();
    f16, bf16: |number| number.rounded(Self::from_f64);
    f32: |number| number.rounded(|wide| wide as Self);
    f64: |number| number.rounded(|wide| wide);
}

impl<T: FromNumber + Default> FromNumber for Complex<T> {
    fn from_number(number: Number) -> Option<Self> {
        Some(match number {
            Number::Complex(Complex { re, im }) => {
                Self::new(T::from_number(re.into())?, T::from_number(im.into())?)
            }
            real => Self::new(T::from_number(real)?, T::default()),
        })
    }
}
