//! The pixels around a block of points, and their weights. They are found once for all channels.

use std::array;

use fearless_simd::prelude::*;

use super::element::Blend;
use crate::geometry::check_side;
use crate::{Error, Padding};

/// Points in a block.
pub(super) const BLOCK: usize = 256;

/// The offset of a tap outside the image. It fails the bounds check, which so does the padding too.
const OUTSIDE: u32 = u32::MAX;

/// One spatial axis of the image being sampled.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub(super) len: usize,
    /// Elements from one pixel to the next.
    pub(super) stride: usize,
    pub(super) padding: Padding,
    /// Whether the mirrors stand on the centres of the edge pixels, rather than just outside them.
    pub(super) mirror_on_centres: bool,
}

impl Axis {
    pub(super) fn checked(self) -> Result<Self, Error> {
        check_side(self.len)?;
        match self.len.saturating_mul(self.stride) {
            elements if elements > OUTSIDE as usize => Err(Error::TooLargeToSample { elements }),
            _ => Ok(self),
        }
    }

    /// The offsets that whole-numbered `index`es read.
    #[inline(always)]
    fn offsets<S: Simd>(&self, simd: S, mut index: S::f32s) -> S::u32s {
        let last = (self.len - 1) as f32;
        if self.padding == Padding::Reflection {
            let gap = if self.mirror_on_centres { 0.0 } else { 1.0 };
            let period = (2.0 * (last + gap)).max(1.0);
            index -= (index / period).floor() * period;
            index = index.min(S::f32s::splat(simd, period - gap) - index);
        }
        let inside = index.max_precise(0.0).min(last);
        let offsets = inside.to_int::<S::i32s>().cast_unsigned() * self.stride as u32;
        match self.padding {
            Padding::Zeros => inside.simd_eq(index).select(offsets, S::u32s::splat(simd, OUTSIDE)),
            Padding::Border | Padding::Reflection => offsets,
        }
    }
}

/// One tap of each point.
#[derive(Clone)]
#[repr(align(64))]
struct Corner {
    offsets: [u32; BLOCK],
    weights: [f32; BLOCK],
}

/// The corners of the cell around each point.
pub(super) struct Taps {
    axes: Vec<Axis>,
    corners: Vec<Corner>,
}

impl Taps {
    pub(super) fn new(axes: Vec<Axis>) -> Self {
        let blank = Corner { offsets: [0; BLOCK], weights: [0.0; BLOCK] };
        Self { corners: vec![blank; 1 << axes.len()], axes }
    }

    /// Finds the taps of points with these coordinates on each axis, in pixels.
    #[inline(always)]
    pub(super) fn place<S: Simd>(&mut self, simd: S, coordinates: &[[f32; BLOCK]]) {
        self.corners[0].offsets.fill(0);
        self.corners[0].weights.fill(1.0);
        for (number, (&axis, coordinates)) in self.axes.iter().zip(coordinates).enumerate() {
            // Each axis splits every corner so far into a near one and a far one.
            let (near, far) = self.corners.split_at_mut(1 << number);
            for start in (0..BLOCK).step_by(S::f32s::LEN) {
                let lanes = start..start + S::f32s::LEN;
                let mut x = S::f32s::from_slice(simd, &coordinates[lanes.clone()]);
                if axis.padding != Padding::Reflection {
                    // This tames infinities, and lets a NaN through to the weights.
                    let tame = x.max(-2.0).min(axis.len as f32 + 1.0);
                    x = x.is_nan().select(x, tame);
                }
                let floor = x.floor();
                let (near_offsets, far_offsets) =
                    (axis.offsets(simd, floor), axis.offsets(simd, floor + 1.0));
                let far_weights = x - floor;
                let near_weights = S::f32s::splat(simd, 1.0) - far_weights;
                for (near, far) in near.iter_mut().zip(&mut *far) {
                    let offsets = S::u32s::from_slice(simd, &near.offsets[lanes.clone()]);
                    let weights = S::f32s::from_slice(simd, &near.weights[lanes.clone()]);
                    offsets
                        .saturating_add(near_offsets)
                        .store_slice(&mut near.offsets[lanes.clone()]);
                    offsets
                        .saturating_add(far_offsets)
                        .store_slice(&mut far.offsets[lanes.clone()]);
                    (weights * near_weights).store_slice(&mut near.weights[lanes.clone()]);
                    (weights * far_weights).store_slice(&mut far.weights[lanes.clone()]);
                }
            }
        }
    }

