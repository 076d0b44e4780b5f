//! Pointwise operations that map each channel through a look-up table, with Pillow's arithmetic.

use std::{array, slice};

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

/// A [`Tone`] with the image's statistics already computed, so that each output value depends only
/// on its input value.
#[expect(clippy::large_enum_variant, reason = "it lives on the stack for one operation")]
pub(crate) enum ToneMap {
    InvertFrom(u8),
    KeepBits(u8),
    Blend { from: u8, factor: f32 },
    Table(Table),
    TablePerChannel([Table; 3]),
}

impl Tone {
    /// Works out what the operation does to the contiguous `pixels`, of one or three channels.
    /// Returns `None` if it leaves them unchanged, as autocontrast usually does.
    pub(crate) fn resolve(
        self,
        level: Level,
        order: ChannelOrder,
        pixels: &[u8],
        channels: usize,
    ) -> Option<ToneMap> {
        let per_channel = |table: &dyn Fn(usize) -> Table| match channels {
            1 => ToneMap::Table(table(0)),
            _ => ToneMap::TablePerChannel([0, 1, 2].map(table)),
        };
        Some(match self {
            Self::Brightness { factor } => ToneMap::blend(level, 0, factor as f32),
            Self::Contrast { factor } => {
                let sum = kernels::luma_sum(level, order, pixels, channels);
                let mean = (sum as f64 / (pixels.len() / channels) as f64 + 0.5) as u8;
                ToneMap::blend(level, mean, factor as f32)
            }
            Self::Solarize { threshold } if threshold > 255.0 => return None,
            Self::Solarize { threshold } => ToneMap::InvertFrom(threshold.ceil() as u8),
            Self::SolarizeAdd { amount } => {
                ToneMap::Table(table(|it| if it < 128 { it.saturating_add(amount) } else { it }))
            }
            Self::Posterize { bits } => ToneMap::KeepBits((0xff00_u16 >> bits.min(8)) as u8),
            Self::Invert => ToneMap::InvertFrom(0),
            Self::Autocontrast => {
                let ranges = kernels::extremes(level, pixels, channels);
                if ranges[..channels].iter().all(|&range| range == (0, u8::MAX)) {
                    return None;
                }
                per_channel(&|channel| stretching(ranges[channel]))
            }
            Self::Equalize => {
                let histograms = kernels::histograms(pixels, channels);
                per_channel(&|channel| equalizing(&histograms[channel]))
            }
        })
    }
}

impl ToneMap {
    /// A blend with the constant `from`, as a table where that is faster.
    fn blend(level: Level, from: u8, factor: f32) -> Self {
        if !kernels::has_fast_look_up(level) {
            return Self::Blend { from, factor };
        }
        let mut blended = [0; 256];
        kernels::blend_from(level, from, factor, &table(|it| it), &mut blended);
        Self::Table(blended)
    }

    /// Maps contiguous pixels from `source` to `target`.
    pub(crate) fn apply(&self, level: Level, source: &[u8], target: &mut [u8]) {
        match self {
            Self::InvertFrom(threshold) => kernels::invert_from(level, *threshold, source, target),
            Self::KeepBits(mask) => kernels::keep_bits(level, *mask, source, target),
            Self::Blend { from, factor } => {
                kernels::blend_from(level, *from, *factor, source, target);
            }
            Self::Table(table) => kernels::look_up(level, slice::from_ref(table), source, target),
            Self::TablePerChannel(tables) => kernels::look_up(level, tables, source, target),
        }
    }
}

fn table(mut new_value: impl FnMut(u8) -> u8) -> Table {
    array::from_fn(|value| new_value(value as u8))
}

/// Builds the autocontrast table of a channel whose values range from `least` to `greatest`.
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
    let per_value = (histogram.iter().sum::<u64>() - brightest) / 255;
    if per_value == 0 {
        return table(|it| it);
    }
    let mut darker = per_value / 2;
    table(|it| {
        let value = (darker / per_value).min(255) as u8;
        darker += histogram[usize::from(it)];
        value
    })
}
