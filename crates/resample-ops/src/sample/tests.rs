//! Checks that every instruction set matches a scalar reference, and that all give the same bits.

use std::fmt::Debug;

use fearless_simd::Level;
use half::f16;
use ndarray::{Array, Array3, ArrayD, ArrayViewD, Axis, Dimension};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Transform;
use crate::curve::{Curve, SHARP, SHARPEST};
use crate::element::TRUNCATING_BIAS;
use crate::{Element, Error, Float, GridSample, Mode, Padding, Size, Warp, simd};

/// Sampling by its definition, one tap at a time in `f64`.
#[derive(Clone, Copy)]
struct Reference {
    mode: Mode,
    padding: Padding,
    /// Whether reflection is about the centres of the edge pixels, rather than their outer edges.
    corners: bool,
    slope: f64,
    fill: f64,
}

impl Reference {
    /// The pixel that `tap` reads on an axis of `len` pixels, or `None` if it reads the fill.
    fn padded(self, mut tap: i64, len: i64) -> Option<usize> {
        let gap = i64::from(!self.corners);
        while self.padding == Padding::Reflection && len > 1 && !(0..len).contains(&tap) {
            tap = if tap < 0 { -gap - tap } else { 2 * (len - 1) + gap - tap };
        }
        (self.padding != Padding::Zeros || (0..len).contains(&tap))
            .then_some(tap.clamp(0, len - 1) as usize)
    }

    /// The value of `plane` at `position`, which is in pixels and lists the first axis first.
    fn at(self, plane: &ArrayViewD<'_, f64>, position: &[f64]) -> f64 {
        let &[x, ref rest @ ..] = position else { return plane[[]] };
        let weigh = |tap: f64| match self.mode {
            Mode::Nearest => f64::from(tap == x.round_ties_even()),
            Mode::Linear => Curve::Triangle.at(tap - x),
            Mode::Cubic => Curve::Cubic(self.slope).at(tap - x),
        };
        let value = |tap: f64| {
            let pixel = self.padded(tap as i64, plane.shape()[0] as i64);
            pixel.map_or(self.fill, |pixel| self.at(&plane.index_axis(Axis(0), pixel), rest))
        };
        let taps = (-1..3).map(|step| x.floor() + f64::from(step)).filter(|&tap| weigh(tap) != 0.0);
        taps.map(|tap| weigh(tap) * value(tap)).sum()
    }
}

/// Asserts that `value` is what some number within `tolerance` of `exact` rounds to.
fn assert_near<T: Element + Into<f64> + Debug>(value: T, exact: f64, tolerance: f64) {
    let rounded = |error: f64| T::nearest_to(exact + error).into();
    let range = rounded(-tolerance)..=rounded(tolerance);
    assert!(range.contains(&value.into()), "{value:?}, not {exact}");
}

/// Returns what `run` writes to a copy of `blank`, and asserts that every instruction set agrees.
fn on_every_level<T: Clone + PartialEq + Debug, D: Dimension>(
    blank: &Array<T, D>,
    run: impl Fn(Level, &mut Array<T, D>) -> Result<(), Error>,
) -> Array<T, D> {
    let mut results = simd::levels().map(|level| {
        let mut result = blank.clone();
        run(level, &mut result).unwrap();
        (level, result)
    });
    let (_, first) = results.next().unwrap();
    results.for_each(|(level, result)| assert_eq!(result, first, "{level:?}"));
    first
}

/// The settings and the inputs of a [`GridSample`].
#[derive(Debug, Clone)]
struct GridJob {
    mode: Mode,
    padding: Padding,
    corners: bool,
    /// One image of one or two planes, with values from 0 to 1.
    input: ArrayD<f64>,
    grid: ArrayD<f32>,
}

