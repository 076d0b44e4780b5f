//! Bilinear sampling of pixels of three or four `f32`. One vector of eight holds a point's left and
//! right neighbours in one row, so the points are processed one at a time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

use crate::sample::cells::{Cells, set_bits};
use crate::sample::line::CHUNK;

/// Samples `image` into `target`. Returns `false` if the general code must do the block instead,
/// because a result is NaN or a load would cross the end of the image.
#[inline(always)]
pub(super) fn run<S: Simd, const CHANNELS: usize>(
    simd: S,
    cells: &Cells<f32>,
    image: &[f32],
    fill: f32,
    target: &mut [f32],
) -> bool {
    let ([left, right], [top, bottom]) = (cells.weights(0), cells.weights(1)) else { return false };
    let lower = &image[cells.rows[1] / size_of::<f32>()..];
    let upper = &image[..lower.len()];
    let mut total = f32x4::splat(simd, 0.0);
    for chunk in set_bits(cells.sampled_chunks) {
        let pixels = &mut target[chunk * CHUNK * CHANNELS..];
        let fills = fill != 0.0 && cells.edge_chunks >> chunk & 1 != 0;
        for (lane, pixel) in (0..CHUNK).zip(pixels.as_chunks_mut::<CHANNELS>().0) {
            let point = chunk * CHUNK + lane;
            let start = cells.origins.offsets()[point] as usize / size_of::<f32>();
            if start + 8 > lower.len() {
                return false;
            }
            let columns = f32x8::from_slice(simd, &upper[start..start + 8]) * top[point]
                + f32x8::from_slice(simd, &lower[start..start + 8]) * bottom[point];
            let (near, rest) = columns.split();
            let far = near.slide::<CHANNELS>(rest);
            let mut sum = near * left[point] + far * right[point];
            if fills {
                sum += fill * (1.0 - cells.covered[point]);
            }
            total += sum;
            pixel.copy_from_slice(&sum.as_slice()[..CHANNELS]);
        }
    }
    !total.is_nan().any_true()
}
