//! Benchmarks each sampler, from building it to the end of its epoch.

use std::alloc::System;
use std::hint::black_box;

use criterion::Criterion;
use sampling::{
    FixedSize, Generator, MultiScale, Order, Random, Shard, Size, Sorted, TokenBudget, Weighted,
};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MILLION: usize = 1_000_000;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut generator = Generator::for_sample(0, 0, 0);
    let weights: Vec<_> = (0..MILLION).map(|_| generator.between(0.1, 20.0)).collect();
    let lengths: Vec<_> = weights.iter().map(|weight| weight.powi(2) as usize).collect();
    let random = |len| Random::new(black_box(len));

    let mut indices = Vec::new();
    let mut order = |name: &str, build: &dyn Fn() -> Box<dyn Order>| {
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| {
                indices.clear();
                build().epoch(0).gather(0..usize::MAX, &mut indices);
            });
        });
    };
    order("shuffle 50,000", &|| Box::new(random(50_000)));
    order("shuffle 10 million", &|| Box::new(random(10 * MILLION)));
    order("a million weighted draws", &|| Box::new(Weighted::new(&weights).build().unwrap()));
    order("a million sorted in pools of 1,600", &|| {
        Box::new(Sorted::new(random(MILLION), 1600, lengths.iter().copied()).unwrap())
    });

    let mut batches = |name: &str, build: &dyn Fn() -> Result<sampling::Batches, _>| {
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| build().unwrap().epoch(0).map(black_box).count());
        });
    };
    batches("batches of 256 from a million", &|| FixedSize::new(random(MILLION), 256).build());
    batches("token batches from a million", &|| {
        TokenBudget::new(random(MILLION), &*lengths, 4096).build()
    });
    batches("aspect groups from a million", &|| {
        let sizes = [32, 48, 64].map(|height| Size { height, width: 640 });
        MultiScale::new(random(MILLION), sizes, 128).aspect_ratios(&*weights).build()
    });

    let first_of_a_trillion = || {
        let sampler = FixedSize::new(random(10_usize.pow(12)), 256);
        sampler.shard(Shard::new(3, 1024).unwrap()).build().unwrap().epoch(0).next()
    };
    criterion.bench_function("first batch of a trillion, rank 3 of 1024", |bencher| {
        bencher.iter(first_of_a_trillion);
    });
    let region = Region::new(ALLOCATOR);
    black_box(first_of_a_trillion());
    println!("That batch allocates {} bytes in all.", region.change().bytes_allocated);
    criterion.final_summary();
}
