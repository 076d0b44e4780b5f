//! The pixels around a block of points, and their weights. They are found once for all channels.

use std::array;

use fearless_simd::prelude::*;

use super::axis::{Axis, Pair};
use crate::geometry::check_side;
use crate::{Element, Error};

/// Points in a block.
pub(super) const BLOCK: usize = 256;

const _: () = assert!(cfg!(target_endian = "little"), "a word's first channel is its lowest byte");

/// Bytes in one load of a pixel.
const WORD: usize = 4;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>(T);

/// Where each point's cell starts in the image, in bytes.
struct Origins {
    each: Aligned<[u32; BLOCK]>,
    furthest: u32,
}

/// The cell around each point. It is made of *rows*: two pixels side by side on the innermost axis.
pub(super) struct Taps {
    /// From the innermost out, each with the bytes from one pixel to the next.
    axes: Vec<(Axis, usize)>,
    channels: usize,
    origins: Origins,
    /// Where each row starts in its cell, in bytes.
    rows: Vec<usize>,
    /// Two for each row.
    weights: Vec<Aligned<[f32; BLOCK]>>,
    covered: Aligned<[f32; BLOCK]>,
}

impl Taps {
    /// For images of `T` with interleaved `channels`. `axes` go from the innermost out.
    pub(super) fn new<T>(axes: &[Axis], channels: usize) -> Result<Self, Error> {
        let (mut strided, mut rows, mut bytes) = (Vec::new(), vec![0], channels * size_of::<T>());
        for &axis in axes {
            check_side(axis.len)?;
            if !strided.is_empty() {
                let step = if axis.len > 1 { bytes } else { 0 };
                rows.extend(rows.clone().into_iter().map(|row| row + step));
            }
            strided.push((axis, bytes));
            bytes = bytes.saturating_mul(axis.len);
        }
        if u32::try_from(bytes).is_err() {
            return Err(Error::TooLargeToSample { bytes });
        }
        let (blank, origins) =
            (Aligned([0.0; BLOCK]), Origins { each: Aligned([0; BLOCK]), furthest: 0 });
        let weights = vec![blank; 2 * rows.len()];
        Ok(Self { axes: strided, channels, origins, rows, weights, covered: blank })
    }

    /// Finds the taps of points with these coordinates on each axis, in pixels.
    #[inline(always)]
    pub(super) fn place<S: Simd>(&mut self, simd: S, coordinates: &[[f32; BLOCK]]) {
        self.origins.each.0.fill(0);
        self.covered.0.fill(1.0);
        self.weights[0].0.fill(1.0);
        for (number, (&(axis, stride), xs)) in self.axes.iter().zip(coordinates).enumerate() {
            // Each axis splits every corner so far into a near one and a far one.
            let (near, far) = self.weights.split_at_mut(1 << number);
            for start in (0..BLOCK).step_by(S::f32s::LEN) {
                let lanes = || start..start + S::f32s::LEN;
                let Pair { first, weights, covered } =
                    axis.pair(simd, S::f32s::from_slice(simd, &xs[lanes()]));
                let origins = &mut self.origins.each.0[lanes()];
                (S::u32s::from_slice(simd, origins) + first * stride as u32).store_slice(origins);
                let so_far = &mut self.covered.0[lanes()];
                (S::f32s::from_slice(simd, so_far) * covered).store_slice(so_far);
                for (Aligned(near), Aligned(far)) in near.iter_mut().zip(&mut *far) {
                    let so_far = S::f32s::from_slice(simd, &near[lanes()]);
                    (so_far * weights[0]).store_slice(&mut near[lanes()]);
                    (so_far * weights[1]).store_slice(&mut far[lanes()]);
                }
            }
        }
        self.origins.furthest = self.origins.each.0.iter().fold(0, |most, &it| most.max(it));
    }