    /// Makes one point read the fill, whatever the padding.
    pub(super) fn lose(&mut self, point: usize) {
        let weight = 1.0 / self.corners.len() as f32;
        for corner in &mut self.corners {
            (corner.offsets[point], corner.weights[point]) = (OUTSIDE, weight);
        }
    }

    /// Samples an image whose `channels` are interleaved, as they are in `target`.
    #[inline(always)]
    pub(super) fn blend_each_channel<T: Blend>(
        &self,
        image: &[T],
        channels: usize,
        fill: T,
        target: &mut [T],
    ) {
        for channel in 0..channels {
            let (plane, mut sums) = (&image[channel..], [0.0; BLOCK]);
            for corner in &self.corners {
                let values =
                    gather(&corner.offsets, |offset| plane.get(offset).map_or(fill, |&it| it));
                for ((sum, &value), weight) in sums.iter_mut().zip(&values).zip(&corner.weights) {
                    *sum += weight * value.into();
                }
            }
            if channels == 1 {
                target.iter_mut().zip(&sums).for_each(|(slot, &sum)| *slot = T::from_f32(sum));
            } else {
                let slots = target[channel..].iter_mut().step_by(channels);
                slots.zip(&sums).for_each(|(slot, &sum)| *slot = T::from_f32(sum));
            }
        }
    }

    /// The same for 8-bit colour, with one load for all the channels of a tap.
    #[inline(always)]
    pub(super) fn blend_words<const CHANNELS: usize>(
        &self,
        image: &[u8],
        fill: u8,
        target: &mut [u8],
    ) {
        let mut sums = [[0.0; BLOCK]; CHANNELS];
        for corner in &self.corners {
            let words = gather(&corner.offsets, |offset| {
                match image.get(offset..offset.saturating_add(4)) {
                    Some(&[first, second, third, fourth]) => {
                        u32::from_le_bytes([first, second, third, fourth])
                    }
                    _ => last_word(image.get(offset..).unwrap_or_default(), fill),
                }
            });
            for (channel, sums) in sums.iter_mut().enumerate() {
                for ((sum, word), weight) in sums.iter_mut().zip(&words).zip(&corner.weights) {
                    *sum += weight * f32::from((word >> (8 * channel)) as u8);
                }
            }
        }
        let words: [u32; BLOCK] = array::from_fn(|point| {
            (0..CHANNELS)
                .map(|channel| u32::from(u8::from_f32(sums[channel][point])) << (8 * channel))
                .sum()
        });
        for (pixel, word) in target.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(words) {
            pixel.copy_from_slice(&word.to_le_bytes()[..CHANNELS]);
        }
    }
}

/// The loads get a loop of their own, so that the arithmetic after them can be vectorised.
#[inline(always)]
fn gather<T: Copy + Default>(offsets: &[u32; BLOCK], load: impl Fn(usize) -> T) -> [T; BLOCK] {
    let mut values = [T::default(); BLOCK];
    for (values, offsets) in
        values.as_chunks_mut::<4>().0.iter_mut().zip(offsets.as_chunks::<4>().0)
    {
        for (value, &offset) in values.iter_mut().zip(offsets) {
            *value = load(offset as usize);
        }
    }
    values
}

/// For the image's last pixel, and for taps outside it.
#[cold]
fn last_word(rest: &[u8], fill: u8) -> u32 {
    u32::from_le_bytes(array::from_fn(|byte| rest.get(byte).map_or(fill, |&it| it)))
}
