//! [`Pairs`] tuned for AVX2, whose shuffles are fast only within each 128-bit half of a vector. The
//! portable operations keep lanes in order, which costs cross-half shuffles that are not needed
//! here.

use std::arch::asm;
use std::arch::x86_64::{
    __m256i, _mm256_packs_epi32, _mm256_packus_epi16, _mm256_shuffle_epi8, _mm256_unpackhi_epi8,
    _mm256_unpackhi_epi32, _mm256_unpacklo_epi8, _mm256_unpacklo_epi32,
};

use fearless_simd::prelude::{Bytes as _, *};
use fearless_simd::{Avx2, i32x8, kernel, u8x16, u8x32, u16x16};

use super::dot::{Dot, Pairs, interleave_packed};
use crate::engine::groups::MAX_TAPS;
use crate::engine::horizontal::MAX_WINDOWS;

type Bytes = u8x32<Avx2>;
type Lanes = i32x8<Avx2>;

/// The AVX2 dot-product operations. With two `WINDOWS`, each half of a vector reads its own 16
/// source bytes. With one, both halves read the same 16 bytes, which takes half the loads but only
/// serves all the lanes at small downscaling ratios.
#[derive(Debug, Clone, Copy)]
pub(super) struct Avx2Pairs<const WINDOWS: usize>(pub(super) Avx2);

impl<const WINDOWS: usize> Dot for Avx2Pairs<WINDOWS> {
    type Simd = Avx2;
    type Bytes = Bytes;
    type Lanes = Lanes;

    const TAPS: usize = Pairs::<Avx2>::TAPS;
    const DIGITS: usize = Pairs::<Avx2>::DIGITS;
    const DIGIT_BITS: u32 = Pairs::<Avx2>::DIGIT_BITS;
    const WINDOWS: usize = WINDOWS;
    const WINDOW: usize = Pairs::<Avx2>::WINDOW;
    /// `pshufb` writes zero where an index has its top bit set, which widens each tap to 16 bits.
    const INDEX_FLAGS: i32 = 0x8000_8000_u32.cast_signed();
    const TRANSPOSES: bool = true;

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn multiply_add(self, sums: Lanes, taps: Bytes, digits: Lanes) -> Lanes {
        Pairs(self.0).multiply_add(sums, taps, digits)
    }

    #[inline(always)]
    fn gather(self, [low, high]: [&[u8]; MAX_WINDOWS], indices: Lanes) -> Bytes {
        let high = if WINDOWS == 1 { low } else { high };
        let windows = u8x16::from_slice(self.0, low).combine(u8x16::from_slice(self.0, high));
        shuffle(self.0, windows, indices.to_bytes())
    }

    #[inline(always)]
    fn narrow(self, lanes: [Lanes; 4]) -> Bytes {
        let words: Lanes = self.narrow_columns(lanes).bitcast();
        Lanes::from_fn(self.0, |word| words[word / 2 + word % 2 * 4]).to_bytes()
    }

    #[inline(always)]
    fn narrow_interleaved(self, lanes: [Lanes; 4]) -> Bytes {
        interleave_packed(self.narrow_columns(lanes))
    }

    #[inline(always)]
    fn zip(self, a: Lanes, b: Lanes) -> (Lanes, Lanes) {
        zip(self.0, a, b).into()
    }

    #[inline(always)]
    fn interleave_rows(self, [upper, lower, ..]: [Bytes; MAX_TAPS]) -> [Bytes; 4] {
        let ([left, right], zeros) = (unpack(self.0, upper, lower), Bytes::splat(self.0, 0));
        let ([a, b], [c, d]) = (unpack(self.0, left, zeros), unpack(self.0, right, zeros));
        [a, b, c, d]
    }

    #[inline(always)]
    fn narrow_columns(self, lanes: [Lanes; 4]) -> Bytes {
        pack(self.0, lanes)
    }
}

kernel!(
    #[inline(always)]
    fn shuffle(simd: Avx2, bytes: Bytes, indices: Bytes) -> Bytes {
        _mm256_shuffle_epi8(bytes.into(), indices.into()).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    fn unpack(simd: Avx2, even: Bytes, odd: Bytes) -> [Bytes; 2] {
        let (even, odd) = (even.into(), odd.into());
        [
            _mm256_unpacklo_epi8(even, odd).simd_into(simd),
            _mm256_unpackhi_epi8(even, odd).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn pack(simd: Avx2, lanes: [Lanes; 4]) -> Bytes {
        let left = _mm256_packs_epi32(lanes[0].into(), lanes[1].into());
        let right = _mm256_packs_epi32(lanes[2].into(), lanes[3].into());
        _mm256_packus_epi16(left, right).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    fn zip(simd: Avx2, even: Lanes, odd: Lanes) -> [Lanes; 2] {
        let (even, odd) = (even.into(), odd.into());
        [
            _mm256_unpacklo_epi32(even, odd).simd_into(simd),
            _mm256_unpackhi_epi32(even, odd).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    #[expect(unsafe_code, reason = "the intrinsic compiles to code that is three times slower")]
    pub(super) fn multiply_high(simd: Avx2, taps: &[u16], weight: u16) -> u16x16<Avx2> {
        let product: __m256i;
        // SAFETY: the SIMD token (a value that exists only if its target features do) proves that
        // the CPU has this instruction, which only uses registers.
        unsafe {
            asm!(
                "vpmulhuw {}, {}, {}",
                lateout(ymm_reg) product,
                in(ymm_reg) __m256i::from(u16x16::from_slice(simd, taps)),
                in(ymm_reg) __m256i::from(u16x16::splat(simd, weight)),
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        product.simd_into(simd)
    }
);
