//! Separable filters on 8-bit images, in which all pixels of a row have the same weights: blurs and
//! fractional shifts.
//!
//! Unlike a resize, such a filter needs no table of weights and no shuffles. Each tap reads a
//! contiguous run of numbers at a fixed offset, whatever the number of channels.

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, i16x32, i32x16};

use crate::element::{Number, Real};
use crate::simd::dispatch;
use crate::{Error, Size, memory};

/// The value of pixels outside the image.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Edge {
    /// The nearest pixel on the edge.
    Repeat,
    /// The image, mirrored as many times as needed, without repeating the edge pixel.
    Reflect,
}

impl Edge {
    /// The pixel that `tap` reads on an axis of `len`.
    fn pixel(self, tap: i64, len: usize) -> usize {
        let last = len as i64 - 1;
        match self {
            Self::Reflect if last > 0 && !(0..=last).contains(&tap) => {
                (last - (tap.rem_euclid(2 * last) - last).abs()) as usize
            }
            _ => tap.clamp(0, last) as usize,
        }
    }
}

/// Computes one row of a result at a time. It filters vertically into a line of floats, pads that
/// line at both ends, and then filters it horizontally.
pub(crate) struct RowFilter<'a> {
    level: Level,
    source: &'a [u8],
    height: usize,
    channels: usize,
    edge: Edge,
    bias: f32,
    /// The result of the vertical pass, with a margin at each end.
    line: Vec<f32>,
    /// How many numbers each margin of the line has.
    margin: usize,
    /// For each number in the margins, its index in the line and the index that it is copied from.
    copies: Vec<(usize, usize)>,
    /// The offset and the weight of each tap of the current pass.
    taps: Vec<(usize, f32)>,
}

impl<'a> RowFilter<'a> {
    /// A filter whose taps go at most `reach` pixels past the left and right edges. `bias` is added
    /// to each result before it is rounded.
    pub(crate) fn new(
        level: Level,
        source: &'a [u8],
        Size { height, width }: Size,
        channels: usize,
        edge: Edge,
        reach: usize,
        bias: f32,
    ) -> Result<Self, Error> {
        let line = memory::zeroed(&[width + 2 * reach, channels])?;
        let margin = reach * channels;
        let copies = (0..reach).chain(reach + width..2 * reach + width).flat_map(|pixel| {
            let read = reach + edge.pixel(pixel as i64 - reach as i64, width);
            (pixel * channels..).zip(read * channels..).take(channels)
        });
        let copies = memory::collect(2 * margin, copies)?;
        Ok(Self {
            level,
            source,
            height,
            channels,
            edge,
            bias,
            line,
            margin,
            copies,
            taps: Vec::new(),
        })
    }

    /// Fills `target` with consecutive pixels of one row. `rows` and `columns` are the indices and
    /// the weights of the first pixel's taps. Each later pixel reads one column further to the
    /// right.
    pub(crate) fn run(
        &mut self,
        rows: impl Iterator<Item = (i64, f32)>,
        columns: impl Iterator<Item = (i64, f32)>,
        target: &mut [u8],
    ) {
        let row_len = self.line.len() - 2 * self.margin;
        let row_offset = |row| self.edge.pixel(row, self.height) * row_len;
        self.taps.clear();
        self.taps.extend(rows.map(|(row, weight)| (row_offset(row), weight)));
        sum(self.level, self.source, &self.taps, 0.0, &mut self.line[self.margin..][..row_len]);

        for &(to, from) in &self.copies {
            self.line[to] = self.line[from];
        }

        let column_offset = |column| (self.margin as i64 + column * self.channels as i64) as usize;
        self.taps.clear();
        self.taps.extend(columns.map(|(column, weight)| (column_offset(column), weight)));
        sum(self.level, &self.line, &self.taps, self.bias, target);
    }
}

/// Sets `target[i]` to `bias` plus the sum of `source[i + offset] * weight` over the `taps`.
fn sum<I: Number<Real = f32>, O: Number<Real = f32>>(
    level: Level,
    source: &[I],
    taps: &[(usize, f32)],
    bias: f32,
    target: &mut [O],
) {
    dispatch!(level, simd => match target.len() {
        64.. => sum_vectors::<_, I, O, 4>(simd, source, taps, bias, target),
        16.. => sum_vectors::<_, I, O, 1>(simd, source, taps, bias, target),
        _ => for (index, slot) in target.iter_mut().enumerate() {
            let terms = taps.iter().map(|&(offset, weight)| source[index + offset].to_real() * weight);
            *slot = O::from_real(terms.fold(bias, |sum, term| sum + term));
        },
    });
}

/// As [`sum`], on `VECTORS` vectors of 16 numbers at a time. `O` is `f32` or `u8`.
#[inline(always)]
fn sum_vectors<S: Simd, I: Number<Real = f32>, O: Number<Real = f32>, const VECTORS: usize>(
    simd: S,
    source: &[I],
    taps: &[(usize, f32)],
    bias: f32,
    target: &mut [O],
) {
    let len = 16 * VECTORS;
    for step in 0..target.len().div_ceil(len) {
        // The last step overlaps the one before it, so that there is no scalar tail.
        let start = (step * len).min(target.len() - len);
        let mut sums = [f32x16::splat(simd, bias); VECTORS];
        for &(offset, weight) in taps {
            let numbers = &source[start + offset..][..len];
            for (vector, sum) in sums.iter_mut().enumerate() {
                *sum +=
                    f32x16::from_fn(simd, |lane| numbers[16 * vector + lane].to_real()) * weight;
            }
        }
        let slots = &mut target[start..][..len];
        if const { size_of::<O>() == size_of::<f32>() } {
            for (sum, slots) in sums.iter().zip(cast_slice_mut(slots).chunks_exact_mut(16)) {
                sum.store_slice(slots);
            }
        } else {
            // Saturating packs do the clamping, for several vectors at once.
            let mut whole = [i32x16::splat(simd, 0); 4];
            for (whole, sum) in whole.iter_mut().zip(sums) {
                *whole = ((sum + f32::ROUNDER).to_bits() - f32::ROUNDER.to_bits()).cast_signed();
            }
            let zero = i16x32::splat(simd, 0);
            let low = whole[0].saturating_narrow(whole[1]).max(zero).cast_unsigned();
            let high = whole[2].saturating_narrow(whole[3]).max(zero).cast_unsigned();
            cast_slice_mut(slots).copy_from_slice(&low.saturating_narrow(high).as_slice()[..len]);
        }
    }
}
