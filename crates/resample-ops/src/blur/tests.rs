//! Checks both blurs against their scalar definitions, on every instruction set.

use ndarray::{Array3, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::boxes::BoxFilter;
use super::{Blur, taps};
use crate::{Size, simd};

fn images() -> impl Strategy<Value = Array3<u8>> {
    (1..40_usize, 1..40_usize, 1..5_usize).prop_flat_map(|shape| {
        prop::collection::vec(any::<u8>(), shape.0 * shape.1 * shape.2)
            .prop_map(move |bytes| Array3::from_shape_vec(shape, bytes).unwrap())
    })
}

/// Replaces each line of `image` along `axis`. `filter` gets the line and an index in it.
fn filter_lines<T: Copy>(image: &mut Array3<T>, axis: usize, filter: impl Fn(&[T], i64) -> T) {
    for mut line in image.lanes_mut(Axis(axis)) {
        let before = line.to_vec();
        (0..).zip(&mut line).for_each(|(index, slot)| *slot = filter(&before, index));
    }
}

fn assert_gives(blur: Blur, image: &Array3<u8>, expected: &Array3<u8>) {
    for level in simd::levels() {
        let mut result = Array3::zeros(image.dim());
        blur.run_on(level, image, &mut result).unwrap();
        assert_eq!(&result, expected, "{level:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn box_passes_match_direct_sums(image in images(), sigma in prop_oneof![0.0..4.0, 4.0..60.0]) {
        let BoxFilter { radius, inner, outer } = BoxFilter::new(sigma as f32);
        let radius = radius as i64;
        let mut expected = image.clone();
        for axis in [1, 1, 1, 0, 0, 0] {
            filter_lines(&mut expected, axis, |line, index| {
                let at = |offset: i64| u32::from(line[(index + offset).clamp(0, line.len() as i64 - 1) as usize]);
                let sum: u32 = (-radius..=radius).map(at).sum();
                ((sum * inner + (at(-radius - 1) + at(radius + 1)) * outer + (1 << 23)) >> 24) as u8
            });
        }
        assert_gives(Blur::pillow(sigma), &image, &expected);
    }

    #[test]
    fn gaussian_matches_direct_sums(image in images(), reach in 0..12_usize, sigma in 0.1..5.0) {
        let side = 2 * reach + 1;
        let taps = taps(side, sigma);
        let mut sums = image.mapv(f32::from);
        for axis in [0, 1] {
            filter_lines(&mut sums, axis, |line, index| {
                let last = line.len() as i64 - 1;
                let mirrored = |tap: i64| last - (tap.rem_euclid((2 * last).max(1)) - last).abs();
                taps.iter().map(|&(offset, weight)| line[mirrored(index + offset) as usize] * weight).sum()
            });
        }
        let expected = sums.mapv(|sum| sum.round_ties_even() as u8);
        assert_gives(Blur::gaussian(Size::square(side), sigma), &image, &expected);
    }
}
