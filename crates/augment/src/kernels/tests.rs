//! Checks every kernel against its scalar reference, on each instruction set that the CPU has.

use fearless_simd::prelude::*;
use resample_ops::simd::{dispatch, levels};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::lanes::Planes;
use super::reference::blend;
use super::*;

const ORDERS: [ChannelOrder; 2] = [ChannelOrder::Rgb, ChannelOrder::Bgr];
const FACTORS: [f32; 10] = [0.0, 0.1, 0.5, 0.73, 1.0, 1.1, 1.9, -0.6, 255.5, 1e30];

fn noise(len: usize) -> Vec<u8> {
    (0..len).map(|index| xxh3_64_with_seed(&index.to_le_bytes(), len as u64) as u8).collect()
}

/// Yields rows of random pixels: every length up to two of the widest vectors, and one long row.
fn runs(channels: usize) -> impl Iterator<Item = Vec<u8>> {
    (0..=130).chain([20_001]).map(move |pixels| noise(pixels * channels))
}

fn every_colour() -> Vec<u8> {
    let colour = |index: u32| [(index >> 16) as u8, (index >> 8) as u8, index as u8];
    (0..1 << 24).map(colour).collect::<Vec<_>>().into_flattened()
}

/// Applies `change`, which works on RGB, to `pixels` in the given channel `order`.
fn changed(order: ChannelOrder, pixels: &[u8], change: impl Fn([u8; 3]) -> [u8; 3]) -> Vec<u8> {
    let pixels = pixels.as_chunks().0.iter();
    pixels
        .map(|&pixel| order.arrange(change(order.arrange(pixel))))
        .collect::<Vec<_>>()
        .into_flattened()
}

fn lumas(order: ChannelOrder, pixels: &[u8]) -> Vec<u8> {
    pixels.as_chunks().0.iter().map(|&pixel| reference::luma(order.arrange(pixel))).collect()
}

/// Checks that `kernel` writes `expected` into a dirty buffer, under each instruction set.
#[track_caller]
fn check(expected: &[u8], kernel: impl Fn(fearless_simd::Level, &mut [u8])) {
    for level in levels() {
        let mut found = vec![0xa5; expected.len()];
        kernel(level, &mut found);
        if found != expected {
            let at = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
            let len = found.len();
            panic!("{level:?}: byte {at} of {len} is {}, not {}", found[at], expected[at]);
        }
    }
}

#[test]
fn tables_replace_each_byte() {
    for channels in [1, 3] {
        let entries = noise(256 * channels);
        let tables = entries.as_chunks().0;
        for pixels in runs(channels) {
            let entry = |(value, table): (&u8, &Table)| table[usize::from(*value)];
            let expected: Vec<_> = pixels.iter().zip(tables.iter().cycle()).map(entry).collect();
            check(&expected, |level, to| look_up(level, tables, &pixels, to));
        }
    }
}

#[test]
fn histograms_and_extremes_keep_channels_apart() {
    for channels in [1, 3] {
        for mut pixels in runs(channels) {
            let mut counts = [[0; 256]; 3];
            let mut ranges = [(255, 0); 3];
            for (value, channel) in pixels.iter_mut().zip((0..channels).cycle()) {
                *value = *value / 2 + 10 + 50 * channel as u8;
                counts[channel][usize::from(*value)] += 1;
                ranges[channel] = (ranges[channel].0.min(*value), ranges[channel].1.max(*value));
            }
            assert_eq!(histograms(&pixels, channels), counts);
            for level in levels() {
                assert_eq!(extremes(level, &pixels, channels), ranges, "{level:?}");
            }
        }
    }
}

#[test]
fn gray_is_pillows_luma() {
    for order in ORDERS {
        for rgb in runs(3).chain([vec![255; 3 * 20_001]]) {
            let gray = lumas(order, &rgb);
            check(&gray, |level, gray| to_gray(level, order, &rgb, gray));
            let repeated: Vec<_> = gray.iter().flat_map(|&value| [value; 3]).collect();
            check(&repeated, |level, rgb| from_gray(level, &gray, rgb));
            let sum: u64 = gray.iter().copied().map(u64::from).sum();
            for level in levels() {
                assert_eq!(luma_sum(level, order, &rgb, 3), sum, "{level:?}");
                assert_eq!(luma_sum(level, order, &gray, 1), sum, "{level:?}");
            }
        }
    }
}

#[test]
fn blending_truncates_and_clamps_as_pillow_does() {
    for (from, to, factor, pillow) in [
        (0, 255, 0.5, 127),
        (200, 100, 0.33, 167),
        (0, 10, 0.7, 7),
        (100, 90, 1.1, 89),
        (100, 200, 1.9, 255),
        (100, 10, 1.9, 0),
        (10, 20, -0.6, 4),
    ] {
        assert_eq!(blend(from, to, factor), pillow, "from {from} to {to} by {factor}");
    }
}

