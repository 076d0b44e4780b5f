//! Shuffles that select elements from a window. On x86, permuting 32-bit words is much faster than
//! permuting bytes, which is the only portable shuffle in `fearless_simd`.

use fearless_simd::prelude::*;

/// A vector of bytes.
pub(super) trait Vector<S: Simd>: SimdBase<S, Element = u8, ByteVector = Self> {}

impl<S: Simd, V: SimdBase<S, Element = u8, ByteVector = Self>> Vector<S> for V {}

/// Sets the byte indices of `lane` so that it selects `element` of its window. Elements have `size`
/// bytes.
#[inline(always)]
pub(super) fn set_index(indices: &mut [u8], lane: usize, element: u32, size: usize) {
    // The indices are written up to 4 bytes at a time, because a loop of 32-bit products
    // vectorises.
    for (word, bytes) in (0..).zip(indices[lane * size..][..size].chunks_mut(4)) {
        let first = element * size as u32 + 4 * word;
        bytes.copy_from_slice(&(0x0302_0100 + 0x0101_0101 * first).to_le_bytes()[..bytes.len()]);
    }
}

/// Selects the bytes at `indices` from a `window` that is one or two vectors long.
#[inline(always)]
pub(super) fn shuffle<S: Simd, V: Vector<S>>(window: &[u8], indices: V) -> V {
    let (low, high) = window.split_at(V::LEN);
    let low = V::from_slice(indices.token(), low);
    if high.is_empty() {
        low.swizzle_dyn(indices)
    } else {
        low.concat_swizzle_dyn(V::from_slice(indices.token(), high), indices)
    }
}

/// Like [`shuffle`], but faster. `V` must be the native vector width, and `indices` must move
/// aligned 4-byte words as units.
#[inline(always)]
pub(super) fn permute<S: Simd, V: Vector<S>>(window: &[u8], indices: V) -> V {
    #[cfg(target_arch = "x86_64")]
    {
        let (simd, indices) = (indices.token(), indices.as_slice());
        if let Some(avx512) = simd.level().as_avx512() {
            return V::from_slice(simd, x86::avx512(avx512, window, indices).as_slice());
        }
        if let Some(avx2) = simd.level().as_avx2() {
            return V::from_slice(simd, x86::avx2(avx2, window, indices).as_slice());
        }
    }
    shuffle(window, indices)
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
        pub(super) fn avx512(simd: Avx512, window: &[u8], indices: &[u8]) -> u8x64<Avx512> {
            let words = (u8x64::from_slice(simd, indices).bitcast::<u32x16<_>>() >> 2).into();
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
        pub(super) fn avx2(simd: Avx2, window: &[u8], indices: &[u8]) -> u8x32<Avx2> {
            let words = u8x32::from_slice(simd, indices).bitcast::<u32x8<_>>() >> 2;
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
