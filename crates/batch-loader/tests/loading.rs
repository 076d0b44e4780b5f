//! What the loader promises about order, bytes, memory and errors.

mod support;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use batch_loader::{Batch, Fit, Loader, Transform};
use ndarray::{Array3, Axis, Ix1, array};
use sampling::{Batches, FixedSize, Generator, MultiScale, Random, Sequential, Shard, Size, Tail};
use support::{Patterns, augmenting};

fn in_order(len: usize, batch_size: usize) -> Batches {
    FixedSize::new(Sequential::new(len), batch_size).build().unwrap()
}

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
fn reused_memory_shows_nothing_of_earlier_batches() {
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
fn a_bad_sample_fails_its_own_batch_in_its_turn() {
    let source = Patterns { damaged: Some(3), panicking: Some(4), ..Patterns::new(9) };
    let loader = Loader::new(source, in_order(9, 2), augmenting()).unwrap();
    let outcomes = loader.load(in_order(10, 2).epoch(0)).map(|batch| match batch {
        Ok(batch) => format!("{:?}", batch.indices()),
        Err(error) => error.to_string(),
    });
    insta::assert_snapshot!(outcomes.collect::<Vec<_>>().join("\n"), @"
    [0, 1]
    sample 3: cannot decode the image: it is not a JPEG, PNG, WebP, TIFF, BMP or GIF image
    a thread panicked while loading step 2
    [6, 7]
    sample 9: the data has only 9 samples
    ");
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

#[test]
fn an_absurd_size_is_an_error() {
    let loader =
        Loader::new(Patterns::new(4), in_order(4, 4), Transform::new(Size::square(1 << 24)));
    let error = loader.unwrap().epoch(0).next().unwrap().unwrap_err();
    assert_eq!(error.to_string(), "there is no memory for 4 images of size 16777216x16777216");
}
