//! OpenCV's resize filters.

mod taps;

use serde::{Deserialize, Serialize};

use crate::arithmetic::{Finish, WideSums};
use crate::convention::{AxisJob, Job, Method};
use crate::engine::{AxisPlan, PassOrder};
use crate::table::{Draft, Table};
use crate::{Error, memory, pillow};
use taps::{Taps, ratio};

/// Fractional bits of the weights for 8-bit images.
const PRECISION: u32 = 11;
const EXACT_PRECISION: u32 = 8;

/// One of OpenCV's `INTER_` flags. Only `Area` antialiases.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// `INTER_NEAREST`: copies the input pixel under each output pixel's top left corner.
    Nearest,
    /// `INTER_NEAREST_EXACT`: copies the input pixel under each output pixel's centre.
    NearestExact,
    /// `INTER_LINEAR`: bilinear interpolation.
    #[default]
    Linear,
    /// `INTER_LINEAR_EXACT`: bilinear interpolation, with coarser weights and exact sums for 8-bit
    /// images.
    LinearExact,
    /// `INTER_CUBIC`: bicubic interpolation.
    Cubic,
    /// `INTER_AREA`: the mean of the input area that each output pixel covers. When enlarging, it
    /// is a variant of bilinear interpolation.
    Area,
    /// `INTER_LANCZOS4`: a Lanczos filter with four lobes.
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
            return Ok(job.in_floats(
                job.axes(|axis_job| taps.draft(axis_job, None, true)?.finish(axis_job.inputs))?,
            ));
        }
        let precision = if matches!(taps, Taps::LinearExact) { EXACT_PRECISION } else { PRECISION };
        let height = taps.draft(&job.height, Some(precision), false)?;
        let width = taps.draft(&job.width, Some(precision), true)?;
        let finish = match taps {
            Taps::Linear | Taps::GrowingArea => Finish::Truncate(memory::collect(
                height.weights.len(),
                height.weights.iter().copied(),
            )?),
            Taps::LinearExact | Taps::Cubic | Taps::Lanczos4 => Finish::Shift(2 * precision),
        };
        let tables = [height.finish(job.height.inputs)?, width.finish(job.width.inputs)?];
        Ok(in_wide_sums(job, tables, precision, finish))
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
    let taps = |output: f64| output * block as f64..(output + 1.0) * block as f64;
    Draft::new(axis_job.wanted.clone(), block, taps, |_, _| 1.0)?.finish(axis_job.inputs)
}

/// Builds the area table: each input is weighted by how much of it the output covers.
fn overlaps(axis_job: &AxisJob) -> Result<Table, Error> {
    const NEGLIGIBLE: f64 = 1e-3;
    let (ratio, len) = (ratio(axis_job), axis_job.inputs as f64);
    let taps =
        |output: f64| (output * ratio).floor()..len.min((output * ratio + ratio).floor() + 1.0);
    let weigh = move |output: f64, input: f64| {
        let low = output * ratio;
        let (high, cell) = (low + ratio, ratio.min(len - low));
        let overlap = high.min(input + 1.0) - low.max(input);
        if overlap > NEGLIGIBLE { f64::from((overlap / cell) as f32) } else { 0.0 }
    };
    Draft::new(axis_job.wanted.clone(), ratio as usize + 2, taps, weigh)?.finish(axis_job.inputs)
}
