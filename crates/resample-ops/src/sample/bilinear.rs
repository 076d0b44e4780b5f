//! Bilinear sampling in a single pass, for the commonest pixels: one number of up to 32 bits, or
//! three or four bytes. Two such pixels fit in a 64-bit word, so a cell is one word in each of two
//! rows.
//!
//! The operations and their order are those of the [general code](super::blend), so the results are
//! the same to the bit.

mod float_pixels;

use std::any::Any;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::cells::{Cells, set_bits};
use super::line::{BLOCK, CHUNK, Line};
use super::origins::WordCopies;
use super::pair::{Pair, WORD, unpack};
use crate::element::{Bits, Lanes, Number, Real};
use crate::simd::dispatch;

/// Samples `image` into `target`, with a `fill` value for each channel and a `bias` added to each
/// sum.
///
/// Returns `false` if the general code must do the block instead. That is so for other kinds of
/// cell, and when a result is NaN, since it may stem from a tap with a weight of 0.
pub(super) fn run<T: Number>(
    level: Level,
    cells: &Cells<T::Real>,
    image: &[u8],
    (fill, bias): (&[T::Real], T::Real),
    copies: &mut Option<Box<WordCopies>>,
    target: &mut [u8],
) -> bool {
    if const { size_of::<T::Real>() != size_of::<f32>() } {
        return false;
    }
    let (Ok(horizontal), Ok(vertical), &[_, stride]) =
        (cells.weights(0).try_into(), cells.weights(1).try_into(), &cells.rows[..])
    else {
        return false;
    };
    // The 64-bit load from the lower row ends with the point's two pixels rather than starting with
    // them, so that it cannot cross the end of the image.
    let excess = WORD.checked_sub(2 * fill.len() * size_of::<T>());
    let Some(lower) = excess.and_then(|excess| stride.checked_sub(excess)) else { return false };
    let words = cells.origins.words([image, &image[lower..]], copies);
    let pair = Pair { level, words, weights: vertical, count: cells.count };
    let fills = fill.iter().any(|&fill| fill != T::Real::default());
    let fill_chunks = if fills { cells.edge_chunks } else { 0 };
    let kernel = Kernel { cells, pair, horizontal, fill, fill_chunks, bias };
    let run = |target: &mut [u8]| match fill.len() {
        1 => dispatch!(level, simd => kernel.run::<_, T, 1>(simd, target)),
        3 if const { size_of::<T>() == 1 } => {
            dispatch!(level, simd => kernel.run::<_, T, 3>(simd, target))
        }
        4 if const { size_of::<T>() == 1 } => {
            dispatch!(level, simd => kernel.run::<_, T, 4>(simd, target))
        }
        _ => false,
    };
    if cells.count.is_multiple_of(CHUNK) {
        return run(target);
    }
    // The kernel writes whole chunks, so a block that ends in a partial one goes through a buffer.
    let mut buffer = [0; BLOCK * size_of::<f32>()];
    let is_done = run(&mut buffer);
    target.copy_from_slice(&buffer[..target.len()]);
    is_done
}

/// As [`run`], for pixels of three or four `f32`. `fill` is the bytes of one element.
pub(super) fn run_on_floats(
    level: Level,
    cells: &dyn Any,
    image: &[u8],
    fill: &[u8],
    target: &mut [u8],
) -> bool {
    let (Some(cells), Ok(fill)) = (cells.downcast_ref::<Cells<f32>>(), fill.try_into()) else {
        return false;
    };
    let (image, fill, target) =
        (cast_slice(image), f32::from_ne_bytes(fill), cast_slice_mut(target));
    match target.len() / cells.count {
        3 => dispatch!(level, simd => float_pixels::run::<_, 3>(simd, cells, image, fill, target)),
        4 => dispatch!(level, simd => float_pixels::run::<_, 4>(simd, cells, image, fill, target)),
        _ => false,
    }
}

#[derive(Clone, Copy)]
struct Kernel<'a, R> {
    cells: &'a Cells<R>,
    pair: Pair<'a, R>,
    horizontal: &'a [Line<R>; 2],
    fill: &'a [R],
    /// A bit for each [`CHUNK`] of points to which the fill value may contribute.
    fill_chunks: u32,
    bias: R,
}

