//! Tests of `Mixture`, which draws from each part of a data set at its own rate.

mod support;

use std::collections::BTreeSet;

use sampling::{FixedSize, Mixture, Order, Random, Shard, TokenBudget};
use support::indices;

fn counts(order: &Mixture, epoch: u64) -> Vec<usize> {
    let mut counts = vec![0; order.data_len().unwrap()];
    order.epoch(epoch).iter().for_each(|index| counts[index] += 1);
    counts
}

#[test]
fn each_part_gives_its_share_as_evenly_as_can_be() {
    let sizes = [5, 0, 7, 10, 9, 70_000];
    let order = Mixture::new(&sizes, &[0.5, 3.0, 0.5, 2.3, 0.0, 1.25]).unwrap();
    for epoch in 0..3 {
        let mut counts = counts(&order, epoch).into_iter();
        // 2.5 and 3.5 are ties, which go to the even number.
        for (size, draws) in sizes.into_iter().zip([2, 0, 4, 23, 0, 87_500]) {
            let part: Vec<_> = counts.by_ref().take(size).collect();
            assert_eq!(part.iter().sum::<usize>(), draws);
            assert!(part.iter().all(|count| (draws / size..=draws.div_ceil(size)).contains(count)));
        }
    }
}

#[test]
fn every_sample_of_a_part_is_equally_likely() {
    let order = Mixture::new(&[10, 10], &[0.3, 0.3]).unwrap();
    let epochs: Vec<_> = (0..2000).map(|epoch| counts(&order, epoch)).collect();
    for sample in 0..20 {
        // Each sample is expected 600 times, with a standard deviation of 20.5.
        assert!((500..700).contains(&epochs.iter().map(|it| it[sample]).sum::<usize>()));
    }
    // The parts draw independently, so they make the same choice in 1 epoch out of 120.
    assert!(epochs.iter().filter(|counts| counts[..10] == counts[10..]).count() < 40);
}

#[test]
fn whole_parts_are_a_plain_shuffle() {
    let order = Mixture::new(&[30, 70], &[1.0, 1.0]).unwrap().seed(3);
    assert!(order.has_same_samples());
    assert!(order.epoch(2).iter().eq(&Random::new(100).seed(3).epoch(2)));
}

#[test]
fn a_trillion_samples_start_at_once() {
    let order = Mixture::new(&[10_usize.pow(12), 5], &[0.5, 1.0]).unwrap();
    assert_eq!(order.epoch(0).iter().take(1000).collect::<BTreeSet<_>>().len(), 1000);
}

#[test]
fn token_batches_check_lengths_only_in_parts_that_are_drawn() {
    let order = Mixture::new(&[2, 1, 2], &[1.0, 0.0, 0.5]).unwrap();
    assert!(order.samples().unwrap().iter().eq([0, 1, 3, 4]));
    assert!(TokenBudget::new(order, [1, 1, 99, 1, 1], 8).build().is_ok());
}

#[test]
fn a_checkpoint_resumes_on_other_ranks_but_not_with_other_ratios() {
    let batches = |ratio, shard| {
        let order = Mixture::new(&[40, 20], &[ratio, 1.0]).unwrap();
        FixedSize::new(order, 4).shard(shard).build().unwrap()
    };
    let mut epoch = batches(0.5, Shard::new(0, 2).unwrap()).epoch(1);
    epoch.advance(2);
    let rest = batches(0.5, Shard::default()).resume(&epoch.checkpoint()).unwrap();
    assert_eq!(indices(rest), indices(batches(0.5, Shard::default()).epoch(1))[4..]);
    let refusal = batches(0.6, Shard::default()).resume(&epoch.checkpoint()).unwrap_err();
    assert!(refusal.to_string().contains("sizes and ratios was"), "{refusal}");
}

#[test]
fn bad_settings_are_named() {
    let errors = [
        Mixture::new(&[1, 2], &[1.0]),
        Mixture::new(&[1, 2], &[1.0, -0.5]),
        Mixture::new(&[1], &[f64::NAN]),
        Mixture::new(&[1], &[1e30]),
    ];
    insta::assert_snapshot!(errors.map(|it| it.unwrap_err().to_string()).join("\n"));
}
