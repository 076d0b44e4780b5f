//! Property tests that compare every arithmetic, on every instruction set, with a plain scalar
//! reference on random tables.

use std::fmt::Debug;

use bytemuck::Pod;
use ndarray::{ArrayD, Axis, Dimension, Slice};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::arithmetic::{Finish, Fixed, Floating, Nearest, WideSums};
use crate::element::{Real, Scalar};
use crate::simd;
use crate::table::Draft;

#[derive(Debug, Clone)]
struct Job {
    spec: Spec,
    /// The source, with one axis for images, then the axes of the spec, then channels.
    source: ArrayD<u8>,
}

impl Job {
    /// Computes the expected result one element at a time. `start` converts a source byte. `sum`
    /// takes the axis number, the output index, and the taps with their weights.
    fn reference<T: Copy>(
        &self,
        start: impl Fn(u8) -> T,
        sum: impl Fn(usize, usize, &[(T, f64)]) -> T,
    ) -> ArrayD<T> {
        let mut axes: Vec<_> = self.spec.axes.iter().enumerate().collect();
        if self.spec.order != PassOrder::HeightFirst {
            axes.reverse();
        }
        axes.into_iter().fold(self.source.mapv(start), |array, (number, (_, plan))| match plan {
            AxisPlan::Keep(kept) => {
                array.slice_axis(Axis(number + 1), Slice::from(kept.clone())).to_owned()
            }
            AxisPlan::Resample(table) => {
                let (taps, mut shape) = (taps(table), array.raw_dim());
                shape[number + 1] = taps.len();
                ArrayD::from_shape_fn(shape, |mut place| {
                    let output = place[number + 1];
                    let (first, weights) = &taps[output];
                    let read = (*first..).zip(weights).map(|(input, &weight)| {
                        place[number + 1] = input;
                        (array[place.slice()], weight)
                    });
                    sum(number, output, &read.collect::<Vec<_>>())
                })
            }
        })
    }

    fn check<T: Pod + PartialEq + Debug, A: Arithmetic>(
        &self,
        start: impl Fn(u8) -> T,
        arithmetic: impl Fn(fearless_simd::Level) -> A,
        expected: &ArrayD<T>,
    ) {
        let source: Vec<_> = self.source.iter().copied().map(start).collect();
        let expected: Vec<_> = expected.iter().copied().collect();
        for level in simd::levels() {
            let engine = Engine::new(self.spec.clone(), &arithmetic(level)).unwrap();
            let bytes: &[u8] = bytemuck::cast_slice(&source);
            let rows: Vec<_> = bytes.chunks(engine.source_row_len()).collect();
            for source in [Rows::Packed(bytes), Rows::Listed(&rows)] {
                let mut result = vec![T::zeroed(); expected.len()];
                engine
                    .run(source, bytemuck::cast_slice_mut(&mut result), &mut vec![0xff; 999], false)
                    .unwrap();
                assert!(result == expected, "{level:?}");
            }
        }
    }
}

/// Returns the first input and the weights of each output.
fn taps(table: &Table) -> Vec<(usize, Vec<f64>)> {
    let weights = |output| table.weights()[output..].iter().step_by(table.outputs()).copied();
    (0..)
        .zip(table.runs())
        .map(|(output, run)| (run.start, weights(output).take(run.len()).collect()))
        .collect()
}

/// Limits on the random tables of a job.
#[derive(Clone, Copy)]
struct Limits {
    axes: usize,
    taps: usize,
    /// Weights are whole multiples of this, if it is not 0.
    step: f64,
    may_keep: bool,
    least_weight: f64,
}

const ANY: Limits = Limits { axes: 2, taps: 40, step: 0.0, may_keep: true, least_weight: -0.4 };
const OPENCV: Limits = Limits { taps: 8, step: 1.0 / 2048.0, may_keep: false, ..ANY };

