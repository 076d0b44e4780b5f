//! `ImageResize` against Pillow, and against itself by other routes.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use cases::{Case, check_each};
use ndarray::{Array, Array2, Array3, Array4, Axis, Ix3, ShapeBuilder, s, stack};
use resample_ops::pillow::Filter;
use resample_ops::{Error, ImageResize, Layout, Like, Rect, Size};

fn for_each_case(mut check: impl FnMut(&Case, ImageResize, Array3<u8>) -> Result<(), String>) {
    check_each("resample-ops/pillow.safetensors", |case| {
        let (height, width, _) = case.array::<u8, Ix3>("expected").dim();
        let like =
            Like::from_names(case.settings["like"].as_str(), case.settings["filter"].as_str());
        let mut resize = ImageResize::to(Size { height, width }).like(like.unwrap());
        if let Some([left, top, right, bottom]) = case.get::<Option<[f64; 4]>>("box") {
            resize = resize.source_box(Rect { left, top, right, bottom });
        }
        if let Some(alpha) = case.get("alpha") {
            resize = resize.alpha(alpha);
        }
        check(case, resize, case.array("source"))
    });
}

#[test]
fn gives_pillows_bytes() {
    for_each_case(|case, resize, source| case.expect(&resize.run(&source).unwrap()));
}

#[test]
fn takes_batches_with_the_channels_first() {
    for_each_case(|case, resize, source| {
        let planes = source.view().permuted_axes([2, 0, 1]);
        let batch = stack![Axis(0), planes.mapv(|level| !level), planes];
        let resized = resize.layout(Layout::Chw).run(&batch.as_standard_layout()).unwrap();
        case.expect(&resized.index_axis(Axis(0), 1).permuted_axes([1, 2, 0]))
    });
}

#[test]
fn takes_any_strides() {
    for_each_case(|case, resize, source| {
        let (height, width, channels) = source.dim();
        let mut backing = Array3::zeros((height, 2 * width, channels));
        let mut backwards = backing.slice_mut(s![..;-1, ..;-2, ..]);
        backwards.assign(&source);
        let mut target = Array::zeros(case.array::<u8, Ix3>("expected").raw_dim().f());
        resize.run_into(&backwards, &mut target).unwrap();
        case.expect(&target)
    });
}

#[test]
fn a_window_is_a_crop_of_the_whole_result() {
    for_each_case(|case, resize, source| {
        let whole: Array3<u8> = case.array("expected");
        let (height, width, _) = whole.dim();
        let window = Rect { left: width / 3, top: 1, right: width - 1, bottom: height / 2 + 1 };
        let part = resize.window(window).run(&source).unwrap();
        let expected = whole.slice(s![window.top..window.bottom, window.left..window.right, ..]);
        if part == expected { Ok(()) } else { Err(format!("{part} is not {expected}")) }
    });
}

#[test]
fn threads_and_reuse_change_no_byte() {
    let source = Array3::from_shape_fn((900, 1300, 3), |(y, x, c)| (y * y + 7 * x * (c + 1)) as u8);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    for size in [Size { height: 431, width: 777 }, Size { height: 333, width: 1290 }] {
        let resize = ImageResize::to(size).like(Like::Pillow(Filter::Lanczos));
        let alone = resize.parallel(false).run(&source).unwrap();
        assert_eq!(resize.run(&source).unwrap(), alone);
        assert_eq!(pool.install(|| resize.run(&source)).unwrap(), alone);

        let mut plan = resize.parallel(false).plan(source.dim()).unwrap();
        let mut target = Array3::zeros(alone.dim());
        plan.run_into(&source.mapv(|level| !level), &mut target).unwrap();
        plan.run_into(&source, &mut target).unwrap();
        assert_eq!(target, alone);
    }
}

#[test]
fn extreme_shapes_keep_a_flat_image_flat() {
    for (from, to) in [((1, 60_000), (3, 1)), ((60_000, 1), (1, 500)), ((1, 1), (2, 60_000))] {
        let resize = ImageResize::to(Size { height: to.0, width: to.1 });
        assert_eq!(resize.run(&Array2::from_elem(from, 100)).unwrap(), Array2::from_elem(to, 100));
    }
    let no_images = Array4::zeros((0, 3, 5, 3));
    assert_eq!(ImageResize::to(Size::square(2)).run(&no_images).unwrap().dim(), (0, 2, 2, 3));
}

#[test]
fn errors_give_the_numbers() {
    let (resize, image) = (ImageResize::to(Size::square(2)), Array3::<u8>::zeros((4, 6, 3)));
    let mut plan = resize.plan(image.dim()).unwrap();
    let errors: [Error; 15] = [
        Like::from_names(Some("gimp"), None).unwrap_err(),
        Like::from_names(None, Some("linear")).unwrap_err(),
        resize.plan(5).unwrap_err(),
        resize.plan((0, 6, 3)).unwrap_err(),
        resize.plan((4, 6, 4)).unwrap_err(),
        resize.alpha(true).run(&image).unwrap_err(),
        ImageResize::to(Size { height: 0, width: 2 }).run(&image).unwrap_err(),
        ImageResize::to(Size::square(1 << 25)).run(&image).unwrap_err(),
        ImageResize::to(Size::square(1 << 24)).run(&image).unwrap_err(),
        resize
            .source_box(Rect { left: 0.0, top: 0.0, right: 6.5, bottom: 4.0 })
            .run(&image)
            .unwrap_err(),
        resize
            .source_box(Rect { left: f64::NAN, top: 0.0, right: 6.0, bottom: 4.0 })
            .run(&image)
            .unwrap_err(),
        resize.window(Rect { left: 1, top: 0, right: 1, bottom: 2 }).run(&image).unwrap_err(),
        ImageResize::to(Size::square(1 << 40))
            .window(Size::square(2).into())
            .run(&image)
            .unwrap_err(),
        plan.run_into(&image, &mut Array3::zeros((2, 2, 1))).unwrap_err(),
        plan.run_into(&Array3::zeros((6, 4, 3)), &mut Array3::zeros((2, 2, 3))).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
