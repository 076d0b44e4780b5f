//! Compares every operation with results from ONNX, onnxruntime, Pillow, OpenCV and PyTorch, which
//! are stored in `fixtures/resample-ops`.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::num::NonZeroUsize;

use cases::{Case, check_each};
use ndarray::{Array, Array3, ArrayD, ArrayRef3, Axis, Ix3, IxDyn, ShapeBuilder, s, stack};
use resample_ops::pillow::Transform;
use resample_ops::{
    AffineGrid, Blur, Element, Error, GridSample, ImageResize, Layout, Like, Mode, Rect, Resize,
    ShiftGrid, Size, Warp,
};
use safetensors::Dtype;
use serde::de::DeserializeOwned;
use serde_json::from_value;

/// An element type that the fixtures hold.
trait Stored: Element + bytemuck::Pod + Default + Into<f64> + PartialEq + Debug {}

impl<T: Element + bytemuck::Pod + Default + Into<f64> + PartialEq + Debug> Stored for T {}

type Checked = Result<(), String>;

/// Makes a closure that calls the generic function `$check` with the element type of the case's
/// expected result.
macro_rules! typed {
    ($check:ident) => {
        |case: &Case<'_>| match case.dtype("expected") {
            Dtype::U8 => $check::<u8>(case),
            Dtype::F32 => $check::<f32>(case),
            _ => $check::<f64>(case),
        }
    };
}

fn argument<T: DeserializeOwned>(case: &Case<'_>, name: &str) -> T {
    from_value(case.settings["kwargs"][name].clone()).unwrap()
}

fn size(case: &Case<'_>) -> Size {
    let [height, width] = argument(case, "size");
    Size { height, width }
}

/// Runs a case of one of ONNX's operators, whose settings serde reads from the node's attributes.
fn operator<T: Stored>(case: &Case<'_>) -> Checked {
    match case.get::<String>("op").as_str() {
        "resize" => {
            let (resize, x): (Resize, ArrayD<T>) = (case.get("kwargs"), case.array("x"));
            case.expect(&resize.run(&x).unwrap())?;
            let mut strided = Array::default(x.raw_dim().f());
            strided.invert_axis(Axis(0));
            strided.assign(&x);
            case.expect(&resize.plan(x.shape()).unwrap().run(&strided).unwrap())
        }
        "resize_opset10" => {
            let mode = argument::<Option<Mode>>(case, "mode");
            let resize = Resize::opset10(argument::<Vec<f32>>(case, "scales"));
            let resize = mode.into_iter().fold(resize, Resize::mode);
            case.expect(&resize.run(&case.array::<T, IxDyn>("x")).unwrap())
        }
        "grid_sample" => {
            let (sample, x): (GridSample, ArrayD<T>) = (case.get("kwargs"), case.array("x"));
            case.expect(&match case.dtype("grid") {
                Dtype::F32 => sample.run(&x, &case.array::<f32, _>("grid")).unwrap(),
                _ => sample.run(&x, &case.array::<f64, _>("grid")).unwrap(),
            })
        }
        _ => {
            let grid: AffineGrid = case.get("kwargs");
            match case.dtype("theta") {
                Dtype::F32 => case.expect(&grid.run(&case.array::<f32, _>("theta")).unwrap()),
                _ => case.expect(&grid.run(&case.array::<f64, _>("theta")).unwrap()),
            }
        }
    }
}

#[test]
fn passes_all_of_onnxs_node_tests() {
    let mut count = 0;
    check_each("resample-ops/onnx_node_tests.safetensors", |case| {
        count += 1;
        typed!(operator)(case)
    });
    assert_eq!(count, 61);
}

#[test]
fn resizes_as_onnxs_reference_does() {
    check_each("resample-ops/onnx_resize.safetensors", typed!(operator));
}

#[test]
fn nodes_of_older_opsets_match_onnxruntime() {
    let mut cases_by_opset = BTreeMap::new();
    check_each("resample-ops/onnxruntime.safetensors", |case| {
        *cases_by_opset.entry(case.get::<u32>("opset")).or_insert(0) += 1;
        operator::<f32>(case)
    });
    let expected = [(7, 6), (9, 6), (10, 14), (11, 28), (12, 28), (16, 6), (20, 6)];
    assert_eq!(cases_by_opset, expected.into());
}

#[test]
fn the_operators_match_pytorch() {
    check_each("resample-ops/torch_operators.safetensors", typed!(operator));
}

fn image_resize(case: &Case<'_>) -> ImageResize {
    let name = |name| case.settings["kwargs"][name].as_str();
    let mut resize =
        ImageResize::to(size(case)).like(Like::from_names(name("like"), name("filter")).unwrap());
    if let Some([left, top, right, bottom]) = argument::<Option<[f64; 4]>>(case, "box") {
        resize = resize.source_box(Rect { left, top, right, bottom });
    }
    let flags: [(_, fn(_, _) -> _); 3] = [
        ("alpha", ImageResize::alpha),
        ("antialias", ImageResize::antialias),
        ("align_corners", ImageResize::align_corners),
    ];
    for (name, set) in flags {
        resize = argument::<Option<bool>>(case, name).map_or(resize, |flag| set(resize, flag));
    }
    resize
}