/// Generates tables whose taps move forwards, backwards or randomly along the input.
fn axis_plans(
    inputs: usize,
    most_outputs: usize,
    limits: Limits,
) -> impl Strategy<Value = (usize, AxisPlan)> {
    let runs = (1..=limits.taps, 1..=limits.taps).prop_flat_map(move |(a, b)| {
        let weights = prop::collection::vec(limits.least_weight..1.0, 1..=a.min(b));
        prop::collection::vec((-2..inputs as i64, weights), 1..most_outputs)
    });
    (runs, 0..7, 0..inputs).prop_map(move |(mut runs, style, start)| {
        match style {
            0 if limits.may_keep => return (inputs, AxisPlan::Keep(start..inputs)),
            1 => {}
            2 => runs.sort_by_key(|(first, _)| -first),
            _ => runs.sort_by_key(|(first, _)| *first),
        }
        let taps = |output: f64| {
            let (first, own) = &runs[output as usize];
            *first as f64..*first as f64 + own.len() as f64
        };
        let weigh = |output: f64, input: f64| {
            let (first, own) = &runs[output as usize];
            let weight =
                own.get((input as i64 - first) as usize).map_or(9.0, |it| it / own.len() as f64);
            if limits.step == 0.0 { weight } else { (weight / limits.step).round() * limits.step }
        };
        let table =
            Draft::new(0..runs.len(), limits.taps, taps, weigh).unwrap().finish(inputs).unwrap();
        (inputs, AxisPlan::Resample(table))
    })
}

fn jobs(limits: Limits) -> impl Strategy<Value = Job> {
    let lengths = prop_oneof![
        (1..50_usize, 1..20_usize).prop_map(|(height, width)| vec![height, width]),
        (1..50_usize, 20..400_usize).prop_map(|(height, width)| vec![height, width]),
        prop::collection::vec(1..9_usize, limits.axes),
    ];
    let channels = prop_oneof![6 => 1..5_usize, 1 => 5..70_usize];
    let orders = prop::sample::select(vec![PassOrder::WidthFirst, PassOrder::HeightFirst]);
    (lengths, channels, orders, 1..3_usize, any::<u32>()).prop_flat_map(
        move |(lengths, channels, order, images, seed)| {
            let most_outputs = if lengths.len() > 2 || channels > 4 { 12 } else { 70 };
            let axes: Vec<_> =
                lengths.iter().map(|&len| axis_plans(len, most_outputs, limits)).collect();
            let mut state = seed;
            let source = ArrayD::from_shape_simple_fn(
                [&[images], &lengths[..], &[channels]].concat(),
                || {
                    state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                    (state >> 24) as u8
                },
            );
            let order = if limits.may_keep { order } else { PassOrder::WidthFirst };
            axes.prop_map(move |axes| Job {
                spec: Spec { images, axes, channels, order, single_use: seed % 4 == 0 },
                source: source.clone(),
            })
        },
    )
}

fn fixed_sum(taps: &[(i64, f64)], precision: u32) -> i64 {
    taps.iter().map(|(tap, weight)| tap * (weight * f64::from(1 << precision)).round() as i64).sum()
}

/// Sums `terms` in chunks, carrying each chunk's rounding error into the next, or all in one chunk
/// if `uncompensated` is set.
fn float_sum<R: Real>(terms: impl Iterator<Item = R>, uncompensated: bool) -> R {
    let (mut sum, mut lost) = (R::default(), R::default());
    for piece in terms.collect::<Vec<_>>().chunks(if uncompensated {
        usize::MAX
    } else {
        COMPENSATION_INTERVAL
    }) {
        let piece = piece.iter().fold(lost, |sum, &term| sum + term);
        let (large, small) =
            if sum.into().abs() > piece.into().abs() { (sum, piece) } else { (piece, sum) };
        sum = large + small;
        lost = small - (sum - large);
    }
    sum
}

