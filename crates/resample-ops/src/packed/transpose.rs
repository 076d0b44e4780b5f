//! Fast copies of arrays that are stored transposed, such as a channels-first view of interleaved
//! pixels.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4};
use ndarray::{ArrayRef, Dimension};

use crate::simd::{LINE, dispatch};
use crate::{Error, simd};

/// The width in bytes of the square blocks that are transposed in registers.
const SIDE: usize = 16;

/// Returns the rows and columns of each matrix in memory, if `array` is a stack of transposed
/// matrices for which there is a kernel. Either side of a matrix may span several axes.
pub(super) fn sides<T, D: Dimension>(array: &ArrayRef<T, D>) -> Option<[usize; 2]> {
    let axes = array.shape().iter().zip(array.strides()).rev().filter(|&(&len, _)| len > 1);
    let mut axes = axes.map(|(&len, &stride)| (len, stride.cast_unsigned())).peekable();
    let columns = axes.peek()?.1;
    // Consumes the next axes while they are contiguous with stride `step`, and returns how many
    // elements they span.
    let mut merge = |step: usize, most: usize| {
        let mut count = 1;
        while let Some((len, _)) =
            axes.next_if(|it| count < most && it.1 == step.wrapping_mul(count))
        {
            count *= len;
        }
        count
    };
    let rows = merge(columns, usize::MAX);
    (merge(1, columns) == columns).then(|| merge(rows * columns, usize::MAX))?;
    let has_kernel = match (size_of::<T>(), rows, columns) {
        (1 | 4, 3, _) | (1 | 4, _, 3) => true,
        (size @ (1 | 2 | 4), ..) => rows.min(columns) * size >= SIDE,
        _ => false,
    };
    (axes.next().is_none() && has_kernel).then_some([rows, columns])
}

/// Transposes each matrix, of elements of `size` bytes.
pub(super) fn run(
    size: usize,
    [rows, columns]: [usize; 2],
    source: &[u8],
    target: &mut [u8],
) -> Result<(), Error> {
    let level = simd::level()?;
    let len = rows * columns * size;
    for (source, target) in source.chunks_exact(len).zip(target.chunks_exact_mut(len)) {
        dispatch!(level, simd => match (size, rows, columns) {
            (1, 3, _) => interleave_three::<u8>(source, target),
            (1, _, 3) => separate_three::<u8>(source, target),
            (4, 3, _) => interleave_three::<u32>(cast_slice(source), cast_slice_mut(target)),
            (4, _, 3) => separate_three::<u32>(cast_slice(source), cast_slice_mut(target)),
            (1, ..) => in_squares::<_, u8x16<_>, 16>(simd, rows, columns, source, target),
            (2, ..) => in_squares::<_, u16x8<_>, 8>(simd, rows, columns, source, target),
            _ => in_squares::<_, u32x4<_>, 4>(simd, rows, columns, source, target),
        });
    }
    Ok(())
}

#[inline(always)]
fn interleave_three<T: Copy>(planes: &[T], pixels: &mut [T]) {
    let (pixels, _) = pixels.as_chunks_mut();
    let plane = |number: usize| &planes[number * (planes.len() / 3)..];
    for (pixel, ((&a, &b), &c)) in
        pixels.iter_mut().zip(plane(0).iter().zip(plane(1)).zip(plane(2)))
    {
        *pixel = [a, b, c];
    }
}

#[inline(always)]
fn separate_three<T: Copy>(pixels: &[T], planes: &mut [T]) {
    let (pixels, _) = pixels.as_chunks();
    let (first, rest) = planes.split_at_mut(pixels.len());
    let (second, third) = rest.split_at_mut(pixels.len());
    for (&pixel, ((a, b), c)) in pixels.iter().zip(first.iter_mut().zip(second).zip(third)) {
        [*a, *b, *c] = pixel;
    }
}

/// Transposes in square blocks of `LEN` vectors. Blocks are visited in bands of source rows that
/// fill a whole cache line of each target row.
#[inline(always)]
fn in_squares<S: Simd, V: SimdBase<S, ByteVector = u8x16<S>>, const LEN: usize>(
    simd: S,
    rows: usize,
    columns: usize,
    source: &[u8],
    target: &mut [u8],
) {
    let (size, band) = (SIDE / LEN, LINE / SIDE * LEN);
    for first in (0..rows).step_by(band) {
        for column in (0..columns).step_by(LEN) {
            for row in (first..rows.min(first + band)).step_by(LEN) {
                // The last squares overlap those before them.
                let (row, column) = (row.min(rows - LEN), column.min(columns - LEN));
                let mut square = [V::from_bytes(u8x16::splat(simd, 0)); LEN];
                for (number, vector) in square.iter_mut().enumerate() {
                    let start = ((row + number) * columns + column) * size;
                    *vector = V::from_bytes(u8x16::from_slice(simd, &source[start..start + SIDE]));
                }
                for _ in 0..LEN.ilog2() {
                    let before = square;
                    for pair in 0..LEN / 2 {
                        (square[2 * pair], square[2 * pair + 1]) =
                            before[pair].interleave(before[pair + LEN / 2]);
                    }
                }
                for (number, vector) in square.iter().enumerate() {
                    let start = ((column + number) * rows + row) * size;
                    vector.to_bytes().store_slice(&mut target[start..start + SIDE]);
                }
            }
        }
    }
}
