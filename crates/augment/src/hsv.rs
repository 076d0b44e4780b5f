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

impl HsvGains {
    /// Adjusts contiguous `pixels` of one or three channels in place.
    pub(crate) fn apply(
        self,
        level: Level,
        order: ChannelOrder,
        pixels: &mut [u8],
        channels: usize,
    ) {
        let scaled = |factor: f64| -> Table { array::from_fn(|it| (it as f64 * factor) as u8) };
        if channels == 1 {
            return kernels::look_up(level, &[scaled(self.value)], pixels);
        }
        let circle = f64::from(HUES);
        let shift = (self.hue * circle).floor().rem_euclid(circle) as usize;
        let hues = array::from_fn(|hue| ((hue + shift) % usize::from(HUES)) as u8);
        let tables = [hues, scaled(self.saturation), scaled(self.value)];
        kernels::look_up_hsv(level, order, &tables, pixels);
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
                let mut pixels = case.array::<u8, Ix3>("source");
                let gains = HsvGains { hue, saturation, value };
                gains.apply(level, ChannelOrder::Rgb, pixels.as_slice_mut().unwrap(), 3);
                case.expect(&pixels)
            })
        });
    }
}
