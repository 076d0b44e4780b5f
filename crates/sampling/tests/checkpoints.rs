//! What checkpoints cost, and which ones are refused.

mod support;

use sampling::{
    Batches, Checkpoint, FixedSize, MultiScale, Order, Random, Sequential, Shard, Size, Sorted,
    Stream, Subset, Tail, TokenBudget, Weighted,
};
use serde_json::json;

fn in_pairs(order: impl Order) -> Batches {
    FixedSize::new(order, 2).build().unwrap()
}

fn after_a_step(batches: &Batches) -> Checkpoint {
    let mut epoch = batches.epoch(4);
    epoch.advance(1);
    epoch.checkpoint()
}

#[test]
fn sixteen_changes_deep_in_a_trillion_samples_take_under_a_kilobyte() {
    let order = Random::new(10_usize.pow(12)).seed(u64::MAX);
    let (mut saved, mut used) = (in_pairs(order).epoch(1000).checkpoint(), 0);
    for world_size in 1000..1017 {
        let sampler = FixedSize::new(order, 1024).shard(Shard::new(0, world_size).unwrap());
        let mut epoch = sampler.tail(Tail::Uneven).build().unwrap().resume(&saved).unwrap();
        assert_eq!(epoch.nth(49_999).unwrap().positions()[0], used + 49_999 * 1024 * world_size);
        (saved, used) = (epoch.checkpoint(), used + 50_000 * 1024 * world_size);
    }
    assert!(serde_json::to_string(&saved).unwrap().len() < 1000);
}

#[test]
fn epochs_can_be_sent_to_other_threads() {
    let epoch = in_pairs(Sequential::new(5)).epoch(0);
    assert_eq!(std::thread::spawn(|| epoch.count()).join().unwrap(), 3);
}

#[test]
fn the_type_of_integer_keys_makes_no_difference() {
    let order = Sequential::new(3);
    let saved = after_a_step(&in_pairs(Sorted::new(order, 3, [5_u8, 9, 1]).unwrap()));
    let rest = in_pairs(Sorted::new(order, 3, [5_i64, 9, 1]).unwrap()).resume(&saved);
    assert_eq!(support::indices(rest.unwrap()), [[1]]);
}

#[test]
fn differences_are_named() {
    let order = Random::new(3);
    let weighted = |weights: [f64; 3]| in_pairs(Weighted::new(&weights).build().unwrap());
    let sorted = |keys: [u8; 3]| in_pairs(Sorted::new(order, 2, keys).unwrap());
    let subset = |indices: [usize; 3]| in_pairs(Subset::new(order, indices).unwrap());
    let tokens = |lengths: [usize; 3], budget| TokenBudget::new(order, lengths, budget).build();
    let scales = |side| MultiScale::new(order, [Size::square(side)], 2);
    let grouped = |ratio| scales(8).aspect_ratios([ratio; 3]).build().unwrap();
    let pairs = [
        [order, Random::new(4).seed(1)].map(in_pairs),
        [Stream::Pcg, Stream::Torch].map(|stream| in_pairs(order.stream(stream).unwrap())),
        [in_pairs(order), in_pairs(Sequential::new(3))],
        [[1.0, 2.0, 3.0], [2.0, 1.0, 3.0]].map(weighted),
        [[1, 2, 3], [1, 3, 2]].map(sorted),
        [[1, 2, 3], [1, 2, 4]].map(subset),
        [tokens([1, 2, 3], 8), tokens([3, 2, 1], 9)].map(Result::unwrap),
        [8, 9].map(|side| scales(side).build().unwrap()),
        [1.0, 2.0].map(grouped),
    ];
    let refusal = |[saving, resuming]: [Batches; 2]| {
        resuming.resume(&after_a_step(&saving)).unwrap_err().to_string()
    };
    insta::assert_snapshot!(pairs.map(refusal).join("\n"));
}

#[test]
fn other_refusals_give_their_cause() {
    let batches = in_pairs(Sequential::new(3));
    let edited = |field: &str, value| {
        let mut stored = json!(after_a_step(&batches));
        stored[field] = value;
        match serde_json::from_value(stored) {
            Ok(checkpoint) => batches.resume(&checkpoint).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        }
    };
    let on_two_ranks = FixedSize::new(Sequential::new(3), 2).shard(Shard::new(0, 2).unwrap());
    let messages = [
        edited("version", json!(2)),
        edited("epoch", json!(5)),
        edited("legs", json!([[0, 2, "even", 1]])),
        edited("settings", json!({})),
        batches.epoch(0).checkpoint_after(1).unwrap_err().to_string(),
        on_two_ranks.build().unwrap().resume(&after_a_step(&batches)).unwrap_err().to_string(),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}
