//! Buffers that hold one number for each point of a block, and the loops that fill and read them.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::prelude::*;

use crate::element::{Lanes, Real};
use crate::{Error, memory};

/// How many points are processed at a time. A block's buffers fit in L1.
pub(super) const BLOCK: usize = 512;

/// How many points the widest SIMD vector holds.
pub(super) const CHUNK: usize = 16;

/// The length of a [`Line`]. The extra vector lets a loop start at any point and still write whole
/// vectors, so that it needs no scalar tail.
pub(super) const CAPACITY: usize = BLOCK + CHUNK;

/// One number for each point of a block, aligned to a cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<T>(pub(super) [T; CAPACITY]);

impl<T: Copy + Default> Line<T> {
    /// Allocates `count` lines of zeros.
    pub(super) fn several(count: usize) -> Result<Vec<Self>, Error> {
        memory::filled(&[count], Self([T::default(); CAPACITY]))
    }
}

impl<R: Real> Line<R> {
    /// Loads the vector that starts at point `first`.
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, first: usize) -> Lanes<R, S> {
        Lanes::<R, S>::from_slice(simd, &self[first..first + Lanes::<R, S>::LEN])
    }

    /// Stores `vector` from point `first` on, converting its lanes to `R` if they are not.
    #[inline(always)]
    pub(super) fn store<S: Simd, V: SimdBase<S, Element: Real>>(
        &mut self,
        first: usize,
        vector: V,
    ) {
        let slots = &mut self[first..first + V::LEN];
        for lane in 0..V::LEN {
            slots[lane] = R::from_f64(vector[lane].into());
        }
    }
}

/// The index of the first point of each vector of `R`, for enough vectors to cover `count` points.
#[inline(always)]
pub(super) fn vectors<R: Real, S: Simd>(
    _: S,
    count: usize,
) -> impl DoubleEndedIterator<Item = usize> {
    let len = Lanes::<R, S>::LEN;
    (0..count.div_ceil(len).min(BLOCK / len)).map(move |vector| vector * len)
}

/// The vector `[0, 1, 2, ...]`.
#[inline(always)]
pub(super) fn lane_indices<R: Real, S: Simd>(simd: S) -> Lanes<R, S> {
    SimdBase::from_fn(simd, |lane| R::from(lane as u8))
}

/// Splits a block of `points` where the rows of an image that is `width` pixels wide end. Each item
/// is a row, the block's columns in that row, and the index in the block of the first of them.
#[inline(always)]
pub(super) fn row_segments(
    points: Range<usize>,
    width: usize,
) -> impl Iterator<Item = (usize, Range<usize>, usize)> {
    (points.start / width..points.end.div_ceil(width)).map(move |row| {
        let left = row * width;
        let (start, end) = (points.start.max(left), points.end.min(left + width));
        (row, start - left..end - left, start - points.start)
    })
}

impl<T> Deref for Line<T> {
    type Target = [T; CAPACITY];

    #[inline(always)]
    fn deref(&self) -> &[T; CAPACITY] {
        &self.0
    }
}

impl<T> DerefMut for Line<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; CAPACITY] {
        &mut self.0
    }
}
