//! Compares three epochs of our orders and batches with those of NumPy, Python, PyTorch, ModelScope
//! and PaddleOCR, which are stored in `fixtures/sampling`.

mod support;

use std::sync::Arc;

use sampling::paddleocr::{DataSet, MultiScaleSampler, PythonRandom};
use sampling::{FixedSize, Order, Random, Sequential, Size, Sorted, Stream, Tail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use support::{indices, shards};

fn cases<Case: DeserializeOwned>(name: &str) -> impl Iterator<Item = (usize, Case)> {
    #[derive(Deserialize)]
    struct Fixture<Case> {
        cases: Vec<Case>,
    }
    let file = format!("{}/../../fixtures/sampling/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let Fixture { cases } = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert!(!cases.is_empty());
    cases.into_iter().enumerate()
}

fn three_epochs<T>(epoch: impl FnMut(u64) -> T) -> Vec<T> {
    (0..3).map(epoch).collect()
}

fn order(samples: usize, seed: Option<u64>, stream: Stream) -> Arc<dyn Order> {
    match seed {
        Some(seed) => Arc::new(Random::new(samples).seed(seed).stream(stream).unwrap()),
        None => Arc::new(Sequential::new(samples)),
    }
}

#[test]
fn streams() {
    #[derive(Deserialize)]
    struct Case {
        stream: Stream,
        samples: usize,
        seed: u64,
        stride: usize,
        epochs: Vec<Vec<usize>>,
    }
    for (number, case) in cases::<Case>("streams") {
        let order = order(case.samples, Some(case.seed), case.stream);
        let kept = |epoch| order.epoch(epoch).iter().step_by(case.stride).collect::<Vec<_>>();
        assert_eq!(three_epochs(kept), case.epochs, "case {number}");
    }
}

#[test]
fn pytorchs_distributed_sampler() {
    #[derive(Deserialize)]
    struct Case {
        samples: usize,
        batch_size: usize,
        seed: Option<u64>,
        ranks: Vec<Vec<Vec<Vec<usize>>>>,
    }
    for (number, case) in cases::<Case>("distributed") {
        let sampler =
            FixedSize::new(order(case.samples, case.seed, Stream::Torch), case.batch_size);
        for (shard, expected) in shards(case.ranks.len()).zip(case.ranks) {
            let batches = sampler.clone().shard(shard).tail(Tail::Drop).build().unwrap();
            assert_eq!(three_epochs(|it| indices(batches.epoch(it))), expected, "case {number}");
        }
    }
}

#[test]
fn modelscope() {
    #[derive(Deserialize)]
    struct Case {
        lengths: Vec<usize>,
        shuffle: bool,
        pool_size: Option<usize>,
        epochs: Vec<Vec<usize>>,
    }
    for (number, case) in cases::<Case>("modelscope") {
        let mut order = order(case.lengths.len(), case.shuffle.then_some(0), Stream::Numpy);
        if let Some(pool_size) = case.pool_size {
            order = Arc::new(Sorted::new(order, pool_size, case.lengths).unwrap());
        }
        let found = three_epochs(|epoch| order.epoch(epoch).iter().collect::<Vec<_>>());
        assert_eq!(found, case.epochs, "case {number}");
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Scale {
    Pair(usize, usize),
    Square(usize),
}

impl From<Scale> for Size {
    fn from(scale: Scale) -> Self {
        match scale {
            Scale::Pair(width, height) => Self { height, width },
            Scale::Square(side) => Self::square(side),
        }
    }
}

/// A float that is stored as a string, because JSON parsing may get its last bit wrong.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Exact(f64);

impl TryFrom<String> for Exact {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

#[test]
fn paddleocr() {
    type Batch = (usize, usize, Vec<usize>, Option<Exact>);
    #[derive(Deserialize)]
    struct Case {
        samples: usize,
        seed: Option<u64>,
        global_seed: u64,
        scales: Vec<Scale>,
        first_bs: Option<usize>,
        fix_bs: Option<bool>,
        divided_factor: Option<Scale>,
        is_training: Option<bool>,
        max_w: Option<f64>,
        wh_ratio: Option<Vec<Exact>>,
        wh_ratio_sort: Option<Vec<usize>>,
        ranks: Vec<Vec<Vec<Batch>>>,
    }
    for (number, case) in cases::<Case>("paddleocr") {
        let mut data = DataSet::new(case.samples).seed(case.seed);
        if let Some((ratios, places)) = case.wh_ratio.zip(case.wh_ratio_sort) {
            let ratios: Vec<_> = ratios.iter().map(|ratio| ratio.0).collect();
            data = data.ds_width(&ratios, &places).unwrap();
        }
        let mut it = MultiScaleSampler::new(data, case.scales.into_iter().map(Size::from));
        it = case.first_bs.into_iter().fold(it, MultiScaleSampler::first_bs);
        it = case.fix_bs.into_iter().fold(it, MultiScaleSampler::fix_bs);
        it = case
            .divided_factor
            .into_iter()
            .map(Size::from)
            .fold(it, MultiScaleSampler::divided_factor);
        it = case.is_training.into_iter().fold(it, MultiScaleSampler::is_training);
        it = case.max_w.into_iter().fold(it, MultiScaleSampler::max_w);

        for (shard, expected) in shards(case.ranks.len()).zip(case.ranks) {
            let global = PythonRandom::seeded(case.global_seed.into());
            let replay = it.clone().shard(shard).replay(global).unwrap();
            let found: Vec<Vec<Batch>> = three_epochs(|epoch| {
                let pass = replay.pass(&[0, 1, 2][..=epoch as usize]);
                pass.map(|it| (it.size.width, it.size.height, it.indices, it.ratio.map(Exact)))
                    .collect()
            });
            assert_eq!(found, expected, "case {number}, {shard:?}");
        }
    }
}
