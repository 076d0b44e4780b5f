//! OpenCV's resize filters.

mod taps;

use serde::{Deserialize, Serialize};

use crate::arithmetic::{Finish, WideSums};
use crate::convention::{AxisJob, Job, Method};
use crate::engine::{AxisPlan, PassOrder};
use crate::table::{Table, weighed};
use crate::{Error, pillow};
use taps::{Taps, ratio};

/// Fractional bits of the weights for 8-bit images.
const PRECISION: u32 = 11;
const EXACT_PRECISION: u32 = 8;

/// One of OpenCV's `INTER_` flags. Only `Area` does anything against aliasing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// The pixel under each output's top left corner.
    Nearest,
    /// The pixel under each output's centre.
    NearestExact,
    /// A triangle.
    #[default]
    Linear,
    /// A triangle, with coarser weights and exact sums for 8-bit images.
    LinearExact,
    /// A cubic.
    Cubic,
    /// The mean of the area covered, or when enlarging a kind of `Linear`.
    Area,
    /// Lanczos with four lobes.
    Lanczos4,
}

impl Filter {
    pub(crate) fn method(self, job: &Job) -> Result<Method, Error> {
        let axis_jobs = [&job.height, &job.width];
        let halves = axis_jobs.iter().all(|it| it.inputs == 2 * it.outputs);
        let grows = axis_jobs.iter().any(|it| it.outputs > it.inputs);
        let taps = match self {
            Self::Nearest => return Ok(job.copying(job.axes(nearest)?)),
            Self::NearestExact => return Ok(job.copying(job.axes(pillow::nearest)?)),
            Self::Linear if halves => return area(job, halves),
            Self::LinearExact if halves && job.channels != 2 => return area(job, halves),
            Self::Area if !grows => return area(job, halves),
            Self::LinearExact if job.is_8_bit() => Taps::LinearExact,
            Self::Linear | Self::LinearExact => Taps::Linear,
            Self::Area => Taps::GrowingArea,
            Self::Cubic => Taps::Cubic,
            Self::Lanczos4 => Taps::Lanczos4,
        };
        if !job.is_8_bit() {
            return Ok(job.in_floats(job.axes(|axis_job| taps.table(axis_job, None, true))?));
        }
        let (precision, finish) = match taps {
            Taps::LinearExact => (EXACT_PRECISION, Finish::Shift(2 * EXACT_PRECISION)),
            Taps::Cubic | Taps::Lanczos4 => (PRECISION, Finish::Shift(2 * PRECISION)),
            Taps::Linear | Taps::GrowingArea => {
                (PRECISION, Finish::Truncate(taps.pairs(&job.height, PRECISION)?))
            }
        };
        let height = taps.table(&job.height, Some(precision), false)?;
        Ok(in_wide_sums(
            job,
            [height, taps.table(&job.width, Some(precision), true)?],
            precision,
            finish,
        ))
    }
}

fn in_wide_sums(job: &Job, tables: [Table; 2], precision: u32, finish: Finish) -> Method {
    let arithmetic = Box::new(WideSums { level: job.level, precision, finish });
    Method { axes: tables.map(AxisPlan::Resample), order: PassOrder::WidthFirst, arithmetic }
}

fn nearest(axis_job: &AxisJob) -> Result<Table, Error> {
    let ratio = ratio(axis_job);
    Table::of_picks(axis_job.inputs, axis_job.wanted.clone(), |output| output * ratio)
}

/// Chooses the method for `INTER_AREA` when neither axis is enlarged. `halves` says whether both
/// are exactly halved.
fn area(job: &Job, halves: bool) -> Result<Method, Error> {
    // OpenCV tests whether its own floating-point ratio is an integer. For some integer ratios,
    // such as 49, rounding makes that test fail, and it must fail here too.
    let whole = |axis_job: &AxisJob| {
        let block = axis_job.inputs / axis_job.outputs;
        ((ratio(axis_job) - block as f64).abs() < f64::EPSILON).then_some(block)
    };
    let count = whole(&job.height)
        .zip(whole(&job.width))
        .map(|(vertical, horizontal)| vertical as u64 * horizontal as u64);
    match count.filter(|&count| job.is_8_bit() && i32::try_from(255 * count).is_ok()) {
        Some(count) => {
            let quick = halves && matches!(job.channels, 1 | 3 | 4);
            let finish = if quick { Finish::Shift(2) } else { Finish::Scale(1.0 / count as f32) };
            Ok(in_wide_sums(job, [blocks(&job.height)?, blocks(&job.width)?], 0, finish))
        }
        None => Ok(job.in_floats(job.axes(overlaps)?)),
    }
}

fn blocks(axis_job: &AxisJob) -> Result<Table, Error> {
    let block = axis_job.inputs / axis_job.outputs;
    Table::new(axis_job.inputs, axis_job.wanted.clone(), block, |output, weights| {
        weighed((output * block) as i64..((output + 1) * block) as i64, weights, |_| 1.0)
    })
}

/// Builds the area table: each input is weighted by how much of it the output covers.
fn overlaps(axis_job: &AxisJob) -> Result<Table, Error> {
    const NEGLIGIBLE: f64 = 1e-3;
    let (ratio, inputs) = (ratio(axis_job), axis_job.inputs);
    Table::new(inputs, axis_job.wanted.clone(), ratio as usize + 2, |output, weights| {
        let low = output as f64 * ratio;
        let (high, cell) = (low + ratio, ratio.min(inputs as f64 - low));
        weighed(low as i64..(inputs as i64).min(high as i64 + 1), weights, |input| {
            let overlap = high.min(input as f64 + 1.0) - low.max(input as f64);
            if overlap > NEGLIGIBLE { f64::from((overlap / cell) as f32) } else { 0.0 }
        })
    })
}
