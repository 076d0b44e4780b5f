/// An element type that can be sampled: `f32`, or `u8`, whose results are rounded half to even.
pub trait Element: sealed::Blend {}

impl Element for f32 {}
impl Element for u8 {}

mod sealed {
    use fearless_simd::prelude::*;

    /// The sampler loads 32-bit words whatever the type, each holding as many channels as fit.
    pub trait Blend: bytemuck::Pod + Default + Into<f32> {
        /// The product of `weights` and one channel of `words`.
        fn weigh<S: Simd>(simd: S, words: S::u32s, channel: usize, weights: S::f32s) -> S::f32s;

        fn from_f32(value: f32) -> Self;
    }

    impl Blend for f32 {
        /// A NaN or an infinity must not reach a point that gives it no weight.
        #[inline(always)]
        fn weigh<S: Simd>(simd: S, words: S::u32s, _: usize, weights: S::f32s) -> S::f32s {
            let products = weights * S::f32s::from_bits(words);
            weights.simd_eq(0.0).select(S::f32s::splat(simd, 0.0), products)
        }

        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            value
        }
    }

    impl Blend for u8 {
        #[inline(always)]
        fn weigh<S: Simd>(_: S, words: S::u32s, channel: usize, weights: S::f32s) -> S::f32s {
            weights * ((words >> (8 * channel as u32)) & 0xff).cast_signed().to_float::<S::f32s>()
        }

        /// Adding 2^23 rounds the fraction away, and unlike a cast it vectorises.
        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            let positive = if value > 0.0 { value } else { 0.0 };
            let clipped = if positive < 255.0 { positive } else { 255.0 };
            (clipped + 8_388_608.0).to_bits() as Self
        }
    }
}
