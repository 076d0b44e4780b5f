//! From building a sampler to the end of its epoch.

use std::hint::black_box;

use criterion::Criterion;
use sampling::{FixedSize, Order, Random, Shard};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for len in [50_000, 10_000_000] {
        criterion.bench_function(&format!("shuffle {len}"), |bencher| {
            let mut indices = Vec::new();
            bencher.iter(|| {
                indices.clear();
                Random::new(black_box(len)).epoch(0).gather(0..len, &mut indices);
            });
        });
    }
    let batches = |len, rank, world_size| {
        let shard = Shard::new(rank, world_size).unwrap();
        FixedSize::new(Random::new(black_box(len)), 256).shard(shard).build().unwrap()
    };
    criterion.bench_function("batches of 256 from a million", |bencher| {
        bencher.iter(|| batches(1_000_000, 0, 1).epoch(0).map(black_box).count());
    });
    criterion.bench_function("first batch of a trillion, rank 3 of 1024", |bencher| {
        bencher.iter(|| batches(10_usize.pow(12), 3, 1024).epoch(0).next());
    });
    criterion.final_summary();
}
