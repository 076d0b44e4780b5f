//! What every batch sampler promises, with every tail.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sampling::{
    Batch, Batches, Error, FixedSize, MultiScale, Order, Random, Sequential, Shard, Size, Tail,
};
use serde::Deserialize;

fn indices(batches: &Batches) -> Vec<Vec<usize>> {
    batches.epoch(0).map(|batch| batch.indices().to_vec()).collect()
}

fn shards(world_size: usize) -> impl Iterator<Item = Shard> {
    (0..world_size).map(move |rank| Shard::new(rank, world_size).unwrap())
}

/// `limit` is the most samples that a batch may hold.
fn check_epoch(order: Random, ranks: &[Batches], tail: Tail, limit: impl Fn(&Batch) -> usize) {
    let epochs: Vec<Vec<Batch>> = ranks.iter().map(|rank| rank.epoch(2).collect()).collect();
    let in_order: Vec<usize> = order.epoch(2).iter().collect();
    let mut seen = vec![0; order.len()];
    for (rank, epoch) in ranks.iter().zip(&epochs) {
        assert_eq!(rank.len(), epoch.len());
        assert!(epochs[0].len() - epoch.len() <= usize::from(tail == Tail::Uneven));
        for (step, batch) in epoch.iter().enumerate() {
            let count = batch.indices().len();
            assert!((1..=limit(batch)).contains(&count));
            assert!(count == limit(batch) || matches!(tail, Tail::Even | Tail::Uneven));
            assert!(batch.repeats() == 0 || rank.may_repeat());
            assert_eq!((batch.step(), batch.size()), (step, epochs[0][step].size()));
            assert_eq!(rank.epoch(2).nth(step).as_ref(), Some(batch));

            let at_positions: Vec<_> = batch.positions().iter().map(|&at| in_order[at]).collect();
            assert_eq!(batch.indices(), at_positions);
            for &index in &batch.indices()[..count - batch.repeats()] {
                seen[index] += 1;
            }
        }
    }
    assert!(seen.iter().all(|&times| times == 1 || (times == 0 && tail == Tail::Drop)));
}

fn tails() -> impl Strategy<Value = Tail> {
    prop::sample::select(vec![Tail::Even, Tail::Drop, Tail::Pad, Tail::Uneven])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixed_size_deals_each_sample_once(
        samples in 0..120_usize, batch_size in 1..9_usize, world_size in 1..7_usize, tail in tails()
    ) {
        let order = Random::new(samples).seed(5);
        let ranks: Vec<_> = shards(world_size)
            .map(|shard| FixedSize::new(order, batch_size).shard(shard).tail(tail).build().unwrap())
            .collect();
        check_epoch(order, &ranks, tail, |_| batch_size);

        let no_even_cut = samples % world_size != 0 && (samples < world_size || batch_size == 1);
        assert_eq!(ranks[0].may_repeat(), tail == Tail::Pad || (tail == Tail::Even && no_even_cut));
        if tail == Tail::Drop {
            assert_eq!(ranks[0].len(), samples / (batch_size * world_size));
        }
    }

    #[test]
    fn multi_scale_deals_each_sample_once(
        samples in 0..200_usize,
        sides in prop::collection::vec(2..9_usize, 1..5),
        batch_size in 1..6_usize,
        world_size in 1..7_usize,
        tail in tails(),
    ) {
        let order = Random::new(samples).seed(5);
        let sampler = MultiScale::new(order, sides.iter().copied().map(Size::square), batch_size)
            .constant_pixels(true)
            .tail(tail);
        let ranks: Vec<_> =
            shards(world_size).map(|shard| sampler.clone().shard(shard).build().unwrap()).collect();
        check_epoch(order, &ranks, tail, |batch| {
            (batch_size * sides[0].pow(2) / batch.size().unwrap().height.pow(2)).max(1)
        });
    }
}

#[test]
fn dropping_equals_pytorchs_distributed_sampler() {
    #[derive(Deserialize)]
    struct Fixture {
        cases: Vec<Case>,
    }
    #[derive(Deserialize)]
    struct Case {
        samples: usize,
        batch_size: usize,
        ranks: Vec<Vec<Vec<usize>>>,
    }
    let text = include_str!("../../../fixtures/sampling/distributed.json");
    for case in serde_json::from_str::<Fixture>(text).unwrap().cases {
        let sampler = FixedSize::new(Sequential::new(case.samples), case.batch_size);
        let ours: Vec<_> = shards(case.ranks.len())
            .map(|shard| indices(&sampler.clone().shard(shard).tail(Tail::Drop).build().unwrap()))
            .collect();
        assert_eq!(ours, case.ranks);
    }
}

#[test]
fn the_even_tail_shortens_the_step_before() {
    let ranks: Vec<_> = shards(3)
        .map(|shard| indices(&FixedSize::new(Sequential::new(7), 2).shard(shard).build().unwrap()))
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
fn a_trillion_samples_start_at_once() {
    let shard = Shard::new(3, 1024).unwrap();
    let batches = FixedSize::new(Random::new(10_usize.pow(12)), 256).shard(shard).build().unwrap();
    assert_eq!(batches.len(), 3_814_698);
    assert_eq!(batches.epoch(0).nth(3_814_697).unwrap().indices().len(), 68);
}

#[test]
fn bad_settings_are_named() {
    let order = Sequential::new(5);
    let sizes = [Size::square(64), Size { height: 4, width: 64 }];
    let errors: [Error; 9] = [
        FixedSize::new(order, 0).build().unwrap_err(),
        FixedSize::new(order, usize::MAX).build().unwrap_err(),
        FixedSize::new(order, 1).shard(Shard::new(0, 2).unwrap()).build().unwrap_err(),
        FixedSize::new(Sequential::new(usize::MAX), 2).build().unwrap_err(),
        MultiScale::new(order, [], 2).build().unwrap_err(),
        MultiScale::new(order, sizes, 2).multiple_of(Size::square(0)).build().unwrap_err(),
        MultiScale::new(order, sizes, 2).multiple_of(Size::square(8)).build().unwrap_err(),
        MultiScale::new(order, sizes, 1 << 23).constant_pixels(true).build().unwrap_err(),
        "48,320".parse::<Size>().unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
