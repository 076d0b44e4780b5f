//! One number for each point of a block.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::prelude::*;

use crate::element::{Lanes, Real};
use crate::{Error, memory};

/// Points in a block.
pub(super) const BLOCK: usize = 512;

/// Points in the widest vector.
pub(super) const CHUNK: usize = 16;

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<T>(pub(super) [T; BLOCK]);

impl<T: Copy + Default> Line<T> {
    pub(super) fn several(count: usize) -> Result<Vec<Self>, Error> {
        memory::filled(&[count], Self([T::default(); BLOCK]))
    }
}

impl<R: Real> Line<R> {
    /// The vector from point `first` on.
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, first: usize) -> Lanes<R, S> {
        Lanes::<R, S>::from_slice(simd, &self[first..first + Lanes::<R, S>::LEN])
    }

    #[inline(always)]
    pub(super) fn store<S: Simd, V: SimdBase<S, Element = R>>(&mut self, first: usize, vector: V) {
        vector.store_slice(&mut self[first..first + V::LEN]);
    }
}

/// The first point of each vector of `R` that covers `count` points.
#[inline(always)]
pub(super) fn vectors<R: Real, S: Simd>(_: S, count: usize) -> impl Iterator<Item = usize> {
    let len = Lanes::<R, S>::LEN;
    (0..count.div_ceil(len).min(BLOCK / len)).map(move |vector| vector * len)
}

/// Splits a block of `points` at the ends of rows that are `width` long. Each part is a row, its
/// columns, and their places in the block.
#[inline(always)]
pub(super) fn row_segments(
    points: Range<usize>,
    width: usize,
) -> impl Iterator<Item = (usize, Range<usize>, Range<usize>)> {
    (points.start / width..points.end.div_ceil(width)).map(move |row| {
        let left = row * width;
        let (start, end) = (points.start.max(left), points.end.min(left + width));
        (row, start - left..end - left, start - points.start..end - points.start)
    })
}

impl<T> Deref for Line<T> {
    type Target = [T; BLOCK];

    #[inline(always)]
    fn deref(&self) -> &[T; BLOCK] {
        &self.0
    }
}

impl<T> DerefMut for Line<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; BLOCK] {
        &mut self.0
    }
}
