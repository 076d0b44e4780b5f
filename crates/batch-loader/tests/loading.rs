//! The loader's guarantees about order, reproducibility, threads and memory.

mod support;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use batch_loader::{Batch, Epoch, Fit, Loader, Transform};
use image_dataset::ImageDataset;
use ndarray::{Array3, Axis, Ix1, array};
use sampling::{FixedSize, Generator, MultiScale, Random, Sequential, Shard, Size, Tail};
use support::{PHOTO_BYTES, Patterns, augmenting, in_order, photos};

#[test]
fn bytes_depend_on_neither_threads_nor_prefetch_nor_ranks() {
    let epoch = |threads, prefetch, batch_size, world_size| {
        let mut images = BTreeMap::<usize, Array3<f32>>::new();
        for rank in 0..world_size {
            let sampler = FixedSize::new(Random::new(50), batch_size)
                .shard(Shard::new(rank, world_size).unwrap());
            let batches = sampler.build().unwrap();
            let loader = Loader::builder(Patterns::new(50), batches.clone(), augmenting());
            let loader = loader.seed(9).threads(threads).prefetch(prefetch).build().unwrap();
            assert_eq!(loader.epoch(3).len(), batches.epoch(3).len());
            for (batch, plan) in loader.epoch(3).map(Result::unwrap).zip(batches.epoch(3)) {
                assert_eq!(batch.plan(), &plan);
                for (row, (&index, &position)) in
                    plan.indices().iter().zip(plan.positions()).enumerate()
                {
                    let image = batch.images().index_axis(Axis(0), row).to_owned();
                    let generator = Generator::for_sample(9, 3, position);
                    assert_eq!(
                        image,
                        augmenting().apply_with(Patterns::picture(index), generator).unwrap()
                    );
                    assert_eq!(batch.labels()[row], index as i64);
                    assert!(images.insert(index, image).is_none());
                }
            }
        }
        images
    };
    let expected = epoch(1, 1, 8, 1);
    assert_eq!(expected.len(), 50);
    assert_eq!(epoch(2, 3, 8, 1), expected);
    assert_eq!(epoch(7, 20, 3, 4), expected);
}

#[test]
fn reused_buffers_leak_no_pixels_from_earlier_batches() {
    let sizes = [Size { height: 6, width: 30 }, Size { height: 9, width: 20 }];
    let batches = MultiScale::new(Random::new(90), sizes, 4).build().unwrap();
    let loader =
        Loader::new(Patterns::new(90), batches, Transform::default().fit(Fit::PadWidth)).unwrap();

    let held: Vec<_> = loader.epoch(0).map(Result::unwrap).collect();
    for (batch, held) in loader.epoch(0).zip(&held) {
        let mut batch = batch.unwrap();
        assert_eq!(batch.images(), held.images());
        assert_eq!(batch.images().dim().2, batch.plan().size().unwrap().height);
        batch.images_mut().fill(f32::NAN);
    }
}

#[test]
fn only_a_bounded_number_of_batches_is_made_ahead() {
    let source = Arc::new(Patterns::new(1000));
    let loader = Loader::builder(Arc::clone(&source), in_order(1000, 10), augmenting()).prefetch(3);
    let mut epoch = loader.build().unwrap().epoch(0);
    for taken in 1..5 {
        epoch.next().unwrap().unwrap();
        assert_eq!(source.fetched.load(Ordering::Relaxed), 10 * (taken + 3));
    }
}

#[test]
fn prefetching_deepens_only_once_the_loop_has_had_to_wait() {
    let source = Arc::new(Patterns::new(100));
    let gate = Arc::new(Mutex::new(()));
    let own_gate = Arc::clone(&gate);
    let transform = augmenting().edit(move |_, _| drop(own_gate.lock()));
    let loader = Loader::builder(Arc::clone(&source), in_order(100, 10), transform);
    let loader = loader.threads(2).build().unwrap();
    let fetched = || source.fetched.load(Ordering::Relaxed);

    let mut epoch = loader.epoch(0);
    for taken in 1..4 {
        epoch.next().unwrap().unwrap();
        assert_eq!(fetched(), 10 * (taken + 1));
        epoch.wait(Duration::from_secs(30));
    }

    // Blocking the workers makes the loop wait, after which two batches are made ahead.
    let closed = gate.lock().unwrap();
    epoch.next().unwrap().unwrap();
    assert!(!epoch.poll().unwrap());
    drop(closed);
    epoch.next().unwrap().unwrap();
    assert_eq!(fetched(), 10 * (5 + 2));
}

