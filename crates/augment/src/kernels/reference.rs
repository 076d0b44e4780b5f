//! Scalar reference implementations for the tests. They follow Pillow's arithmetic unless they name
//! OpenCV.

/// Pillow's `Image.blend`: `from` at a `factor` of 0 and `to` at 1, truncated and clamped.
pub(super) fn blend(from: u8, to: u8, factor: f32) -> u8 {
    let from = f32::from(from);
    (from + factor * (f32::from(to) - from)) as u8
}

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

/// OpenCV's `COLOR_RGB2HSV`, in its fixed point.
pub(super) fn to_opencv_hsv(rgb: [u8; 3]) -> [u8; 3] {
    let [red, green, blue] = rgb.map(i32::from);
    let value = red.max(green).max(blue);
    let chroma = value - red.min(green).min(blue);
    let ratio = |scale: i32, part: i32, whole: i32| {
        let reciprocal = (2 * 4096 * scale + whole) / (2 * whole.max(1));
        (part * reciprocal + 2048) >> 12
    };
    let place = match value {
        _ if value == red => green - blue,
        _ if value == green => 2 * chroma + blue - red,
        _ => 4 * chroma + red - green,
    };
    [ratio(30, place, chroma).rem_euclid(180), ratio(255, chroma, value), value].map(|it| it as u8)
}

/// Converts OpenCV's HSV, whose hue is below 180, to RGB with exact arithmetic, rounding down.
pub(super) fn from_opencv_hsv(hsv: [u8; 3]) -> [u8; 3] {
    let [hue, saturation, value] = hsv.map(i32::from);
    [150, 90, 30].map(|offset| {
        let place = (hue + offset) % 180;
        let fade = place.min(120 - place).clamp(0, 30);
        (value * (255 * 30 - saturation * fade) / (255 * 30)) as u8
    })
}
