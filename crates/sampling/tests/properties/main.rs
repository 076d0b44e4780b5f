//! Property tests of what every batch sampler guarantees, with every tail, from the start of an
//! epoch or from any checkpoint.

mod job;
#[path = "../support/mod.rs"]
mod support;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use sampling::{Checkpoint, Error, FixedSize, Order, Oversize, Random, Sequential, Shard, Tail};

use job::{BatchLayout, Job, Kind, count};
use support::{lengths, skewed};

/// Runs each leg for some of the steps that it has, and resumes the next from its checkpoint.
fn check_legs(job: &Job, legs: &[(BatchLayout, Index)]) {
    let mut seen = vec![0; job.order.len()];
    let (mut saved, mut steps_before) = (None, 0);
    for &(layout, stop) in legs {
        let mut ranks = match job.start(layout, saved.as_ref()) {
            Ok(ranks) => ranks,
            Err(Error::NoEvenTail { samples, .. }) => {
                assert!(job.order.random_seed().is_none() && layout.tail == Tail::Even);
                assert_ne!(samples % layout.world_size, 0);
                continue;
            }
            Err(error) => panic!("{error}"),
        };
        let rest = job.check_rest(&ranks, layout, &seen);
        assert_eq!(ranks[0].total_steps(), steps_before + rest[0].len());

        let steps = stop.index(rest[0].len() + 1);
        for rank in &mut ranks {
            rank.take(steps).for_each(|batch| count(&batch, &mut seen));
        }
        let text = serde_json::to_string(&ranks[0].checkpoint()).unwrap();
        let checkpoint: Checkpoint = serde_json::from_str(&text).unwrap();
        assert!(
            layout.tail == Tail::Uneven || ranks.iter().all(|it| it.checkpoint() == checkpoint)
        );
        ranks[0].advance(3);
        assert_eq!(ranks[0].checkpoint_after(steps).as_ref(), Ok(&checkpoint));

        for (again, batches) in job.start(layout, Some(&checkpoint)).unwrap().into_iter().zip(&rest)
        {
            assert!(again.eq(batches.iter().skip(steps).cloned()), "it goes on as if unbroken");
        }
        if steps > 0 && steps == rest[0].len() {
            let other = BatchLayout { world_size: 1, batch_size: 1, tail: Tail::Pad };
            assert!(job.start(other, Some(&checkpoint)).unwrap()[0].is_over());
            return;
        }
        (saved, steps_before) = (Some(checkpoint), steps_before + steps);
    }
}

fn jobs(kind: impl Strategy<Value = Kind>) -> impl Strategy<Value = Job> {
    let samples = prop_oneof![0..20_usize, 0..200_usize];
    (kind, samples, prop::option::weighted(0.7, 0..9_u64)).prop_map(|(kind, samples, seed)| {
        let order: Arc<dyn Order> = match seed {
            Some(seed) => Arc::new(Random::new(samples).seed(seed)),
            None => Arc::new(Sequential::new(samples)),
        };
        Job { kind, order, lengths: lengths(samples, 30), ratios: skewed(samples, 6.0) }
    })
}

fn token_kinds() -> impl Strategy<Value = Kind> {
    let oversize = select(vec![Oversize::Alone, Oversize::Skip]);
    (1..80_usize, 1..12_usize, 1..5_usize, 1..90_usize, oversize).prop_map(
        |(max_tokens, most, multiple, pool, oversize)| Kind::Tokens {
            max_tokens,
            most,
            multiple,
            pool,
            oversize,
        },
    )
}

fn scale_kinds(grouped: bool) -> impl Strategy<Value = Kind> {
    let heights = prop::collection::vec(2..9_usize, 1..5);
    heights.prop_map(move |heights| Kind::MultiScale { heights, grouped })
}

fn legs() -> impl Strategy<Value = Vec<(BatchLayout, Index)>> {
    let tails = select(vec![Tail::Even, Tail::Drop, Tail::Pad, Tail::Uneven]);
    let layout = (1..7_usize, 1..6_usize, tails)
        .prop_map(|(world_size, batch_size, tail)| BatchLayout { world_size, batch_size, tail });
    prop::collection::vec((layout, any::<Index>()), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixed_size(job in jobs(Just(Kind::FixedSize)), legs in legs()) {
        check_legs(&job, &legs);
    }

    #[test]
    fn token_budget(job in jobs(token_kinds()), legs in legs()) {
        check_legs(&job, &legs);
        if let Ok(batches) = job.build(Shard::new(0, legs[0].0.world_size).unwrap(), legs[0].0) {
            assert!((1..5).all(|epoch| batches.epoch(epoch).len() == batches.epoch(0).len()));
        }
    }

    #[test]
    fn multi_scale(job in jobs(scale_kinds(false)), legs in legs()) {
        check_legs(&job, &legs);
    }

    #[test]
    fn aspect_groups(job in jobs(scale_kinds(true)), legs in legs()) {
        check_legs(&job, &legs);
    }

    #[test]
    fn dropping_loses_less_than_a_step_and_even_fails_only_when_it_must(
        samples in 0..120_usize, batch_size in 1..9_usize, world_size in 1..7_usize
    ) {
        let sampler = FixedSize::new(Sequential::new(samples), batch_size)
            .shard(Shard::new(0, world_size).unwrap());
        let dropping = sampler.clone().tail(Tail::Drop).build().unwrap();
        assert_eq!(dropping.epoch(0).len(), samples / (batch_size * world_size));
        let no_even_cut = samples % world_size != 0 && (samples < world_size || batch_size == 1);
        assert_eq!(sampler.build().is_err(), no_even_cut);
    }
}
