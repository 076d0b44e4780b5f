//! Every instruction set is held to a plain scalar reference, and to the others bit for bit.

use std::fmt::Debug;

use half::f16;
use ndarray::{ArrayD, ArrayViewD, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::curve::{Curve, SHARP};
use crate::{Element, Float, GridSample, Mode, Padding, simd};

#[derive(Debug, Clone)]
struct Job {
    mode: Mode,
    padding: Padding,
    corners: bool,
    /// One image of two planes, from 0 to 1.
    input: ArrayD<f64>,
    grid: ArrayD<f32>,
}

impl Job {
    /// The pixel that tap number `tap` reads on an axis of `len`, if any.
    fn padded(&self, mut tap: i64, len: i64) -> Option<usize> {
        let gap = i64::from(!self.corners);
        while self.padding == Padding::Reflection && len > 1 && !(0..len).contains(&tap) {
            tap = if tap < 0 { -gap - tap } else { 2 * (len - 1) + gap - tap };
        }
        (self.padding != Padding::Zeros || (0..len).contains(&tap))
            .then_some(tap.clamp(0, len - 1) as usize)
    }

    /// `point` lists the last axis first.
    fn reference(&self, plane: &ArrayViewD<'_, f64>, point: &[f32]) -> f64 {
        let &[ref rest @ .., component] = point else { return plane[[]] };
        let (n, u) = (plane.shape()[0] as f64, f64::from(component));
        let x =
            if self.corners { (u + 1.0) * (n - 1.0) / 2.0 } else { ((u + 1.0) * n - 1.0) / 2.0 };
        let weigh = |tap: f64| match self.mode {
            Mode::Nearest => f64::from(tap == x.round_ties_even()),
            Mode::Linear => Curve::Triangle.at(tap - x),
            Mode::Cubic => Curve::Cubic(SHARP).at(tap - x),
        };
        let taps = (-1..3).map(|step| x.floor() + f64::from(step)).filter(|&tap| weigh(tap) != 0.0);
        let terms = taps.filter_map(|tap| {
            let pixel = self.padded(tap as i64, n as i64)?;
            Some(weigh(tap) * self.reference(&plane.index_axis(Axis(0), pixel), rest))
        });
        terms.sum()
    }

    /// With the input times `scale`, results may be off by `tolerance`.
    fn check<T: Element + Into<f64> + PartialEq + Debug, G: Float + From<f32>>(
        &self,
        scale: f64,
        tolerance: f64,
    ) {
        let sample =
            GridSample::default().mode(self.mode).padding(self.padding).align_corners(self.corners);
        let (input, grid) =
            (self.input.mapv(|it| T::nearest_to(it * scale)), self.grid.mapv(G::from));
        let first = sample.run(&input, &grid).unwrap();
        for level in simd::levels() {
            let mut result = first.mapv(|_| T::zeroed());
            sample.run_on(level, &input, &grid, &mut result).unwrap();
            assert_eq!(result, first, "{level:?}");
        }
        let input = input.mapv(Into::into).remove_axis(Axis(0));
        for (plane, values) in input.outer_iter().zip(first.index_axis(Axis(0), 0).outer_iter()) {
            for (&value, point) in values.iter().zip(self.grid.rows()) {
                let exact = self.reference(&plane, point.as_slice().unwrap());
                let near = |limit: f64| T::nearest_to(exact + limit).into();
                assert!(
                    (near(-tolerance)..=near(tolerance)).contains(&value.into()),
                    "{value:?}, not {exact}"
                );
            }
        }
    }
}

fn jobs() -> impl Strategy<Value = Job> {
    let lengths = prop_oneof![
        prop::collection::vec(1..7_usize, 1..5),
        prop::collection::vec(9..40_usize, 1..3)
    ];
    let modes = prop::sample::select(vec![Mode::Nearest, Mode::Linear, Mode::Cubic]);
    let paddings = prop::sample::select(vec![Padding::Zeros, Padding::Border, Padding::Reflection]);
    // Points in 256ths are exact in every precision, and many are ties.
    let reaches = prop::sample::select(vec![180, 260, 1300]);
    (lengths, modes, paddings, any::<bool>(), reaches).prop_flat_map(
        |(lengths, mode, padding, corners, reach)| {
            let (rank, shape) = (lengths.len(), [&[1, 2], &lengths[..]].concat());
            let input = prop::collection::vec(0.0..1.0, shape.iter().product::<usize>());
            let points = prop::collection::vec(
                prop::collection::vec(-reach..reach, rank),
                1..1200 / rank.pow(2),
            );
            (input, points).prop_map(move |(input, points)| {
                let grid_shape = [&vec![1; rank], &[points.len(), rank][..]].concat();
                let grid = ArrayD::from_shape_vec(grid_shape, points.concat())
                    .unwrap()
                    .mapv(|it| it as f32 / 256.0);
                Job {
                    mode,
                    padding,
                    corners,
                    input: ArrayD::from_shape_vec(shape.clone(), input).unwrap(),
                    grid,
                }
            })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_instruction_set_gives_the_same_right_values(job in jobs()) {
        job.check::<f32, f32>(1.0, 2e-6);
        job.check::<f32, f64>(1.0, 2e-6);
        job.check::<f64, f32>(1.0, 1e-12);
        job.check::<f16, f32>(1.0, 2e-6);
        job.check::<u8, f32>(255.0, 1e-3);
        job.check::<i16, f32>(-32_768.0, 0.1);
        job.check::<i32, f64>(-2e9, 1e-3);
    }
}
