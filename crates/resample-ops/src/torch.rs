//! The filters of PyTorch's `interpolate`, as its CPU kernels compute them.

use serde::{Deserialize, Serialize};

use crate::arithmetic::Fixed;
use crate::convention::{AxisJob, Job, Method};
use crate::curve::{CATMULL_ROM, Curve, SHARP};
use crate::engine::{AxisPlan, PassOrder};
use crate::table::{Draft, Table};
use crate::{Error, pillow};

/// A `mode` of PyTorch's `interpolate`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    /// Copies the input pixel under each output pixel's top left corner.
    Nearest,
    /// Copies the input pixel under each output pixel's centre.
    NearestExact,
    /// The mean of the input pixels that each output pixel overlaps. It supports only floats.
    Area,
    /// Bilinear interpolation.
    #[default]
    Bilinear,
    /// Bicubic interpolation. It uses OpenCV's cubic kernel, or Pillow's when antialiasing.
    Bicubic,
    /// Lanczos with three lobes, always antialiased.
    Lanczos,
}

impl Filter {
    pub(crate) fn method(
        self,
        job: &Job,
        antialias: bool,
        align_corners: bool,
    ) -> Result<Method, Error> {
        let curve = match self {
            Self::Nearest => return Ok(job.copying(job.axes(|it| nearest(it, 0.0))?)),
            Self::NearestExact => return Ok(job.copying(job.axes(|it| nearest(it, 0.5))?)),
            Self::Area => return Ok(job.in_floats(job.axes(area)?)),
            Self::Bilinear => Curve::Triangle,
            Self::Bicubic => Curve::Cubic(if antialias { CATMULL_ROM } else { SHARP }),
            Self::Lanczos => Curve::Lanczos3,
        };
        let table = |axis_job: &AxisJob| {
            let (n, m) = (axis_job.inputs as f64, axis_job.outputs as f64);
            let ratio = match (align_corners, axis_job.outputs) {
                (false, _) => n / m,
                (true, 1) => 0.0,
                (true, _) => (n - 1.0) / (m - 1.0),
            };
            if antialias {
                pillow::windows(axis_job, ratio, curve)
            } else {
                points(axis_job, ratio, curve, align_corners)
            }
        };
        let axes = job.axes(table)?;
        if !job.is_8_bit() {
            return Ok(job.in_floats(axes));
        }
        let arithmetic = Box::new(Fixed {
            level: job.level,
            horizontal_precision: precision(&job.width, &axes[1], table)?,
            vertical_precision: precision(&job.height, &axes[0], table)?,
            with_alpha: None,
        });
        Ok(Method { axes, order: PassOrder::WidthFirst, arithmetic })
    }
}

fn nearest(axis_job: &AxisJob, offset: f32) -> Result<Table, Error> {
    let ratio = axis_job.inputs as f32 / axis_job.outputs as f32;
    let pick = |output| f64::from((output as f32 + offset) * ratio);
    Table::of_picks(axis_job.inputs, axis_job.wanted.clone(), pick)
}

fn area(axis_job: &AxisJob) -> Result<Table, Error> {
    // The products are below 2^48, so they are exact, and rounding cannot make a quotient whole.
    let (n, m) = (axis_job.inputs as f64, axis_job.outputs as f64);
    let taps = |output: f64| (output * n / m).floor()..((output + 1.0) * n / m).ceil();
    Draft::of_curve(axis_job.wanted.clone(), (n / m) as usize + 2, Curve::Box, taps, |_, _| 0.0)?
        .finish(axis_job.inputs)
}

/// Builds a table without antialiasing: each output interpolates at one position, whatever the
/// ratio.
fn points(
    axis_job: &AxisJob,
    ratio: f64,
    curve: Curve,
    align_corners: bool,
) -> Result<Table, Error> {
    let offset = if align_corners { 0.0 } else { 0.5 };
    let (inputs, wanted) = (axis_job.inputs, axis_job.wanted.clone());
    let x = move |output| (output + offset) * ratio - offset;
    let draft = match curve {
        Curve::Cubic(a) => Draft::of_four_taps(
            wanted,
            x,
            #[inline(always)]
            move |distance| Curve::Cubic(a).at(distance),
        ),
        _ => Draft::of_points(wanted, move |it| Curve::Triangle.around::<2>(x(it))),
    };
    draft?.finish(inputs)
}

/// Returns the number of fractional bits that PyTorch uses: the most for which the greatest weight
/// fits in an `i16`. PyTorch looks at the whole axis, so this does too, even if only some outputs
/// are wanted.
fn precision(
    axis_job: &AxisJob,
    plan: &AxisPlan,
    table: impl Fn(&AxisJob) -> Result<Table, Error>,
) -> Result<u32, Error> {
    const BATCH: usize = 4096;
    let AxisPlan::Resample(wanted) = plan else { return Ok(pillow::PRECISION) };
    let mut greatest = wanted.greatest_weight();
    for unwanted in [0..axis_job.wanted.start, axis_job.wanted.end..axis_job.outputs] {
        for start in unwanted.clone().step_by(BATCH) {
            let wanted = start..unwanted.end.min(start + BATCH);
            greatest =
                greatest.max(table(&AxisJob { wanted, ..axis_job.clone() })?.greatest_weight());
        }
    }
    let fits = |&bits: &u32| greatest * f64::from(1 << bits) + 0.5 < f64::from(1 << 15);
    Ok((1..=pillow::PRECISION).rfind(fits).unwrap_or(1))
}
