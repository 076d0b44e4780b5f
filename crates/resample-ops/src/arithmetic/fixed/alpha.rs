//! Premultiplied alpha. Pillow multiplies colours by alpha before resizing and divides afterwards,
//! so that transparent pixels do not bleed into visible ones. Alpha is the last of 2 or 4 channels.

use fearless_simd::Level;

use crate::element::Number;
use crate::engine::Map;
use crate::simd::dispatch;

/// Returns the pass that multiplies colours by alpha, for rows of `len` bytes.
pub(crate) fn premultiply(level: Level, channels: usize, len: usize) -> Map {
    let apply = if channels == 2 { each_colour::<2, false> } else { each_colour::<4, false> };
    Map { level, source_len: len, target_len: len, apply }
}

/// Returns the pass that divides colours by alpha, for rows of `len` bytes.
pub(crate) fn unpremultiply(level: Level, channels: usize, len: usize) -> Map {
    let apply = if channels == 2 { each_colour::<2, true> } else { each_colour::<4, true> };
    Map { level, source_len: len, target_len: len, apply }
}

fn each_colour<const CHANNELS: usize, const UNDO: bool>(
    level: Level,
    source: &[u8],
    target: &mut [u8],
) {
    let pixels =
        target.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(source.as_chunks::<CHANNELS>().0);
    dispatch!(level, _ => {
        for (target, &(mut pixel)) in pixels {
            let alpha = pixel[CHANNELS - 1];
            for colour in &mut pixel[..CHANNELS - 1] {
                *colour = if UNDO { divide(*colour, alpha) } else { multiply(*colour, alpha) };
            }
            *target = pixel;
        }
    });
}

#[inline(always)]
fn multiply(colour: u8, alpha: u8) -> u8 {
    let product = u16::from(colour) * u16::from(alpha) + 128;
    ((product + (product >> 8)) >> 8) as u8
}

/// Computes `255 * colour / alpha`, rounded down, in floats because SIMD has no integer division.
/// The quotient's fraction is at most 254/255, so subtracting just under a half and rounding gives
/// its floor.
#[inline(always)]
fn divide(colour: u8, alpha: u8) -> u8 {
    let alpha = if alpha == 0 { 255 } else { alpha };
    u8::from_real(255.0 * f32::from(colour) / f32::from(alpha) - 0.498)
}

#[cfg(test)]
#[test]
fn dividing_in_floats_is_exact() {
    for (colour, alpha) in (0..=u16::MAX).map(|both| (both >> 8, both & 0xff)) {
        let expected = (255 * colour).checked_div(alpha).unwrap_or(colour).min(255);
        assert_eq!(u16::from(divide(colour as u8, alpha as u8)), expected);
    }
}
