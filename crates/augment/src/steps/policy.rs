//! torchvision's automatic augmentation policies, which choose among the same fourteen operations.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use super::warp::check_warp;
use crate::arguments::check_within;
use crate::random::Distributions;
use crate::{Distortion, Error, Interpolation, Numbers, Operation, SettingError, Tone};

/// The largest number of operations that one policy may apply to an image.
pub const MAX_OPERATIONS: usize = 100;
const MAX_BINS: usize = 10_000;

/// Applies a few random operations, all at one magnitude.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandAugment {
    /// How many operations are applied. By default 2.
    pub num_ops: usize,
    /// The strength of the operations, which must be below `num_magnitude_bins`. By default 9.
    pub magnitude: usize,
    /// The number of levels on the scale of magnitudes (operation strengths). By default 31.
    pub num_magnitude_bins: usize,
    /// The interpolation filter of the geometric operations. By default nearest.
    pub interpolation: Interpolation,
    /// The colour of output pixels that lie outside the source image.
    pub fill: Numbers<u8>,
}

impl Default for RandAugment {
    fn default() -> Self {
        let TrivialAugmentWide { num_magnitude_bins, interpolation, fill } =
            TrivialAugmentWide::default();
        Self { num_ops: 2, magnitude: 9, num_magnitude_bins, interpolation, fill }
    }
}

impl Behavior for RandAugment {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("num_ops", self.num_ops, 0..=MAX_OPERATIONS)?;
        check_within("num_magnitude_bins", self.num_magnitude_bins, 2..=MAX_BINS)?;
        check_within("magnitude", self.magnitude, 0..=self.num_magnitude_bins - 1)?;
        check_warp(self.interpolation, &self.fill)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = context.canvas.size();
        let policy = Policy {
            shear: 0.3,
            shift: [size.width, size.height].map(|len| 150.0 * len as f64 / 331.0),
            degrees: 30.0,
            factor: 0.9,
            bits: 4.0,
            bins: self.num_magnitude_bins,
            interpolation: self.interpolation,
            fill: &self.fill,
        };
        (0..self.num_ops).try_for_each(|_| policy.apply_one(self.magnitude, context))
    }
}

/// Applies one random operation at a random magnitude.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrivialAugmentWide {
    /// The number of levels on the scale of magnitudes (operation strengths). By default 31.
    pub num_magnitude_bins: usize,
    /// The interpolation filter of the geometric operations. By default nearest.
    pub interpolation: Interpolation,
    /// The colour of output pixels that lie outside the source image.
    pub fill: Numbers<u8>,
}

impl Default for TrivialAugmentWide {
    fn default() -> Self {
        Self { num_magnitude_bins: 31, interpolation: Interpolation::Nearest, fill: 0.into() }
    }
}

impl Behavior for TrivialAugmentWide {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("num_magnitude_bins", self.num_magnitude_bins, 2..=MAX_BINS)?;
        check_warp(self.interpolation, &self.fill)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let policy = Policy {
            shear: 0.99,
            shift: [32.0; 2],
            degrees: 135.0,
            factor: 0.99,
            bits: 6.0,
            bins: self.num_magnitude_bins,
            interpolation: self.interpolation,
            fill: &self.fill,
        };
        policy.apply_one(context.generator.up_to(policy.bins - 1), context)
    }
}

/// The strength of each kind of operation at the highest magnitude.
struct Policy<'a> {
    shear: f64,
    /// The horizontal and vertical translation, in pixels.
    shift: [f64; 2],
    degrees: f64,
    /// How far the brightness, saturation, contrast or sharpness factor differs from 1.
    factor: f64,
    /// How many bits posterising clears.
    bits: f64,
    bins: usize,
    interpolation: Interpolation,
    fill: &'a Numbers<u8>,
}

impl Policy<'_> {
    fn apply_one(&self, magnitude: usize, context: &mut Context<'_, '_>) -> Result<(), Error> {
        // Multiply before dividing, so that results that should be integers are exact.
        let part = |most: f64| most * magnitude as f64 / (self.bins - 1) as f64;
        let choice = context.generator.up_to(13);
        let sign = context.generator.signed(1.0);
        let shear = sign * part(self.shear);
        let [x, y] = self.shift.map(|most| sign * part(most).trunc());
        let degrees = sign * part(self.degrees);
        let factor = 1.0 + sign * part(self.factor);

        let mut warp = |distortion| context.warp(distortion, self.interpolation, self.fill);
        let operation = match choice {
            0 => return Ok(()),
            1 => return warp(Distortion::Shear { x: shear, y: 0.0 }),
            2 => return warp(Distortion::Shear { x: 0.0, y: shear }),
            3 => return warp(Distortion::Translate { x, y: 0.0 }),
            4 => return warp(Distortion::Translate { x: 0.0, y }),
            5 => return warp(Distortion::Rotate { degrees, center: None, expand: false }),
            6 => Tone::Brightness { factor }.into(),
            7 => Operation::Saturation { factor },
            8 => Tone::Contrast { factor }.into(),
            9 => Operation::Sharpness { factor },
            10 => Tone::Posterize { bits: (8.0 - part(self.bits)).round_ties_even() as u8 }.into(),
            11 => Tone::Solarize { threshold: 255.0 - part(255.0) }.into(),
            12 => Tone::Autocontrast.into(),
            _ => Tone::Equalize.into(),
        };
        context.canvas.apply(operation)
    }
}
