//! Pillow's arithmetic on one pixel at a time, in its own precision, for the tests to compare with.

use super::blend;

pub(super) fn luma(rgb: [u8; 3]) -> u8 {
    let [red, green, blue] = rgb.map(u32::from);
    ((19595 * red + 38470 * green + 7471 * blue + 0x8000) >> 16) as u8
}

pub(super) fn to_hsv([red, green, blue]: [u8; 3]) -> [u8; 3] {
    let value = red.max(green).max(blue);
    let chroma = f32::from(value - red.min(green).min(blue));
    if chroma == 0.0 {
        return [0, 0, value];
    }
    let shortfall = |channel: u8| f64::from(f32::from(value - channel) / chroma);
    let sixths = if red == value {
        shortfall(blue) - shortfall(green)
    } else if green == value {
        2.0 + shortfall(red) - shortfall(blue)
    } else {
        4.0 + shortfall(green) - shortfall(red)
    };
    let turns = f64::from(sixths as f32) / 6.0 + 1.0;
    let hue = if turns < 1.0 { turns } else { turns - 1.0 };
    let byte = |fraction: f32| (f64::from(fraction) * 255.0) as u8;
    [byte(hue as f32), byte(chroma / f32::from(value)), value]
}

pub(super) fn from_hsv([hue, saturation, value]: [u8; 3]) -> [u8; 3] {
    let sixths = f64::from(hue) * 6.0 / 255.0;
    let sector = sixths as u8;
    let within = (sixths - f64::from(sector)) as f32;
    let saturation = (f64::from(saturation) / 255.0) as f32;
    let faded = |loss: f64| (f64::from(value) * (1.0 - loss)).round() as u8;
    let least = faded(f64::from(saturation));
    let falling = faded(f64::from(saturation * within));
    let rising = faded(f64::from(saturation) * (1.0 - f64::from(within)));
    match sector % 6 {
        0 => [value, rising, least],
        1 => [falling, value, least],
        2 => [least, value, rising],
        3 => [least, falling, value],
        4 => [rising, least, value],
        _ => [value, least, falling],
    }
}

pub(super) fn sharpen(factor: f32, source: &[u8], width: usize, channels: usize) -> Vec<u8> {
    let stride = width * channels;
    let mut target = source.to_vec();
    for y in 1..source.len() / stride - 1 {
        for x in channels..stride - channels {
            let centre = y * stride + x;
            let row = |middle: usize, weight: f32| {
                f32::from(source[middle - channels]) * (1.0 / 13.0)
                    + f32::from(source[middle]) * (weight / 13.0)
                    + f32::from(source[middle + channels]) * (1.0 / 13.0)
            };
            let smooth =
                0.5 + row(centre + stride, 1.0) + row(centre, 5.0) + row(centre - stride, 1.0);
            target[centre] = blend(smooth as u8, source[centre], factor);
        }
    }
    target
}
