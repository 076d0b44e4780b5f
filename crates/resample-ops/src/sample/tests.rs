//! Every instruction set is held to a plain scalar reference, and to the others bit for bit.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{GridSample, Padding, simd};

/// The pixel that tap number `tap` reads on an axis of `len`, if any.
fn padded(tap: i64, len: i64, padding: Padding, corners: bool) -> Option<i64> {
    match padding {
        Padding::Zeros => (0..len).contains(&tap).then_some(tap),
        Padding::Border => Some(tap.clamp(0, len - 1)),
        Padding::Reflection => {
            let (mut tap, gap) = (tap, i64::from(!corners));
            while len > 1 && !(0..len).contains(&tap) {
                tap = if tap < 0 { -gap - tap } else { 2 * (len - 1) + gap - tap };
            }
            Some(tap.clamp(0, len - 1))
        }
    }
}

/// `point` lists the last of `lengths` first.
fn reference(
    image: &[f32],
    lengths: &[usize],
    point: &[f32],
    padding: Padding,
    corners: bool,
) -> f64 {
    let (&[len, ref inner @ ..], &[ref rest @ .., component]) = (lengths, point) else {
        return image[0].into();
    };
    let (n, u) = (len as f64, f64::from(component));
    let x = if corners { (u + 1.0) * (n - 1.0) / 2.0 } else { ((u + 1.0) * n - 1.0) / 2.0 };
    let terms = [x.floor(), x.floor() + 1.0].map(|tap| {
        let index = padded(tap as i64, len as i64, padding, corners)?;
        let slice = &image[index as usize * (image.len() / len)..][..image.len() / len];
        Some((1.0 - (tap - x).abs()) * reference(slice, inner, rest, padding, corners))
    });
    terms.into_iter().flatten().sum()
}

fn jobs() -> impl Strategy<Value = (Vec<usize>, Vec<f32>, Vec<f32>)> {
    (prop::collection::vec(1..7_usize, 1..5), 1..300_usize).prop_flat_map(|(lengths, points)| {
        let image = prop::collection::vec(0.0..1.0_f32, lengths.iter().product::<usize>());
        let grid = prop::collection::vec(-3.0..3.0_f32, points * lengths.len());
        (Just(lengths), image, grid)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_instruction_set_gives_the_same_right_values(
        (lengths, image, grid) in jobs(),
        padding in prop::sample::select(vec![Padding::Zeros, Padding::Border, Padding::Reflection]),
        corners: bool,
    ) {
        let sample = GridSample::default().padding(padding).align_corners(corners);
        let mut taps = sample.taps::<f32>(&lengths)?;
        let results: Vec<_> = simd::levels().map(|level| {
            let mut values = vec![0.0; grid.len() / lengths.len()];
            sample.sample(level, &mut taps, &lengths, &image, &grid, &mut values);
            values
        }).collect();
        assert!(results.iter().all(|values| *values == results[0]));

        let tolerance = 2e-6 + 6e-7 * lengths.iter().sum::<usize>() as f64;
        for (&value, point) in results[0].iter().zip(grid.chunks(lengths.len())) {
            let expected = reference(&image, &lengths, point, padding, corners);
            assert!((f64::from(value) - expected).abs() <= tolerance, "{value}, not {expected}");
        }
    }
}
