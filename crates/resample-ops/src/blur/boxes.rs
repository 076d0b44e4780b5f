//! Pillow's Gaussian blur: three passes of an extended box filter along each axis, each rounded to
//! 8 bits. See Gwosdek et al., "Theoretical foundations of Gaussian convolution by extended box
//! filtering" (2011).

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ndarray::ArrayView2;

use crate::simd::dispatch;
use crate::{Error, Size, memory, packed};

/// How many times the box filter runs along each axis.
const PASSES: usize = 3;

/// The number of fractional bits in the fixed-point weights.
const PRECISION: u32 = 24;

/// One half in fixed point, which is added to round a result.
const HALF: u32 = 1 << (PRECISION - 1);

/// Up to this radius, summing each box directly is faster than a running sum, which needs the image
/// transposed twice.
const MAX_DIRECT_RADIUS: usize = 1;

/// The size of the widest SIMD vector in bytes.
const VECTOR: usize = 64;

/// A box of `2 * radius + 1` pixels of the `inner` weight, between two pixels of the `outer`
/// weight. Pixels beyond an edge of the image repeat the edge pixel.
#[derive(Debug, Clone, Copy)]
pub(super) struct BoxFilter {
    pub(super) radius: usize,
    pub(super) inner: u32,
    pub(super) outer: u32,
}

impl BoxFilter {
    /// The box whose passes together have a standard deviation of `sigma`. The order and the
    /// precision of the operations are Pillow's.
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

    /// Blurs `source` into `target`: first all horizontal passes, then all vertical ones.
    pub(super) fn run(
        self,
        level: Level,
        source: &[u8],
        size: Size,
        channels: usize,
        target: &mut [u8],
    ) -> Result<(), Error> {
        if self.radius <= MAX_DIRECT_RADIUS {
            return self.run_direct(level, source, size, channels, target);
        }
        // A running sum can be vectorised only from row to row, so the horizontal passes run on the
        // transposed image. One of its rows holds all channels of a column of pixels.
        let row_len = size.width * channels;
        let mut image = transposed(source, row_len)?;
        self.run_vertical(level, &mut image, size.height * channels, target)?;
        drop(image);
        self.run_vertical(level, &mut transposed(target, size.height)?, row_len, target)
    }

    /// Runs all passes down the rows of `source`, which is overwritten, into `target`.
    fn run_vertical(
        self,
        level: Level,
        source: &mut [u8],
        row_len: usize,
        target: &mut [u8],
    ) -> Result<(), Error> {
        let mut sums = memory::zeroed(&[row_len])?;
        let (mut from, mut to) = (source, target);
        // The number of passes is odd, so the last one writes to `target`.
        for _ in 0..PASSES {
            dispatch!(level, _ => self.slide(from, &mut sums, to));
            (from, to) = (to, from);
        }
        Ok(())
    }

    /// One vertical pass with a running sum for each column, whose cost does not depend on the
    /// radius. The arithmetic wraps at 32 bits, as Pillow's does.
    #[inline(always)]
    fn slide(self, source: &[u8], sums: &mut [u32], target: &mut [u8]) {
        let (radius, len) = (self.radius, sums.len());
        let last = source.len() / len - 1;
        let row = |row: usize| &source[row.min(last) * len..][..len];
        // The sums start as those of the box around row -1.
        sums.fill(0);
        let edges = [(0, radius + 1), (last, radius.saturating_sub(last))];
        for (number, repeats) in (0..radius.min(last)).map(|number| (number, 1)).chain(edges) {
            for (sum, &value) in sums.iter_mut().zip(row(number)) {
                *sum = sum.wrapping_add(u32::from(value).wrapping_mul(repeats as u32));
            }
        }
        for (number, target) in target.chunks_exact_mut(len).enumerate() {
            let leaving = row(number.saturating_sub(radius + 1));
            let (entering, next) = (row(number + radius), row(number + radius + 1));
            for column in 0..len {
                let leaving = u32::from(leaving[column]);
                let sum = sums[column].wrapping_add(entering[column].into()).wrapping_sub(leaving);
                let ends = (leaving + u32::from(next[column])).wrapping_mul(self.outer);
                let total = sum.wrapping_mul(self.inner).wrapping_add(ends).wrapping_add(HALF);
                sums[column] = sum;
                target[column] = (total >> PRECISION) as u8;
            }
        }
    }