impl<R: Real> Kernel<'_, R> {
    /// Fills `target`, and returns whether no result is NaN.
    #[inline(always)]
    fn run<S: Simd, T: Number<Real = R>, const CHANNELS: usize>(
        self,
        simd: S,
        target: &mut [u8],
    ) -> bool {
        let lanes = Lanes::<R, S>::LEN;
        let vector_len = lanes * CHANNELS * size_of::<T>();
        let mut total = Lanes::<R, S>::splat(simd, R::default());
        let chunk_len = CHUNK / lanes * vector_len;
        for chunk in set_bits(self.cells.sampled_chunks) {
            let slots = &mut target[chunk * chunk_len..][..chunk_len];
            let fills = self.fill_chunks >> chunk & 1 != 0;
            for vector in 0..CHUNK / lanes {
                let sums = self.sums::<S, T, CHANNELS>(simd, chunk * CHUNK + vector * lanes, fills);
                if !T::ALWAYS_FINITE {
                    total += sums[0];
                }
                store::<S, T, CHANNELS>(
                    simd,
                    sums,
                    &mut slots[vector * vector_len..][..vector_len],
                );
            }
        }
        !total.is_nan().any_true()
    }

    /// The unrounded result on each channel, for the vector of points that starts at `first`.
    #[inline(always)]
    fn sums<S: Simd, T: Number<Real = R>, const CHANNELS: usize>(
        &self,
        simd: S,
        first: usize,
        fills: bool,
    ) -> [Lanes<R, S>; CHANNELS] {
        let [upper, lower] = self.pair.gather(simd, first);
        let lower_start = WORD / size_of::<T>() - 2 * CHANNELS;
        let ([left, right], [top, bottom]) = (self.horizontal, self.pair.weights);
        let (left, right) = (left.load(simd, first), right.load(simd, first));
        let (top, bottom) = (top.load(simd, first), bottom.load(simd, first));
        let mut sums = [left; CHANNELS];
        for (channel, sum) in sums.iter_mut().enumerate() {
            let mut columns = [left; 2];
            for (tap, column) in columns.iter_mut().enumerate() {
                let element = tap * CHANNELS + channel;
                *column = unpack::<S, T>(simd, upper, element) * top
                    + unpack::<S, T>(simd, lower, lower_start + element) * bottom;
            }
            // The bias turns rounding into truncation, which is only ever needed for `u8` pixels.
            let near = columns[0] * left;
            *sum = if size_of::<T>() == 1 { near + self.bias } else { near } + columns[1] * right;
        }
        if fills {
            let one = Lanes::<R, S>::splat(simd, R::from(true));
            let uncovered = one - self.cells.covered.load(simd, first);
            for (sum, &fill) in sums.iter_mut().zip(&self.fill[..CHANNELS]) {
                *sum += uncovered * fill;
            }
        }
        sums
    }
}

/// Rounds the `sums` of each channel to `T`, and interleaves them in `target`.
#[inline(always)]
fn store<S: Simd, T: Number, const CHANNELS: usize>(
    simd: S,
    sums: [Lanes<T::Real, S>; CHANNELS],
    target: &mut [u8],
) {
    if CHANNELS == 1 && size_of::<T>() > 1 {
        for (slot, &sum) in target.chunks_exact_mut(size_of::<T>()).zip(sums[0].as_slice()) {
            slot.copy_from_slice(bytemuck::bytes_of(&T::from_real(sum)));
        }
        return;
    }
    // A bilinear blend stays within the range of its inputs, so rounding needs no clamp. Rounding
    // leaves each result in the low byte of its SIMD lane.
    let mut pixels = Bits::<T::Real, S>::splat(simd, false.into());
    for (channel, sums) in sums.into_iter().enumerate() {
        pixels |= (sums + T::Real::ROUNDER).to_bits() << 24 >> (24 - 8 * channel as u32);
    }
    // The shuffle closes the gaps between the pixels: over the whole vector for one channel, and
    // else within each 128-bit block, whose store then overwrites the excess bytes of the block
    // before.
    let group = if CHANNELS == 1 { Lanes::<T::Real, S>::LEN } else { 4 };
    let shuffle: <Bits<T::Real, S> as Bytes>::Bytes = SimdBase::from_fn(simd, |byte| {
        (byte % 16 / CHANNELS % group * 4 + byte % 16 % CHANNELS) as u8
    });
    let bytes = if CHANNELS == 1 {
        pixels.swizzle_dyn(shuffle)
    } else {
        pixels.swizzle_dyn_within_blocks(shuffle)
    };
    for (number, bytes) in bytes.to_bytes().as_slice().chunks_exact(4 * group).enumerate() {
        let slots = &mut target[number * group * CHANNELS..];
        let len = slots.len().min(bytes.len());
        slots[..len].copy_from_slice(&bytes[..len]);
    }
}