#[test]
fn blending_with_a_constant_matches_the_scalar_blend() {
    let values: Vec<u8> = (0..=255).chain(0..9).collect();
    for factor in FACTORS {
        for from in 0..=255 {
            let expected: Vec<_> = values.iter().map(|&to| blend(from, to, factor)).collect();
            check(&expected, |level, to| blend_from(level, from, factor, &values, to));
        }
    }
}

#[test]
fn every_colour_has_pillows_luma() {
    let (rgb, order) = (every_colour(), ChannelOrder::Rgb);
    check(&lumas(order, &rgb), |level, gray| to_gray(level, order, &rgb, gray));
}

#[test]
fn bit_operations_work_at_any_length() {
    for (source, setting) in runs(1).zip((0..=255).step_by(15).cycle()) {
        let solarized = |&value: &u8| if value >= setting { 255 - value } else { value };
        let expected: Vec<_> = source.iter().map(solarized).collect();
        check(&expected, |level, to| invert_from(level, setting, &source, to));
        let expected: Vec<_> = source.iter().map(|value| value & setting).collect();
        check(&expected, |level, to| keep_bits(level, setting, &source, to));
    }
}

#[test]
fn saturating_blends_with_luma() {
    for (factor, order) in FACTORS.into_iter().zip(ORDERS.into_iter().cycle()) {
        for rgb in runs(3) {
            let expected = changed(order, &rgb, |pixel| {
                pixel.map(|value| blend(reference::luma(pixel), value, factor))
            });
            check(&expected, |level, to| saturate(level, order, factor, &rgb, to));
        }
    }
}

#[test]
fn hue_shifts_and_wraps() {
    for order in ORDERS {
        for (rgb, shift) in runs(3).zip((0..=255).step_by(5).cycle()) {
            let expected = changed(order, &rgb, |pixel| {
                let [hue, saturation, value] = reference::to_hsv(pixel);
                reference::from_hsv([hue.wrapping_add(shift), saturation, value])
            });
            check(&expected, |level, to| shift_hue(level, order, shift, &rgb, to));
        }
    }
}

#[test]
fn every_colour_has_pillows_hsv() {
    #[inline(always)]
    fn convert<S: Simd>(simd: S, source: &[u8], target: &mut [u8]) {
        Planes::new(simd).map(source, target, hue::to_hsv::<S>);
    }
    let rgb = every_colour();
    let hsv = changed(ChannelOrder::Rgb, &rgb, reference::to_hsv);
    assert_eq!(xxh3_64(&hsv), 0x0ff7_f6e6_ab6c_4950, "the hash of Pillow 13's `convert(\"HSV\")`");
    check(&hsv, |level, to| dispatch!(level, simd => convert(simd, &rgb, to)));
}

#[test]
fn every_hsv_has_pillows_colour() {
    #[inline(always)]
    fn convert<S: Simd>(simd: S, source: &[u8], target: &mut [u8]) {
        Planes::new(simd).map(source, target, hue::from_hsv::<S>);
    }
    let hsv = every_colour();
    let rgb = changed(ChannelOrder::Rgb, &hsv, reference::from_hsv);
    assert_eq!(xxh3_64(&rgb), 0x8a17_d020_f1f2_188a, "the hash of Pillow 13's `convert(\"RGB\")`");
    check(&rgb, |level, to| dispatch!(level, simd => convert(simd, &hsv, to)));
}

#[test]
fn every_colour_has_opencvs_hsv() {
    let (rgb, order) = (every_colour(), ChannelOrder::Rgb);
    let hsv = changed(order, &rgb, reference::to_opencv_hsv);
    check(&hsv, |level, it| dispatch!(level, simd => hsv_gains::to_hsv(simd, order, &rgb, it)));
}

#[test]
fn every_hsv_of_opencvs_has_its_exact_colour() {
    let (hsv, order) = (&every_colour()[..usize::from(HUES) * (3 << 16)], ChannelOrder::Rgb);
    let rgb = changed(order, hsv, reference::from_opencv_hsv);
    check(&rgb, |level, it| dispatch!(level, simd => hsv_gains::from_hsv(simd, order, hsv, it)));
}

#[test]
fn sharpening_blends_with_the_smooth_filter() {
    let sizes = (1..=26).flat_map(|width| (1..=5).map(move |height| (width, height)));
    for (width, height) in sizes.chain([(3, 70), (67, 3), (101, 53)]) {
        for (channels, factor) in [1, 3].into_iter().flat_map(|n| FACTORS.map(|factor| (n, factor)))
        {
            let source = noise(width * height * channels);
            let expected = reference::sharpen(factor, &source, width, channels);
            check(&expected, |level, target| {
                sharpen(level, factor, &source, target, width, channels);
            });
        }
    }
}

#[test]
fn flipping_reverses_whole_pixels() {
    for channels in [1, 3] {
        for row in runs(channels) {
            let expected: Vec<_> = row.chunks(channels).rev().flatten().copied().collect();
            check(&expected, |level, target| {
                flip_rows(level, channels, [(&row[..], target)].into_iter());
            });
        }
    }
}
