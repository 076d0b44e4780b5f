//! The float types that sums are computed in, and their SIMD vectors.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::Number;

/// The widest vector of `R`.
pub(crate) type Lanes<R, S> = <R as SimdFloatElement>::Native<S>;

/// The widest SIMD vector of `R`, reinterpreted as unsigned integers.
pub(crate) type Bits<R, S> = <Lanes<R, S> as SimdFloat<S>>::Bits;

/// A float type in which sums are computed: `f32` or `f64`.
pub(crate) trait Real: SimdFloatElement + Number<Real = Self> + Into<f64> {
    /// A magic number for fast rounding: adding it to a small float rounds that to an integer, ties
    /// to even, and leaves the integer in the low bits of the mantissa.
    const ROUNDER: Self;

    fn from_f64(value: f64) -> Self;

    fn from_bytes<S: Simd>(bytes: S::u8s) -> Lanes<Self, S>;

    /// Multiplies `values` by `weights`, giving 0 where the weight is 0 even if the value is NaN or
    /// infinite.
    #[inline(always)]
    fn weigh<S: Simd>(values: Lanes<Self, S>, weights: Lanes<Self, S>) -> Lanes<Self, S> {
        let zero = Lanes::<Self, S>::splat(weights.token(), Self::default());
        weights.simd_ne(zero).select(values * weights, zero)
    }

    /// Splits one 64-bit word per lane into its low and high halves, for each of two rows.
    /// `load(lane)` returns both rows' words starting at that lane. For `f64`, a lane holds a whole
    /// word, which is returned as the first half.
    fn split_words<S: Simd>(load: impl Fn(usize) -> [S::u64s; 2]) -> [[Bits<Self, S>; 2]; 2];

    /// Multiplies each lane of `whole`, an integer from 0 to 2^24, by `factor`, and adds it to the
    /// matching element of `totals`.
    fn add_products<S: Simd>(whole: Lanes<Self, S>, factor: u32, totals: &mut [u32]);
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
    fn add_products<S: Simd>(whole: S::f32s, factor: u32, totals: &mut [u32]) {
        let products = whole.to_int::<S::i32s>().cast_unsigned() * factor;
        (S::u32s::from_slice(whole.token(), totals) + products).store_slice(totals);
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
    fn add_products<S: Simd>(whole: S::f64s, factor: u32, totals: &mut [u32]) {
        for (total, &whole) in totals.iter_mut().zip((whole + Self::ROUNDER).as_slice()) {
            *total += whole.to_bits() as u32 * factor;
        }
    }
}
