//! Shuffles are permutations, and look random. Seeds are fixed, so these tests never flake.

use std::collections::BTreeMap;

use sampling::{Generator, Order, Random};

fn shuffled(len: usize, seed: u64, epoch: u64) -> Vec<usize> {
    Random::new(len).seed(seed).epoch(epoch).iter().collect()
}

/// Pearson's statistic must lie within five standard deviations of its mean.
#[track_caller]
fn assert_uniform<K: Ord>(draws: impl Iterator<Item = K>, outcomes: usize) {
    let mut counts = BTreeMap::new();
    for draw in draws {
        *counts.entry(draw).or_insert(0.0) += 1.0;
    }
    assert_eq!(counts.len(), outcomes);
    let expected = counts.values().sum::<f64>() / outcomes as f64;
    let statistic: f64 = counts.values().map(|count| (count - expected).powi(2) / expected).sum();
    let freedom = outcomes as f64 - 1.0;
    assert!((statistic - freedom).abs() < 5.0 * (2.0 * freedom).sqrt(), "{statistic} of {freedom}");
}

#[test]
fn every_length_gives_a_permutation() {
    for len in [0, 1, 2, 255, 65_535, 65_536, 65_537, 131_071, 131_072, 300_007] {
        let mut indices = shuffled(len, 3, 1);
        let order = Random::new(len).seed(3).epoch(1);
        assert_eq!((order.get(len / 2), order.get(len)), (indices.get(len / 2).copied(), None));
        indices.sort_unstable();
        assert!(indices.into_iter().eq(0..len), "{len}");
    }
}

#[test]
fn the_longest_order_stays_in_range() {
    let order = Random::new(usize::MAX).epoch(0);
    assert!(order.iter().take(1000).any(|index| index > usize::MAX / 2));
}

#[test]
fn all_orders_of_four_are_equally_likely() {
    assert_uniform((0..12_000).map(|epoch| shuffled(4, 0, epoch)), 24);
}

#[test]
fn neighbours_and_successive_epochs_are_unrelated() {
    for len in [65_520, 65_536, 200_000] {
        let (first, second) = (shuffled(len, 0, 0), shuffled(len, 0, 1));
        let coarse = |(a, b): (&usize, &usize)| (a * 16 / len, b * 16 / len);
        let fine = |(a, b): (&usize, &usize)| (a % 16, b % 16);
        for other in [&first[1..], &first[512..], &second[..]] {
            assert_uniform(first.iter().zip(other).map(coarse), 256);
            assert_uniform(first.iter().zip(other).map(fine), 256);
        }
    }
}

#[test]
fn seed_and_epoch_are_mixed_not_added() {
    assert_ne!(shuffled(50, 1, 0), shuffled(50, 0, 1));
}

#[test]
fn samples_get_unrelated_generators() {
    let generators = || (0..20_000).map(|position| Generator::for_sample(0, 0, position));
    assert_uniform(generators().map(|mut generator| generator.up_to(9)), 10);
    assert_uniform(
        generators().map(|mut generator| generator.between(-5.0, 5.0).floor() as i8),
        10,
    );
}