fn for_each_library(check: impl Fn(&Case<'_>) -> Checked) {
    for library in ["pillow", "opencv", "torch"] {
        check_each(&format!("resample-ops/{library}.safetensors"), &check);
    }
}

#[test]
fn images_get_each_librarys_pixels() {
    fn check<T: Stored>(case: &Case<'_>) -> Checked {
        case.expect(&image_resize(case).run(&case.array::<T, Ix3>("x")).unwrap())
    }
    for_each_library(typed!(check));
}

#[test]
fn images_may_come_in_batches_with_the_channels_first() {
    fn check<T: Stored>(case: &Case<'_>) -> Checked {
        let planes = case.array::<T, Ix3>("x").permuted_axes([2, 0, 1]);
        let batch = stack![Axis(0), Array3::default(planes.dim()), planes];
        let resized =
            image_resize(case).layout(Layout::Chw).run(&batch.as_standard_layout()).unwrap();
        case.expect(&resized.index_axis(Axis(0), 1).permuted_axes([1, 2, 0]))
    }
    for_each_library(typed!(check));
}

#[test]
fn images_may_have_any_strides() {
    fn check<T: Stored>(case: &Case<'_>) -> Checked {
        let source: Array3<T> = case.array("x");
        let (height, width, channels) = source.dim();
        let mut backing = Array3::default((height, 2 * width, channels));
        for part in [s![..;-1, ..;-2, ..], s![.., 1..=width, ..]] {
            let mut view = backing.slice_mut(part);
            view.assign(&source);
            let mut target = Array::default(case.array::<T, Ix3>("expected").raw_dim().f());
            image_resize(case).run_into(&view, &mut target).unwrap();
            case.expect(&target)?;
        }
        Ok(())
    }
    for_each_library(typed!(check));
}

#[test]
fn a_window_is_a_crop_of_the_whole_result() {
    fn check<T: Stored>(case: &Case<'_>) -> Checked {
        let (resize, source, Size { height, width }) =
            (image_resize(case), case.array::<T, Ix3>("x"), size(case));
        let window = Rect { left: width / 3, top: 1, right: width - 1, bottom: height / 2 + 1 };
        let (mut whole, part) =
            (resize.run(&source).unwrap(), resize.window(window).run(&source).unwrap());
        let mut crop =
            whole.slice_mut(s![window.top..window.bottom, window.left..window.right, ..]);
        if size_of::<T>() == 1 && crop != part {
            return Err(format!("{part:?} is not {crop:?}"));
        }
        crop.assign(&part);
        case.expect(&whole)
    }
    for_each_library(typed!(check));
}

#[test]
fn warps_match_opencv_in_both_layouts() {
    fn check<T: Stored>(case: &Case<'_>) -> Checked {
        let warp = match argument::<Vec<[f64; 3]>>(case, "matrix")[..] {
            [first, second] => Warp::affine([first, second], size(case)),
            _ => Warp::perspective(argument(case, "matrix"), size(case)),
        };
        let warp = warp.mode(argument(case, "mode")).padding(argument(case, "padding_mode"));
        let warp = warp.inverse(argument(case, "inverse")).fill(argument(case, "fill"));
        let source: Array3<T> = case.array("x");
        let warped = warp.run(&source).unwrap();
        let planes = warp.layout(Layout::Chw).run(&source.permuted_axes([2, 0, 1])).unwrap();
        assert_eq!(planes.permuted_axes([1, 2, 0]), warped);
        case.expect(&warped)
    }
    check_each("resample-ops/warp.safetensors", typed!(check));
}

/// Checks `run_into` on row-major arrays, on crops and on mirrored arrays.
fn check_with_any_strides(
    case: &Case<'_>,
    run_into: impl Fn(&ArrayRef3<u8>, &mut ArrayRef3<u8>) -> Result<(), Error>,
) -> Checked {
    let (pixels, expected): (Array3<u8>, Array3<u8>) = (case.array("x"), case.array("expected"));
    for (spare, part) in [(0, s![.., .., ..]), (1, s![.., 1.., ..]), (0, s![.., ..;-1, ..])] {
        let backing = |(height, width, channels)| Array3::ones((height, width + spare, channels));
        let mut source = backing(pixels.dim()).slice_move(part);
        source.assign(&pixels);
        let mut target = backing(expected.dim()).slice_move(part);
        run_into(&source, &mut target).unwrap();
        case.expect(&target)?;
    }
    Ok(())
}

#[test]
fn transforms_match_pillow() {
    check_each("resample-ops/pillow_transform.safetensors", |case| {
        let transform = Transform::new(argument(case, "matrix"), size(case));
        let transform = transform.mode(argument(case, "mode")).fill(argument(case, "fill"));
        check_with_any_strides(case, |source, target| transform.run_into(source, target))
    });
}

#[test]
fn blurs_match_pillow_and_torchvision() {
    check_each("resample-ops/blur.safetensors", |case| {
        let blur = match argument::<Option<(usize, usize)>>(case, "kernel") {
            Some(kernel) => Blur::gaussian(kernel.into(), argument(case, "sigma")),
            None => Blur::pillow(argument(case, "radius")),
        };
        check_with_any_strides(case, |source, target| blur.run_into(source, target))
    });
}

#[test]
fn shift_grids_match_paddleocr() {
    check_each("resample-ops/shift_grid.safetensors", |case| {
        let shifts: Vec<([usize; 2], [f64; 2])> = argument(case, "shifts");
        let shifts: HashMap<_, _> = shifts.into_iter().collect();
        let (height, width, _) = case.array::<u8, Ix3>("x").dim();
        let spacing = NonZeroUsize::new(100).unwrap();
        let grid = ShiftGrid::new(Size { height, width }, spacing, |node| shifts[&node]).unwrap();
        check_with_any_strides(case, |source, target| grid.run_into(source, target))
    });
}
