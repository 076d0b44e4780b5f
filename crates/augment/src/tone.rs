//! Pointwise operations that map each channel through a look-up table, with Pillow's arithmetic.

use std::array;

use fearless_simd::Level;
use serde::Serialize;

use crate::ChannelOrder;
use crate::kernels::{self, Table};

/// An operation that maps each 8-bit value of a channel to a new value.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Tone {
    /// Blends with black: 0 gives black, and 1 changes nothing.
    Brightness { factor: f64 },
    /// Blends with the image's mean grey: 0 gives that grey, and 1 changes nothing.
    Contrast { factor: f64 },
    /// Inverts the values that are at least `threshold`.
    Solarize { threshold: f64 },
    /// Adds `amount` to the values below 128.
    SolarizeAdd { amount: u8 },
    /// Keeps the highest `bits` bits of each value.
    Posterize { bits: u8 },
    /// Subtracts each value from 255.
    Invert,
    /// Stretches each channel to the full range.
    Autocontrast,
    /// Flattens each channel's histogram.
    Equalize,
}

impl Tone {
    /// Applies the operation in place to contiguous `pixels` of one or three channels.
    pub(crate) fn apply(
        self,
        level: Level,
        order: ChannelOrder,
        pixels: &mut [u8],
        channels: usize,
    ) {
        let shared = match self {
            Self::Brightness { factor } => table(|it| kernels::blend(0, it, factor as f32)),
            Self::Contrast { factor } => {
                let sum = kernels::luma_sum(level, order, pixels, channels);
                let mean = (sum as f64 / (pixels.len() / channels) as f64 + 0.5) as u8;
                table(|it| kernels::blend(mean, it, factor as f32))
            }
            Self::Solarize { threshold } => {
                table(|it| if f64::from(it) < threshold { it } else { !it })
            }
            Self::SolarizeAdd { amount } => {
                table(|it| if it < 128 { it.saturating_add(amount) } else { it })
            }
            Self::Posterize { bits } => table(|it| it & (0xff00_u16 >> bits.min(8)) as u8),
            Self::Invert => table(|it| !it),
            Self::Autocontrast => {
                let tables = kernels::extremes(level, pixels, channels).map(stretching);
                return kernels::look_up(level, &tables[..channels], pixels);
            }
            Self::Equalize => {
                let tables = kernels::histograms(pixels, channels).each_ref().map(equalizing);
                return kernels::look_up(level, &tables[..channels], pixels);
            }
        };
        kernels::look_up(level, &[shared], pixels);
    }
}

fn table(mut new_level: impl FnMut(u8) -> u8) -> Table {
    array::from_fn(|level| new_level(level as u8))
}

fn stretching((least, greatest): (u8, u8)) -> Table {
    if greatest <= least {
        return table(|it| it);
    }
    let scale = 255.0 / f64::from(greatest - least);
    let offset = -f64::from(least) * scale;
    table(|it| (f64::from(it) * scale + offset) as u8)
}

/// Builds the histogram equalisation table. As in Pillow, pixels with the brightest value are left
/// out of the total, so that this value maps to white.
fn equalizing(histogram: &[u64; 256]) -> Table {
    let brightest = histogram.iter().rfind(|&&count| count > 0).unwrap_or(&0);
    let per_level = (histogram.iter().sum::<u64>() - brightest) / 255;
    if per_level == 0 {
        return table(|it| it);
    }
    let mut darker = per_level / 2;
    table(|it| {
        let level = (darker / per_level).min(255) as u8;
        darker += histogram[usize::from(it)];
        level
    })
}
