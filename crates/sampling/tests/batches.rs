//! Behaviour that is specific to each batch sampler. `properties/` tests what they all guarantee.

mod support;

use std::collections::HashSet;
use std::sync::Arc;

use sampling::{
    Batch, Batches, Error, FixedSize, MultiScale, Order, Oversize, Random, Sequential, Shard, Size,
    Subset, Tail, TokenBudget, Weighted,
};

use support::{indices, lengths, shards, skewed};

/// The fraction of an epoch's batch `area` that is padding. `own` gives the area of one sample.
fn padding(batches: &Batches, own: impl Fn(usize) -> f64, area: impl Fn(&Batch) -> f64) -> f64 {
    let filled: f64 = indices(batches.epoch(0)).into_iter().flatten().map(own).sum();
    1.0 - filled / batches.epoch(0).map(|it| area(&it) * it.indices().len() as f64).sum::<f64>()
}

/// How many batches of the first epoch also occur in the second.
fn recurring(batches: &Batches) -> usize {
    let sorted = |mut batch: Vec<usize>| {
        batch.sort_unstable();
        batch
    };
    let [first, second] =
        [0, 1].map(|it| indices(batches.epoch(it)).into_iter().map(sorted).collect::<HashSet<_>>());
    first.intersection(&second).count()
}

#[test]
fn the_even_tail_shortens_the_step_before() {
    let ranks: Vec<_> = shards(3)
        .map(|shard| FixedSize::new(Sequential::new(7), 2).shard(shard).build().unwrap())
        .map(|batches| indices(batches.epoch(0)))
        .collect();
    assert_eq!(ranks, [[vec![0, 3], vec![4]], [vec![1], vec![5]], [vec![2], vec![6]]]);
}

#[test]
fn sizes_are_rounded_down_but_the_pixel_budget_is_not() {
    let sizes = [Size { height: 39, width: 100 }, Size { height: 16, width: 50 }];
    let sampler = MultiScale::new(Sequential::new(61), sizes, 10).constant_pixels(true);
    let batches = sampler.multiple_of(Size { height: 8, width: 16 }).build().unwrap();
    let steps: Vec<_> = batches
        .epoch(0)
        .map(|it| format!("{} of {}", it.indices().len(), it.size().unwrap()))
        .collect();
    assert_eq!(steps, ["12 of 32x96", "49 of 16x48"]);
}

#[test]
fn sizes_come_in_a_new_order_every_epoch() {
    let batches =
        MultiScale::new(Random::new(601), [1, 2, 3].map(Size::square), 10).build().unwrap();
    let sides = |epoch| batches.epoch(epoch).map(|it| it.size().unwrap().width).collect::<Vec<_>>();
    assert_ne!(sides(0), sides(1));
    for side in [2, 3] {
        assert_eq!(sides(0).into_iter().filter(|&it| it == side).count(), 20);
    }
    assert_eq!(batches.epoch(1).last().unwrap().indices().len(), 1);
}

#[test]
fn token_batches_pad_little_and_change_every_epoch() {
    let lengths = lengths(50_000, 400);
    let batches = TokenBudget::new(Random::new(50_000), &*lengths, 4096).build().unwrap();
    let longest = |it: &Batch| it.indices().iter().map(|&at| lengths[at]).max().unwrap() as f64;
    assert!(padding(&batches, |index| lengths[index] as f64, longest) < 0.03);
    assert!(!batches.epoch(0).take(20).map(|batch| longest(&batch)).is_sorted());
    assert_eq!(recurring(&batches), 0);

    let all_different: Vec<_> = (1000..1500).collect();
    let batches = TokenBudget::new(Random::new(500), all_different, 30_000).build().unwrap();
    assert_eq!(recurring(&batches), 0);
}

