//! The floats that sums are taken in, and their vectors.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::Number;

/// The widest vector of `R`.
pub(crate) type Lanes<R, S> = <R as SimdFloatElement>::Native<S>;

/// The same vector as unsigned integers.
pub(crate) type Bits<R, S> = <Lanes<R, S> as SimdFloat<S>>::Bits;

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

    /// Adds each lane, a whole number from 0 to 2^24, times `factor` to one of `totals`.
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
