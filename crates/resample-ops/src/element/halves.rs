//! [`Number`] for `f16` and `bf16`. The `half` crate's conversions do not auto-vectorise, so these
//! are written with plain bit operations.

use fearless_simd::prelude::*;
use half::{bf16, f16};

use super::Number;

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

/// The difference between the exponent biases of `f32` and `f16`, shifted to `f32`'s exponent
/// field.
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
        // Between 0.5 and 1, `f32` values are spaced like subnormal `f16` values, so adding 0.5
        // does the rounding.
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
}