impl GridJob {
    /// The exact value of `plane` at `point`, whose components list the last axis first.
    fn reference(&self, plane: &ArrayViewD<'_, f64>, point: &[f32]) -> f64 {
        let in_pixels = |(&u, &len): (&f32, &usize)| {
            let (u, len) = (f64::from(u), len as f64);
            if self.corners { (u + 1.0) * (len - 1.0) / 2.0 } else { ((u + 1.0) * len - 1.0) / 2.0 }
        };
        let position: Vec<_> = point.iter().rev().zip(plane.shape()).map(in_pixels).collect();
        let Self { mode, padding, corners, .. } = *self;
        Reference { mode, padding, corners, slope: SHARP, fill: 0.0 }.at(plane, &position)
    }

    /// Samples the input times `scale` as `T`, with a grid of `G`, and checks each result to within
    /// `tolerance`.
    fn check<T: Element + Into<f64> + PartialEq + Debug, G: Float + From<f32>>(
        &self,
        scale: f64,
        tolerance: f64,
    ) {
        let sample =
            GridSample::default().mode(self.mode).padding(self.padding).align_corners(self.corners);
        let (input, grid) =
            (self.input.mapv(|it| T::nearest_to(it * scale)), self.grid.mapv(G::from));
        let blank = sample.run(&input, &grid).unwrap().mapv(|_| T::zeroed());
        let first = on_every_level(&blank, |level, it| sample.run_on(level, &input, &grid, it));
        let input = input.mapv(Into::into).remove_axis(Axis(0));
        for (plane, values) in input.outer_iter().zip(first.index_axis(Axis(0), 0).outer_iter()) {
            for (&value, point) in values.iter().zip(self.grid.rows()) {
                let exact = self.reference(&plane, point.as_slice().unwrap());
                assert_near(value, exact, tolerance);
            }
        }
    }
}

/// A warp of an image of (height, width, channels), with values from 0 to 255.
#[derive(Debug, Clone)]
struct WarpJob {
    mode: Mode,
    padding: Padding,
    fill: u8,
    /// Maps the result to the source. Its entries are 64ths, so coordinates are exact in `f32`.
    matrix: [[f64; 3]; 3],
    size: Size,
    source: Array3<u8>,
}

impl WarpJob {
    /// The `[y, x]` in the source of a point of the result.
    fn position(&self, row: f64, column: f64) -> [f64; 2] {
        [self.matrix[1], self.matrix[0]].map(|it| it[0] * column + it[1] * row + it[2])
    }

    fn blank<T: Element>(&self) -> Array3<T> {
        let Size { height, width } = self.size;
        Array3::from_elem((height, width, self.source.dim().2), T::nearest_to(77.0))
    }

    /// Checks [`Warp`] on the source plus `offset`, as `T`.
    fn check_warp<T: Element + Into<f64> + PartialEq + Debug>(&self, offset: f64) {
        let Self { mode, padding, .. } = *self;
        let fill = f64::from(self.fill) + offset;
        let exact = self.source.mapv(|it| f64::from(it) + offset).into_dyn();
        let source = self.source.mapv(|it| T::nearest_to(f64::from(it) + offset));
        let warp = Warp::perspective(self.matrix, self.size).inverse(true);
        let warp = warp.mode(mode).padding(padding).fill(fill);
        let result = on_every_level(&self.blank(), |level, it| warp.run_on(level, &source, it));
        let reference = Reference { mode, padding, corners: true, slope: SHARP, fill };
        for ((row, column, channel), &value) in result.indexed_iter() {
            let position = self.position(row as f64, column as f64);
            assert_near(value, reference.at(&exact.index_axis(Axis(2), channel), &position), 1e-3);
        }
    }

