//! SIMD helpers: partial loads and stores, deinterleaving of RGB, and conversion between bytes and
//! floats.

use fearless_simd::prelude::*;

/// How many bytes the widest vector holds.
pub(super) const WIDEST: usize = 64;

/// Loads `N` vectors from the start of `bytes`. Lanes past the end of `bytes` are zero.
#[inline(always)]
pub(super) fn load<S: Simd, const N: usize>(simd: S, bytes: &[u8]) -> [S::u8s; N] {
    let len = S::u8s::LEN;
    let padded;
    let bytes = if bytes.len() >= N * len {
        bytes
    } else {
        padded = pad::<N>(bytes);
        padded.as_flattened()
    };
    let mut vectors = [S::u8s::splat(simd, 0); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = S::u8s::from_slice(simd, &bytes[index * len..][..len]);
    }
    vectors
}

#[cold]
fn pad<const N: usize>(bytes: &[u8]) -> [[u8; WIDEST]; N] {
    let mut padded = [[0; WIDEST]; N];
    padded.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// Writes as much of the `vectors` as fits at the start of `bytes`.
#[inline(always)]
pub(super) fn store<S: Simd, const N: usize>(vectors: [S::u8s; N], bytes: &mut [u8]) {
    let len = S::u8s::LEN;
    if bytes.len() >= N * len {
        for (index, vector) in vectors.iter().enumerate() {
            vector.store_slice(&mut bytes[index * len..][..len]);
        }
    } else {
        std::hint::cold_path();
        for (vector, part) in vectors.into_iter().zip(bytes.chunks_mut(len)) {
            part.copy_from_slice(&vector.as_slice()[..part.len()]);
        }
    }
}

/// Deinterleaves three vectors of RGB pixels into one vector per channel, and interleaves them
/// again.
///
/// The vector length is not a multiple of 3, so any given lane holds a different channel in each of
/// the three vectors. Two blends therefore gather one channel, and a rotation aligns it with the
/// first channel. This is faster than a full shuffle, but leaves the pixels permuted: pixel `i` is
/// in lane `3 * i % LEN`.
#[derive(Clone, Copy)]
pub(super) struct Planes<S: Simd> {
    simd: S,
    /// Mask `i` selects the lanes whose index modulo 3 is `i`.
    thirds: [S::mask8s; 3],
}

impl<S: Simd> Planes<S> {
    /// How many bytes are split at a time.
    pub(super) const BLOCK: usize = 3 * S::u8s::LEN;

    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let phases = S::u8s::from_fn(simd, |lane| (lane % 3) as u8);
        Self { simd, thirds: [phases.simd_eq(0), phases.simd_eq(1), phases.simd_eq(2)] }
    }

    /// The mask of the lanes that hold `channel` in interleaved vector number `vector`.
    #[inline(always)]
    fn lanes(self, vector: usize, channel: usize) -> S::mask8s {
        self.thirds[(channel + 2 * vector * S::u8s::LEN) % 3]
    }

    /// Loads and deinterleaves one block from the start of `pixels`. Pixels past the end are black.
    #[inline(always)]
    pub(super) fn load(self, pixels: &[u8]) -> [S::u8s; 3] {
        self.split(load(self.simd, pixels))
    }

    /// Deinterleaves three vectors into one vector per channel.
    #[inline(always)]
    pub(super) fn split(self, [a, b, c]: [S::u8s; 3]) -> [S::u8s; 3] {
        let [first, second, third] = three(
            #[inline(always)]
            |channel| self.lanes(0, channel).select(a, self.lanes(1, channel).select(b, c)),
        );
        [first, second.rotate_elements_left::<1>(), third.rotate_elements_left::<2>()]
    }

    /// Interleaves three channels into as much of a block as `pixels` has room for.
    #[inline(always)]
    pub(super) fn store(self, [a, b, c]: [S::u8s; 3], pixels: &mut [u8]) {
        let b = b.rotate_elements_right::<1>();
        let c = c.rotate_elements_right::<2>();
        let joined = three(
            #[inline(always)]
            |vector| self.lanes(vector, 0).select(a, self.lanes(vector, 1).select(b, c)),
        );
        store::<S, 3>(joined, pixels);
    }

    /// Applies `change` to the deinterleaved channels of `source`, and writes them to `target`.
    #[inline(always)]
    pub(super) fn map(
        self,
        source: &[u8],
        target: &mut [u8],
        change: impl Fn([S::u8s; 3]) -> [S::u8s; 3],
    ) {
        for (from, to) in source.chunks(Self::BLOCK).zip(target.chunks_mut(Self::BLOCK)) {
            self.store(change(self.load(from)), to);
        }
    }
}

