//! Separable filters on 8-bit images, where all the pixels of a row have the same weights.
//!
//! Unlike a resize, such a filter needs no table and no shuffles: each tap is the same run of
//! numbers at another offset, whatever the number of channels.

use fearless_simd::Level;

use crate::element::Number;
use crate::simd::{self, dispatch};
use crate::{Error, Size, memory};

/// What a tap outside the image reads.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Edge {
    /// The nearest pixel.
    Repeat,
    /// The image, mirrored over and over without repeating the edge pixel.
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

/// Makes one row of a result at a time: it sums source rows into a line of floats, extends the line
/// past its edges, and sums along it.
pub(crate) struct RowFilter<'a> {
    level: Level,
    source: &'a [u8],
    height: usize,
    channels: usize,
    edge: Edge,
    bias: f32,
    line: Vec<f32>,
    /// How many numbers the line has on each side of the row.
    margin: usize,
    /// Each of those numbers' place in the line, and the place that it is copied from.
    copies: Vec<(usize, usize)>,
    /// The offset and the weight of each tap of the sum in hand.
    taps: Vec<(usize, f32)>,
}

impl<'a> RowFilter<'a> {
    /// A filter whose taps `reach` so many pixels past the left and right edges. `bias` is added to
    /// each result before it is rounded.
    pub(crate) fn new(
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
        let level = simd::level()?;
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

    /// Fills `target` with a run of pixels. The taps are the `rows` and the `columns` that the first
    /// of them reads, each with its weight.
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
    dispatch!(level, _ => match target.len() {
        64.. => sum_by::<I, O, 64>(source, taps, bias, target),
        16.. => sum_by::<I, O, 16>(source, taps, bias, target),
        _ => sum_by::<I, O, 1>(source, taps, bias, target),
    });
}

#[inline(always)]
fn sum_by<I: Number<Real = f32>, O: Number<Real = f32>, const LANES: usize>(
    source: &[I],
    taps: &[(usize, f32)],
    bias: f32,
    target: &mut [O],
) {
    for step in 0..target.len().div_ceil(LANES) {
        // The last step overlaps the one before it.
        let start = (step * LANES).min(target.len() - LANES);
        let mut sums = [bias; LANES];
        for &(offset, weight) in taps {
            let numbers = &source[start + offset..][..LANES];
            for lane in 0..LANES {
                sums[lane] += numbers[lane].to_real() * weight;
            }
        }
        for (slot, sum) in target[start..][..LANES].iter_mut().zip(&sums) {
            *slot = O::from_real(*sum);
        }
    }
}