    /// Blurs by summing each box directly. The image is copied into a buffer with a margin around
    /// it, so that each pass is one long loop that works in place. Each result overwrites its own
    /// first tap, so each pass moves the image towards the start of the buffer by one margin.
    fn run_direct(
        self,
        level: Level,
        source: &[u8],
        size: Size,
        channels: usize,
        target: &mut [u8],
    ) -> Result<(), Error> {
        let margin = self.radius + 1;
        let row_len = size.width * channels;
        let stride = row_len + 2 * margin * channels;
        let image_len = size.height * stride;
        let mut start = PASSES * margin * (channels + stride);
        let mut buffer = memory::zeroed(&[start + image_len + margin * stride + VECTOR])?;
        for (padded, row) in buffer[start..].chunks_mut(stride).zip(source.chunks_exact(row_len)) {
            padded[..row_len].copy_from_slice(row);
        }

        // A horizontal pass sees each row as a line of pixels, and a vertical pass sees the whole
        // image as one line of rows. `step` is the distance in bytes between the items of a line.
        for (step, len, lines) in [(channels, size.width, size.height), (stride, size.height, 1)] {
            for _ in 0..PASSES {
                start -= margin * step;
                let padded = &mut buffer[start..];
                for line in padded.chunks_exact_mut((len + 2 * margin) * step).take(lines) {
                    repeat_ends(line, step, margin);
                }
                // A constant radius lets the compiler unroll the sums.
                dispatch!(level, simd => match self.radius {
                    0 => Self { radius: 0, ..self }.pass(simd, padded, image_len, step),
                    _ => Self { radius: 1, ..self }.pass(simd, padded, image_len, step),
                });
            }
        }

        for (row, padded) in target.chunks_exact_mut(row_len).zip(buffer[start..].chunks(stride)) {
            row.copy_from_slice(&padded[..row_len]);
        }
        Ok(())
    }

    /// Runs one pass in place. Each of the first `len` bytes becomes the weighted sum of the taps
    /// that start at it and are `step` bytes apart.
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

    /// Computes the rounded result in each lane, from the sum of the box and that of its two outer
    /// pixels. The products need 32 bits, so even and odd lanes are multiplied separately.
    #[inline(always)]
    fn weigh<S: Simd>(self, boxes: S::u16s, ends: S::u16s) -> S::u16s {
        let (boxes, ends): (S::u32s, S::u32s) = (boxes.bitcast(), ends.bitcast());
        let low = (boxes & 0xffff) * self.inner + (ends & 0xffff) * self.outer + HALF;
        let high = (boxes >> 16) * self.inner + (ends >> 16) * self.outer + HALF;
        (low >> PRECISION | high >> PRECISION << 16).bitcast()
    }
}

/// Transposes a matrix of `bytes` whose rows are `row_len` long.
fn transposed(bytes: &[u8], row_len: usize) -> Result<Vec<u8>, Error> {
    let matrix = ArrayView2::from_shape((bytes.len() / row_len, row_len), bytes)
        .expect("the bytes are whole rows");
    Ok(packed::read(&matrix.t())?.into_owned())
}

/// Sums the vectors at offsets of `tap * step` in 16-bit lanes. Returns the sums of the even bytes
/// and those of the odd bytes, because splitting bytes that way needs no shuffles.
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

/// Pads `line` by copying its outermost real item into the `margin` items at each end. An item is
/// `step` bytes long.
fn repeat_ends(line: &mut [u8], step: usize, margin: usize) {
    let (first, last) = (margin * step, line.len() - (margin + 1) * step);
    for item in 1..=margin {
        line.copy_within(first..first + step, first - item * step);
        line.copy_within(last..last + step, last + item * step);
    }
}
