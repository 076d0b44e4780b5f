//! Several epochs in a row, and epochs that the sampler cannot plan.

mod support;

use batch_loader::{Batch, Epochs, Error, Export, Loader};
use batch_structure::Tree;
use sampling::{Batches, FixedSize, Indices, Order, Random, Sequential, Settings, Shard, Tail};
use support::{Patterns, augmenting, in_order};

fn loader(source: Patterns, sampler: Batches, prefetch: usize) -> Loader<Patterns> {
    Loader::builder(source, sampler, augmenting()).threads(2).prefetch(prefetch).build().unwrap()
}

fn trees(batches: impl Iterator<Item = Result<Batch<f32, Vec<i64>>, Error>>) -> Vec<Tree> {
    batches.map(|batch| batch.unwrap().into_tree()).collect()
}

#[test]
fn a_chain_of_epochs_resumes_at_any_batch() {
    // The largest prefetch spans more than two epochs.
    for prefetch in [1, 2, 7] {
        let sampler = FixedSize::new(Random::new(8), 3).build().unwrap();
        let loader = loader(Patterns::new(8), sampler, prefetch);
        let expected = trees((1..5).flat_map(|epoch| loader.epoch(epoch)));
        assert_eq!(expected.len(), 12);

        let mut batches = loader.epochs(1..5);
        for step in 0..=expected.len() {
            let checkpoint = batches.checkpoint();
            assert_eq!(checkpoint.epoch(), 1 + step as u64 / 3);
            let mut resumed = loader.epochs(1..5);
            resumed.resume(&checkpoint).unwrap();
            assert_eq!(resumed.checkpoint(), checkpoint);
            assert_eq!(trees(resumed), expected[step..]);
            assert_eq!(
                batches.next().map(|it| it.unwrap().into_tree()).as_ref(),
                expected.get(step)
            );
        }
    }
}

#[test]
fn a_chain_resumes_from_a_single_epoch_and_on_fewer_ranks() {
    let sampler = |rank, ranks| {
        FixedSize::new(Sequential::new(6), 2)
            .shard(Shard::new(rank, ranks).unwrap())
            .build()
            .unwrap()
    };
    let mut epoch = loader(Patterns::new(6), sampler(0, 2), 2).epoch(0);
    let alone = loader(Patterns::new(6), sampler(0, 1), 2);
    for expected in [&[4, 5, 0, 1, 2, 3, 4, 5][..], &[0, 1, 2, 3, 4, 5]] {
        epoch.next().unwrap().unwrap();
        let mut rest = alone.epochs(0..2);
        rest.resume(&epoch.checkpoint()).unwrap();
        let indices: Vec<_> = rest.flat_map(|it| it.unwrap().indices().to_vec()).collect();
        assert_eq!(indices, expected);
    }
}

#[test]
fn a_failed_batch_of_a_chain_comes_again_after_resuming() {
    let damaged = Patterns { damaged: Some(3), ..Patterns::new(4) };
    let mut batches = loader(damaged, in_order(4, 2), 2).epochs(0..2);
    let repaired = loader(Patterns::new(4), in_order(4, 2), 2);
    let steps_left = [true, false, true, false].map(|is_good| {
        assert_eq!(batches.next().unwrap().is_ok(), is_good);
        let mut rest = repaired.epochs(0..2);
        rest.resume(&batches.checkpoint()).unwrap();
        rest.count()
    });
    assert_eq!(steps_left, [3, 3, 1, 1]);
}

#[test]
fn any_kind_of_range_selects_the_epochs() {
    let single = loader(Patterns::new(2), in_order(2, 2), 2);
    let numbers = |batches: Epochs<_, _>| -> Vec<_> {
        batches.take(4).map(|batch| batch.unwrap().plan().epoch()).collect()
    };
    assert_eq!(numbers(single.epochs(1..=2)), [1, 2]);
    assert_eq!(numbers(single.epochs(..2)), [0, 1]);
    assert_eq!(numbers(single.epochs(5..)), [5, 6, 7, 8]);

    let empty = FixedSize::new(Sequential::new(2), 3).tail(Tail::Drop).build().unwrap();
    assert!(loader(Patterns::new(2), empty, 2).epochs(0..).next().is_none());
}

/// A sample order that yields four samples in sequence, but runs out of memory in epoch 1.
#[derive(Debug)]
struct FailsInEpochOne;

impl Order for FailsInEpochOne {
    fn len(&self) -> usize {
        4
    }

    fn settings(&self) -> Settings {
        Sequential::new(4).settings()
    }

    fn epoch(&self, epoch: u64) -> Indices {
        self.try_epoch(epoch).expect("the loader must call `try_epoch`")
    }

    fn try_epoch(&self, epoch: u64) -> Result<Indices, sampling::Error> {
        match epoch {
            1 => Err(sampling::Error::OutOfMemory { bytes: 1 << 40 }),
            _ => Sequential::new(4).try_epoch(epoch),
        }
    }
}

#[test]
fn an_epoch_that_cannot_be_planned_is_an_error_and_can_be_retried_from_its_checkpoint() {
    let failing = loader(Patterns::new(4), FixedSize::new(FailsInEpochOne, 2).build().unwrap(), 3);
    let start = loader(Patterns::new(4), in_order(4, 2), 3).epoch(1).checkpoint();

    let mut epoch = failing.epoch(1);
    assert!(epoch.next().unwrap().unwrap_err().is_out_of_memory());
    assert!(epoch.next().is_none());
    assert_eq!(epoch.checkpoint(), start);

    let mut chain = failing.epochs(0..3);
    let outcomes: Vec<_> = chain.by_ref().map(|batch| batch.is_ok()).collect();
    assert_eq!(outcomes, [true, true, false]);
    assert_eq!(chain.checkpoint(), start);
}

#[test]
fn an_export_keeps_the_epochs_before_one_that_cannot_be_planned() {
    let folder = tempfile::tempdir().unwrap();
    let export = Export::to(folder.path()).epochs(3);
    let failing = loader(Patterns::new(4), FixedSize::new(FailsInEpochOne, 2).build().unwrap(), 3);
    let mut written = 0;
    let error = export.run(&failing, |progress, _| written = progress.written).unwrap_err();
    assert!(error.is_out_of_memory());
    assert_eq!(written, 2);
}
