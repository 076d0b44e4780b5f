//! Pillow's Gaussian blur: three passes of an extended box filter along each axis, each rounded to 8
//! bits. See Gwosdek et al., "Theoretical foundations of Gaussian convolution by extended box
//! filtering" (2011).

use fearless_simd::prelude::*;
use ndarray::{ArrayViewMut3, Axis};

use crate::simd::{self, dispatch};
use crate::{Error, Size, memory};

const PASSES: usize = 3;

/// Fractional bits of the weights.
const PRECISION: u32 = 24;

const HALF: u32 = 1 << (PRECISION - 1);

/// Up to this radius, adding up each box anew in vectors beats a running sum. Such a box's sum fits
/// in 16 bits.
const MAX_VECTOR_RADIUS: usize = 24;

/// The bytes in the widest vector.
const VECTOR: usize = 64;

/// A box of `2 * radius + 1` pixels of the `inner` weight, between two pixels of the `outer` weight.
/// Pixels past an edge repeat it.
#[derive(Debug, Clone, Copy)]
pub(super) struct BoxFilter {
    radius: usize,
    inner: u32,
    outer: u32,
}

impl BoxFilter {
    /// The box whose passes together have the deviation `sigma`. The order and the precision of the
    /// operations are Pillow's.
    pub(super) fn new(sigma: f32) -> Self {
        let variance = sigma * sigma / PASSES as f32;
        let length = (12.0 * f64::from(variance) + 1.0).sqrt() as f32;
        let whole = ((f64::from(length) - 1.0) / 2.0).floor() as f32;
        let fraction = (2.0 * whole + 1.0) * (whole * (whole + 1.0) - 3.0 * variance)
            / (6.0 * (variance - (whole + 1.0) * (whole + 1.0)));
        let exact_radius = whole + fraction;

        let radius = exact_radius as u32;
        let one = 1_u32 << PRECISION;
        let inner = (one as f32 / (exact_radius * 2.0 + 1.0)) as u32;
        let outer = one.wrapping_sub((2 * radius + 1) * inner) / 2;
        Self { radius: radius as usize, inner, outer }
    }

    pub(super) fn run(
        self,
        source: &[u8],
        size: Size,
        channels: usize,
        target: &mut [u8],
    ) -> Result<(), Error> {
        // Margins wider than the image would take more memory than it does.
        if self.radius <= MAX_VECTOR_RADIUS.min(size.height).min(size.width) {
            return self.run_in_vectors(source, size, channels, target);
        }
        target.copy_from_slice(source);
        let mut image = ArrayViewMut3::from_shape((size.height, size.width, channels), target)
            .expect("the caller checks the shape");
        for axis in [Axis(1), Axis(0)] {
            for mut line in image.lanes_mut(axis) {
                let blurred = (0..PASSES).fold(line.to_vec(), |line, _| self.slide(&line));
                line.iter_mut().zip(blurred).for_each(|(slot, value)| *slot = value);
            }
        }
        Ok(())
    }

    /// One pass along `line`, with a running sum, so that the radius costs no time.
    fn slide(self, line: &[u8]) -> Vec<u8> {
        let (radius, last) = (self.radius, line.len() - 1);
        let at = |pixel: usize| u64::from(line[pixel.min(last)]);
        // The sum starts as that of the box around the pixel before the first.
        let mut sum = (0..radius.min(last)).map(at).sum::<u64>()
            + at(0) * (radius as u64 + 1)
            + at(last) * radius.saturating_sub(last) as u64;
        let blurred = (0..line.len()).map(|pixel| {
            let before = at(pixel.saturating_sub(radius + 1));
            sum = sum + at(pixel + radius) - before;
            let ends = before + at(pixel + radius + 1);
            let total = sum * u64::from(self.inner) + ends * u64::from(self.outer);
            ((total + u64::from(HALF)) >> PRECISION) as u8
        });
        blurred.collect()
    }

