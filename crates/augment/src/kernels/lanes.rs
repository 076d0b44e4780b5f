//! Moving bytes between memory, one vector for each channel, and floats.

use fearless_simd::prelude::*;

/// How many bytes the widest vector holds.
pub(super) const WIDEST: usize = 64;

/// The first `N` vectors of `bytes`, with zeros past their end.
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

/// Splits three vectors of interleaved pixels into a vector for each channel, and joins them again.
///
/// A vector's length is no multiple of 3, so each lane holds a different channel in each of the
/// three vectors. Selecting by lane therefore collects a channel, and rotating lines it up with
/// the first. That is quicker than sorting the pixels: pixel `i` is left in lane `3 * i % LEN`.
#[derive(Clone, Copy)]
pub(super) struct Planes<S: Simd> {
    simd: S,
    /// Mask `i` has the lanes that are `i` more than a multiple of 3.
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

    /// The lanes in which the interleaved vector number `vector` holds `channel`.
    #[inline(always)]
    fn lanes(self, vector: usize, channel: usize) -> S::mask8s {
        self.thirds[(channel + 2 * vector * S::u8s::LEN) % 3]
    }

    /// The channels of the first block of `pixels`, with black past their end.
    #[inline(always)]
    pub(super) fn load(self, pixels: &[u8]) -> [S::u8s; 3] {
        self.split(load(self.simd, pixels))
    }

    /// The channels of three interleaved vectors.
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

    /// Replaces the channels of all the `pixels` by what `change` makes of them.
    #[inline(always)]
    pub(super) fn update(self, pixels: &mut [u8], change: impl Fn([S::u8s; 3]) -> [S::u8s; 3]) {
        for block in pixels.chunks_mut(Self::BLOCK) {
            self.store(change(self.load(block)), block);
        }
    }
}

/// As [`std::array::from_fn`], but sure to be inlined.
#[inline(always)]
pub(super) fn three<T>(make: impl Fn(usize) -> T) -> [T; 3] {
    [make(0), make(1), make(2)]
}

/// A quarter of the `bytes` as floats: byte number `quarter` of each 32-bit word.
#[inline(always)]
pub(super) fn unpack<S: Simd>(bytes: S::u8s, quarter: u32) -> S::f32s {
    ((bytes.bitcast::<S::u32s>() >> (8 * quarter)) & 0xff).cast_signed().to_float()
}

/// The inverse of [`unpack`]: bytes from what `make` gives for each quarter, which is 0 to 255.
#[inline(always)]
pub(super) fn pack<S: Simd>(make: impl Fn(u32) -> S::i32s) -> S::u8s {
    (make(0) | (make(1) << 8) | (make(2) << 16) | (make(3) << 24)).bitcast()
}

/// Rounds toward zero.
#[inline(always)]
pub(super) fn truncate<S: Simd>(floats: S::f32s) -> S::i32s {
    S::i32s::truncate_from(floats)
}

/// The even and the odd `bytes`, in 16 bits each.
#[inline(always)]
pub(super) fn even_and_odd<S: Simd>(bytes: S::u8s) -> [S::u16s; 2] {
    let pairs: S::u16s = bytes.bitcast();
    [pairs & 0xff, pairs >> 8]
}

/// The high byte of each 16-bit lane, in the order that [`even_and_odd`] took apart.
#[inline(always)]
pub(super) fn high_bytes<S: Simd>([even, odd]: [S::u16s; 2]) -> S::u8s {
    ((even >> 8) | (odd & 0xff00)).bitcast()
}

/// As [`unpack`], from the 16-bit lanes of [`even_and_odd`].
#[inline(always)]
pub(super) fn unpack_wide<S: Simd>(halves: [S::u16s; 2], quarter: u32) -> S::f32s {
    let pairs: S::u32s = halves[quarter as usize % 2].bitcast();
    ((pairs >> (16 * (quarter / 2))) & 0xffff).cast_signed().to_float()
}

/// The absolute difference.
#[inline(always)]
pub(super) fn distance<S: Simd>(a: S::u8s, b: impl SimdInto<S::u8s, S> + Copy) -> S::u8s {
    a.max(b) - a.min(b)
}
