//! [`Dot`] for AVX-512 VNNI (`vpdpbusd`), which `fearless_simd` has no portable operation for.

use std::arch::asm;
use std::arch::x86_64::{
    __m512i, _mm512_dpbusd_epi32, _mm512_packs_epi32, _mm512_packus_epi16, _mm512_unpackhi_epi8,
    _mm512_unpackhi_epi16, _mm512_unpacklo_epi8, _mm512_unpacklo_epi16,
};

use fearless_simd::prelude::{Bytes as _, *};
use fearless_simd::{Avx512, i16x32, i32x16, kernel, u8x64, u16x32};

use super::dot::{Dot, interleave_packed};
use crate::arithmetic::permute::shuffle;
use crate::engine::groups::MAX_TAPS;
use crate::engine::horizontal::MAX_WINDOWS;

type Bytes = u8x64<Avx512>;
type Lanes = i32x16<Avx512>;

/// Sums `TAPS` products in each lane: four of 8 bits, or two of 16. A window is one vector, or two
/// if `WIDE`. Only groups of four can be used in the vertical pass.
#[derive(Debug, Clone, Copy)]
pub(super) struct Vnni<const TAPS: usize, const WIDE: bool>(pub(super) Avx512);

impl<const TAPS: usize, const WIDE: bool> Dot for Vnni<TAPS, WIDE> {
    type Simd = Avx512;
    type Bytes = Bytes;
    type Lanes = Lanes;

    const TAPS: usize = TAPS;
    const DIGITS: usize = if TAPS == 4 { 3 } else { 2 };
    const DIGIT_BITS: u32 = if TAPS == 4 { 8 } else { 11 };
    const WINDOWS: usize = 1;
    const WINDOW: usize = if WIDE { 128 } else { 64 };
    const TRANSPOSES: bool = true;

    #[inline(always)]
    fn simd(self) -> Avx512 {
        self.0
    }

    #[inline(always)]
    fn multiply_add(self, sums: Lanes, taps: Bytes, digits: Lanes) -> Lanes {
        if TAPS == 4 {
            multiply_add(self.0, sums, taps, digits)
        } else {
            sums + taps.bitcast::<i16x32<_>>().pairwise_dot_product(digits.bitcast::<i16x32<_>>())
        }
    }

    #[inline(always)]
    fn gather(self, [window, _]: [&[u8]; MAX_WINDOWS], indices: Lanes) -> Bytes {
        let taps = shuffle(window, indices.to_bytes());
        if TAPS == 4 { taps } else { (taps.bitcast::<i16x32<_>>() & 0xff).to_bytes() }
    }

    #[inline(always)]
    fn narrow(self, lanes: [Lanes; 4]) -> Bytes {
        // Packing leaves the 4-byte words as a transposed 4×4 matrix.
        let transpose = |byte: usize| (byte / 16 * 4 + byte / 4 % 4 * 16 + byte % 4) as u8;
        self.narrow_columns(lanes).swizzle_dyn(Bytes::from_fn(self.0, transpose))
    }

    #[inline(always)]
    fn narrow_interleaved(self, lanes: [Lanes; 4]) -> Bytes {
        interleave_packed(self.narrow_columns(lanes))
    }

    #[inline(always)]
    fn zip(self, a: Lanes, b: Lanes) -> (Lanes, Lanes) {
        a.interleave(b)
    }

    #[inline(always)]
    fn interleave_rows(self, rows: [Bytes; MAX_TAPS]) -> [Bytes; 4] {
        const { assert!(TAPS == 4) };
        unpack(self.0, rows)
    }

    #[inline(always)]
    fn narrow_columns(self, lanes: [Lanes; 4]) -> Bytes {
        pack(self.0, lanes)
    }
}

kernel!(
    #[inline(always)]
    fn multiply_add(simd: Avx512, sums: Lanes, taps: Bytes, digits: Lanes) -> Lanes {
        _mm512_dpbusd_epi32(sums.into(), taps.into(), digits.into()).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    fn unpack(simd: Avx512, rows: [Bytes; 4]) -> [Bytes; 4] {
        let rows = rows.map(__m512i::from);
        let left = (_mm512_unpacklo_epi8(rows[0], rows[1]), _mm512_unpacklo_epi8(rows[2], rows[3]));
        let right =
            (_mm512_unpackhi_epi8(rows[0], rows[1]), _mm512_unpackhi_epi8(rows[2], rows[3]));
        [
            _mm512_unpacklo_epi16(left.0, left.1).simd_into(simd),
            _mm512_unpackhi_epi16(left.0, left.1).simd_into(simd),
            _mm512_unpacklo_epi16(right.0, right.1).simd_into(simd),
            _mm512_unpackhi_epi16(right.0, right.1).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn pack(simd: Avx512, lanes: [Lanes; 4]) -> Bytes {
        let left = _mm512_packs_epi32(lanes[0].into(), lanes[1].into());
        let right = _mm512_packs_epi32(lanes[2].into(), lanes[3].into());
        _mm512_packus_epi16(left, right).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    #[expect(unsafe_code, reason = "the intrinsic compiles to code that is three times slower")]
    pub(super) fn multiply_high(simd: Avx512, taps: &[u16], weight: u16) -> u16x32<Avx512> {
        let product: __m512i;
        // SAFETY: the SIMD token (a value that exists only if its target features do) proves that
        // the CPU has this instruction, which only uses registers.
        unsafe {
            asm!(
                "vpmulhuw {}, {}, {}",
                lateout(zmm_reg) product,
                in(zmm_reg) __m512i::from(u16x32::from_slice(simd, taps)),
                in(zmm_reg) __m512i::from(u16x32::splat(simd, weight)),
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        product.simd_into(simd)
    }
);