fn rounded(sum: i64, bits: u32) -> i64 {
    ((sum + (1 << (bits - 1))) >> bits).clamp(0, 255)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixed_point(job in jobs(ANY), precisions in prop_oneof![Just([22; 2]), [1..22_u32, 1..22_u32]]) {
        let expected = job.reference(i64::from, |axis, _, taps| {
            rounded(fixed_sum(taps, precisions[axis]), precisions[axis])
        });
        let [vertical_precision, horizontal_precision] = precisions;
        let fixed = |level| Fixed { level, horizontal_precision, vertical_precision, with_alpha: None };
        job.check(|byte| byte, fixed, &expected.mapv(|pixel| pixel as u8));
    }

    #[test]
    fn wide_sums(job in jobs(OPENCV)) {
        let sums = job.reference(i64::from, |_, _, taps| fixed_sum(taps, 11));
        let whole = |finish: Finish| move |level| WideSums { level, precision: 11, finish: finish.clone() };
        job.check(|byte| byte, whole(Finish::Shift(22)), &sums.mapv(|sum| rounded(sum, 22) as u8));
        let scaled = sums.mapv(|sum| (sum as f32 * 1e-6).round_ties_even() as u8);
        job.check(|byte| byte, whole(Finish::Scale(1e-6)), &scaled);
    }

    #[test]
    fn truncated_sums(job in jobs(Limits { taps: 2, least_weight: 0.0, ..OPENCV })) {
        let AxisPlan::Resample(height) = &job.spec.axes[0].1 else { unreachable!() };
        let pairs: Vec<_> = taps(height).into_iter().map(|(_, weights)| match *weights {
            [first, second] => [first, second],
            _ => [0.25, 0.75],
        }).collect();
        let expected = job.reference(i64::from, |axis, output, taps| {
            if axis == 1 {
                return fixed_sum(taps, 11) >> 4;
            }
            let term = |slot: usize| fixed_sum(&[(taps[slot.min(taps.len() - 1)].0, pairs[output][slot])], 11) >> 16;
            rounded(term(0) + term(1), 2)
        });
        let planes = (0..2).flat_map(|slot| pairs.iter().map(move |pair| pair[slot]));
        let finish = Finish::Truncate(planes.collect());
        let whole = |level| WideSums { level, precision: 11, finish: finish.clone() };
        job.check(|byte| byte, whole, &expected.mapv(|pixel| pixel as u8));
    }

    #[test]
    fn single_precision(job in jobs(Limits { axes: 4, ..ANY }), uncompensated: bool) {
        let expected = job.reference(f32::from, |_, _, taps| {
            float_sum(taps.iter().map(|&(tap, weight)| tap * weight as f32), uncompensated)
        });
        job.check(f32::from, |level| Floating { level, scalar: Scalar::F32, uncompensated }, &expected);
        let bytes = expected.mapv(|sum| sum.round_ties_even() as u8);
        job.check(|byte| byte, |level| Floating { level, scalar: Scalar::U8, uncompensated }, &bytes);
    }

    #[test]
    fn double_precision(job in jobs(Limits { axes: 3, ..ANY }), uncompensated: bool) {
        let expected = job.reference(f64::from, |_, _, taps| {
            float_sum(taps.iter().map(|(tap, weight)| tap * weight), uncompensated)
        });
        job.check(f64::from, |level| Floating { level, scalar: Scalar::F64, uncompensated }, &expected);
        let whole = expected.mapv(|sum| sum.round_ties_even() as i32);
        job.check(i32::from, |level| Floating { level, scalar: Scalar::I32, uncompensated }, &whole);
    }

    #[test]
    fn copies(job in jobs(Limits { axes: 4, taps: 1, ..ANY })) {
        let expected = job.reference(|byte| byte, |_, _, taps| taps[0].0);
        job.check(|byte| byte, |level| Nearest { level, size: 1 }, &expected);
        job.check(f64::from, |level| Nearest { level, size: 8 }, &expected.mapv(f64::from));
    }
}