    /// Checks Pillow's [`Transform`], which truncates, and does not blend with the fill.
    fn check_transform(&self) {
        let (mode, fill) = (self.mode, [self.fill, 1, 2, 3]);
        let warp = Transform::new(self.matrix, self.size).mode(mode).fill(fill);
        let result =
            on_every_level(&self.blank(), |level, it| warp.run_on(level, &self.source, it));
        let reference =
            Reference { mode, padding: Padding::Border, corners: true, slope: SHARPEST, fill: 0.0 };
        let exact = self.source.mapv(f64::from).into_dyn();
        let (height, width, _) = self.source.dim();
        for ((row, column, channel), &value) in result.indexed_iter() {
            let [y, x] = self.position(row as f64 + 0.5, column as f64 + 0.5);
            if !(0.0..height as f64).contains(&y) || !(0.0..width as f64).contains(&x) {
                assert_eq!(value, fill[channel]);
            } else if mode == Mode::Nearest {
                assert_eq!(value, self.source[[y as usize, x as usize, channel]]);
            } else {
                let exact = reference.at(&exact.index_axis(Axis(2), channel), &[y - 0.5, x - 0.5]);
                assert_near(value, exact + f64::from(TRUNCATING_BIAS), 5e-4);
            }
        }
    }
}

fn modes() -> impl Strategy<Value = Mode> {
    prop::sample::select(vec![Mode::Nearest, Mode::Linear, Mode::Cubic])
}

fn paddings() -> impl Strategy<Value = Padding> {
    prop_oneof![2 => Just(Padding::Zeros), 1 => Just(Padding::Border), 1 => Just(Padding::Reflection)]
}

fn warp_jobs() -> impl Strategy<Value = WarpJob> {
    let sixty_fourths = |reach: i32| (-reach..reach).prop_map(|it| f64::from(it) / 64.0);
    // Shifts, shears and scales have code of their own, so their ones and zeros must be frequent.
    let scale = || prop_oneof![Just(1.0), sixty_fourths(100)];
    let shear = || prop_oneof![Just(0.0), sixty_fourths(40)];
    let matrix = (scale(), shear(), sixty_fourths(500), shear(), scale(), sixty_fourths(500));
    let matrix = matrix.prop_map(|it| [[it.0, it.1, it.2], [it.3, it.4, it.5], [0.0, 0.0, 1.0]]);
    let length = || prop_oneof![1 => 1..4_usize, 4 => 4..50_usize];
    let size = (length(), length()).prop_map(|(height, width)| Size { height, width });
    let source = (length(), length(), 1..5_usize).prop_flat_map(|shape| {
        prop::collection::vec(any::<u8>(), shape.0 * shape.1 * shape.2)
            .prop_map(move |bytes| Array3::from_shape_vec(shape, bytes).unwrap())
    });
    (modes(), paddings(), prop_oneof![Just(0), any::<u8>()], matrix, size, source).prop_map(
        |(mode, padding, fill, matrix, size, source)| WarpJob {
            mode,
            padding,
            fill,
            matrix,
            size,
            source,
        },
    )
}

fn grid_jobs() -> impl Strategy<Value = GridJob> {
    let lengths = prop_oneof![
        prop::collection::vec(1..7_usize, 1..5),
        prop::collection::vec(9..40_usize, 1..3)
    ];
    // Coordinates are multiples of 1/256, so they are exact in every precision, and many fall
    // halfway between two pixels.
    let reaches = prop::sample::select(vec![180, 260, 1300]);
    (1..3_usize, lengths, modes(), paddings(), any::<bool>(), reaches).prop_flat_map(
        |(planes, lengths, mode, padding, corners, reach)| {
            let (rank, shape) = (lengths.len(), [&[1, planes], &lengths[..]].concat());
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
                GridJob {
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
    fn grids_match_the_reference_on_every_instruction_set(job in grid_jobs()) {
        job.check::<f32, f32>(1.0, 2e-6);
        job.check::<f32, f64>(1.0, 2e-6);
        job.check::<f64, f32>(1.0, 1e-12);
        job.check::<f16, f32>(1.0, 2e-6);
        job.check::<u8, f32>(255.0, 1e-3);
        job.check::<i16, f32>(-32_768.0, 0.1);
        job.check::<i32, f64>(-2e9, 1e-3);
    }

    #[test]
    fn warps_match_the_reference_on_every_instruction_set(job in warp_jobs()) {
        job.check_warp::<u8>(0.0);
        job.check_warp::<i8>(-128.0);
        job.check_warp::<f32>(0.0);
        job.check_transform();
    }
}
