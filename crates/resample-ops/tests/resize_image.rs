//! Checks that `ImageResize` gives the same result however it is run, and handles extreme inputs.

use ndarray::{Array2, Array3, Array4, array};
use resample_ops::pillow::Filter;
use resample_ops::{Error, ImageResize, Like, Rect, Size, opencv, torch};

const SMOOTH: [Like; 6] = [
    Like::Pillow(Filter::Lanczos),
    Like::OpenCv(opencv::Filter::Linear),
    Like::OpenCv(opencv::Filter::Cubic),
    Like::OpenCv(opencv::Filter::Area),
    Like::Torch(torch::Filter::Bilinear),
    Like::Torch(torch::Filter::Lanczos),
];

#[test]
fn threads_and_reuse_change_no_byte() {
    let source = Array3::from_shape_fn((900, 1300, 3), |(y, x, c)| (y * y + 7 * x * (c + 1)) as u8);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let sizes = [Size { height: 431, width: 777 }, Size { height: 333, width: 1290 }];
    for (size, like) in sizes.into_iter().flat_map(|size| SMOOTH.map(|like| (size, like))) {
        let resize = ImageResize::to(size).like(like);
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
        for like in SMOOTH {
            let resize = ImageResize::to(Size { height: to.0, width: to.1 }).like(like);
            let resized = resize.run(&Array2::from_elem(from, 100_u8)).unwrap();
            assert_eq!(resized, Array2::from_elem(to, 100), "{like}");
        }
    }
    let no_images = Array4::<u8>::zeros((0, 3, 5, 3));
    assert_eq!(ImageResize::to(Size::square(2)).run(&no_images).unwrap().dim(), (0, 2, 2, 3));
}

#[test]
fn nearest_filters_take_any_type() {
    let labels = array![[(1_i64 << 53) + 1, -1]];
    for library in ["pillow", "opencv", "torch"] {
        let like = Like::from_names(Some(library), Some("nearest")).unwrap();
        let resize = ImageResize::to(Size { height: 1, width: 4 }).like(like);
        assert_eq!(resize.run(&labels).unwrap(), array![[labels[[0, 0]], labels[[0, 0]], -1, -1]]);
        assert_eq!(
            resize.run(&Array3::from_elem((1, 1, 4), true)).unwrap(),
            Array3::from_elem((1, 4, 4), true)
        );
    }
}

#[test]
fn settings_survive_serde() {
    let json = r#"{"size": {"height": 2, "width": 3}, "like": {"torch": "nearest-exact"}}"#;
    let resize = ImageResize::to(Size { height: 2, width: 3 })
        .like(Like::Torch(torch::Filter::NearestExact));
    assert_eq!(serde_json::from_str::<ImageResize>(json).unwrap(), resize);
    let resize = resize.window(Size::square(1).into()).antialias(false);
    assert_eq!(serde_json::from_value::<ImageResize>(serde_json::json!(resize)).unwrap(), resize);
}

#[test]
fn errors_give_the_numbers() {
    let (resize, image) = (ImageResize::to(Size::square(2)), Array3::<u8>::zeros((4, 6, 3)));
    let mut plan = resize.plan(image.dim()).unwrap();
    let (opencv, area) = (resize.like(SMOOTH[1]), resize.like(Like::Torch(torch::Filter::Area)));
    let errors: [Error; 22] = [
        opencv.antialias(true).run(&image).unwrap_err(),
        opencv
            .source_box(Rect { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 })
            .run(&image)
            .unwrap_err(),
        opencv.alpha(true).plan::<u8>((4, 6, 4)).unwrap_err(),
        resize.antialias(false).run(&image).unwrap_err(),
        resize.align_corners(true).run(&image).unwrap_err(),
        resize.plan::<u16>((4, 6)).unwrap_err(),
        area.run(&image).unwrap_err(),
        Like::from_names(Some("gimp"), None).unwrap_err(),
        Like::from_names(None, Some("linear")).unwrap_err(),
        resize.plan::<u8>(5).unwrap_err(),
        resize.plan::<u8>((0, 6, 3)).unwrap_err(),
        resize.plan::<u8>((4, 6, 4)).unwrap_err(),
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
