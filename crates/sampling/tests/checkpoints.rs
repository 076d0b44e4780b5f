//! Tests of how large checkpoints are, and of which ones are rejected.

mod support;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sampling::{
    Batches, Checkpoint, Error, FixedSize, MultiScale, Order, Random, Sequential, Shard, Size,
    Sorted, Stream, Subset, Tail, TokenBudget, Weighted,
};
use serde_json::{Value, json};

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

/// Gives an edited checkpoint the checksum that the manual describes, and reads it.
fn with_valid_checksum(mut stored: Value) -> serde_json::Result<Checkpoint> {
    let tails = ["even", "drop", "pad", "uneven"];
    let tail = |name: &Value| tails.iter().position(|it| name == it).unwrap() as u64;
    let legs = stored["legs"].as_array().unwrap().iter().flat_map(|it| it.as_array().unwrap());
    let numbers = [&stored["epoch"]].into_iter().chain(legs);
    let settings = stored["settings"].as_object().unwrap().iter();
    let texts = settings.flat_map(|(name, value)| [name, value.as_str().unwrap()]);
    let words = numbers
        .map(|it| it.as_u64().unwrap_or_else(|| tail(it)))
        .chain(texts.flat_map(|it| it.bytes().chain([0]).map(u64::from)));
    let mix = |(word, place): (u64, u64)| {
        let word = word ^ place.wrapping_mul(0xd1b5_4a32_d192_ed03);
        let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ (word >> 31)
    };
    let sum = words.zip(1..).map(mix).fold(0, u64::wrapping_add);
    stored["checksum"] = json!(format!("#{sum:016x}"));
    serde_json::from_value(stored)
}

#[test]
fn too_many_legs_are_rejected_when_reading_and_when_resuming() {
    let batches = in_pairs(Random::new(10_000));
    let with_legs = |count, last: Value| {
        let mut stored = json!(after_a_step(&batches));
        stored["legs"] = [vec![json!([1, 3, "even", 1]); count - 1], vec![last]].concat().into();
        with_valid_checksum(stored)
    };
    let (same, other) = (json!([1, 2, "even", 1]), json!([1, 4, "even", 1]));
    let fullest = with_legs(Checkpoint::MAX_LEGS, same.clone()).unwrap();
    assert_eq!(batches.resume(&fullest).unwrap().checkpoint(), fullest);
    let refusal = batches.resume(&with_legs(Checkpoint::MAX_LEGS, other).unwrap()).unwrap_err();
    assert_eq!(refusal, Error::TooManyLegs);
    assert_eq!(with_legs(1001, same).unwrap_err().to_string(), refusal.to_string());
}

#[test]
fn saved_text_is_escaped_and_cut_short() {
    let batches = in_pairs(Sequential::new(3));
    let mut stored = json!(after_a_step(&batches));
    stored["settings"]["\u{1b}[2J"] = json!("\u{9b}".repeat(1000));
    let message = batches.resume(&with_valid_checksum(stored).unwrap()).unwrap_err().to_string();
    assert!(message.ends_with(&format!(r"\u{{1b}}[2J was {} and is unset", r"\u{9b}".repeat(48))));
}

fn any_legs() -> impl Strategy<Value = Value> {
    let number =
        || prop_oneof![12 => 1..6_u64, 1 => 0..200_u64, 1 => (0..64).prop_map(|it| u64::MAX >> it)];
    let tail = prop::sample::select(&["even", "drop", "pad", "uneven"][..]);
    prop::collection::vec((number(), number(), tail, number()), 0..4).prop_map(|it| json!(it))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_legs_fail_or_never_repeat_a_position(legs in any_legs(), len in 0..200_usize) {
        let scales = MultiScale::new(Random::new(len), [8, 9].map(Size::square), 3);
        for batches in [
            FixedSize::new(Random::new(len), 3).build(),
            TokenBudget::new(Random::new(len), support::lengths(len, 9), 12).build(),
            scales.clone().aspect_ratios(support::skewed(len, 9.0)).build(),
            scales.constant_pixels(true).build(),
        ] {
            let batches = batches.unwrap();
            let mut stored = json!(after_a_step(&batches));
            stored["legs"] = legs.clone();
            let rest = batches.resume(&with_valid_checksum(stored).unwrap()).into_iter().flatten();
            let mut positions: Vec<_> = rest.flat_map(|it| it.positions().to_vec()).collect();
            positions.sort_unstable();
            assert!(positions.is_sorted_by(|a, b| a < b && *b < len));
        }
    }
}
