//! timm's version of RandAugment, and the parser of its configuration strings.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::MAX_OPERATIONS;
use super::behavior::{Behavior, Context};
use super::warp::check_warp;
use crate::arguments::{check_probability, check_within};
use crate::error::check;
use crate::random::Distributions;
use crate::{Distortion, Error, Generator, Interpolation, Numbers, Operation, SettingError, Tone};

/// The magnitude at which each operation has its full strength.
const FULL: f64 = 10.0;

/// timm's RandAugment, which has other operations and strengths than torchvision's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TimmRandAugment {
    /// A timm configuration string, such as `rand-m9-mstd0.5-inc1`. Its parts are `m` (the
    /// magnitude, by default 10), `n` (the number of operations, 2), `p` (the probability of each,
    /// 0.5), `mstd` (the magnitude's standard deviation, 0; above 100 the magnitude is uniform),
    /// `mmax` (the upper limit on the magnitude, 10) and `inc` (1 to make every operation stronger
    /// as the magnitude grows).
    pub config: String,
    /// The interpolation filter of the geometric operations. By default random.
    pub interpolation: Interpolation,
    /// The colour of output pixels that lie outside the source image. By default 128.
    pub fill: Numbers<u8>,
}

impl Default for TimmRandAugment {
    fn default() -> Self {
        Self { config: "rand".to_owned(), interpolation: Interpolation::Random, fill: 128.into() }
    }
}

impl Behavior for TimmRandAugment {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        Config::parse(&self.config)?;
        check_warp(self.interpolation, &self.fill)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let config = Config::parse(&self.config)?;
        for _ in 0..config.count as usize {
            if context.generator.chance(config.p) {
                let strength = config.magnitude(&mut context.generator) / FULL;
                self.apply_one(strength, config.increasing != 0.0, context)?;
            }
        }
        Ok(())
    }
}

impl TimmRandAugment {
    fn apply_one(
        &self,
        strength: f64,
        is_increasing: bool,
        context: &mut Context<'_, '_>,
    ) -> Result<(), Error> {
        let size = context.canvas.size();
        let choice = context.generator.up_to(14);
        let signed = context.generator.signed(strength);
        let [x, y] = [size.width, size.height].map(|len| signed * 0.45 * len as f64);
        let bits = (strength * 4.0).trunc();
        let threshold = (strength * 256.0).trunc().min(256.0);
        let (factor, bits, threshold) = if is_increasing {
            ((1.0 + signed * 0.9).max(0.1), 4.0 - bits, 256.0 - threshold)
        } else {
            (strength * 1.8 + 0.1, bits.min(8.0), threshold)
        };

        let mut warp = |distortion| context.warp(distortion, self.interpolation, &self.fill);
        let operation = match choice {
            0 => {
                let degrees = signed * 30.0;
                return warp(Distortion::Rotate { degrees, center: None, expand: false });
            }
            1 => return warp(Distortion::Shear { x: signed * 0.3, y: 0.0 }),
            2 => return warp(Distortion::Shear { x: 0.0, y: signed * 0.3 }),
            3 => return warp(Distortion::Translate { x, y: 0.0 }),
            4 => return warp(Distortion::Translate { x: 0.0, y }),
            5 => Tone::Autocontrast.into(),
            6 => Tone::Equalize.into(),
            7 => Tone::Invert.into(),
            8 => Tone::Posterize { bits: bits as u8 }.into(),
            9 => Tone::Solarize { threshold }.into(),
            10 => Tone::SolarizeAdd { amount: (strength * 110.0).min(128.0) as u8 }.into(),
            11 => Operation::Saturation { factor },
            12 => Tone::Contrast { factor }.into(),
            13 => Tone::Brightness { factor }.into(),
            _ => Operation::Sharpness { factor },
        };
        context.canvas.apply(operation)
    }
}

struct Config {
    magnitude: f64,
    deviation: f64,
    max_magnitude: f64,
    count: f64,
    p: f64,
    increasing: f64,
}

impl Config {
    fn parse(text: &str) -> Result<Self, SettingError> {
        let invalid = |part: &str| {
            let expected = "\"rand\" and then any of -m, -n, -p, -mstd, -mmax and -inc, each with \
                            a number (weighted policies are not supported)";
            SettingError::out_of_range("config", expected, format_args!("one with {part:.40?}"))
        };
        let mut config = Self {
            magnitude: FULL,
            deviation: 0.0,
            max_magnitude: FULL,
            count: 2.0,
            p: 0.5,
            increasing: 0.0,
        };
        let mut parts = text.split('-');
        if let Some(first) = parts.next().filter(|&first| first != "rand") {
            return Err(invalid(first));
        }
        for part in parts {
            let number = part.trim_start_matches(char::is_alphabetic);
            let setting = match &part[..part.len() - number.len()] {
                "m" => &mut config.magnitude,
                "mstd" => &mut config.deviation,
                "mmax" => &mut config.max_magnitude,
                "n" => &mut config.count,
                "p" => &mut config.p,
                "inc" => &mut config.increasing,
                _ => return Err(invalid(part)),
            };
            *setting =
                number.parse().ok().filter(|it: &f64| *it >= 0.0).ok_or_else(|| invalid(part))?;
        }
        check_within("m", config.magnitude, 0.0..=1000.0)?;
        check_within("mmax", config.max_magnitude, 1.0..=1000.0)?;
        check_within("n", config.count, 0.0..=MAX_OPERATIONS as f64)?;
        for (setting, number) in [("n", config.count), ("inc", config.increasing)] {
            check(number.fract() == 0.0, setting, "a whole number", number)?;
        }
        check_probability(config.p)?;
        Ok(config)
    }

    fn magnitude(&self, generator: &mut Generator) -> f64 {
        let magnitude = if self.deviation > 100.0 {
            generator.between(0.0, self.magnitude)
        } else {
            self.magnitude + self.deviation * generator.normal()
        };
        magnitude.clamp(0.0, self.max_magnitude)
    }
}
