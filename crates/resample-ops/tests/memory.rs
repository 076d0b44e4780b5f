//! Checks that small results need little scratch memory. The allocator's counters are process-wide,
//! so this file has only one test.

use std::alloc::System;

use ndarray::{Array1, Array2, Array3, ArrayD};
use resample_ops::{
    GridSample, ImageResize, Like, Mode, Padding, Resize, Size, Warp, opencv, pillow,
};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[track_caller]
fn within_5_mb<T>(job: impl FnOnce() -> T) -> T {
    let region = Region::new(ALLOCATOR);
    let result = job();
    let bytes = region.change().bytes_allocated;
    assert!(bytes < 5 << 20, "{bytes} bytes");
    result
}

#[test]
fn small_results_need_little_scratch_space() {
    // The single output row reads every source row, each of which is first resized horizontally.
    let tall = Array2::from_elem((4000, 3000), 77_u8);
    let filters = [Like::Pillow12(pillow::Filter::Bicubic), Like::OpenCv(opencv::Filter::Area)];
    for (like, width) in filters.into_iter().flat_map(|like| [(like, 2999), (like, 1500)]) {
        let resize = ImageResize::to(Size { height: 1, width }).like(like).parallel(false);
        assert_eq!(within_5_mb(|| resize.run(&tall).unwrap()), Array2::from_elem((1, width), 77));
    }
    let resize = Resize::to([1, 3000]).mode(Mode::Linear).antialias(true).parallel(false);
    assert_eq!(within_5_mb(|| resize.run(&tall).unwrap()), Array2::from_elem((1, 3000), 77));

    let frames = Array2::from_elem((5000, 60), 0.5_f32);
    let stretch = Resize::to([6000, 60]).mode(Mode::Linear).parallel(false);
    assert_eq!(within_5_mb(|| stretch.run(&frames).unwrap()).dim(), (6000, 60));

    let signal = Array1::from_elem(20_000_000, 9_u8);
    let thin = Resize::to([2]).mode(Mode::Linear).parallel(false);
    assert_eq!(within_5_mb(|| thin.run(&signal).unwrap()), Array1::from_elem(2, 9));

    let bands = Array3::from_shape_fn((4, 4, 20_000), |(_, _, band)| band as u8);
    let shift = Warp::affine([[1.0, 0.0, -1.5], [0.0, 1.0, -1.5]], Size::square(1));
    for mode in [Mode::Nearest, Mode::Linear, Mode::Cubic] {
        let warped = within_5_mb(|| shift.mode(mode).run(&bands).unwrap());
        assert!(warped.iter().eq(bands.iter().take(20_000)));
    }

    // Cubic sampling on eight axes reads 4^7 rows of four pixels for each point, which must not all
    // be buffered.
    let (cube, centre) = (ArrayD::from_elem(&[1; 10][..], 2.0_f32), [&[1; 9][..], &[8]].concat());
    let (sample, centre) = (GridSample::default().mode(Mode::Cubic), ArrayD::<f32>::zeros(centre));
    assert_eq!(within_5_mb(|| sample.padding(Padding::Border).run(&cube, &centre).unwrap()), cube);
}
