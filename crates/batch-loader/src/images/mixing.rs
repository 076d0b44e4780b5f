//! Mixup and cutmix on a pair of finished images.

use augment::Mixing;
use fearless_simd::Level;
use resample_ops::{Rect, simd};
use sampling::Size;

use crate::Pixel;

/// Mixes two images in place. Each consists of one or more planes of `size`, with `per_pixel`
/// elements in each pixel.
pub(super) fn mix<T: Pixel>(
    mixing: Mixing,
    size: Size,
    per_pixel: usize,
    first: &mut [T],
    second: &mut [T],
) {
    match mixing {
        Mixing::None => {}
        Mixing::Blend(weight) => blend(weight, first, second),
        Mixing::Paste(Rect { left, top, right, bottom }) => {
            let row_len = size.width * per_pixel;
            let columns = left * per_pixel..right * per_pixel;
            let rows = first.chunks_exact_mut(row_len).zip(second.chunks_exact_mut(row_len));
            for (number, (first, second)) in rows.enumerate() {
                if (top..bottom).contains(&(number % size.height)) {
                    first[columns.clone()].swap_with_slice(&mut second[columns.clone()]);
                }
            }
        }
    }
}

fn blend<T: Pixel>(weight: f64, first: &mut [T], second: &mut [T]) {
    let own = weight as f32;
    let other = (1.0 - weight) as f32;
    simd::dispatch!(simd::level().unwrap_or(Level::fallback()), _ => {
        for (first, second) in first.iter_mut().zip(second) {
            let (one, two) = (first.to_f32(), second.to_f32());
            *first = T::from_f32(one * own + two * other);
            *second = T::from_f32(two * own + one * other);
        }
    });
}
