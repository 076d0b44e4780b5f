//! The few steps in which instruction sets differ.

use std::fmt::Debug;

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x16, u8x32, u16x16};

use crate::engine::across::MAX_WINDOWS;
use crate::engine::down::MAX_TAPS;

/// A dot-product instruction. Each 32-bit lane works on one output: it holds a *group* of that
/// output's taps side by side, and is multiplied by one digit of each tap's weight.
pub(super) trait Dot: Copy + Debug + Send + Sync + 'static {
    type Simd: Simd;
    type Bytes: SimdInt<Self::Simd, Element = u8, ByteVector = Self::Bytes>;
    type Lanes: SimdInt<Self::Simd, Element = i32, ByteVector = Self::Bytes>
        + SimdNarrow<Self::Simd, Narrowed: SimdBase<Self::Simd, ByteVector = Self::Bytes>>;

    /// Taps in a group.
    const TAPS: usize;
    /// Digits in a weight of 22 bits.
    const DIGITS: usize;
    const DIGIT_BITS: u32;
    /// How many windows of a row feed one vector, each its own equal share of the lanes.
    const WINDOWS: usize;
    /// Bytes in a window.
    const WINDOW: usize;
    /// A lane of picks, before the numbers of its bytes are added.
    const BLANK_PICKS: i32 = 0;
    /// Whether transposing rows has been measured to pay.
    const TRANSPOSES: bool = false;

    fn simd(self) -> Self::Simd;

    /// A lane of picks, from the `byte` of its window that each tap is.
    #[inline(always)]
    fn picks(byte: impl Fn(usize) -> usize) -> i32 {
        let slots = (0..Self::TAPS).map(|tap| (byte(tap) as i32) << (tap * 32 / Self::TAPS));
        slots.fold(Self::BLANK_PICKS, |picks, slot| picks | slot)
    }

    fn multiply_add(self, sums: Self::Lanes, taps: Self::Bytes, digits: Self::Lanes)
    -> Self::Lanes;

    /// Makes each lane's group from its window.
    fn gather(self, windows: [&[u8]; MAX_WINDOWS], picks: Self::Lanes) -> Self::Bytes;

    /// Clips the lanes to bytes, in order.
    fn narrow(self, lanes: [Self::Lanes; 4]) -> Self::Bytes;

    /// Clips the lanes to bytes, so that each lane holds its own of all four.
    fn weave(self, lanes: [Self::Lanes; 4]) -> Self::Bytes;

    /// Takes lanes from `a` and `b` in turn, within each window's share.
    fn zip(self, a: Self::Lanes, b: Self::Lanes) -> (Self::Lanes, Self::Lanes);

    /// Makes a group of each column of `rows`, in whatever order is cheapest.
    fn spread(self, rows: [Self::Bytes; MAX_TAPS]) -> [Self::Bytes; 4];

    /// Clips the lanes to bytes, undoing the order of [`spread`](Self::spread).
    fn unspread(self, lanes: [Self::Lanes; 4]) -> Self::Bytes;
}

/// Pairs of 16-bit products, which every instruction set has.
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
    fn gather(self, [low, high]: [&[u8]; MAX_WINDOWS], picks: i32x8<S>) -> u8x32<S> {
        let windows = u8x16::from_slice(self.0, low).combine(u8x16::from_slice(self.0, high));
        (windows.swizzle_dyn_within_blocks(picks.to_bytes()).bitcast::<u16x16<S>>() & 0xff)
            .to_bytes()
    }

    #[inline(always)]
    fn narrow(self, lanes: [i32x8<S>; 4]) -> u8x32<S> {
        Self::clip(lanes[0], lanes[1]).relaxed_narrow(Self::clip(lanes[2], lanes[3]))
    }

    #[inline(always)]
    fn weave(self, [a, b, c, d]: [i32x8<S>; 4]) -> u8x32<S> {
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
    fn spread(self, [upper, lower, ..]: [u8x32<S>; MAX_TAPS]) -> [u8x32<S>; 4] {
        let (left, right) = upper.bitcast::<u16x16<S>>().interleave(lower.bitcast::<u16x16<S>>());
        [left & 0xff, right & 0xff, left >> 8, right >> 8].map(Bytes::to_bytes)
    }

    #[inline(always)]
    fn unspread(self, lanes: [i32x8<S>; 4]) -> u8x32<S> {
        (Self::clip(lanes[0], lanes[1]) | Self::clip(lanes[2], lanes[3]) << 8).to_bytes()
    }
}

/// Reorders what x86's packing leaves, four bytes of each vector in turn, as [`Dot::weave`] wants.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn weave_packed<S: Simd, V: SimdBase<S, Element = u8, ByteVector = V>>(packed: V) -> V {
    packed.swizzle_dyn_within_blocks(V::from_fn(packed.token(), |byte| {
        (byte % 4 * 4 + byte / 4 % 4) as u8
    }))
}
