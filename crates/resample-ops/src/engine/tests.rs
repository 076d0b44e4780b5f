//! Every instruction set is held to a plain scalar reference, on arbitrary tables.

use ndarray::{Array3, ArrayRef3, Axis, Slice};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::fixed::Fixed;
use crate::simd;

fn reference_pass(
    image: &ArrayRef3<u8>,
    axis: usize,
    plan: &AxisPlan,
    precision: u32,
) -> Array3<u8> {
    let table = match plan {
        AxisPlan::Keep(kept) => {
            return image.slice_axis(Axis(axis), Slice::from(kept.clone())).to_owned();
        }
        AxisPlan::Resample(table) => table,
    };
    let taps: Vec<_> = table.taps().collect();
    let mut shape = image.raw_dim();
    shape[axis] = taps.len();
    Array3::from_shape_fn(shape, |place| {
        let mut place = <[usize; 3]>::from(place);
        let (first, weights) = taps[place[axis]];
        let mut sum = 1_i64 << (precision - 1);
        for (input, weight) in (first..).zip(weights) {
            place[axis] = input;
            sum += (weight * f64::from(1 << precision)).round() as i64 * i64::from(image[place]);
        }
        (sum >> precision).clamp(0, 255) as u8
    })
}

fn reference(image: &ArrayRef3<u8>, recipe: &Recipe, precision: u32) -> Array3<u8> {
    let mut passes = [(1, &recipe.width), (0, &recipe.height)];
    if recipe.order == PassOrder::HeightFirst {
        passes.reverse();
    }
    let between = reference_pass(image, passes[0].0, passes[0].1, precision);
    reference_pass(&between, passes[1].0, passes[1].1, precision)
}

/// Tables whose runs move along the input, or jump about, with weights of either sign.
fn axis_plans(inputs: usize) -> impl Strategy<Value = AxisPlan> {
    let kept = (0..inputs).prop_map(move |start| AxisPlan::Keep(start..inputs));
    let resampled = (1..=inputs.min(40), 1..90_usize, any::<bool>()).prop_flat_map(
        move |(most, outputs, sorted)| {
            let run = (0..inputs, prop::collection::vec(-0.4..1.5_f64, 1..=most));
            prop::collection::vec(run, outputs).prop_map(move |mut runs| {
                if sorted {
                    runs.sort_by_key(|(first, _)| *first);
                }
                let mut table = Table::with_capacity(outputs, most).unwrap();
                for (first, weights) in runs {
                    let count = weights.len() as f64;
                    let weights: Vec<_> = weights.iter().map(|weight| weight / count).collect();
                    table.push(first.min(inputs - weights.len()), &weights);
                }
                AxisPlan::Resample(table)
            })
        },
    );
    prop_oneof![1 => kept, 5 => resampled]
}

fn jobs() -> impl Strategy<Value = (Array3<u8>, Recipe)> {
    let widths = prop_oneof![1..20_usize, 20..400_usize];
    (1..50_usize, widths, 1..=MAX_CHANNELS).prop_flat_map(|shape @ (height, width, channels)| {
        let image = prop::collection::vec(any::<u8>(), height * width * channels)
            .prop_map(move |bytes| Array3::from_shape_vec(shape, bytes).unwrap());
        let orders = prop::sample::select(vec![PassOrder::WidthFirst, PassOrder::HeightFirst]);
        let recipe = (axis_plans(height), axis_plans(width), orders)
            .prop_map(|(height, width, order)| Recipe { height, width, order });
        (image, recipe)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_instruction_set_gives_the_reference_bytes(
        (image, recipe) in jobs(),
        precision in prop_oneof![Just(22), 1..22_u32],
    ) {
        let expected = reference(&image, &recipe, precision);
        for level in simd::levels() {
            let engine = Engine::new(recipe.clone(), image.dim().2, &Fixed { level, precision })?;
            let mut result = Array3::zeros(expected.raw_dim());
            engine.run(&image, &mut result, &mut Vec::new(), false)?;
            assert_eq!(result, expected, "{level:?}");
        }
    }
}
