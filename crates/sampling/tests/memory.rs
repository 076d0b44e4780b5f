//! Wherever memory runs out, that is an error and no abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::Arc;

use sampling::paddleocr::{DataSet, MultiScaleSampler, PythonRandom};
use sampling::{
    Batches, Error, FixedSize, MultiScale, Order, Random, Shard, Size, Sorted, Stream, TokenBudget,
    Weighted,
};

const SAMPLES: usize = 200_001;
/// A table with a byte for each sample is large. What does not grow with their number is not.
const LARGE: usize = SAMPLES;

thread_local! {
    /// How many more large allocations succeed.
    static ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

#[expect(unsafe_code, reason = "only an allocator can refuse memory")]
// SAFETY: it hands every call to the system's allocator, or else reports a failure.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && ALLOWED.replace(ALLOWED.get().saturating_sub(1)) == 0 {
            return ptr::null_mut();
        }
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: it came from `System`, with this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Runs `job` with the first large allocation refused, then the second, and so on until it is done.
fn starve<T>(job: impl Fn() -> Result<T, Error>) -> T {
    for allowed in 0.. {
        ALLOWED.set(allowed);
        let outcome = job();
        ALLOWED.set(usize::MAX);
        match outcome {
            Ok(done) if allowed > 0 => return done,
            other => assert!(matches!(other, Err(Error::OutOfMemory { .. }))),
        }
    }
    unreachable!()
}

fn numbers() -> Vec<f64> {
    (1..=SAMPLES).map(|number| (number as f64).sqrt()).collect()
}

#[test]
fn in_orders() {
    let (numbers, random) = (numbers(), Random::new(SAMPLES));
    let draws = starve(|| Weighted::new(&numbers).build());
    let orders: [Arc<dyn Order>; 3] = [
        Arc::new(random.stream(Stream::Numpy).unwrap()),
        Arc::new(starve(|| Weighted::new(&numbers).replacement(false).build())),
        Arc::new(starve(|| Sorted::new(draws.clone(), SAMPLES, numbers.iter().copied()))),
    ];
    for order in orders {
        assert!(starve(|| order.try_epoch(1)).iter().eq(&order.epoch(1)));
    }
}

#[test]
fn in_planning_and_resuming() {
    let (order, sizes) = (Random::new(SAMPLES), [8, 9].map(Size::square));
    let lengths: Vec<_> = (0..SAMPLES).map(|index| 5 + index % 4).collect();
    let samplers: [&dyn Fn(Shard) -> Result<Batches, Error>; 4] = [
        &|shard| FixedSize::new(order.stream(Stream::Torch)?, 1).shard(shard).build(),
        &|shard| TokenBudget::new(order, &*lengths, 8).pool_size(SAMPLES).shard(shard).build(),
        &|shard| MultiScale::new(order, sizes, 1).shard(shard).build(),
        &|shard| MultiScale::new(order, sizes, 1).aspect_ratios(numbers()).shard(shard).build(),
    ];
    for build in samplers {
        let [before, after] = [2, 3].map(|ranks| build(Shard::new(0, ranks).unwrap()).unwrap());
        let mut epoch = before.try_epoch(0).unwrap();
        epoch.advance(50_000);
        let saved = epoch.checkpoint();
        assert!(starve(|| after.resume(&saved)).eq(after.resume(&saved).unwrap()));
    }
}

#[test]
fn in_replaying_paddleocr() {
    let sampler = MultiScaleSampler::new(DataSet::new(SAMPLES), [Size::square(32)]).first_bs(1);
    assert_eq!(starve(|| sampler.clone().replay(PythonRandom::seeded(0))).len(), SAMPLES);
}
