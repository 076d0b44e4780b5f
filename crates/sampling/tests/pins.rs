//! A seed gives the same order in every release. The pins (stored outputs) in `fixtures/` check
//! that. They are frozen: if a test here fails, fix the code, not the pin.

mod support;

use std::fs;

use sampling::{
    Batches, Epoch, FixedSize, Generator, Mixture, MultiScale, Order, Random, Repeated, Shard,
    Size, Sorted, Subset, Tail, TokenBudget, Weighted,
};

use sampling::paddleocr::{DataSet, MultiScaleSampler};

use support::{lengths, skewed};

const PINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/sampling/pins");

fn pin(name: &str, lines: impl IntoIterator<Item = String>) {
    let text = Vec::from_iter(lines).join("\n");
    insta::with_settings!({
        snapshot_path => PINS,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}

#[test]
fn random_orders() {
    for len in [10, 65_535, 65_536, 1_281_167, 10_usize.pow(12)] {
        let starts = [(0, 0), (0, 1), (u64::MAX, 7)].map(|(seed, epoch)| {
            let start: Vec<_> = Random::new(len).seed(seed).epoch(epoch).iter().take(10).collect();
            format!("seed {seed}, epoch {epoch}: {start:?}")
        });
        pin(&format!("random_{len}"), starts);
    }
}

#[test]
fn weighted_draws() {
    for (name, replacement) in [("weighted", true), ("weighted_without_replacement", false)] {
        let draws = [(10, 0, 0), (10, 0, 1), (100_000, u64::MAX, 7)].map(|(len, seed, epoch)| {
            let draws = Weighted::new(skewed(len, 50.0)).replacement(replacement).seed(seed);
            let start: Vec<_> = draws.build().unwrap().epoch(epoch).iter().take(10).collect();
            format!("{len} weights, seed {seed}, epoch {epoch}: {start:?}")
        });
        pin(name, draws);
    }
}

fn steps(epoch: Epoch) -> impl Iterator<Item = String> {
    epoch.map(|batch| match batch.size() {
        Some(size) => format!("{size} {:?}", batch.indices()),
        None => format!("{:?}", batch.indices()),
    })
}

/// Pins an epoch on three ranks, its checkpoint after two steps, and the rest on two ranks.
fn pin_batches(name: &str, build: impl Fn(Shard) -> Batches) {
    let [before, after] = [3, 2].map(|world_size| build(Shard::new(1, world_size).unwrap()));
    let mut epoch = before.epoch(2);
    let whole = steps(epoch.clone());
    epoch.advance(2);
    pin_resumed(name, whole, &epoch, &after);
}

/// Resumes from the same checkpoint text that is pinned, so every later release must be able to
/// read it.
fn pin_resumed(name: &str, before: impl Iterator<Item = String>, epoch: &Epoch, after: &Batches) {
    let saved = serde_json::to_string(&epoch.checkpoint()).unwrap();
    let frozen = fs::read_to_string(format!("{PINS}/{name}.snap")).unwrap_or(saved.clone());
    let frozen = frozen.lines().find(|line| line.starts_with('{')).unwrap();
    let rest = after.resume(&serde_json::from_str(frozen).unwrap()).unwrap();
    pin(name, before.chain([saved]).chain(steps(rest)));
}

#[test]
fn a_leg_with_each_tail() {
    let sampler = FixedSize::new(Random::new(20).seed(u64::MAX), 3);
    let [first, others @ ..] = [Tail::Even, Tail::Drop, Tail::Pad, Tail::Uneven]
        .map(|tail| sampler.clone().tail(tail).build().unwrap());
    let mut epoch = first.epoch(7);
    epoch.advance(1);
    for batches in others {
        epoch = batches.resume(&epoch.checkpoint()).unwrap();
        epoch.advance(1);
    }
    pin_resumed("legs", std::iter::empty(), &epoch, &first);
}

#[test]
fn paddleocr_steps() {
    let places: Vec<_> = (0..61).collect();
    let data = DataSet::new(61).seed(1).ds_width(&skewed(61, 8.0), &places).unwrap();
    let scales = [32, 48].map(|height| Size { height, width: 320 });
    let sampler = MultiScaleSampler::new(data, scales).first_bs(4);
    pin_batches("paddleocr", |shard| {
        sampler.clone().shard(shard).build().unwrap().batches().clone()
    });
}

#[test]
fn fixed_size_steps() {
    let draws = Weighted::new(skewed(40, 9.0)).seed(1).build().unwrap();
    let subset = Subset::new(draws, (10..50).collect::<Vec<_>>()).unwrap();
    let sampler = FixedSize::new(Sorted::new(subset, 8, lengths(50, 9)).unwrap(), 4);
    pin_batches("fixed_size", |shard| sampler.clone().shard(shard).build().unwrap());
}

#[test]
fn mixture_steps() {
    let order = Mixture::new(&[20, 10, 100_000], &[0.5, 1.5, 0.0002]).unwrap().seed(1);
    let sampler = FixedSize::new(order, 4);
    pin_batches("mixture", |shard| sampler.clone().shard(shard).build().unwrap());
}

#[test]
fn token_steps() {
    let sampler = TokenBudget::new(Random::new(61).seed(1), lengths(61, 20), 40);
    pin_batches("constant_tokens", |shard| sampler.clone().shard(shard).build().unwrap());
    let fewest = sampler.fewest_steps(true);
    pin_batches("tokens", |shard| fewest.clone().shard(shard).build().unwrap());
}

#[test]
fn packed_and_repeated_steps() {
    let order = Random::new(61).seed(1);
    let packed = TokenBudget::new(order, lengths(61, 20), 40).packed(true);
    pin_batches("packed_tokens", |shard| packed.clone().shard(shard).build().unwrap());
    let copies = TokenBudget::new(Repeated::new(order, 3).unwrap(), lengths(61, 20), 40);
    pin_batches("repeated_tokens", |shard| copies.clone().shard(shard).build().unwrap());
}

/// Checkpoints of release 0.1.0 have no `fewest_steps` setting, because it always used the fewest.
#[test]
fn an_old_token_state_finishes_its_epoch_with_the_old_batches() {
    let sampler = TokenBudget::new(Random::new(61).seed(1), lengths(61, 20), 40);
    let frozen = fs::read_to_string(format!("{PINS}/tokens.snap")).unwrap();
    let mut lines = frozen.lines().skip_while(|line| !line.starts_with('{'));
    let state = serde_json::from_str(lines.next().unwrap()).unwrap();
    let batches = sampler.shard(Shard::new(1, 2).unwrap()).build().unwrap();
    let mut rest = batches.resume(&state).unwrap();
    assert!(steps(rest.clone()).eq(lines));
    rest.advance(1);
    assert!(batches.resume(&rest.checkpoint()).unwrap().eq(rest));
}

#[test]
fn multi_scale_steps() {
    let sizes = [2, 3, 4].map(|height| Size { height, width: 20 });
    let sampler = MultiScale::new(Random::new(61).seed(1), sizes, 4).constant_pixels(true);
    pin_batches("multi_scale", |shard| sampler.clone().shard(shard).build().unwrap());
    let sampler = sampler.aspect_ratios(skewed(61, 8.0));
    pin_batches("aspect_groups", |shard| sampler.clone().shard(shard).build().unwrap());
}

/// The default pool size only matters in long epochs, which the other pins do not have.
#[test]
fn default_pools() {
    let order = Random::new(70_000);
    let tokens = TokenBudget::new(order, lengths(70_000, 900), 1024).max_batch_size(8);
    let tokens = tokens.fewest_steps(true).build();
    let groups = MultiScale::new(order, [Size::square(9)], 8).aspect_ratios(skewed(70_000, 8.0));
    let starts = [tokens, groups.build()].map(|batches| steps(batches.unwrap().epoch(0)).take(3));
    pin("default_pools", starts.into_iter().flatten());
}

#[test]
fn sample_generators() {
    let draws = [(0, 0, 0), (1, 2, 3)].map(|(seed, epoch, position)| {
        let mut generator = Generator::for_sample(seed, epoch, position);
        format!("{} {}", generator.up_to(1000), generator.between(0.0, 1.0))
    });
    pin("sample_generator", draws);
}
