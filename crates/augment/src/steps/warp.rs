//! The rotation, affine and perspective steps.

use std::ops::RangeInclusive;

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use crate::arguments::{check_probability, check_range, check_within};
use crate::random::Distributions;
use crate::{Distortion, Error, Interpolation, Motion, Numbers, SettingError, Size};

const ANGLES: RangeInclusive<f64> = -3600.0..=3600.0;
/// The allowed shear angles. A shear of 90 degrees has no finite matrix.
const SHEARS: RangeInclusive<f64> = -89.9..=89.9;
const COORDINATES: RangeInclusive<f64> = -1e7..=1e7;

pub(super) fn check_warp(filter: Interpolation, fill: &Numbers<u8>) -> Result<(), SettingError> {
    filter.for_warp()?;
    fill.to_fill().map(drop)
}

fn check_center(center: Option<[f64; 2]>) -> Result<(), SettingError> {
    center.into_iter().flatten().try_for_each(|place| check_within("center", place, COORDINATES))
}

fn angles(degrees: &Numbers<f64>) -> Result<[f64; 2], SettingError> {
    degrees.to_range("degrees", ANGLES, |by| [-by, by])
}

impl Context<'_, '_> {
    pub(super) fn warp(
        &mut self,
        distortion: Distortion,
        filter: Interpolation,
        fill: &Numbers<u8>,
    ) -> Result<(), Error> {
        let interpolation = filter.draw(&mut self.generator).for_warp()?;
        self.canvas.apply(Motion::Warp { distortion, interpolation, fill: fill.to_fill()? })
    }
}

/// Rotates anticlockwise by a random angle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomRotation {
    /// The range of the angle in degrees, or one number `x` for the range from `-x` to `x`.
    pub degrees: Numbers<f64>,
    /// The interpolation filter. By default nearest.
    pub interpolation: Interpolation,
    /// Whether the output is enlarged to hold the whole rotated image.
    pub expand: bool,
    /// The point (x, y) to rotate about. By default the middle.
    pub center: Option<[f64; 2]>,
    /// The colour of output pixels that lie outside the source image.
    pub fill: Numbers<u8>,
}

impl Default for RandomRotation {
    fn default() -> Self {
        Self {
            degrees: 0.0.into(),
            interpolation: Interpolation::Nearest,
            expand: false,
            center: None,
            fill: 0.into(),
        }
    }
}

impl Behavior for RandomRotation {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        angles(&self.degrees)?;
        check_center(self.center)?;
        check_warp(self.interpolation, &self.fill)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let degrees = context.generator.uniform(angles(&self.degrees)?);
        let rotation = Distortion::Rotate { degrees, center: self.center, expand: self.expand };
        context.warp(rotation, self.interpolation, &self.fill)
    }

    fn output_size(
        &self,
        input: Option<Size>,
        _: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        Ok(input.filter(|_| !self.expand))
    }
}

/// Rotates clockwise, shifts, scales and shears by random amounts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomAffine {
    /// The range of the angle in degrees, or one number `x` for the range from `-x` to `x`.
    pub degrees: Numbers<f64>,
    /// The largest translation, as fractions of the width and the height.
    pub translate: [f64; 2],
    /// The range of the scale.
    pub scale: [f64; 2],
    /// The shear in degrees. One or two numbers give a horizontal range, as for `degrees`. Four
    /// give a horizontal and then a vertical range.
    pub shear: Numbers<f64>,
    /// The interpolation filter. By default nearest.
    pub interpolation: Interpolation,
    /// The colour of output pixels that lie outside the source image.
    pub fill: Numbers<u8>,
    /// The centre (x, y) of the rotation, scaling and shear. By default the image's centre.
    pub center: Option<[f64; 2]>,
}

impl Default for RandomAffine {
    fn default() -> Self {
        Self {
            degrees: 0.0.into(),
            translate: [0.0; 2],
            scale: [1.0; 2],
            shear: 0.0.into(),
            interpolation: Interpolation::Nearest,
            fill: 0.into(),
            center: None,
        }
    }
}

impl RandomAffine {
    fn shears(&self) -> Result<[[f64; 2]; 2], SettingError> {
        let ranges = match self.shear.0[..] {
            [by] => [[-by, by], [0.0; 2]],
            [low, high] => [[low, high], [0.0; 2]],
            [low_x, high_x, low_y, high_y] => [[low_x, high_x], [low_y, high_y]],
            _ => return Err(SettingError::out_of_range("shear", "1, 2 or 4 numbers", &self.shear)),
        };
        ranges.into_iter().try_for_each(|range| check_range("shear", range, SHEARS))?;
        Ok(ranges)
    }
}

impl Behavior for RandomAffine {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        angles(&self.degrees)?;
        self.translate.into_iter().try_for_each(|it| check_within("translate", it, 0.0..=1.0))?;
        check_range("scale", self.scale, 0.001..=1000.0)?;
        self.shears()?;
        check_center(self.center)?;
        check_warp(self.interpolation, &self.fill)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let Size { height, width } = context.canvas.size();
        let generator = &mut context.generator;
        let reach = [self.translate[0] * width as f64, self.translate[1] * height as f64];
        let affine = Distortion::Affine {
            degrees: generator.uniform(angles(&self.degrees)?),
            translate: reach.map(|most| generator.between(-most, most).round_ties_even()),
            scale: generator.uniform(self.scale),
            shear: self.shears()?.map(|range| generator.uniform(range)),
            center: self.center,
        };
        context.warp(affine, self.interpolation, &self.fill)
    }
}

/// Moves each corner inwards by a random amount.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomPerspective {
    /// How far each corner may move, as a fraction of its distance to the centre. By default 0.5.
    pub distortion_scale: f64,
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
    /// The interpolation filter. By default bilinear.
    pub interpolation: Interpolation,
    /// The colour of output pixels that lie outside the source image.
    pub fill: Numbers<u8>,
}

impl Default for RandomPerspective {
    fn default() -> Self {
        Self {
            distortion_scale: 0.5,
            p: 0.5,
            interpolation: Interpolation::Bilinear,
            fill: 0.into(),
        }
    }
}

impl Behavior for RandomPerspective {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_within("distortion_scale", self.distortion_scale, 0.0..=1.0)?;
        check_probability(self.p)?;
        check_warp(self.interpolation, &self.fill)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        if !context.generator.chance(self.p) {
            return Ok(());
        }
        let Size { height, width } = context.canvas.size();
        let mut place = |len: usize, is_far: bool| {
            let inset =
                context.generator.up_to((self.distortion_scale * (len / 2) as f64) as usize);
            (if is_far { len - 1 - inset } else { inset }) as f64
        };
        let corners = [(false, false), (true, false), (true, true), (false, true)]
            .map(|(is_right, is_bottom)| [place(width, is_right), place(height, is_bottom)]);
        context.warp(Distortion::Perspective { corners }, self.interpolation, &self.fill)
    }
}