#[test]
fn token_tails_cut_the_last_batches_or_repeat_the_first() {
    let ranks = |tail| {
        let sampler = TokenBudget::new(Sequential::new(11), [2; 11], 6).tail(tail);
        let rank = |shard| indices(sampler.clone().shard(shard).build().unwrap().epoch(0));
        shards(3).map(|shard| rank(shard).pop().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(ranks(Tail::Even), [vec![7], vec![8], vec![9, 10]]);
    assert_eq!(ranks(Tail::Pad), [vec![9, 10], vec![0, 1, 2], vec![3, 4, 5]]);
}

#[test]
fn oversize_samples_count_only_if_the_order_has_them() {
    let lengths = [3, 99, 0, 7, 99];
    let sampler = TokenBudget::new(Sequential::new(5), lengths, 7).pad_to_multiple(2);
    let skipping = sampler.clone().oversize(Oversize::Skip).build().unwrap();
    assert_eq!(skipping.skipped(), [1, 3, 4]);
    assert_eq!(indices(skipping.epoch(0)), [[2], [0]]);
    let alone = sampler.oversize(Oversize::Alone).build().unwrap();
    assert_eq!(indices(alone.epoch(0)), [[2], [0], [3], [1], [4]]);

    let subset = Subset::new(Random::new(2), [3, 0]).unwrap();
    let draws = Weighted::new(&[1.0, 0.0, 2.0, 1.0, 0.0]).build().unwrap();
    assert!(TokenBudget::new(subset, lengths, 7).build().is_ok());
    assert!(TokenBudget::new(draws, lengths, 7).build().is_ok());
}

#[test]
fn aspect_groups_pad_little_and_change_every_epoch() {
    let ratios = skewed(1024, 30.0);
    let sampler = MultiScale::new(Random::new(1024), [Size { height: 32, width: 2000 }], 16);
    let batches = sampler.aspect_ratios(&*ratios).build().unwrap();
    let width = |batch: &Batch| batch.size().unwrap().width as f64;
    assert!(padding(&batches, |index| 32.0 * ratios[index], width) < 0.1);
    assert_eq!(recurring(&batches), 0);
}

#[test]
fn sizes_and_dropping_do_not_depend_on_the_aspect_ratio() {
    let ratios: Vec<_> = (1..=50).map(f64::from).collect();
    let sampler = MultiScale::new(Random::new(50), [8, 16].map(Size::square), 10);
    let sampler = sampler.aspect_ratios(ratios).tail(Tail::Drop);
    let batches = sampler.constant_pixels(true).build().unwrap();
    // Of 50 samples, 40 are 8 high, 8 are 16 high, and 2 are dropped.
    let mut times = [[0; 2]; 50];
    for batch in (0..1000).flat_map(|epoch| batches.epoch(epoch)) {
        batch.indices().iter().for_each(|&it| times[it][batch.size().unwrap().height / 16] += 1);
    }
    assert!(times.iter().all(|[low, high]| (935..985).contains(&(low + high))), "{times:?}");
    assert!(times.iter().flatten().all(|&at_one_size| at_one_size > 30), "{times:?}");
}

#[test]
fn a_trillion_samples_start_at_once() {
    let shard = Shard::new(3, 1024).unwrap();
    let batches = FixedSize::new(Random::new(10_usize.pow(12)), 256).shard(shard).build().unwrap();
    assert_eq!(batches.epoch(0).len(), 3_814_698);
    assert_eq!(batches.epoch(0).nth(3_814_697).unwrap().indices().len(), 68);
}

#[test]
fn bad_settings_are_named() {
    let order = Sequential::new(5);
    let sizes = [Size::square(64), Size { height: 4, width: 64 }];
    let tokens = |max_tokens| TokenBudget::new(order, [1, 2, 5, 3, 1], max_tokens);
    let errors: [Error; 17] = [
        FixedSize::new(order, 0).build().unwrap_err(),
        FixedSize::new(order, usize::MAX).build().unwrap_err(),
        FixedSize::new(order, 1).shard(Shard::new(0, 2).unwrap()).build().unwrap_err(),
        FixedSize::new(Sequential::new(usize::MAX), 2).build().unwrap_err(),
        MultiScale::new(order, [], 2).build().unwrap_err(),
        MultiScale::new(order, sizes, 2).multiple_of(Size::square(0)).build().unwrap_err(),
        MultiScale::new(order, sizes, 2).multiple_of(Size::square(8)).build().unwrap_err(),
        MultiScale::new(order, sizes, 1 << 23).constant_pixels(true).build().unwrap_err(),
        MultiScale::new(order, sizes, 2).aspect_ratios([1.0]).build().unwrap_err(),
        MultiScale::new(order, sizes, 2).aspect_ratios([0.0; 5]).build().unwrap_err(),
        TokenBudget::new(order, [1; 4], 8).build().unwrap_err(),
        tokens(0).build().unwrap_err(),
        tokens(7).pad_to_multiple(4).build().unwrap_err(),
        tokens(8).max_batch_size(0).build().unwrap_err(),
        tokens(8).pool_size(0).build().unwrap_err(),
        tokens(8).shard(Shard::new(0, 6).unwrap()).build().unwrap_err(),
        "48,320".parse::<Size>().unwrap_err().into(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}

#[test]
fn every_epoch_has_the_same_number_of_token_batches_with_few_extra() {
    // Weighted draws need more extra batches, since their samples differ between epochs, and copies
    // of a sample must go into different batches.
    let weights = skewed(5000, 20.0);
    let orders: [(Arc<dyn Order>, _); 2] = [
        (Arc::new(Random::new(5000)), 1.03),
        (Arc::new(Weighted::new(weights).num_samples(30_000).build().unwrap()), 1.15),
    ];
    for (order, most_cost) in orders {
        for (max_tokens, pool_size) in [(100, 64), (300, 2500), (4000, 2500), (9000, 700)] {
            let sampler = TokenBudget::new(order.clone(), lengths(5000, 90), max_tokens);
            let [constant, fewest] = [false, true].map(|fewest| {
                let batches = sampler.clone().pool_size(pool_size).fewest_steps(fewest);
                let batches = batches.build().unwrap();
                (0..20).map(|epoch| batches.epoch(epoch).len()).collect::<Vec<_>>()
            });
            assert_eq!(constant, [constant[0]; 20]);
            // Epoch 0 may by chance need one batch more than most, which matters with so few
            // batches.
            let cost = (20 * (constant[0] - 1)) as f64 / fewest.iter().sum::<usize>() as f64;
            assert!(cost < most_cost, "{cost} at {max_tokens} tokens");
        }
    }
}