    /// Copies the image into a buffer with a margin around it, where each pass is one long loop in
    /// place. A result overwrites its first tap, so each pass moves the image back by a margin.
    fn run_in_vectors(
        self,
        source: &[u8],
        size: Size,
        channels: usize,
        target: &mut [u8],
    ) -> Result<(), Error> {
        let level = simd::level()?;
        let margin = self.radius + 1;
        let row_len = size.width * channels;
        let stride = row_len + 2 * margin * channels;
        let image_len = size.height * stride;
        let mut start = PASSES * margin * (channels + stride);
        let mut buffer = memory::zeroed(&[start + image_len + margin * stride + VECTOR])?;
        for (padded, row) in buffer[start..].chunks_mut(stride).zip(source.chunks_exact(row_len)) {
            padded[..row_len].copy_from_slice(row);
        }

        // Horizontally, each row is a line of pixels. Vertically, the image is one line of rows.
        for (step, len, lines) in [(channels, size.width, size.height), (stride, size.height, 1)] {
            for _ in 0..PASSES {
                start -= margin * step;
                let padded = &mut buffer[start..];
                for line in padded.chunks_exact_mut((len + 2 * margin) * step).take(lines) {
                    repeat_ends(line, step, margin);
                }
                // The commonest radii get loops of their own, which are unrolled.
                dispatch!(level, simd => match self.radius {
                    0 => Self { radius: 0, ..self }.pass(simd, padded, image_len, step),
                    1 => Self { radius: 1, ..self }.pass(simd, padded, image_len, step),
                    _ => self.pass(simd, padded, image_len, step),
                });
            }
        }

        for (row, padded) in target.chunks_exact_mut(row_len).zip(buffer[start..].chunks(stride)) {
            row.copy_from_slice(&padded[..row_len]);
        }
        Ok(())
    }

    /// Replaces each of the first `len` bytes with the filter of those from it on, `step` apart.
    #[inline(always)]
    fn pass<S: Simd>(self, simd: S, bytes: &mut [u8], len: usize, step: usize) {
        let last_tap = 2 * self.radius + 2;
        for start in (0..len).step_by(S::u8s::LEN) {
            let window = &mut bytes[start..][..last_tap * step + S::u8s::LEN];
            let ends = sum_bytes(simd, window, step, [0, last_tap].into_iter());
            let boxes = sum_bytes(simd, window, step, 1..last_tap);
            let even = self.weigh::<S>(boxes[0], ends[0]);
            let odd = self.weigh::<S>(boxes[1], ends[1]);
            (even | odd << 8).to_bytes().store_slice(&mut window[..S::u8s::LEN]);
        }
    }

    /// The rounded result in each lane, from the sums of the box and of the two ends.
    #[inline(always)]
    fn weigh<S: Simd>(self, boxes: S::u16s, ends: S::u16s) -> S::u16s {
        let (boxes, ends): (S::u32s, S::u32s) = (boxes.bitcast(), ends.bitcast());
        let low = (boxes & 0xffff) * self.inner + (ends & 0xffff) * self.outer + HALF;
        let high = (boxes >> 16) * self.inner + (ends >> 16) * self.outer + HALF;
        (low >> PRECISION | high >> PRECISION << 16).bitcast()
    }
}

/// Sums the vectors at the `taps`, which count `step`s: their even bytes, and their odd bytes.
/// Splitting them so takes no shuffles.
#[inline(always)]
fn sum_bytes<S: Simd>(
    simd: S,
    bytes: &[u8],
    step: usize,
    taps: impl Iterator<Item = usize>,
) -> [S::u16s; 2] {
    let [mut even, mut odd] = [S::u16s::splat(simd, 0); 2];
    for tap in taps {
        let pairs: S::u16s =
            S::u8s::from_slice(simd, &bytes[tap * step..][..S::u8s::LEN]).bitcast();
        even += pairs & 0xff;
        odd += pairs >> 8;
    }
    [even, odd]
}

/// Fills the `margin` items at each end of `line` with the item next to them. Each is `step` bytes.
fn repeat_ends(line: &mut [u8], step: usize, margin: usize) {
    let (first, last) = (margin * step, line.len() - (margin + 1) * step);
    for item in 1..=margin {
        line.copy_within(first..first + step, first - item * step);
        line.copy_within(last..last + step, last + item * step);
    }
}
