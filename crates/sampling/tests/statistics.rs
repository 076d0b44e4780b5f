//! Shuffles look random, and draws follow their weights. Seeds are fixed, so no test is flaky.

use std::collections::BTreeMap;

use sampling::{Generator, Order, Random, Weighted};

/// Lengths around the points where the shuffle changes: it switches to a Feistel network at 65,536,
/// and that network's grid changes shape at powers of two.
const LENGTHS: [usize; 11] =
    [4095, 4096, 4097, 65_535, 65_536, 65_537, 131_071, 131_072, 131_073, 262_145, 300_007];

fn shuffled(len: usize, seed: u64, epoch: u64) -> Vec<usize> {
    Random::new(len).seed(seed).epoch(epoch).iter().collect()
}

/// A chi-squared test: Pearson's statistic must lie within five standard deviations of its mean.
#[track_caller]
fn assert_follows<K: Ord>(
    draws: impl Iterator<Item = K>,
    outcomes: usize,
    chance: impl Fn(&K) -> f64,
) {
    let mut counts = BTreeMap::new();
    for draw in draws {
        *counts.entry(draw).or_insert(0.0) += 1.0;
    }
    assert_eq!(counts.len(), outcomes);
    let total: f64 = counts.values().sum();
    let term =
        |(draw, count): (_, &f64)| (count - total * chance(draw)).powi(2) / (total * chance(draw));
    let (statistic, freedom) = (counts.iter().map(term).sum::<f64>(), outcomes as f64 - 1.0);
    assert!((statistic - freedom).abs() < 5.0 * (2.0 * freedom).sqrt(), "{statistic} of {freedom}");
}

#[track_caller]
fn assert_uniform<K: Ord>(draws: impl Iterator<Item = K>, outcomes: usize) {
    assert_follows(draws, outcomes, |_| 1.0 / outcomes as f64);
}

/// Checks that the two indices of the pairs are independent, in both their high and their low bits.
#[track_caller]
fn assert_unrelated(len: usize, pairs: &[(usize, usize)]) {
    assert_uniform(pairs.iter().map(|(a, b)| (a * 16 / len, b * 16 / len)), 256);
    assert_uniform(pairs.iter().map(|(a, b)| (a % 16, b % 16)), 256);
    assert_uniform(pairs.iter().map(|(a, b)| (len + a - b) % len * 128 / len), 128);
}

#[test]
fn every_length_gives_a_permutation() {
    for len in (0..10).chain(LENGTHS) {
        let mut indices = shuffled(len, 3, 1);
        let order = Random::new(len).seed(3).epoch(1);
        assert_eq!((order.get(len / 2), order.get(len)), (indices.get(len / 2).copied(), None));
        indices.sort_unstable();
        assert!(indices.into_iter().eq(0..len), "{len}");
    }
}

#[test]
fn all_permutations_of_a_few_samples_are_equally_likely() {
    for (len, orders) in [(2, 2), (3, 6), (4, 24), (5, 120), (6, 720), (7, 5040)] {
        assert_uniform((0..30 * orders).map(|epoch| shuffled(len, 0, epoch)), orders as usize);
        assert_uniform((0..30 * orders).map(|seed| shuffled(len, seed, 0)), orders as usize);
    }
}

#[test]
fn any_position_holds_any_sample() {
    for len in LENGTHS.into_iter().chain([(1 << 32) - 1, 1 << 32, (1 << 32) + 1, 1 << 40]) {
        let epochs = (0..1000).map(|epoch| Random::new(len).epoch(epoch));
        let held = epochs.map(|order| [0, 1, len / 2, len - 1].map(|it| order.get(it).unwrap()));
        let held: Vec<_> = held.collect();
        for place in 0..4 {
            assert_uniform(held.iter().map(|indices| indices[place] * 32 / len), 32);
            assert_uniform(held.iter().map(|indices| indices[place] % 32), 32);
        }
    }
}

#[test]
fn neighbours_successive_epochs_and_seeds_are_unrelated() {
    for len in LENGTHS {
        let (first, next_epoch) = (shuffled(len, 0, 0), shuffled(len, 0, 1));
        let (next_seed, positions) = (shuffled(len, 1, 0), (0..len).collect::<Vec<_>>());
        // These distances are typical world sizes, and row lengths of the Feistel network's grid.
        let neighbours = [1, 2, 8, 512, 1024].map(|stride| &first[stride..]);
        for other in neighbours.into_iter().chain([&*next_epoch, &next_seed, &positions]) {
            assert_unrelated(len, &first.iter().copied().zip(other.to_vec()).collect::<Vec<_>>());
        }
        assert_ne!(next_seed, next_epoch, "seed and epoch are mixed, not added");
    }
}

/// With too few rounds, a Feistel network would map cells of one row or column to one row or
/// column.
#[test]
fn neighbours_share_their_high_or_low_bits_only_by_chance() {
    let len = 1 << 16;
    let epochs: Vec<_> = (0..40).map(|epoch| shuffled(len, 0, epoch)).collect();
    for stride in [1, 512] {
        let pairs = || epochs.iter().flat_map(|order| order.iter().zip(&order[stride..]));
        let chance = |cells| move |&bits: &usize| (cells - f64::from(bits == 0)) / 65_535.0;
        assert_follows(pairs().map(|(a, b)| (a ^ b) % 512), 512, chance(128.0));
        assert_follows(pairs().map(|(a, b)| (a ^ b) / 512), 128, chance(512.0));
    }
}

#[test]
fn the_longest_order_stays_in_range() {
    let order = Random::new(usize::MAX).epoch(0);
    assert_uniform(order.iter().take(3000).map(|index| index >> 59), 32);
}

#[test]
fn draws_follow_their_weights_and_not_each_other() {
    let weights: Vec<_> = (0..200).map(|index| f64::from(index % 50).powi(2)).collect();
    let total: f64 = weights.iter().sum();
    for scale in [1.0, 1e-300, 1e304] {
        let scaled: Vec<_> = weights.iter().map(|weight| weight * scale).collect();
        let order = Weighted::new(scaled).num_samples(2_000_000).build().unwrap();
        assert_follows(order.epoch(0).iter(), 196, |&index| weights[index] / total);
    }

    let order = Weighted::new(vec![1.0; 4096]).num_samples(100_000).build().unwrap();
    let (first, second) = (order.epoch(0), order.epoch(1));
    assert_unrelated(4096, &first.iter().zip(first.iter().skip(1)).collect::<Vec<_>>());
    assert_unrelated(4096, &first.iter().zip(&second).collect::<Vec<_>>());
}

#[test]
fn draws_without_replacement_follow_the_weights_that_are_left() {
    let weights = [4.0, 0.0, 1.0, 2.0, 0.5, 2.5];
    let order = Weighted::new(&weights).num_samples(3).replacement(false).build().unwrap();
    let chance = |drawn: &Vec<usize>| {
        let draw = |(chance, left), &index| (chance * weights[index] / left, left - weights[index]);
        drawn.iter().fold((1.0, 10.0), draw).0
    };
    assert_follows((0..60_000).map(|epoch| order.epoch(epoch).iter().collect()), 5 * 4 * 3, chance);
}

#[test]
fn balanced_classes_are_equally_likely() {
    let labels: Vec<_> = (1..2000_u32).map(u32::ilog2).collect();
    let order = Weighted::balanced(&labels).num_samples(50_000).seed(1).build().unwrap();
    assert_uniform(order.epoch(0).iter().map(|index| labels[index]), 11);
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
