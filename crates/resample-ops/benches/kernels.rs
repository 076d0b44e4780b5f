//! The kernels on one thread. `DATAPREP_SIMD` holds the instruction set down.

use std::hint::black_box;

use criterion::Criterion;
use ndarray::{Array, Array3, Array4, ShapeBuilder};
use resample_ops::pillow::Filter;
use resample_ops::{GridSample, ImageResize, Like, Padding, Size, Warp};

type Shape = (usize, usize, usize);

const RESIZES: [(&str, Shape, (usize, usize), Filter); 8] = [
    ("photo", (375, 500, 3), (224, 224), Filter::Bilinear),
    ("frame", (1080, 1920, 3), (336, 597), Filter::Bicubic),
    ("up", (150, 200, 3), (384, 512), Filter::Bicubic),
    ("12 MP", (3000, 4000, 3), (600, 800), Filter::Lanczos),
    ("12 MP thumbnail", (3000, 4000, 3), (224, 224), Filter::Bilinear),
    ("grey page", (2200, 1700, 1), (960, 742), Filter::Bilinear),
    ("text line", (42, 1061, 1), (48, 320), Filter::Bilinear),
    ("tiny", (32, 32, 3), (24, 24), Filter::Bilinear),
];

fn noise<S: ShapeBuilder>(shape: S) -> Array<u8, S::Dim> {
    let mut state = 1_u32;
    Array::from_shape_simple_fn(shape, || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    })
}

fn resizes(criterion: &mut Criterion) {
    for (name, shape, (height, width), filter) in RESIZES {
        let resize =
            ImageResize::to(Size { height, width }).like(Like::Pillow(filter)).parallel(false);
        let (source, mut target) = (noise(shape), Array3::zeros((height, width, shape.2)));
        let mut plan = resize.plan(shape).unwrap();
        criterion.bench_function(&format!("resize/{name}"), |bencher| {
            bencher.iter(|| plan.run_into(&source, &mut target).unwrap());
        });
        criterion.bench_function(&format!("plan/{name}"), |bencher| {
            bencher.iter(|| resize.plan(black_box(shape)).unwrap());
        });
    }
}

fn sampling(criterion: &mut Criterion) {
    for channels in [1, 3, 4] {
        let (source, mut target) = (noise((480, 640, channels)), noise((480, 640, channels)));
        let turn = [[0.94, 0.26, -40.0], [-0.26, 0.94, 95.0]];
        let warp = Warp::affine(turn, Size { height: 480, width: 640 }).padding(Padding::Border);
        criterion.bench_function(&format!("rotate/{channels} channels"), |bencher| {
            bencher.iter(|| warp.run_into(&source, &mut target).unwrap());
        });
    }
    let features = noise((1, 64, 96, 160)).mapv(f32::from);
    let grid = noise((1, 96, 160, 2)).mapv(|level| f32::from(level) / 128.0 - 1.0);
    let mut target = Array4::zeros(features.raw_dim());
    criterion.bench_function("grid sample/features", |bencher| {
        bencher.iter(|| GridSample::default().run_into(&features, &grid, &mut target).unwrap());
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    resizes(&mut criterion);
    sampling(&mut criterion);
    criterion.final_summary();
}
