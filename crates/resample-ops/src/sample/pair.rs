//! The innermost loop of sampling: one word from two rows of each point's cell.

use bytemuck::cast_slice_mut;
use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::blend::store;
use super::line::{CHUNK, Line, vectors};
use super::origins::Reader;
use crate::element::{Bits, Lanes, Number, Real};
use crate::simd::dispatch;

pub(super) const WORD: usize = size_of::<u64>();

#[derive(Clone, Copy)]
pub(super) struct Pair<'a, R> {
    pub(super) level: Level,
    pub(super) words: Reader<'a, u64, 2>,
    pub(super) weights: &'a [Line<R>; 2],
    pub(super) count: usize,
}

/// Evaluates `$body` with `$used` as `$count`, the elements of `$type` to take from a word. With 2
/// or 4 taps, that is even unless a word holds one.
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
    /// Adds each element to its column, unless this pair `is_first` and starts them.
    pub(super) fn add_to<T: Number<Real = R>>(self, columns: &mut [Line<R>], is_first: bool) {
        with_count!(T, columns.len(), USED => dispatch!(self.level, simd => {
            let (pair, columns) = (self, &mut columns[..USED]);
            for first in vectors::<R, _>(simd, pair.count) {
                for (column, sum) in columns.iter_mut().zip(pair.columns::<_, T, USED>(simd, first)) {
                    column.store(first, if is_first { sum } else { column.load(simd, first) + sum });
                }
            }
        }));
    }

    /// Makes the pixels of `target`, where the word holds the whole row and there is no other pair.
    /// `sums` has a line for each channel.
    pub(super) fn finish<T: Number<Real = R>>(
        self,
        taps: &[Line<R>; 2],
        bias: R,
        sums: &mut [Line<R>],
        target: &mut [u8],
    ) {
        let (level, target): (_, &mut [T]) = (self.level, cast_slice_mut(target));
        if sums.len() == 1 && self.count.is_multiple_of(CHUNK) {
            return dispatch!(level, simd => self.finish_plane(simd, taps, bias, target));
        }
        if const { size_of::<T>() == 1 } && sums.len() > 2 && self.count.is_multiple_of(CHUNK) {
            let target = cast_slice_mut(target);
            return dispatch!(level, simd => if sums.len() == 3 {
                self.finish_colours::<_, T, 6>(simd, taps, bias, target);
            } else {
                self.finish_colours::<_, T, 8>(simd, taps, bias, target);
            });
        }
        with_count!(T, 2 * sums.len(), USED => dispatch!(level, simd => {
            let (pair, sums) = (self, &mut sums[..USED / 2]);
            for first in vectors::<R, _>(simd, pair.count) {
                let columns = pair.columns::<_, T, USED>(simd, first);
                for (channel, sums) in sums.iter_mut().enumerate() {
                    sums.store(first, across::<_, T>(simd, [columns[channel], columns[USED / 2 + channel]], taps, bias, first));
                }
            }
        }));
        store(level, sums, target);
    }

    #[inline(always)]
    fn finish_plane<S: Simd, T: Number<Real = R>>(
        self,
        simd: S,
        taps: &[Line<R>; 2],
        bias: R,
        target: &mut [T],
    ) {
        for (first, target) in
            vectors::<R, _>(simd, self.count).zip(target.chunks_exact_mut(Lanes::<R, S>::LEN))
        {
            let sums =
                across::<S, T>(simd, self.columns::<S, T, 2>(simd, first), taps, bias, first);
            target
                .iter_mut()
                .zip(sums.as_slice())
                .for_each(|(slot, &sum)| *slot = T::from_real(sum));
        }
    }

    /// For pixels of three or four bytes, of which two make `USED`.
    #[inline(always)]
    fn finish_colours<S: Simd, T: Number<Real = R>, const USED: usize>(
        self,
        simd: S,
        taps: &[Line<R>; 2],
        bias: R,
        target: &mut [u8],
    ) {
        let channels = USED / 2;
        let squeeze: <Bits<R, S> as Bytes>::Bytes = SimdBase::from_fn(simd, |byte| {
            (byte % 16 / channels % 4 * 4 + byte % 16 % channels) as u8
        });
        let pixels = target.chunks_exact_mut(Lanes::<R, S>::LEN * channels);
        for (first, target) in vectors::<R, _>(simd, self.count).zip(pixels) {
            let columns = self.columns::<S, T, USED>(simd, first);
            let mut words = Bits::<R, S>::splat(simd, false.into());
            for channel in 0..channels {
                // A mean needs no clipping.
                let sums = across::<S, T>(
                    simd,
                    [columns[channel], columns[channels + channel]],
                    taps,
                    bias,
                    first,
                );
                words |= (sums + R::ROUNDER).to_bits() << 24 >> (24 - 8 * channel as u32);
            }
            // Each block of four pixels overwrites the spare bytes of the one before.
            let bytes = words.swizzle_dyn_within_blocks(squeeze).to_bytes();
            for (number, block) in bytes.as_slice().chunks_exact(16).enumerate() {
                let place = &mut target[number * 4 * channels..];
                let len = place.len().min(block.len());
                place[..len].copy_from_slice(&block[..len]);
            }
        }
    }

    /// The weighted sum of both rows for each element, at the points from `first` on.
    #[inline(always)]
    fn columns<S: Simd, T: Number<Real = R>, const USED: usize>(
        &self,
        simd: S,
        first: usize,
    ) -> [Lanes<R, S>; USED] {
        let rows = R::split_words::<S>(
            #[inline(always)]
            |lane| self.words.vectors(simd, first + lane),
        );
        let weights = [self.weights[0].load(simd, first), self.weights[1].load(simd, first)];
        let mut columns = [weights[0]; USED];
        for (element, column) in columns.iter_mut().enumerate() {
            let (upper, lower) =
                (unpack::<S, T>(rows[0], element), unpack::<S, T>(rows[1], element));
            *column = weigh::<S, T>(upper, weights[0]) + weigh::<S, T>(lower, weights[1]);
        }
        columns
    }
}

#[inline(always)]
fn across<S: Simd, T: Number>(
    simd: S,
    [near, far]: [Lanes<T::Real, S>; 2],
    taps: &[Line<T::Real>; 2],
    bias: T::Real,
    first: usize,
) -> Lanes<T::Real, S> {
    let near = weigh::<S, T>(near, taps[0].load(simd, first)) + bias;
    near + weigh::<S, T>(far, taps[1].load(simd, first))
}

/// One `element` of each lane's word.
#[inline(always)]
fn unpack<S: Simd, T: Number>(halves: [Bits<T::Real, S>; 2], element: usize) -> Lanes<T::Real, S> {
    let (bit, lane_bits) = (element * 8 * size_of::<T>(), 8 * size_of::<T::Real>());
    T::unpack::<S>(halves[bit / lane_bits], (bit % lane_bits) as u32)
}

#[inline(always)]
fn weigh<S: Simd, T: Number>(
    values: Lanes<T::Real, S>,
    weights: Lanes<T::Real, S>,
) -> Lanes<T::Real, S> {
    if T::ALWAYS_FINITE { values * weights } else { T::Real::weigh::<S>(values, weights) }
}
