//! Writes a finished image into a batch, flipping, normalising and transposing it in one pass.
//!
//! The loops are scalar code that the compiler auto-vectorises for each instruction set.

use std::array;

use augment::Augmented;
use fearless_simd::Level;
use resample_ops::{Layout, simd};

use super::normalize::Channel;
use crate::Pixel;

/// Writes `image` to `target`. The image has one channel, or one for each of `channels`. `target`
/// has the same height, and is `width` pixels wide. Any columns beyond the image are left as they are.
pub(super) fn store<T: Pixel>(
    image: &Augmented<'_>,
    channels: &[Channel<T>],
    layout: Layout,
    width: usize,
    target: &mut [T],
) {
    let (_, valid_width, found) = image.pixels.dim();
    let bytes = image.pixels.as_slice().expect("a finished image is packed");
    let rows = Rows { bytes, valid_width, width, flipped: image.is_flipped };
    simd::dispatch!(simd::level().unwrap_or(Level::fallback()), _ => match (channels.try_into(), layout, found) {
        (Ok(colors), Layout::Chw, 1) => rows.fill_planes::<T, 1>(colors, target),
        (Ok(colors), Layout::Chw, _) => rows.fill_planes::<T, 3>(colors, target),
        (Ok(colors), Layout::Hwc, 1) => rows.fill_pixels::<T, 1, 3>(colors, target),
        (Ok(colors), Layout::Hwc, _) => rows.fill_pixels::<T, 3, 3>(colors, target),
        (Err(_), ..) => rows.fill_pixels::<T, 1, 1>(array::from_ref(&channels[0]), target),
    });
}

struct Rows<'a> {
    bytes: &'a [u8],
    valid_width: usize,
    width: usize,
    flipped: bool,
}

impl Rows<'_> {
    #[inline(always)]
    fn sources<const FROM: usize>(&self) -> impl Iterator<Item = &[[u8; FROM]]> {
        self.bytes.as_chunks().0.chunks_exact(self.valid_width)
    }

    /// Writes all three planes in one loop, so that each pixel is loaded and deinterleaved only
    /// once.
    #[inline(always)]
    fn fill_planes<T: Pixel, const FROM: usize>(
        &self,
        channels: &[Channel<T>; 3],
        target: &mut [T],
    ) {
        let converters = channels.each_ref().map(Channel::converter);
        let (first, rest) = target.split_at_mut(target.len() / 3);
        let (second, third) = rest.split_at_mut(first.len());
        let [first, second, third] =
            [first, second, third].map(|it| it.chunks_exact_mut(self.width));
        for (((source, first), second), third) in
            self.sources::<FROM>().zip(first).zip(second).zip(third)
        {
            let slots = first.iter_mut().zip(&mut *second).zip(&mut *third);
            for (pixel, ((first, second), third)) in source.iter().zip(slots) {
                *first = converters[0](pixel[0]);
                *second = converters[1](pixel[1 % FROM]);
                *third = converters[2](pixel[2 % FROM]);
            }
            for row in [first, second, third] {
                self.flip(row);
            }
        }
    }

    #[inline(always)]
    fn fill_pixels<T: Pixel, const FROM: usize, const TO: usize>(
        &self,
        channels: &[Channel<T>; TO],
        target: &mut [T],
    ) {
        let converters = channels.each_ref().map(Channel::converter);
        let rows = target.as_chunks_mut::<TO>().0.chunks_exact_mut(self.width);
        for (source, row) in self.sources::<FROM>().zip(rows) {
            for (pixel, slot) in source.iter().zip(&mut *row) {
                for channel in 0..TO {
                    slot[channel] = converters[channel](pixel[channel % FROM]);
                }
            }
            self.flip(row);
        }
    }

    #[inline(always)]
    fn flip<P>(&self, row: &mut [P]) {
        if self.flipped {
            row[..self.valid_width].reverse();
        }
    }
}
