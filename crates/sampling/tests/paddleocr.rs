//! Tests of our corrected version of PaddleOCR's sampler. `originals.rs` tests the exact replay.

mod support;

use sampling::paddleocr::{Batch, DataSet, MultiScaleSampler};
use sampling::{Error, Shard, Size};

use support::{shards, skewed};

fn sampler(data: DataSet) -> MultiScaleSampler {
    let scales = [35, 48, 64].map(|height| Size { height, width: 320 });
    MultiScaleSampler::new(data, scales).first_bs(192).fix_bs(false)
}

fn epoch(sampler: &MultiScaleSampler, shard: Shard, number: u64) -> Vec<Batch> {
    sampler.clone().shard(shard).build().unwrap().epoch(number).collect()
}

#[test]
fn each_sample_comes_once_in_new_batches_at_one_scale_a_step() {
    let sampler = sampler(DataSet::new(10_007));
    let ranks: Vec<_> = shards(8).map(|shard| epoch(&sampler, shard, 0)).collect();
    let mut seen: Vec<_> = ranks.iter().flatten().flat_map(|it| it.indices.clone()).collect();
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..10_007));

    let sizes = |batches: &[Batch]| batches.iter().map(|batch| batch.size).collect::<Vec<_>>();
    assert!(ranks.iter().all(|rank| sizes(rank) == sizes(&ranks[0])));
    let next = epoch(&sampler, Shard::new(0, 8).unwrap(), 1);
    assert!(next.iter().all(|batch| batch.ratio.is_none() && !ranks[0].contains(batch)));
}

#[test]
fn evaluation_is_in_order_at_the_first_scale_as_given() {
    let batches = epoch(&sampler(DataSet::new(500)).is_training(false), Shard::default(), 1);
    assert!(batches.iter().all(|batch| batch.size == Size { height: 35, width: 320 }));
    assert!(batches.into_iter().flat_map(|batch| batch.indices).eq(0..500));
}

#[test]
fn the_seed_is_the_samplers_or_else_the_data_sets() {
    let first = |sampler: MultiScaleSampler| epoch(&sampler, Shard::default(), 0);
    let seeded = |seed: Option<u64>| sampler(DataSet::new(500).seed(seed));
    assert_eq!(first(seeded(None)), first(seeded(Some(5)).seed(0)));
    assert_eq!(first(seeded(Some(5))), first(seeded(None).seed(5)));
    assert_ne!(first(seeded(Some(5))), first(seeded(None)));
}

#[test]
fn ds_width_squeezes_only_what_is_wider_than_max_w() {
    let ratios = skewed(3000, 20.0);
    let mut places: Vec<_> = (0..3000).collect();
    places.sort_by(|&a, &b| ratios[a].total_cmp(&ratios[b]));
    let sampler = sampler(DataSet::new(3000).ds_width(&ratios, &places).unwrap());
    for Batch { size, indices, ratio } in epoch(&sampler, Shard::default(), 0) {
        let greatest = indices.iter().map(|&place| ratios[places[place]]).fold(0.0, f64::max);
        assert_eq!(ratio, Some(greatest.ceil().min((480 / size.height) as f64)));
        assert_eq!(size.width, 320);
    }
    assert_eq!(epoch(&sampler.max_w(10.0), Shard::default(), 0)[0].ratio, Some(1.0));
}

fn resume(saved: MultiScaleSampler, steps: usize, new: MultiScaleSampler) -> Result<usize, Error> {
    let mut epoch = saved.build()?.batches().epoch(0);
    epoch.advance(steps);
    new.build()?.batches().resume(&epoch.checkpoint()).map(|rest| rest.len())
}

#[test]
fn unseeded_lines_resume_only_between_epochs() {
    let lines = |seed| sampler(DataSet::new(30).shuffles_lines(true).seed(seed)).fix_bs(true);
    let left = |seed, steps, first_bs| {
        resume(lines(seed).first_bs(10), steps, lines(seed).first_bs(first_bs))
    };
    assert_eq!([left(None, 0, 10), left(None, 3, 10), left(Some(1), 1, 10)], [Ok(3), Ok(0), Ok(2)]);
    assert_eq!(left(None, 1, 10), Err(Error::UnseededResume));
    assert_eq!(left(None, 1, 5), Err(Error::UnseededResume));
}

#[test]
fn a_checkpoint_depends_on_max_w_and_on_the_order_of_the_lines() {
    let lines = |seed| sampler(DataSet::new(500).shuffles_lines(true).seed(seed)).seed(7);
    for (other, differences) in [
        (lines(1).max_w(100.0), "max_w was 480 and is 100"),
        (lines(2), "data_source.seed was 1 and is 2"),
        (sampler(DataSet::new(500).seed(1)).seed(7), "shuffles_lines was true and is false"),
    ] {
        let differences = differences.to_owned();
        assert_eq!(resume(lines(1), 1, other), Err(Error::OtherSampler { differences }));
    }
}

#[test]
fn bad_settings_are_named() {
    let (data, second) = (|| DataSet::new(3), Shard::new(1, 2).unwrap());
    assert!(sampler(data().shuffles_lines(true)).build().is_ok());
    assert!(sampler(data().shuffles_lines(true).seed(1)).shard(second).build().is_ok());
    let errors = [
        MultiScaleSampler::new(data(), []).build().unwrap_err(),
        MultiScaleSampler::new(data(), [Size { height: 8, width: 100 }]).build().unwrap_err(),
        sampler(data()).first_bs(0).build().unwrap_err(),
        sampler(data()).divided_factor(Size::square(0)).build().unwrap_err(),
        sampler(data()).max_w(f64::NAN).build().unwrap_err(),
        sampler(data().shuffles_lines(true)).shard(second).build().unwrap_err(),
        sampler(data()).is_training(false).first_bs(1).shard(second).build().unwrap_err(),
        data().ds_width(&[1.0, 0.0, 1.0], &[1, 0, 2]).unwrap_err(),
        data().ds_width(&[1.0; 3], &[0, 1]).unwrap_err(),
        data().ds_width(&[1.0; 3], &[0, 3, 1]).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