/// Like [`std::array::from_fn`] for three elements, but always inlined.
#[inline(always)]
pub(super) fn three<T>(make: impl Fn(usize) -> T) -> [T; 3] {
    [make(0), make(1), make(2)]
}

/// Converts a quarter of the lanes to floats: byte number `quarter` (0 to 3) of each 32-bit word.
#[inline(always)]
pub(super) fn unpack<S: Simd>(bytes: S::u8s, quarter: u32) -> S::f32s {
    ((bytes.bitcast::<S::u32s>() >> (8 * quarter)) & 0xff).cast_signed().to_float()
}

/// The inverse of [`unpack`]. `make` returns the values of each quarter, which must be 0 to 255.
#[inline(always)]
pub(super) fn pack<S: Simd>(make: impl Fn(u32) -> S::i32s) -> S::u8s {
    (make(0) | (make(1) << 8) | (make(2) << 16) | (make(3) << 24)).bitcast()
}

/// Like [`pack`], but clamps each value to the range from 0 to 255.
#[inline(always)]
pub(super) fn pack_clamped<S: Simd>(make: impl Fn(u32) -> S::i32s) -> S::u8s {
    let quarters = [make(0), make(1), make(2), make(3)];
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = quarters[0].token().level() {
        let load =
            |quarter: usize| fearless_simd::i32x8::from_slice(avx2, quarters[quarter].as_slice());
        let bytes = x86::pack_clamped(avx2, [load(0), load(1), load(2), load(3)]);
        return S::u8s::from_slice(quarters[0].token(), bytes.as_slice());
    }
    pack::<S>(
        #[inline(always)]
        |quarter| quarters[quarter as usize].max(0).min(255),
    )
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm256_packs_epi32, _mm256_packus_epi16};

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, i32x8, u8x32};

    fearless_simd::kernel!(
        /// AVX2's saturating packs clamp for free, which takes 4 instructions instead of 14. They
        /// leave each 16-byte block in the order of quarters, so a 4×4 transpose follows.
        #[inline(always)]
        pub(super) fn pack_clamped(avx2: Avx2, quarters: [i32x8<Avx2>; 4]) -> u8x32<Avx2> {
            let low = _mm256_packs_epi32(quarters[0].into(), quarters[1].into());
            let high = _mm256_packs_epi32(quarters[2].into(), quarters[3].into());
            let bytes: u8x32<Avx2> = _mm256_packus_epi16(low, high).simd_into(avx2);
            let transpose = u8x32::from_fn(avx2, |lane| (lane % 4 * 4 + lane % 16 / 4) as u8);
            bytes.swizzle_dyn_within_blocks(transpose)
        }
    );
}

/// Rounds toward zero.
#[inline(always)]
pub(super) fn truncate<S: Simd>(floats: S::f32s) -> S::i32s {
    S::i32s::truncate_from(floats)
}

/// Widens the even-numbered and the odd-numbered bytes to 16 bits.
#[inline(always)]
pub(super) fn even_and_odd<S: Simd>(bytes: S::u8s) -> [S::u16s; 2] {
    let pairs: S::u16s = bytes.bitcast();
    [pairs & 0xff, pairs >> 8]
}

/// The inverse of [`even_and_odd`], except that it takes the high byte of each 16-bit lane.
#[inline(always)]
pub(super) fn high_bytes<S: Simd>([even, odd]: [S::u16s; 2]) -> S::u8s {
    ((even >> 8) | (odd & 0xff00)).bitcast()
}

/// Like [`unpack`], but for the 16-bit lanes that [`even_and_odd`] returns.
#[inline(always)]
pub(super) fn unpack_wide<S: Simd>(halves: [S::u16s; 2], quarter: u32) -> S::f32s {
    let pairs: S::u32s = halves[quarter as usize % 2].bitcast();
    ((pairs >> (16 * (quarter / 2))) & 0xffff).cast_signed().to_float()
}

/// The absolute difference of `a` and `b` in each lane.
#[inline(always)]
pub(super) fn distance<S: Simd>(a: S::u8s, b: impl SimdInto<S::u8s, S> + Copy) -> S::u8s {
    a.max(b) - a.min(b)
}
