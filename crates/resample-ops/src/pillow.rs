//! Pillow's resize filters and its affine and perspective transform.

use serde::{Deserialize, Serialize};

pub use crate::sample::Transform;

use crate::arithmetic::Fixed;
use crate::convention::{AxisJob, Job, Method};
use crate::curve::{CATMULL_ROM, Curve};
use crate::engine::PassOrder;
use crate::table::{Draft, Table};
use crate::{Error, Size};

/// Fractional bits of the weights for 8-bit images.
pub(crate) const PRECISION: u32 = 22;

/// One of Pillow's `Image.Resampling` filters. All but `Nearest` are widened when shrinking, to
/// prevent aliasing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// Copies the nearest input pixel.
    Nearest,
    /// The mean of the input pixels that each output pixel covers.
    Box,
    /// Bilinear interpolation (a triangle filter), which is torchvision's default.
    #[default]
    Bilinear,
    /// A sinc under a Hamming window, as narrow as `Bilinear`.
    Hamming,
    /// Bicubic interpolation with the Catmull-Rom spline.
    Bicubic,
    /// Lanczos with three lobes.
    Lanczos,
}

impl Filter {
    /// Chooses the tables and the arithmetic. `order` is the pass order of the Pillow version to
    /// match, and `alpha` says whether to premultiply by the last channel.
    pub(crate) fn method(self, job: &Job, order: PassOrder, alpha: bool) -> Result<Method, Error> {
        let curve = match self {
            Self::Nearest => return Ok(job.copying(job.axes(nearest)?)),
            Self::Box => Curve::Box,
            Self::Bilinear => Curve::Triangle,
            Self::Hamming => Curve::Hamming,
            Self::Bicubic => Curve::Cubic(CATMULL_ROM),
            Self::Lanczos => Curve::Lanczos3,
        };
        let axes = job.axes(|axis_job| windows(axis_job, ratio(axis_job), curve))?;
        if !job.is_8_bit() {
            return Ok(job.in_floats(axes));
        }
        let arithmetic = Box::new(Fixed {
            level: job.level,
            horizontal_precision: PRECISION,
            vertical_precision: PRECISION,
            with_alpha: alpha.then_some(job.channels),
        });
        Ok(Method { axes, order, arithmetic })
    }
}

/// Returns Pillow 13's pass order: it resizes the height first where that saves enough work.
/// Earlier versions always start with the width.
pub(crate) fn pass_order((source, target): (Size, Size)) -> PassOrder {
    let saved = |from: usize, to: usize| from as i64 - to as i64;
    let rows_saved = saved(source.height, target.height);
    if rows_saved > 0 && rows_saved > 2 * saved(source.width, target.width) {
        PassOrder::HeightFirst
    } else {
        PassOrder::WidthFirst
    }
}

fn ratio(axis_job: &AxisJob) -> f64 {
    f64::from(axis_job.covered.end - axis_job.covered.start) / axis_job.outputs as f64
}

/// Builds Pillow's nearest-neighbour table. Pillow finds positions by repeated addition, and
/// multiplying instead would break some ties differently.
pub(crate) fn nearest(axis_job: &AxisJob) -> Result<Table, Error> {
    let ratio = ratio(axis_job);
    let first = f64::from(axis_job.covered.start) + ratio * 0.5;
    let mut next = (0..axis_job.wanted.start).fold(first, |centre, _| centre + ratio);
    Table::of_picks(axis_job.inputs, axis_job.wanted.clone(), |_| {
        let centre = next;
        next += ratio;
        centre
    })
}

/// Builds an antialiased table: each output is a weighted mean of the inputs under `curve`, which
/// is widened by `ratio` when downscaling.
pub(crate) fn windows(axis_job: &AxisJob, ratio: f64, curve: Curve) -> Result<Table, Error> {
    let AxisJob { inputs, covered, wanted, .. } = axis_job.clone();
    let (reach, squeeze) = (curve.radius() * ratio.max(1.0), 1.0 / ratio.max(1.0));
    // The margin allows for rounding errors in the two ends of the range of taps.
    let max_taps = inputs.min((2.0 * reach + 1e-6) as usize + 1);
    let (origin, len) = (f64::from(covered.start), inputs as f64);
    let centre = move |output: f64| origin + (output + 0.5) * ratio;
    let taps = move |output| {
        let first = (centre(output) - reach + 0.5).floor().max(0.0).min(len - 1.0);
        first..(centre(output) + reach + 0.5).floor().min(len)
    };
    let distance = move |output, input: f64| (input - centre(output) + 0.5) * squeeze;
    Draft::of_curve(wanted, max_taps, curve, taps, distance)?.finish(inputs)
}