#[test]
fn files_give_the_same_batches_on_any_threads_with_any_cache_and_after_resuming_anywhere() {
    let folder = photos(14);
    let loader = |threads, cache| {
        let data = ImageDataset::open(folder.path()).unwrap();
        let batches = FixedSize::new(Random::new(14), 3).build().unwrap();
        Loader::builder(data, batches, augmenting()).threads(threads).cache(cache).build().unwrap()
    };
    let trees = |epoch: Epoch<ImageDataset, f32>| -> Vec<_> {
        epoch.map(|batch| batch.unwrap().into_tree()).collect()
    };
    let expected = trees(loader(1, 0).epoch(1));
    assert_eq!(expected.len(), 5);

    for threads in [1, 2, 7] {
        // These caches hold none of the images, some of them, and all of them.
        for cache in [0, 20_000, 1 << 20] {
            let warm = loader(threads, cache);
            assert_ne!(trees(warm.epoch(0)), expected);
            let mut epoch = warm.epoch(1);
            for step in 0..=expected.len() {
                let saved = serde_json::to_string(&epoch.checkpoint()).unwrap();
                let rest = loader(threads, cache).resume(&serde_json::from_str(&saved).unwrap());
                assert_eq!(trees(rest.unwrap()), expected[step..]);
                assert_eq!(
                    epoch.next().map(|it| it.unwrap().into_tree()).as_ref(),
                    expected.get(step)
                );
            }
        }
    }
}

#[test]
fn the_cache_holds_what_fits_and_keeps_it() {
    for (cache, expected) in [(0, 0), (3 * PHOTO_BYTES, 2), (1 << 20, 6)] {
        let folder = photos(6);
        let data = ImageDataset::open(folder.path()).unwrap();
        let loader = Loader::builder(data, in_order(6, 1), augmenting()).threads(1).cache(cache);
        let loader = loader.build().unwrap();
        assert!(loader.epoch(0).all(|batch| batch.is_ok()));
        drop(folder);
        let kept: Vec<_> = loader.epoch(1).flatten().map(|it| it.indices()[0]).collect();
        assert_eq!(kept, (0..expected).collect::<Vec<_>>());
    }
}

#[test]
fn a_slow_sample_does_not_block_later_batches() {
    // The first sample blocks until the other thread has reached the last sample of the third
    // batch.
    let (made, barrier) = (AtomicUsize::new(0), Barrier::new(2));
    let transform = augmenting().edit(move |_, _| {
        if [0, 11].contains(&made.fetch_add(1, Ordering::Relaxed)) {
            barrier.wait();
        }
    });
    let loader = Loader::builder(Patterns::new(12), in_order(12, 4), transform);
    let mut epoch = loader.threads(2).prefetch(3).build().unwrap().epoch(0);
    epoch.poll().unwrap();
    epoch.wait(Duration::from_secs(30));
    assert!(epoch.poll().unwrap());
}

#[test]
fn dropping_an_epoch_ends_its_threads() {
    let source = Arc::new(Patterns::new(1000));
    let loader = Loader::new(Arc::clone(&source), in_order(1000, 10), augmenting()).unwrap();
    loader.epoch(0).next().unwrap().unwrap();
    drop(loader);
    let started = Instant::now();
    while Arc::strong_count(&source) > 1 {
        assert!(started.elapsed() < Duration::from_secs(30), "a thread still holds the source");
        thread::yield_now();
    }
}

#[test]
fn a_tree_has_the_fields_that_the_settings_call_for() {
    let last_batch = |tail, transform| -> Batch<f32, Vec<i64>> {
        let batches = FixedSize::new(Sequential::new(5), 3).tail(tail).build().unwrap();
        Loader::new(Patterns::new(5), batches, transform).unwrap().epoch(0).last().unwrap().unwrap()
    };
    let paths = |batch: Batch<_, _>| batch.into_tree().flatten().unwrap().1.paths();
    let plain = Transform::new(Size { height: 10, width: 14 });
    assert_eq!(paths(last_batch(Tail::Even, plain.clone())), ["image", "label", "index"]);
    assert_eq!(
        paths(last_batch(Tail::Even, augmenting())),
        ["image", "label", "index", "box", "flipped"]
    );

    let padded = last_batch(Tail::Pad, plain.fit(Fit::PadWidth));
    let tree = padded.to_tree();
    assert_eq!(tree.array::<i64, Ix1>("index").unwrap(), array![3, 4, 0]);
    assert_eq!(tree.array::<i64, Ix1>("valid_width").unwrap(), array![14, 14, 8]);
    assert_eq!(tree.array::<bool, Ix1>("repeated").unwrap(), array![false, false, true]);
}

#[test]
fn bad_settings_fail_when_the_loader_is_built() {
    let builder = |batches, transform| Loader::builder(Patterns::new(4), batches, transform);
    let multi_scale =
        MultiScale::new(Sequential::new(4), [8, 32].map(Size::square), 2).build().unwrap();
    let errors = [
        builder(in_order(4, 2), Transform::default()).build(),
        builder(multi_scale, Transform::default().fit(Fit::center_crop(16))).build(),
        builder(in_order(5, 2), augmenting()).build(),
        builder(in_order(4, 2), augmenting()).threads(0).build(),
        builder(in_order(4, 2), augmenting()).prefetch(5000).build(),
        builder(in_order(4, 2), augmenting().flip(f64::NAN)).build(),
    ];
    insta::assert_snapshot!(errors.map(|result| result.unwrap_err().to_string()).join("\n"));
}
