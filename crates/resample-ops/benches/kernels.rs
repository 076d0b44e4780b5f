//! Single-threaded benchmarks of the kernels. Set `DATAPREP_SIMD` to cap the instruction set.

use std::hint::black_box;

use criterion::Criterion;
use half::f16;
use ndarray::{Array, Array3, ArrayD, Dimension, IxDyn, ShapeBuilder, array};
use resample_ops::pillow::Transform;
use resample_ops::{
    AffineGrid, Blur, Coordinates, Element, GridSample, ImageResize, Like, Mode, Padding, Resize,
    Size, Warp,
};

type Shape = &'static [usize];

const TENSORS: [(&str, Shape, Shape, Mode, bool); 14] = [
    ("neck", &[1, 256, 40, 40], &[1, 256, 80, 80], Mode::Nearest, false),
    ("decoder", &[1, 64, 128, 128], &[1, 64, 256, 256], Mode::Linear, false),
    ("frame", &[1, 3, 720, 1280], &[1, 3, 378, 672], Mode::Linear, false),
    ("batch antialiased", &[8, 3, 375, 500], &[8, 3, 224, 224], Mode::Linear, true),
    ("cubic up", &[1, 3, 256, 256], &[1, 3, 700, 700], Mode::Cubic, false),
    ("frame antialiased", &[1, 3, 1080, 1920], &[1, 3, 224, 398], Mode::Cubic, true),
    ("position table", &[1, 384, 37, 37], &[1, 384, 16, 24], Mode::Cubic, false),
    ("channels last", &[1, 56, 56, 96], &[1, 96, 96, 96], Mode::Linear, false),
    ("volume", &[1, 2, 64, 64, 64], &[1, 2, 96, 96, 96], Mode::Linear, false),
    ("spectrogram", &[8, 80, 1000], &[8, 80, 1600], Mode::Linear, false),
    ("tiny", &[1, 3, 32, 32], &[1, 3, 48, 48], Mode::Linear, false),
    ("small planes", &[1, 512, 7, 7], &[1, 512, 14, 14], Mode::Linear, false),
    ("sound", &[1, 1, 480_000], &[1, 1, 160_000], Mode::Linear, false),
    ("envelope", &[8, 48_000], &[8, 100], Mode::Linear, true),
];

/// An image benchmark: its name, the source's shape, the target size, the library and the filter.
type Image = (&'static str, [usize; 3], [usize; 2], &'static str, &'static str);

const IMAGES: [Image; 15] = [
    ("photo", [375, 500, 3], [224, 224], "pillow", "bilinear"),
    ("frame", [1080, 1920, 3], [336, 597], "pillow", "bicubic"),
    ("up", [150, 200, 3], [384, 512], "pillow", "bicubic"),
    ("12 MP", [3000, 4000, 3], [600, 800], "pillow", "lanczos"),
    ("thumbnail", [3000, 4000, 3], [224, 224], "pillow", "bilinear"),
    ("grey page", [2200, 1700, 1], [960, 742], "pillow", "bilinear"),
    ("text line", [42, 1061, 1], [48, 320], "pillow", "bilinear"),
    ("alpha", [375, 500, 4], [224, 224], "pillow", "bilinear"),
    ("word", [37, 171, 3], [48, 222], "opencv", "linear"),
    ("frame", [720, 1280, 3], [378, 672], "opencv", "linear"),
    ("up", [300, 400, 3], [640, 853], "opencv", "cubic"),
    ("frame", [1080, 1920, 3], [378, 672], "opencv", "area"),
    ("halved", [1080, 1920, 3], [540, 960], "opencv", "area"),
    ("mask", [1080, 1920, 1], [378, 672], "opencv", "nearest"),
    ("photo", [375, 500, 3], [224, 224], "torch", "bicubic"),
];

const GRIDS: [(&str, Shape, Shape, Mode, Padding); 7] = [
    ("flow", &[1, 3, 512, 512], &[512, 512], Mode::Linear, Padding::Zeros),
    ("features", &[1, 64, 96, 160], &[96, 160], Mode::Linear, Padding::Border),
    ("attention", &[8, 32, 40, 40], &[300, 4], Mode::Linear, Padding::Zeros),
    ("rectifier", &[32, 3, 64, 256], &[32, 100], Mode::Linear, Padding::Border),
    ("cubic", &[1, 3, 384, 384], &[384, 384], Mode::Cubic, Padding::Reflection),
    ("mask", &[4, 1, 512, 512], &[512, 512], Mode::Nearest, Padding::Zeros),
    ("volume", &[1, 2, 64, 64, 64], &[64, 64, 64], Mode::Linear, Padding::Zeros),
];

fn noise<S: ShapeBuilder>(shape: S) -> Array<u8, S::Dim> {
    let mut state = 1_u32;
    Array::from_shape_simple_fn(shape, || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    })
}

fn tensor<T: Element + From<u8>>(
    criterion: &mut Criterion,
    name: &str,
    from: Shape,
    resize: Resize,
) {
    let (resize, source) = (resize.parallel(false), noise(from).mapv(T::from));
    let mut target = resize.run(&source).unwrap();
    criterion.bench_function(&format!("tensor/{name}"), |bencher| {
        bencher.iter(|| resize.run_into(&source, &mut target).unwrap());
    });
}

