//! `GridSample` against PyTorch, `Warp` against OpenCV, and both where exact arithmetic decides.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use cases::check_each;
use ndarray::{Array, Array3, Array4, ArrayD, Ix3, array};
use resample_ops::{Element, Error, GridSample, Layout, Padding, Size, Warp};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;

#[test]
fn grid_sampling_matches_pytorch() {
    check_each("resample-ops/grid_sample.safetensors", |case| {
        let sample = GridSample::default().padding(case.get("padding"));
        let (source, grid): (ArrayD<f32>, _) = (case.array("source"), case.array("grid"));
        case.expect(&sample.align_corners(case.get("align_corners")).run(&source, &grid).unwrap())
    });
}

#[test]
fn warps_match_opencv_in_both_layouts() {
    check_each("resample-ops/warp.safetensors", |case| {
        let (height, width, _) = case.array::<u8, Ix3>("expected").dim();
        let warp = match case.get::<Vec<[f64; 3]>>("matrix")[..] {
            [first, second] => Warp::affine([first, second], Size { height, width }),
            _ => Warp::perspective(case.get("matrix"), Size { height, width }),
        };
        let warp =
            warp.inverse(case.get("inverse")).padding(case.get("padding")).fill(case.get("fill"));
        let source: Array3<u8> = case.array("source");
        let warped = warp.run(&source).unwrap();
        let planes = warp.layout(Layout::Chw).run(&source.permuted_axes([2, 0, 1])).unwrap();
        assert_eq!(planes.permuted_axes([1, 2, 0]), warped);
        case.expect(&warped)
    });
}

/// Prints the values, so that a NaN can be compared.
fn sampled<T: Element + std::fmt::Debug>(sample: GridSample, row: &[T], points: &[f32]) -> String {
    let row = Array::from_shape_vec((1, 1, row.len()), row.to_vec()).unwrap();
    let grid = Array::from_shape_vec((1, points.len(), 1), points.to_vec()).unwrap();
    format!("{:?}", sample.run(&row, &grid).unwrap().as_slice().unwrap())
}

#[test]
fn far_points_follow_the_padding() {
    let far = [NAN, INF, -INF, 1e30, -1e10, 3e38];
    let with =
        |padding| sampled(GridSample::default().padding(padding), &[1.0, 2.0, 4.0, 8.0], &far);
    assert_eq!(with(Padding::Zeros), "[NaN, 0.0, 0.0, 0.0, 0.0, 0.0]");
    assert_eq!(with(Padding::Border), "[NaN, 8.0, 1.0, 8.0, 1.0, 8.0]");
    assert_eq!(with(Padding::Reflection), "[NaN, NaN, NaN, 3.0, 3.0, 3.0]");
    assert_eq!(sampled(GridSample::default(), &[NAN, 1.0, 2.0, INF], &[-3.0, 3.0]), "[0.0, 0.0]");
}

#[test]
fn bytes_round_half_to_even() {
    assert_eq!(
        sampled(GridSample::default(), &[10_u8, 21], &[0.0, 0.25, -0.25, NAN]),
        "[16, 18, 13, 0]"
    );
    assert_eq!(sampled(GridSample::default(), &[10_u8, 11], &[0.0]), "[10]");
}

#[test]
fn a_single_pixel_with_aligned_corners_is_everywhere() {
    for padding in [Padding::Zeros, Padding::Border, Padding::Reflection] {
        let sample = GridSample::default().padding(padding).align_corners(true);
        assert_eq!(sampled(sample, &[5_u8], &[0.0, 0.3, -7.0]), "[5, 5, 5]");
    }
}

#[test]
fn the_horizon_reads_the_fill_whatever_the_padding() {
    let matrix = [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, -1.0]];
    let warp = Warp::perspective(matrix, Size { height: 1, width: 4 }).inverse(true).fill(9.0);
    let row = array![[1.0, 2.0, 4.0, 8.0]];
    assert_eq!(warp.run(&row).unwrap(), array![[9.0, 9.0, 8.0, 4.0]]);
    assert_eq!(warp.padding(Padding::Border).run(&row).unwrap(), array![[1.0, 9.0, 8.0, 4.0]]);
}

#[test]
fn the_scale_of_a_matrix_does_not_matter() {
    let image = array![[1_u8, 2, 3], [4, 5, 6]];
    for scale in [1e-50, -3.0, 1e50] {
        let matrix = [[scale, 0.0, 0.0], [0.0, scale, 0.0], [0.0, 0.0, scale]];
        assert_eq!(
            Warp::perspective(matrix, Size { height: 2, width: 3 }).run(&image).unwrap(),
            image
        );
    }
}

#[test]
fn errors_give_the_numbers() {
    let zeros = Array4::<f32>::zeros;
    let sample = |input, grid| GridSample::default().run(&zeros(input), &zeros(grid)).unwrap_err();
    let warp = |matrix| Warp::affine(matrix, Size::square(2)).run(&array![[1_u8]]).unwrap_err();
    let errors: [Error; 6] = [
        sample((1, 1, 3, 3), (2, 2, 2, 2)),
        sample((1, 1, 3, 3), (1, 2, 2, 3)),
        sample((1, 1, 0, 3), (1, 2, 2, 2)),
        GridSample::default()
            .run_into(&zeros((1, 1, 3, 3)), &zeros((1, 2, 2, 2)), &mut zeros((1, 1, 3, 3)))
            .unwrap_err(),
        warp([[1.0; 3]; 2]),
        warp([[f64::INFINITY, 0.0, 0.0], [0.0, 1.0, 0.0]]),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
