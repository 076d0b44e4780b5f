//! The integer SIMD operations that differ between instruction sets, and their portable version.

use std::fmt::Debug;

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x16, u8x32, u16x16};

use crate::engine::groups::MAX_TAPS;
use crate::engine::horizontal::MAX_WINDOWS;

/// A dot-product instruction and the shuffles that feed it. Each 32-bit lane computes one output:
/// it holds a *group* of that output's taps side by side, each of which is multiplied by one digit
/// of its weight.
pub(super) trait Dot: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    type Bytes: SimdInt<Self::Simd, Element = u8, ByteVector = Self::Bytes>;
    type Lanes: SimdInt<Self::Simd, Element = i32, ByteVector = Self::Bytes>
        + SimdNarrow<Self::Simd, Narrowed: SimdBase<Self::Simd, ByteVector = Self::Bytes>>;

    /// The number of taps that one lane multiplies and adds in one instruction.
    const TAPS: usize;
    /// The number of digits (limbs) that a 22-bit weight is split into, to fit the instruction's
    /// operands.
    const DIGITS: usize;
    const DIGIT_BITS: u32;
    /// The number of source windows that feed one vector. Each feeds an equal share of the lanes.
    const WINDOWS: usize;
    /// The number of bytes in a window, which is the run of source bytes that one shuffle selects
    /// from.
    const WINDOW: usize;
    /// Constant bits that are set in every lane of shuffle indices.
    const INDEX_FLAGS: i32 = 0;
    /// Whether the [transposed](super::transposed) horizontal pass is worth using with this
    /// instruction set.
    const TRANSPOSES: bool = false;

    fn simd(self) -> Self::Simd;

    /// Returns one lane of shuffle indices. `byte` maps each tap to its offset in the window.
    #[inline(always)]
    fn indices(byte: impl Fn(usize) -> u32) -> i32 {
        let slots = (0..Self::TAPS).map(|tap| (byte(tap) as i32) << (tap * 32 / Self::TAPS));
        slots.fold(Self::INDEX_FLAGS, |indices, slot| indices | slot)
    }

    /// Adds the dot product of each lane's `taps` and `digits` to `sums`.
    fn multiply_add(self, sums: Self::Lanes, taps: Self::Bytes, digits: Self::Lanes)
    -> Self::Lanes;

    /// Shuffles the `windows` so that each lane holds its group of taps.
    fn gather(self, windows: [&[u8]; MAX_WINDOWS], indices: Self::Lanes) -> Self::Bytes;

    /// Saturates four vectors to bytes, and concatenates them.
    fn narrow(self, lanes: [Self::Lanes; 4]) -> Self::Bytes;

    /// Saturates four vectors to bytes, and interleaves them: lane `i` of the result holds lane `i`
    /// of each.
    fn narrow_interleaved(self, lanes: [Self::Lanes; 4]) -> Self::Bytes;

    /// Interleaves the lanes of `a` and `b`, separately within each window's share of the vector.
    fn zip(self, a: Self::Lanes, b: Self::Lanes) -> (Self::Lanes, Self::Lanes);

    /// Interleaves `rows` so that each lane holds the taps of one column. The columns come out in
    /// whatever order is cheapest.
    fn interleave_rows(self, rows: [Self::Bytes; MAX_TAPS]) -> [Self::Bytes; 4];

    /// Saturates four vectors to bytes, and undoes the column order of
    /// [`interleave_rows`](Self::interleave_rows).
    fn narrow_columns(self, lanes: [Self::Lanes; 4]) -> Self::Bytes;
}

/// The portable [`Dot`], which sums pairs of 16-bit products like x86's `pmaddwd`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pairs<S>(pub(super) S);

impl<S: Simd> Pairs<S> {
    #[inline(always)]
    fn clip(low: i32x8<S>, high: i32x8<S>) -> u16x16<S> {
        low.saturating_narrow(high).max(0).min(255).bitcast()
    }
}

impl<S: Simd> Dot for Pairs<S> {
    type Simd = S;
    type Bytes = u8x32<S>;
    type Lanes = i32x8<S>;

    const TAPS: usize = 2;
    const DIGITS: usize = 2;
    const DIGIT_BITS: u32 = 11;
    const WINDOWS: usize = 2;
    const WINDOW: usize = 16;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn multiply_add(self, sums: i32x8<S>, taps: u8x32<S>, digits: i32x8<S>) -> i32x8<S> {
        sums + taps.bitcast::<i16x16<S>>().pairwise_dot_product(digits.bitcast::<i16x16<S>>())
    }

    #[inline(always)]
    fn gather(self, [low, high]: [&[u8]; MAX_WINDOWS], indices: i32x8<S>) -> u8x32<S> {
        let windows = u8x16::from_slice(self.0, low).combine(u8x16::from_slice(self.0, high));
        (windows.swizzle_dyn_within_blocks(indices.to_bytes()).bitcast::<u16x16<S>>() & 0xff)
            .to_bytes()
    }

    #[inline(always)]
    fn narrow(self, lanes: [i32x8<S>; 4]) -> u8x32<S> {
        Self::clip(lanes[0], lanes[1]).relaxed_narrow(Self::clip(lanes[2], lanes[3]))
    }

    #[inline(always)]
    fn narrow_interleaved(self, [a, b, c, d]: [i32x8<S>; 4]) -> u8x32<S> {
        let (a, b, c, d) = (a.max(0), b.max(0), c.max(0), d.max(0));
        (a.min(255) | b.min(255) << 8 | c.min(255) << 16 | d.min(255) << 24).to_bytes()
    }

    #[inline(always)]
    fn zip(self, a: i32x8<S>, b: i32x8<S>) -> (i32x8<S>, i32x8<S>) {
        let (a, b) = (a.split(), b.split());
        let (low, high) = (a.0.interleave(b.0), a.1.interleave(b.1));
        (low.0.combine(high.0), low.1.combine(high.1))
    }

    /// The even columns come first, then the odd ones.
    #[inline(always)]
    fn interleave_rows(self, [upper, lower, ..]: [u8x32<S>; MAX_TAPS]) -> [u8x32<S>; 4] {
        let (left, right) = upper.bitcast::<u16x16<S>>().interleave(lower.bitcast::<u16x16<S>>());
        [left & 0xff, right & 0xff, left >> 8, right >> 8].map(Bytes::to_bytes)
    }

    #[inline(always)]
    fn narrow_columns(self, lanes: [i32x8<S>; 4]) -> u8x32<S> {
        (Self::clip(lanes[0], lanes[1]) | Self::clip(lanes[2], lanes[3]) << 8).to_bytes()
    }
}

/// Transposes each 4×4 block of bytes, which turns the output of x86's pack instructions into the
/// order of [`Dot::narrow_interleaved`].
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn interleave_packed<S: Simd, V: SimdBase<S, Element = u8, ByteVector = V>>(
    packed: V,
) -> V {
    packed.swizzle_dyn_within_blocks(V::from_fn(packed.token(), |byte| {
        (byte % 4 * 4 + byte / 4 % 4) as u8
    }))
}
