//! The types that arrays may hold.
//!
//! Only a thin wrapper of each operation is generic over the element type. Behind it, arrays are
//! bytes with a run-time [`Type`], so the kernels are compiled once, in this crate.

mod halves;
mod number;
mod real;

use half::{bf16, f16};
use num_complex::Complex;

pub(crate) use number::{Number, TRUNCATING_BIAS};
pub(crate) use real::{Bits, Lanes, Real};
pub(crate) use sealed::{Scalar, Stored, Type};

use crate::{Error, Place, memory};

/// A type that can be resampled: an integer of up to 64 bits, a [`Float`], a complex number, or
/// with nearest modes `bool`. For any other type, see [`select`](crate::select()).
///
/// Sums are taken in `f32`, or in `f64` for `f64` and for integers of 32 bits or more. Integer
/// results are rounded half to even and saturate, and a NaN becomes 0.
pub trait Element: sealed::Stored {}

/// A float type that a sampling grid can hold: `f32`, `f64`, [`f16`](struct@f16) or [`bf16`].
pub trait Float: Element + Into<f64> {}

mod sealed {
    use crate::Error;

    /// The numeric type of an element, or of each part of a complex element.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub enum Scalar {
        U8,
        I8,
        U16,
        I16,
        U32,
        I32,
        U64,
        I64,
        F16,
        Bf16,
        F32,
        F64,
    }

    /// A run-time description of an element type.
    #[derive(Debug, Clone, Copy)]
    pub struct Type {
        pub name: &'static str,
        pub scalar: Scalar,
        /// The number of scalars in an element: 2 for complex numbers, otherwise 1.
        pub parts: usize,
        /// Whether elements can be interpolated. If not, only nearest modes are allowed.
        pub blends: bool,
    }

    pub trait Stored: bytemuck::NoUninit + bytemuck::Zeroable + Send + Sync {
        const TYPE: Type;

        fn nearest_to(value: f64) -> Self;

        /// Calls `write` to overwrite all of `elements` through a byte slice.
        fn overwrite(
            elements: &mut [Self],
            write: impl FnOnce(&mut [u8]) -> Result<(), Error>,
        ) -> Result<(), Error>;
    }
}

/// Evaluates `$body` with `$name` as the [`Number`] type that a [`Scalar`] stands for. With the
/// `float` prefix, only [`Float`] types are compiled, and any other scalar panics.
macro_rules! with_number {
    (float $scalar:expr, $name:ident => $body:expr) => {
        with_number!($scalar, $name => $body; F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64)
    };
    ($scalar:expr, $name:ident => $body:expr) => {
        with_number!($scalar, $name => $body;
            U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
            F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64)
    };
    ($scalar:expr, $name:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $scalar {
            $($crate::element::Scalar::$variant => {
                type $name = $type;
                $body
            })*
            #[allow(unreachable_patterns, reason = "only the floats leave some out")]
            other => unreachable!("{other:?} is no float"),
        }
    };
}
pub(crate) use with_number;

impl Scalar {
    pub(crate) fn size(self) -> usize {
        with_number!(self, T => size_of::<T>())
    }

    /// Returns the size of the float type in which this scalar is summed.
    pub(crate) fn real_size(self) -> usize {
        with_number!(self, T => size_of::<<T as Number>::Real>())
    }
}

impl Type {
    pub(crate) fn size(self) -> usize {
        self.scalar.size() * self.parts
    }

    pub(crate) fn check_blends(self) -> Result<(), Error> {
        if self.blends { Ok(()) } else { Err(Error::NearestOnly { element: self.name }) }
    }
}

macro_rules! elements {
    ($($type:ty: $parts:literal * $scalar:ident, $blends:literal, $make:expr;)*) => {$(
        impl Element for $type {}

        impl sealed::Stored for $type {
            const TYPE: Type = Type {
                name: stringify!($type),
                scalar: Scalar::$scalar,
                parts: $parts,
                blends: $blends,
            };

            fn nearest_to(value: f64) -> Self {
                $make(value)
            }

            fn overwrite(
                elements: &mut [Self],
                write: impl FnOnce(&mut [u8]) -> Result<(), Error>,
            ) -> Result<(), Error> {
                write(bytemuck::cast_slice_mut(elements))
            }
        }
    )*};
}

elements! {
    u8: 1 * U8, true, rounded;
    i8: 1 * I8, true, rounded;
    u16: 1 * U16, true, rounded;
    i16: 1 * I16, true, rounded;
    u32: 1 * U32, true, rounded;
    i32: 1 * I32, true, rounded;
    u64: 1 * U64, true, rounded;
    i64: 1 * I64, true, rounded;
    f16: 1 * F16, true, rounded;
    bf16: 1 * Bf16, true, rounded;
    f32: 1 * F32, true, rounded;
    f64: 1 * F64, true, rounded;
    Complex<f32>: 2 * F32, true, real_part;
    Complex<f64>: 2 * F64, true, real_part;
    Place: 1 * U64, false, |_| Place::NONE;
}

fn rounded<T: Number>(value: f64) -> T {
    T::from_real(T::Real::from_f64(value))
}

fn real_part<T: Real>(value: f64) -> Complex<T> {
    Complex::new(T::from_f64(value), T::default())
}

impl Float for f16 {}
impl Float for bf16 {}
impl Float for f32 {}
impl Float for f64 {}

impl Element for bool {}

impl sealed::Stored for bool {
    const TYPE: Type = Type { name: "bool", scalar: Scalar::U8, parts: 1, blends: false };

    fn nearest_to(value: f64) -> Self {
        value.abs() > 0.0
    }

    /// Only 0 and 1 are valid `bool`s, so `write` fills a temporary buffer that is then converted.
    fn overwrite(
        elements: &mut [Self],
        write: impl FnOnce(&mut [u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut bytes = memory::zeroed(&[elements.len()])?;
        write(&mut bytes)?;
        elements.iter_mut().zip(bytes).for_each(|(element, byte)| *element = byte != 0);
        Ok(())
    }
}
