//! The inner loop of the general weighted sum: it gathers one 64-bit word from each of two rows of
//! every cell (the pixels around a point), and blends the two rows.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::line::{Line, vectors};
use super::origins::Reader;
use crate::element::{Bits, Lanes, Number, Real};
use crate::simd::dispatch;

/// How many bytes are gathered from a row at a time.
pub(super) const WORD: usize = size_of::<u64>();

/// Two of the pixel rows around each of `count` points, and the weights of those rows.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a, R> {
    pub(super) level: Level,
    pub(super) words: Reader<'a, u64, 2>,
    pub(super) weights: &'a [Line<R>; 2],
    pub(super) count: usize,
}

/// Evaluates `$body` with the constant `$used` set to `$count`, the number of elements of `$type`
/// to take from a word. A row has 2 or 4 taps, so the count is even unless a word holds one
/// element.
macro_rules! with_count {
    ($type:ty, $count:expr, $used:ident => $body:expr) => {
        with_count!(@ $type, $count, $used => $body; 8, 6, 4, 2, 1)
    };
    (@ $type:ty, $count:expr, $used:ident => $body:expr; $($value:literal),*) => {
        // Only the counts that can occur are compiled.
        $(if const { $value * size_of::<$type>() <= WORD && ($value > 1 || size_of::<$type>() == WORD) } && $count == $value {
            const $used: usize = $value;
            $body;
        })*
    };
}

impl<R: Real> Pair<'_, R> {
    /// Adds the blend of the two rows to `columns`, which has one buffer for each element of the
    /// word. A point's first pair of rows overwrites the columns instead.
    pub(super) fn add_to<T: Number<Real = R>>(self, columns: &mut [Line<R>], is_first: bool) {
        with_count!(T, columns.len(), USED => dispatch!(self.level, simd => {
            let (pair, columns) = (self, &mut columns[..USED]);
            for first in vectors::<R, _>(simd, pair.count) {
                let [upper, lower] = pair.gather(simd, first);
                let weights = [pair.weights[0].load(simd, first), pair.weights[1].load(simd, first)];
                for (element, column) in columns.iter_mut().enumerate() {
                    let sum = weigh::<_, T>(simd, unpack::<_, T>(simd, upper, element), weights[0])
                        + weigh::<_, T>(simd, unpack::<_, T>(simd, lower, element), weights[1]);
                    column.store(first, if is_first { sum } else { column.load(simd, first) + sum });
                }
            }
        }));
    }

    /// Gathers the words of a vector of points from both rows, each as its low and its high half.
    #[inline(always)]
    pub(super) fn gather<S: Simd>(&self, simd: S, first: usize) -> [[Bits<R, S>; 2]; 2] {
        // Splitting the words of 256-bit vectors ends with a swap of their middle quarters, which
        // is slow. If the points are gathered in that swapped order, a second swap cancels it.
        let swaps = const { S::u64s::LEN == 4 && size_of::<R>() == size_of::<f32>() };
        let order = |lane| if swaps { [0, 1, 4, 5, 2, 3, 6, 7][lane] } else { lane };
        let words = self.words.points(first, Lanes::<R, S>::LEN);
        let mut rows = R::split_words::<S>(
            #[inline(always)]
            |start| words.vectors(simd, |lane| order(start + lane)),
        );
        if swaps {
            let swap: <Bits<R, S> as Bytes>::Bytes =
                SimdBase::from_fn(simd, |byte| (order(byte / 4) * 4 + byte % 4) as u8);
            for half in rows.as_flattened_mut() {
                *half = half.swizzle_dyn(swap);
            }
        }
        rows
    }
}

/// Extracts one `element` from each lane's word, as a float.
#[inline(always)]
pub(super) fn unpack<S: Simd, T: Number>(
    _: S,
    halves: [Bits<T::Real, S>; 2],
    element: usize,
) -> Lanes<T::Real, S> {
    let bit = element * 8 * size_of::<T>();
    let lane_bits = 8 * size_of::<T::Real>();
    T::unpack::<S>(halves[bit / lane_bits], (bit % lane_bits) as u32)
}

/// Multiplies `values` by `weights`. A weight of 0 gives 0 even if the value is NaN or infinite.
#[inline(always)]
fn weigh<S: Simd, T: Number>(
    _: S,
    values: Lanes<T::Real, S>,
    weights: Lanes<T::Real, S>,
) -> Lanes<T::Real, S> {
    if T::ALWAYS_FINITE { values * weights } else { T::Real::weigh::<S>(values, weights) }
}
