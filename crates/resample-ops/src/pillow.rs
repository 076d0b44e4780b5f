//! Pillow's way of resizing and warping.

pub(crate) mod alpha;

use serde::{Deserialize, Serialize};

pub use crate::sample::Transform;

use crate::arithmetic::Fixed;
use crate::convention::{Job, Method, Stretch};
use crate::curve::{CATMULL_ROM, Curve, floor};
use crate::engine::PassOrder;
use crate::table::{Table, normalized};
use crate::{Error, Size};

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

impl Filter {
    /// `order` is the version's, and `alpha` whether the last channel weighs the others.
    pub(crate) fn method(self, job: &Job, order: PassOrder, alpha: bool) -> Result<Method, Error> {
        let curve = match self {
            Self::Nearest => return Ok(job.copying(job.axes(nearest)?)),
            Self::Box => Curve::Box,
            Self::Bilinear => Curve::Triangle,
            Self::Hamming => Curve::Hamming,
            Self::Bicubic => Curve::Cubic(CATMULL_ROM),
            Self::Lanczos => Curve::Lanczos3,
        };
        let axes = job.axes(|stretch| windows(stretch, ratio(stretch), curve))?;
        if !job.is_8_bit() {
            return Ok(job.in_floats(axes));
        }
        let arithmetic = Box::new(Fixed {
            level: job.level,
            precision_across: PRECISION,
            precision_down: PRECISION,
            with_alpha: alpha.then_some(job.channels),
        });
        Ok(Method { axes, order, arithmetic })
    }
}

/// Pillow 13 shrinks the height first where that saves enough work. Earlier ones do not.
pub(crate) fn pass_order((source, target): (Size, Size)) -> PassOrder {
    let saved = |from: usize, to: usize| from as i64 - to as i64;
    let rows_saved = saved(source.height, target.height);
    if rows_saved > 0 && rows_saved > 2 * saved(source.width, target.width) {
        PassOrder::HeightFirst
    } else {
        PassOrder::WidthFirst
    }
}

fn ratio(stretch: &Stretch) -> f64 {
    f64::from(stretch.covered.end - stretch.covered.start) / stretch.outputs as f64
}

/// Pillow adds the ratio up, and multiplying instead would settle some ties the other way.
pub(crate) fn nearest(stretch: &Stretch) -> Result<Table, Error> {
    let ratio = ratio(stretch);
    let first = f64::from(stretch.covered.start) + ratio * 0.5;
    let mut next = (0..stretch.wanted.start).fold(first, |centre, _| centre + ratio);
    Table::of_picks(stretch.inputs, stretch.wanted.clone(), |_| {
        let centre = next;
        next += ratio;
        centre
    })
}

/// Each output is a weighted mean of the inputs under `curve`, which widens with `ratio`.
pub(crate) fn windows(stretch: &Stretch, ratio: f64, curve: Curve) -> Result<Table, Error> {
    let Stretch { inputs, covered, wanted, .. } = stretch.clone();
    let (reach, squeeze) = (curve.radius() * ratio.max(1.0), 1.0 / ratio.max(1.0));
    let most_taps = inputs.min(2 * reach.ceil() as usize + 1);
    Table::new(inputs, wanted, most_taps, |output, weights| {
        let centre = f64::from(covered.start) + (output as f64 + 0.5) * ratio;
        let first = floor(centre - reach + 0.5).clamp(0, inputs as i64 - 1);
        let end = floor(centre + reach + 0.5).min(inputs as i64);
        normalized(first..end, weights, |tap| curve.at((tap as f64 - centre + 0.5) * squeeze))
    })
}
