//! Conversions between stored numbers and the floats that they are summed in. They avoid branches
//! and saturating casts, so that loops over them auto-vectorise.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::{Bits, Lanes, Real};

/// Adding this before [`Number::from_real`] makes it truncate a byte instead of rounding it. It is a
/// little short of a half, so that the rounding error of `f32` weights cannot darken a flat area.
pub(crate) const TRUNCATING_BIAS: f32 = 1.0 / 1024.0 - 0.5;

pub(crate) trait Number: bytemuck::Pod + Send + Sync {
    type Real: Real;

    const ALWAYS_FINITE: bool = false;

    fn to_real(self) -> Self::Real;

    fn from_real(real: Self::Real) -> Self;

    /// Converts to floats the number that is stored `shift` bits up in each lane of `bits`.
    fn unpack<S: Simd>(bits: Bits<Self::Real, S>, shift: u32) -> Lanes<Self::Real, S>;
}

macro_rules! reals {
    ($($type:ty),*) => {$(
        impl Number for $type {
            type Real = Self;

            #[inline(always)]
            fn to_real(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_real(real: Self) -> Self {
                real
            }

            #[inline(always)]
            fn unpack<S: Simd>(bits: Bits<Self, S>, _: u32) -> Lanes<Self, S> {
                SimdFloat::from_bits(bits)
            }
        }
    )*};
}

reals!(f32, f64);

macro_rules! integers {
    ($($type:ty: $real:ty, $lane:ty;)*) => {$(
        impl Number for $type {
            type Real = $real;

            const ALWAYS_FINITE: bool = true;

            #[inline(always)]
            #[allow(clippy::cast_lossless, reason = "it is not for every type")]
            fn to_real(self) -> $real {
                self as $real
            }

            #[inline(always)]
            fn from_real(real: $real) -> Self {
                if Self::BITS == 64 {
                    return real.round_ties_even() as Self;
                }
                let (least, greatest) = (Self::MIN.to_real(), Self::MAX.to_real());
                let real = if Self::MIN != 0 && real.is_nan() { 0.0 } else { real };
                let real = if real > least { real } else { least };
                let real = if real < greatest { real } else { greatest };
                (real + <$real>::ROUNDER).to_bits() as Self
            }

            #[inline(always)]
            fn unpack<S: Simd>(bits: Bits<$real, S>, shift: u32) -> Lanes<$real, S> {
                let spare = <$lane>::BITS - Self::BITS;
                let top: <$lane as SimdIntElement>::Native<S> = (bits << (spare - shift)).bitcast();
                // AVX2 can only convert signed integers. A value narrower than its lane is valid as
                // a signed one.
                if spare == 0 { top.to_float() } else { (top >> spare).cast_signed().to_float() }
            }
        }
    )*};
}

integers! {
    u8: f32, u32;
    i8: f32, i32;
    u16: f32, u32;
    i16: f32, i32;
    u32: f64, u64;
    i32: f64, i64;
    u64: f64, u64;
    i64: f64, i64;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_round_half_to_even_and_saturate() {
        let far = [f32::NAN, f32::INFINITY, -1e30, 3e9, -3e9, 65_535.5, -32_768.5];
        for real in (-1200..1200).map(|quarters| quarters as f32 / 4.0).chain(far) {
            let whole = real.round_ties_even();
            assert_eq!((u8::from_real(real), i8::from_real(real)), (whole as u8, whole as i8));
            assert_eq!((u16::from_real(real), i16::from_real(real)), (whole as u16, whole as i16));
            let real = real.into();
            assert_eq!((u32::from_real(real), i32::from_real(real)), (whole as u32, whole as i32));
        }
    }
}
