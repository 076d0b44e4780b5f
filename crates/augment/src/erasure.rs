//! Random erasing: fills a rectangle of the final, normalised pixels with a constant or with noise.

use std::array;
use std::f64::consts::{SQRT_2, TAU};

use ndarray::{ArrayViewMut3, Axis, s};
use once_cell::race::OnceBox;
use resample_ops::Rect;
use serde::Serialize;

use crate::Generator;
use crate::arrays::PACKED;

/// The number of random bits that each noise value consumes.
const NOISE_BITS: usize = 12;
const QUANTILE_COUNT: usize = 1 << NOISE_BITS;

/// A rectangle to erase. It is applied after the pixels are normalised and converted to their final
/// type.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Erasure {
    /// The rectangle to erase, in pixels of the result.
    #[serde(flatten)]
    pub rect: Rect<usize>,
    /// What the rectangle is filled with.
    #[serde(flatten)]
    pub paint: Paint,
}

/// What an [`Erasure`] fills its rectangle with.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Paint {
    /// A value for each channel.
    Value([f32; 3]),
    /// Standard normal noise, with this seed.
    Noise(u64),
}

impl Erasure {
    /// Erases the rectangle in `pixels`, which are (height, width, channels) with any strides.
    /// `convert` converts a fill value to the pixel type.
    pub fn apply<T: Copy>(&self, mut pixels: ArrayViewMut3<'_, T>, convert: impl Fn(f32) -> T) {
        let (height, width, _) = pixels.dim();
        let Rect { left, top, right, bottom } = self.rect;
        let rows = top.min(height)..bottom.min(height);
        let columns = left.min(width)..right.min(width);
        if rows.is_empty() || columns.is_empty() {
            return;
        }
        let mut area = pixels.slice_mut(s![rows, columns, ..]);
        match self.paint {
            Paint::Value(values) => fill(area, values.map(convert)),
            Paint::Noise(seed) => {
                let mut noise = noise(Generator::for_sample(seed, 0, 0));
                for mut plane in area.axis_iter_mut(Axis(2)) {
                    // Iterating in logical order gives each pixel the same noise in any memory
                    // layout.
                    for row in plane.rows_mut() {
                        row.into_iter().for_each(|value| *value = convert(noise()));
                    }
                }
            }
        }
    }
}

/// Fills each channel of `area` with its value, in the order that is fastest for the layout.
fn fill<T: Copy>(mut area: ArrayViewMut3<'_, T>, values: [T; 3]) {
    let is_interleaved = area.dim().2 == 3 && area.strides()[1..] == [3, 1];
    if !is_interleaved {
        for (mut plane, value) in area.axis_iter_mut(Axis(2)).zip(values) {
            plane.rows_mut().into_iter().for_each(|mut row| row.fill(value));
        }
        return;
    }
    // Copying a filled row is several times as fast as storing three values at a time.
    let filled = values.repeat(area.dim().1);
    area.merge_axes(Axis(1), Axis(2));
    for row in area.rows_mut() {
        row.into_slice().expect(PACKED).copy_from_slice(&filled);
    }
}

/// Returns a source of standard normal noise. It looks values up in a table of quantiles, which is
/// twenty times as fast as computing them.
fn noise(mut generator: Generator) -> impl FnMut() -> f32 {
    // `OnceBox` initialises without a lock, so a fork during initialisation cannot deadlock the
    // child.
    static QUANTILES: OnceBox<[f32; QUANTILE_COUNT]> = OnceBox::new();
    let quantiles = QUANTILES.get_or_init(|| normal_quantiles().into());
    let mut bits = 0;
    let mut bits_left = 0;
    move || {
        if bits_left < NOISE_BITS {
            bits = generator.next_u64();
            bits_left = 64;
        }
        let value = quantiles[bits as usize % QUANTILE_COUNT];
        bits >>= NOISE_BITS;
        bits_left -= NOISE_BITS;
        value
    }
}

/// Computes evenly spaced quantiles of the standard normal distribution by Newton's method,
/// starting each from the previous one.
fn normal_quantiles() -> [f32; QUANTILE_COUNT] {
    let mut quantile = -3.6;
    array::from_fn(|index| {
        let share = (index as f64 + 0.5) / QUANTILE_COUNT as f64;
        for _ in 0..6 {
            let below = libm::erfc(-quantile / SQRT_2) / 2.0;
            let density = libm::exp(-quantile * quantile / 2.0) / TAU.sqrt();
            quantile -= (below - share) / density;
        }
        quantile as f32
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantiles_are_those_of_the_normal_distribution() {
        let quantiles = normal_quantiles().map(f64::from);
        for (index, quantile) in quantiles.into_iter().enumerate() {
            let below = 0.5 + libm::erf(quantile / SQRT_2) / 2.0;
            assert!((below * QUANTILE_COUNT as f64 - index as f64 - 0.5).abs() < 1e-3);
        }
    }
}
