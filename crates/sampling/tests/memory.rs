//! Checks that running out of memory at any large allocation gives an error instead of an abort.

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
/// The smallest allocation that may be made to fail: one byte for each sample. Allocations that do
/// not grow with the number of samples are smaller.
const LARGE: usize = SAMPLES;

thread_local! {
    /// How many more large allocations succeed.
    static ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// An allocator that fails large allocations once the thread has used up its allowance.
struct FailingAllocator;

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

#[expect(unsafe_code, reason = "only an allocator can refuse memory")]
// SAFETY: every call is either forwarded to the system allocator, or fails by returning null.
unsafe impl GlobalAlloc for FailingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && ALLOWED.replace(ALLOWED.get().saturating_sub(1)) == 0 {
            return ptr::null_mut();
        }
        // SAFETY: the caller meets `GlobalAlloc::alloc`'s requirements, which are also `System`'s.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the memory was allocated by `System`, with this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Runs `job` with its first large allocation failing, then its second, and so on until it
/// succeeds.
fn fail_each_allocation<T>(job: impl Fn() -> Result<T, Error>) -> T {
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
fn orders_report_running_out_of_memory() {
    let (numbers, random) = (numbers(), Random::new(SAMPLES));
    let draws = fail_each_allocation(|| Weighted::new(&numbers).build());
    let orders: [Arc<dyn Order>; 3] = [
        Arc::new(random.stream(Stream::Numpy).unwrap()),
        Arc::new(fail_each_allocation(|| Weighted::new(&numbers).replacement(false).build())),
        Arc::new(fail_each_allocation(|| {
            Sorted::new(draws.clone(), SAMPLES, numbers.iter().copied())
        })),
    ];
    for order in orders {
        assert!(fail_each_allocation(|| order.try_epoch(1)).iter().eq(&order.epoch(1)));
    }
}

#[test]
fn planning_and_resuming_report_running_out_of_memory() {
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
        assert!(fail_each_allocation(|| after.resume(&saved)).eq(after.resume(&saved).unwrap()));
    }
}

#[test]
fn the_paddleocr_replay_reports_running_out_of_memory() {
    let sampler = MultiScaleSampler::new(DataSet::new(SAMPLES), [Size::square(32)]).first_bs(1);
    assert_eq!(
        fail_each_allocation(|| sampler.clone().replay(PythonRandom::seeded(0))).len(),
        SAMPLES
    );
}
