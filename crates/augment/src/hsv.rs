//! Colour jitter in OpenCV's HSV colour space, with the same look-up tables as ultralytics.

use std::array;

use fearless_simd::Level;
use serde::Serialize;

use crate::ChannelOrder;
use crate::kernels::{self, HUES, Table};

/// A colour adjustment in OpenCV's 8-bit HSV colour space.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct HsvGains {
    /// The hue shift, as a fraction of the full hue circle.
    pub hue: f64,
    /// The factor by which saturation is multiplied.
    pub saturation: f64,
    /// The factor by which value (brightness) is multiplied.
    pub value: f64,
}

/// The look-up tables for hue, saturation and value.
pub(crate) struct HsvTables([Table; 3]);

impl HsvGains {
    pub(crate) fn tables(self) -> HsvTables {
        let scaled = |factor: f64| -> Table { array::from_fn(|it| (it as f64 * factor) as u8) };
        let circle = f64::from(HUES);
        let shift = (self.hue * circle).floor().rem_euclid(circle) as usize;
        let hues = array::from_fn(|hue| ((hue + shift) % usize::from(HUES)) as u8);
        HsvTables([hues, scaled(self.saturation), scaled(self.value)])
    }
}

impl HsvTables {
    /// Maps a run of whole pixels, of one or three channels, from `source` to `target`.
    pub(crate) fn apply(
        &self,
        level: Level,
        order: ChannelOrder,
        channels: usize,
        source: &[u8],
        target: &mut [u8],
    ) {
        if channels == 1 {
            // A grey pixel has a value, but no hue or saturation.
            kernels::look_up(level, &self.0[2..], source, target);
        } else {
            kernels::look_up_hsv(level, order, &self.0, source, target);
        }
    }
}

#[cfg(test)]
#[path = "../../../fixtures/cases.rs"]
mod cases;

#[cfg(test)]
mod tests {
    use ndarray::Ix3;
    use resample_ops::simd::levels;

    use super::*;

    #[test]
    fn results_are_within_one_of_opencvs() {
        cases::check_each("augment/hsv.safetensors", |case| {
            let [hue, saturation, value] = case.get("gains");
            levels().into_iter().try_for_each(|level| {
                let source = case.array::<u8, Ix3>("source");
                let mut pixels = source.clone();
                let (from, to) = (source.as_slice().unwrap(), pixels.as_slice_mut().unwrap());
                HsvGains { hue, saturation, value }.tables().apply(
                    level,
                    ChannelOrder::Rgb,
                    3,
                    from,
                    to,
                );
                case.expect(&pixels)
            })
        });
    }
}
