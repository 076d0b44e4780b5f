//! Picking elements from a window. On x86, moving whole 32-bit words is far quicker than moving
//! their bytes, which is all that `fearless_simd` has a portable name for.

use fearless_simd::prelude::*;

/// A vector of bytes.
pub(super) trait Vector<S: Simd>: SimdBase<S, Element = u8, ByteVector = Self> {}

impl<S: Simd, V: SimdBase<S, Element = u8, ByteVector = Self>> Vector<S> for V {}

/// Has a `lane` of `size` bytes pick that `element` of its window.
#[inline(always)]
pub(super) fn set_pick(picks: &mut [u8], lane: usize, element: usize, size: usize) {
    let bytes = 0x0706_0504_0302_0100 + 0x0101_0101_0101_0101 * (element * size) as u64;
    picks[lane * size..][..size].copy_from_slice(&bytes.to_le_bytes()[..size]);
}

/// The bytes that `picks` number, from a `window` as long as one vector or two.
#[inline(always)]
pub(super) fn shuffle<S: Simd, V: Vector<S>>(window: &[u8], picks: V) -> V {
    let (low, high) = window.split_at(V::LEN);
    let low = V::from_slice(picks.token(), low);
    if high.is_empty() {
        low.swizzle_dyn(picks)
    } else {
        low.concat_swizzle_dyn(V::from_slice(picks.token(), high), picks)
    }
}

/// As [`shuffle`], for the widest vector of `picks` that keep each aligned 4 bytes together.
#[inline(always)]
pub(super) fn permute<S: Simd, V: Vector<S>>(window: &[u8], picks: V) -> V {
    #[cfg(target_arch = "x86_64")]
    {
        let (simd, picks) = (picks.token(), picks.as_slice());
        if let Some(avx512) = simd.level().as_avx512() {
            return V::from_slice(simd, x86::avx512(avx512, window, picks).as_slice());
        }
        if let Some(avx2) = simd.level().as_avx2() {
            return V::from_slice(simd, x86::avx2(avx2, window, picks).as_slice());
        }
    }
    shuffle(window, picks)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        _mm256_blendv_ps, _mm256_permutevar8x32_ps, _mm512_permutex2var_epi32,
        _mm512_permutexvar_epi32,
    };

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Avx512, f32x8, kernel, u8x32, u8x64, u32x8, u32x16};

    kernel!(
        #[inline(always)]
        pub(super) fn avx512(simd: Avx512, window: &[u8], picks: &[u8]) -> u8x64<Avx512> {
            let words = (u8x64::from_slice(simd, picks).bitcast::<u32x16<_>>() >> 2).into();
            let (low, high) = window.split_at(64);
            let low = u8x64::from_slice(simd, low).into();
            if high.is_empty() {
                return _mm512_permutexvar_epi32(words, low).simd_into(simd);
            }
            _mm512_permutex2var_epi32(low, words, u8x64::from_slice(simd, high).into())
                .simd_into(simd)
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn avx2(simd: Avx2, window: &[u8], picks: &[u8]) -> u8x32<Avx2> {
            let words = u8x32::from_slice(simd, picks).bitcast::<u32x8<_>>() >> 2;
            let (low, high) = window.split_at(32);
            let low = u8x32::from_slice(simd, low).bitcast::<f32x8<_>>();
            let mut picked = _mm256_permutevar8x32_ps(low.into(), words.into());
            if !high.is_empty() {
                let high = u8x32::from_slice(simd, high).bitcast::<f32x8<_>>();
                let in_high = (words << 28).bitcast::<f32x8<_>>();
                let other = _mm256_permutevar8x32_ps(high.into(), words.into());
                picked = _mm256_blendv_ps(picked, other, in_high.into());
            }
            f32x8::simd_from(simd, picked).to_bytes()
        }
    );
}
