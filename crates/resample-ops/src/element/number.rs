//! Conversions between stored numbers and the floats that sums are taken in. They have no branches
//! and no saturating casts, so that loops over them become vector code.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, SimdIntElement};
use half::{bf16, f16};

/// The widest vector of `R`.
pub(crate) type Lanes<R, S> = <R as SimdFloatElement>::Native<S>;

/// The same vector as unsigned integers.
pub(crate) type Bits<R, S> = <Lanes<R, S> as SimdFloat<S>>::Bits;

pub(crate) trait Number: bytemuck::Pod + Send + Sync {
    type Real: Real;

    const ALWAYS_FINITE: bool = false;

    fn to_real(self) -> Self::Real;

    fn from_real(real: Self::Real) -> Self;

    /// The number that starts `shift` bits up each lane.
    fn unpack<S: Simd>(bits: Bits<Self::Real, S>, shift: u32) -> Lanes<Self::Real, S>;
}

/// `f32` or `f64`.
pub(crate) trait Real: SimdFloatElement + Number<Real = Self> + Into<f64> {
    /// Adding this rounds the fraction away, and leaves a small whole number in the low bits.
    const ROUNDER: Self;

    fn from_f64(value: f64) -> Self;

    fn from_bytes<S: Simd>(bytes: S::u8s) -> Lanes<Self, S>;

    /// Multiplies, but a NaN or an infinity does not get past a weight of 0.
    #[inline(always)]
    fn weigh<S: Simd>(values: Lanes<Self, S>, weights: Lanes<Self, S>) -> Lanes<Self, S> {
        let zero = Lanes::<Self, S>::splat(weights.token(), Self::default());
        weights.simd_ne(zero).select(values * weights, zero)
    }

    /// The low and the high half of a word for each lane, in each of two rows. `load` gives both
    /// rows' words from a lane on. If a lane holds a whole word, that comes first.
    fn split_words<S: Simd>(load: impl Fn(usize) -> [S::u64s; 2]) -> [[Bits<Self, S>; 2]; 2];

    /// Adds each lane, a whole number from 0 to 2^24, times `factor` to one of `totals`, or if
    /// `afresh` to 0.
    fn add_products<S: Simd>(whole: Lanes<Self, S>, factor: u32, afresh: bool, totals: &mut [u32]);
}

impl Real for f32 {
    const ROUNDER: Self = (3 << 22) as Self;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(bytes: S::u8s) -> S::f32s {
        bytes.bitcast()
    }

    #[inline(always)]
    fn split_words<S: Simd>(load: impl Fn(usize) -> [S::u64s; 2]) -> [[S::u32s; 2]; 2] {
        let ([a, b], [more_a, more_b]) = (load(0), load(S::u64s::LEN));
        let a = a.bitcast::<S::u32s>().deinterleave(more_a.bitcast::<S::u32s>());
        let b = b.bitcast::<S::u32s>().deinterleave(more_b.bitcast::<S::u32s>());
        [a.into(), b.into()]
    }

    #[inline(always)]
    fn add_products<S: Simd>(whole: S::f32s, factor: u32, afresh: bool, totals: &mut [u32]) {
        let products = whole.to_int::<S::i32s>().cast_unsigned() * factor;
        let so_far = S::u32s::from_slice(whole.token(), totals) & if afresh { 0 } else { u32::MAX };
        (so_far + products).store_slice(totals);
    }
}

impl Real for f64 {
    const ROUNDER: Self = (3_u64 << 51) as Self;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(bytes: S::u8s) -> S::f64s {
        bytes.bitcast()
    }

    #[inline(always)]
    fn split_words<S: Simd>(load: impl Fn(usize) -> [S::u64s; 2]) -> [[S::u64s; 2]; 2] {
        let [a, b] = load(0);
        [[a; 2], [b; 2]]
    }

    #[inline(always)]
    fn add_products<S: Simd>(whole: S::f64s, factor: u32, afresh: bool, totals: &mut [u32]) {
        for (total, &whole) in totals.iter_mut().zip((whole + Self::ROUNDER).as_slice()) {
            *total = if afresh { 0 } else { *total } + whole.to_bits() as u32 * factor;
        }
    }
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
                (top >> spare).to_float()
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

impl Number for bf16 {
    type Real = f32;

    #[inline(always)]
    fn to_real(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn from_real(real: f32) -> Self {
        let rounded = if real.is_nan() { 0x7fc0 } else { shift_to_even(real.to_bits(), 16) };
        Self::from_bits(rounded as u16)
    }

    #[inline(always)]
    fn unpack<S: Simd>(bits: S::u32s, shift: u32) -> S::f32s {
        S::f32s::from_bits(bits >> shift << 16)
    }
}

/// How far the exponent's bias in `f32` is above that in `f16`, in place.
const REBIAS: u32 = (127 - 15) << 23;

impl Number for f16 {
    type Real = f32;

    #[inline(always)]
    fn to_real(self) -> f32 {
        let bits = u32::from(self.to_bits());
        let scaled = f32::from_bits((bits & 0x7fff) << 13) * f32::from_bits(REBIAS + (127 << 23));
        let top_exponent = if scaled > 65_504.0 { f32::INFINITY.to_bits() } else { 0 };
        f32::from_bits(scaled.to_bits() | top_exponent | (bits & 0x8000) << 16)
    }

    #[inline(always)]
    fn from_real(real: f32) -> Self {
        let size = real.abs();
        // Beside one half, the steps of `f32` are those of a subnormal `f16`.
        let subnormal = (size + 0.5).to_bits() - 0.5_f32.to_bits();
        let normal = shift_to_even(size.to_bits().wrapping_sub(REBIAS), 13).min(0x7c00);
        let bits = if size < Self::MIN_POSITIVE.to_real() { subnormal } else { normal };
        let bits = if real.is_nan() { 0x7e00 } else { bits };
        Self::from_bits((bits | real.to_bits() >> 16 & 0x8000) as u16)
    }

    #[inline(always)]
    fn unpack<S: Simd>(bits: S::u32s, shift: u32) -> S::f32s {
        let halves = bits >> shift;
        S::f32s::from_fn(bits.token(), |lane| Self::from_bits(halves[lane] as u16).to_real())
    }
}

/// Drops the low `bits`, rounding half to even.
#[inline(always)]
fn shift_to_even(value: u32, bits: u32) -> u32 {
    value.wrapping_add((1 << (bits - 1)) - 1 + (value >> bits & 1)) >> bits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(ours: f32, theirs: f32) -> bool {
        ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan())
    }

    #[test]
    fn half_floats_convert_as_their_own_crate_does() {
        for high in 0..=u16::MAX {
            assert!(same(f16::from_bits(high).to_real(), f16::from_bits(high).to_f32()));
            assert!(same(bf16::from_bits(high).to_real(), bf16::from_bits(high).to_f32()));
            for low in (0..16).flat_map(|tie| [0, 1, 0xfff].map(|rest| tie << 12 | rest)) {
                let real = f32::from_bits(u32::from(high) << 16 | low);
                assert!(same(f16::from_real(real).to_f32(), f16::from_f32(real).to_f32()));
                assert!(same(bf16::from_real(real).to_f32(), bf16::from_f32(real).to_f32()));
            }
        }
    }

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