    /// Samples `image` into as many pixels of `target` as it has, up to a block.
    #[inline(always)]
    pub(super) fn blend<S: Simd, T: Element>(
        &self,
        simd: S,
        image: &[T],
        fill: T,
        target: &mut [T],
    ) {
        // As many channels as a word holds go together.
        match (size_of::<T>(), self.channels) {
            (_, 1) => store(&self.sums::<S, T, 1>(simd, image, fill), target),
            (1, 3) => store(&self.sums::<S, T, 3>(simd, image, fill), target),
            (1, 4) => store(&self.sums::<S, T, 4>(simd, image, fill), target),
            _ => {
                for channel in 0..self.channels {
                    let [sums] = self.sums::<S, T, 1>(simd, &image[channel..], fill);
                    let slots = target[channel..].iter_mut().step_by(self.channels);
                    slots.zip(sums.0).for_each(|(slot, sum)| *slot = T::from_f32(sum));
                }
            }
        }
    }

    #[inline(always)]
    fn sums<S: Simd, T: Element, const CHANNELS: usize>(
        &self,
        simd: S,
        image: &[T],
        fill: T,
    ) -> [Aligned<[f32; BLOCK]>; CHANNELS] {
        let (bytes, step): (&[u8], _) = (bytemuck::cast_slice(image), self.axes[0].1);
        let mut sums = [Aligned([0.0; BLOCK]); CHANNELS];
        if fill.into() != 0.0 {
            let share =
                |covered: f32| if covered == 1.0 { 0.0 } else { (1.0 - covered) * fill.into() };
            sums = [Aligned(self.covered.0.map(share)); CHANNELS];
        }
        let mut pairs = Aligned([[0; 2]; BLOCK]);
        for (&row, weights) in self.rows.iter().zip(self.weights.as_chunks::<2>().0) {
            load_pairs(&bytes[row..], &self.origins, step, &mut pairs.0);
            for start in (0..BLOCK).step_by(S::f32s::LEN) {
                let lanes = || start..start + S::f32s::LEN;
                let (low, high) = pairs.0[lanes()].as_flattened().split_at(S::f32s::LEN);
                let (first, mut second) =
                    S::u32s::from_slice(simd, low).deinterleave(S::u32s::from_slice(simd, high));
                if size_of::<T>() < WORD && step < WORD {
                    second = first >> (8 * step as u32) | second << (8 * (WORD - step) as u32);
                }
                let near = S::f32s::from_slice(simd, &weights[0].0[lanes()]);
                let far = S::f32s::from_slice(simd, &weights[1].0[lanes()]);
                for (channel, Aligned(sums)) in sums.iter_mut().enumerate() {
                    let sum =
                        T::weigh(simd, first, channel, near) + T::weigh(simd, second, channel, far);
                    (S::f32s::from_slice(simd, &sums[lanes()]) + sum)
                        .store_slice(&mut sums[lanes()]);
                }
            }
        }
        sums
    }
}

/// Loads the word at each origin, and the one `step` bytes on. If those would overlap, the second
/// is just the next word. Then one plain load gets both, which beats a gather instruction.
///
/// Bytes past the end are zeros. They belong to no channel, or to a tap that has no weight.
#[inline(never)]
fn load_pairs(bytes: &[u8], origins: &Origins, step: usize, pairs: &mut [[u32; 2]; BLOCK]) {
    let word = |start: usize| {
        let whole = bytes.get(start..).and_then(<[u8]>::first_chunk).copied();
        u32::from_ne_bytes(
            whole.unwrap_or_else(|| array::from_fn(|it| *bytes.get(start + it).unwrap_or(&0))),
        )
    };
    let pairs = pairs.iter_mut().zip(origins.each.0.iter().map(|&origin| origin as usize));
    match bytes.len().checked_sub(2 * WORD) {
        Some(last) if step <= WORD && origins.furthest as usize <= last => {
            for (pair, origin) in pairs {
                // The `min` changes nothing, but spares the loop a branch.
                *pair = bytemuck::pod_read_unaligned(&bytes[origin.min(last)..][..2 * WORD]);
            }
        }
        _ => pairs.for_each(|(pair, origin)| *pair = [word(origin), word(origin + step.max(WORD))]),
    }
}

#[inline(always)]
fn store<T: Element, const CHANNELS: usize>(
    sums: &[Aligned<[f32; BLOCK]>; CHANNELS],
    target: &mut [T],
) {
    for (point, pixel) in (0..BLOCK).zip(target.as_chunks_mut::<CHANNELS>().0) {
        for (slot, Aligned(sums)) in pixel.iter_mut().zip(sums) {
            *slot = T::from_f32(sums[point]);
        }
    }
}
