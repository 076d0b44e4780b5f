/// An element type that can be sampled: `f32`, or `u8`, whose results are rounded half to even.
pub trait Element: sealed::Blend {}

impl Element for f32 {}
impl Element for u8 {}

#[expect(private_interfaces, reason = "the trait is sealed")]
mod sealed {
    use crate::sample::taps::Taps;

    pub trait Blend: Copy + Default + Into<f32> + Send + Sync + 'static {
        fn from_f32(value: f32) -> Self;

        /// Samples an image whose `channels` are interleaved, as they are in `target`.
        #[inline(always)]
        fn blend_pixels(
            taps: &Taps,
            image: &[Self],
            channels: usize,
            fill: Self,
            target: &mut [Self],
        ) {
            taps.blend_each_channel(image, channels, fill, target);
        }
    }

    impl Blend for f32 {
        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            value
        }
    }

    impl Blend for u8 {
        /// Adding 2^23 rounds the fraction away, and unlike a cast it vectorises.
        #[inline(always)]
        fn from_f32(value: f32) -> Self {
            let clipped = if value > 0.0 { value.min(255.0) } else { 0.0 };
            (clipped + 8_388_608.0).to_bits() as Self
        }

        #[inline(always)]
        fn blend_pixels(
            taps: &Taps,
            image: &[Self],
            channels: usize,
            fill: Self,
            target: &mut [Self],
        ) {
            match channels {
                3 => taps.blend_words::<3>(image, fill, target),
                4 => taps.blend_words::<4>(image, fill, target),
                _ => taps.blend_each_channel(image, channels, fill, target),
            }
        }
    }
}

pub(super) use sealed::Blend;