fn tensors(criterion: &mut Criterion) {
    for (name, from, to, mode, antialias) in TENSORS {
        tensor::<f32>(criterion, name, from, Resize::to(to).mode(mode).antialias(antialias));
    }
    let (from, resize): (Shape, _) = (&[3, 375, 500], Resize::to([3, 224, 224]).mode(Mode::Linear));
    tensor::<u8>(criterion, "type u8", from, resize.clone());
    tensor::<f16>(criterion, "type f16", from, resize.clone());
    tensor::<f32>(criterion, "type f32", from, resize.clone());
    tensor::<f64>(criterion, "type f64", from, resize.clone());
    let crop =
        resize.coordinates(Coordinates::TfCropAndResize).roi([0.0, 0.9, -0.1, 1.0, 0.1, 0.7]);
    tensor::<f32>(criterion, "crop", from, crop);
}

fn images(criterion: &mut Criterion) {
    for (name, shape, [height, width], library, filter) in IMAGES {
        let like = Like::from_names(Some(library), Some(filter)).unwrap();
        let resize = ImageResize::to(Size { height, width }).like(like);
        let resize = resize.alpha(shape[2] == 4).parallel(false);
        let (source, mut target) = (noise(shape), Array3::zeros((height, width, shape[2])));
        let mut plan = resize.plan(shape).unwrap();
        criterion.bench_function(&format!("image/{library} {filter} {name}"), |bencher| {
            bencher.iter(|| plan.run_into(&source, &mut target).unwrap());
        });
        criterion.bench_function(&format!("plan/{library} {filter} {name}"), |bencher| {
            bencher.iter(|| resize.plan::<u8>(black_box(shape)).unwrap());
        });
    }
}

/// Makes a smooth sampling grid, like optical flow, with some points outside the image.
fn flow(images: usize, sides: Shape) -> ArrayD<f32> {
    let (rank, shape) = (sides.len(), [&[images], sides, &[sides.len()]].concat());
    ArrayD::from_shape_fn(IxDyn(&shape), |index| {
        let component = index.slice()[rank + 1];
        let along = |axis: usize| 2.0 * index[1 + axis] as f32 / (sides[axis] - 1) as f32 - 1.0;
        let axis = rank - 1 - component;
        1.03 * along(axis) + 0.1 * (3.0 * along((axis + 1) % rank)).sin()
    })
}

fn grids(criterion: &mut Criterion) {
    for (name, shape, sides, mode, padding) in GRIDS {
        let (source, grid) = (noise(shape).mapv(f32::from), flow(shape[0], sides));
        let sample = GridSample::default().mode(mode).padding(padding).parallel(false);
        let mut target = sample.run(&source, &grid).unwrap();
        criterion.bench_function(&format!("grid/{name}"), |bencher| {
            bencher.iter(|| sample.run_into(&source, &grid, &mut target).unwrap());
        });
    }
    let (affine, theta) =
        (AffineGrid::new([1, 3, 512, 512]), array![[[0.9_f32, 0.2, 0.0], [-0.2, 0.9, 0.1]]]);
    let mut grid = affine.run(&theta).unwrap();
    criterion.bench_function("grid/affine", |bencher| {
        bencher.iter(|| affine.run_into(&theta, &mut grid).unwrap());
    });
}

fn warps(criterion: &mut Criterion) {
    let rotation =
        Warp::affine([[0.94, 0.26, -40.0], [-0.26, 0.94, 95.0]], Size { height: 480, width: 640 });
    let tilt = [[1.1, 0.1, -260.0], [-0.08, 1.05, -290.0], [1e-4, 5e-5, 1.0]];
    for (name, shape, warp) in [
        ("rotation grey", [480, 640, 1], rotation),
        ("rotation", [480, 640, 3], rotation),
        ("rotation rgba", [480, 640, 4], rotation),
        ("rotation cubic", [480, 640, 3], rotation.mode(Mode::Cubic)),
        ("rotation nearest", [480, 640, 3], rotation.mode(Mode::Nearest)),
        ("text line", [720, 1280, 3], Warp::perspective(tilt, Size { height: 48, width: 480 })),
    ] {
        let (warp, source) = (warp.parallel(false), noise(shape));
        let mut target = warp.run(&source).unwrap();
        criterion.bench_function(&format!("warp/{name}"), |bencher| {
            bencher.iter(|| warp.run_into(&source, &mut target).unwrap());
        });
    }
}

fn augmentation(criterion: &mut Criterion) {
    let source = noise([224, 224, 3]);
    let mut target = source.clone();
    let rotation = [[0.9, 0.43, -37.0], [-0.43, 0.9, 59.0], [0.0, 0.0, 1.0]];
    let shear = [[1.0, 0.27, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    for (name, matrix) in [("rotation", rotation), ("shear", shear)] {
        for mode in [Mode::Nearest, Mode::Linear, Mode::Cubic] {
            let transform = Transform::new(matrix, Size::square(224)).mode(mode);
            criterion.bench_function(&format!("transform/{name} {mode:?}"), |bencher| {
                bencher.iter(|| transform.run_into(&source, &mut target).unwrap());
            });
        }
    }
    let gaussian = Blur::gaussian(Size::square(23), 1.0);
    for (name, blur) in [("pillow", Blur::pillow(1.0)), ("gaussian", gaussian)] {
        criterion.bench_function(&format!("blur/{name}"), |bencher| {
            bencher.iter(|| blur.run_into(&source, &mut target).unwrap());
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    tensors(&mut criterion);
    images(&mut criterion);
    grids(&mut criterion);
    warps(&mut criterion);
    augmentation(&mut criterion);
    criterion.final_summary();
}
