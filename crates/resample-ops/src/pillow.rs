//! Pillow's way of resizing.

pub(crate) mod alpha;

use std::f64::consts::PI;
use std::iter;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::engine::{AxisPlan, PassOrder};
use crate::table::Table;
use crate::{Error, Size, memory};

/// Fractional bits of the weights for 8-bit images.
pub(crate) const PRECISION: u32 = 22;

/// One of Pillow's `Image.Resampling` filters. All but `Nearest` widen when shrinking, against
/// aliasing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// The nearest pixel, unchanged.
    Nearest,
    /// The mean of the pixels covered.
    Box,
    /// A triangle: what torchvision uses unless told otherwise.
    #[default]
    Bilinear,
    /// A sinc under a Hamming window, as narrow as `Bilinear`.
    Hamming,
    /// Catmull-Rom.
    Bicubic,
    /// Lanczos with three lobes.
    Lanczos,
}

/// Pillow 13 shrinks the height first where that saves enough work. Earlier ones do not.
pub(crate) fn pass_order(source: Size, target: Size) -> PassOrder {
    let saved = |from: usize, to: usize| from as i128 - to as i128;
    let rows_saved = saved(source.height, target.height);
    if rows_saved > 0 && rows_saved > 2 * saved(source.width, target.width) {
        PassOrder::HeightFirst
    } else {
        PassOrder::WidthFirst
    }
}

/// One axis of a resize.
pub(crate) struct Stretch {
    pub(crate) inputs: usize,
    /// The part of the input that the outputs cover.
    pub(crate) covered: Range<f32>,
    pub(crate) outputs: usize,
    /// The outputs to compute.
    pub(crate) wanted: Range<usize>,
}

impl Stretch {
    pub(crate) fn changes_nothing(&self) -> bool {
        self.outputs == self.inputs && self.covered == (0.0..self.inputs as f32)
    }

    pub(crate) fn plan(&self, filter: Filter) -> Result<AxisPlan, Error> {
        if self.changes_nothing() {
            return Ok(AxisPlan::Keep(self.wanted.clone()));
        }
        let table = match filter {
            Filter::Nearest => self.nearest(),
            Filter::Box => self.windows(0.5, |d| f64::from(-0.5 < d && d <= 0.5)),
            Filter::Bilinear => self.windows(1.0, |d| (1.0 - d.abs()).max(0.0)),
            Filter::Hamming => self.windows(1.0, hamming),
            Filter::Bicubic => self.windows(2.0, catmull_rom),
            Filter::Lanczos => self.windows(3.0, lanczos),
        };
        table.map(AxisPlan::Resample)
    }

    fn ratio(&self) -> f64 {
        f64::from(self.covered.end - self.covered.start) / self.outputs as f64
    }

    /// Pillow adds the ratio up, and multiplying instead would settle some ties the other way.
    fn nearest(&self) -> Result<Table, Error> {
        let ratio = self.ratio();
        let first = f64::from(self.covered.start) + ratio * 0.5;
        let centres = iter::successors(Some(first), |centre| Some(centre + ratio));
        let mut table = Table::with_capacity(self.wanted.len(), 1)?;
        for centre in centres.skip(self.wanted.start).take(self.wanted.len()) {
            table.push((centre as usize).min(self.inputs - 1), &[1.0]);
        }
        Ok(table)
    }

    fn windows(&self, radius: f64, kernel: impl Fn(f64) -> f64) -> Result<Table, Error> {
        let ratio = self.ratio();
        let (reach, squeeze) = (radius * ratio.max(1.0), 1.0 / ratio.max(1.0));
        let most_taps = self.inputs.min(2 * reach.ceil() as usize + 1);
        let mut table = Table::with_capacity(self.wanted.len(), most_taps)?;
        let mut weights = memory::with_capacity(&[most_taps])?;
        for output in self.wanted.clone() {
            let centre = f64::from(self.covered.start) + (output as f64 + 0.5) * ratio;
            // Signed 32-bit conversions are the quickest, and `MAX_SIDE` keeps these within them.
            let first = ((centre - reach + 0.5) as i32).clamp(0, self.inputs as i32 - 1);
            let end = ((centre + reach + 0.5) as i32).min(self.inputs as i32);
            weights.clear();
            weights
                .extend((first..end).map(|tap| kernel((f64::from(tap) - centre + 0.5) * squeeze)));
            let sum: f64 = weights.iter().sum();
            if sum != 0.0 {
                for weight in &mut weights {
                    *weight /= sum;
                }
            }
            table.push(first as usize, &weights);
        }
        Ok(table)
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (x * PI).sin() / (x * PI) }
}

fn hamming(distance: f64) -> f64 {
    match distance.abs() {
        0.0 => 1.0,
        d @ ..1.0 => sinc(d) * (f64::from(0.54_f32) + f64::from(0.46_f32) * (d * PI).cos()),
        _ => 0.0,
    }
}

fn catmull_rom(distance: f64) -> f64 {
    match distance.abs() {
        d @ ..1.0 => (1.5 * d - 2.5) * d * d + 1.0,
        d @ ..2.0 => -0.5 * (((d - 5.0) * d + 8.0) * d - 4.0),
        _ => 0.0,
    }
}

fn lanczos(distance: f64) -> f64 {
    if (-3.0..3.0).contains(&distance) { sinc(distance) * sinc(distance / 3.0) } else { 0.0 }
}
