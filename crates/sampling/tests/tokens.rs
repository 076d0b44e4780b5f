//! Packed token batches, and token batches over orders with repeats.

mod support;

use std::collections::HashSet;
use std::sync::Arc;

use sampling::{Order, Oversize, Random, Repeated, Sequential, Subset, TokenBudget, Weighted};

use support::{indices, lengths, skewed};

fn sorted(samples: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut samples = Vec::from_iter(samples);
    samples.sort_unstable();
    samples
}

#[test]
fn packed_batches_are_full_and_mixed_and_as_many_in_every_epoch() {
    let lengths: Vec<_> = lengths(20_000, 400).iter().map(|length| length + 4).collect();
    let total: usize = lengths.iter().sum();
    for max_tokens in [512, 2048, 16_384] {
        let sampler = TokenBudget::new(Random::new(20_000), lengths.clone(), max_tokens);
        let batches = sampler.packed(true).build().unwrap();
        for epoch in 0..5 {
            let found = indices(batches.epoch(epoch));
            assert_eq!(found.len(), batches.epoch(0).len());
            assert!(100 * total >= 98 * max_tokens * found.len());
            assert!(sorted(found.concat()).into_iter().eq(0..20_000));
            let mut mixed = 0;
            for batch in &found {
                let lengths = sorted(batch.iter().map(|&index| lengths[index]));
                assert!(lengths.iter().sum::<usize>() <= max_tokens);
                mixed += usize::from(lengths[lengths.len() - 1] >= 2 * lengths[0]);
            }
            // With a sample of 400 tokens in a budget of 512, few others can fit in the batch.
            let least = if max_tokens == 512 { 50 } else { 95 };
            assert!(100 * mixed >= least * found.len(), "{mixed} of {} are mixed", found.len());
        }
    }
}

#[test]
fn packed_batches_obey_the_other_settings() {
    let packed = TokenBudget::new(Sequential::new(6), [3, 99, 0, 7, 2, 1], 10).packed(true);
    let first = |sampler: TokenBudget| indices(sampler.build().unwrap().epoch(0));
    let alone = packed.clone().oversize(Oversize::Alone);
    assert_eq!(first(alone), [vec![1], vec![3, 0, 2], vec![4, 5]]);
    let skipping = packed.oversize(Oversize::Skip);
    assert_eq!(first(skipping.clone().max_batch_size(2)), [vec![3, 0], vec![4, 2], vec![5]]);
    assert_eq!(first(skipping.pad_to_multiple(4)), [vec![3, 2], vec![0, 4], vec![5]]);
}

/// An epoch of very few batches gets no spare ones, so this exercises the fallback of packing
/// again.
#[test]
fn short_packed_epochs_keep_their_length() {
    for len in 0..60 {
        let sampler = TokenBudget::new(Random::new(len), lengths(len, 20), 24).packed(true);
        let batches = sampler.build().unwrap();
        assert!((1..40).all(|epoch| batches.epoch(epoch).len() == batches.epoch(0).len()));
    }
}

#[test]
fn a_samples_copies_go_into_different_batches() {
    let thrice: Vec<_> = (0..3000).map(|place| place / 3).collect();
    let orders: [Arc<dyn Order>; 4] = [
        Arc::new(Repeated::new(Random::new(3000), 3).unwrap()),
        Arc::new(Repeated::new(Sequential::new(3000), 4).unwrap()),
        Arc::new(Subset::new(Random::new(3000), thrice).unwrap()),
        Arc::new(Weighted::new(skewed(3000, 50.0)).build().unwrap()),
    ];
    for (order, packed) in orders.iter().flat_map(|order| [(order, false), (order, true)]) {
        let sampler = TokenBudget::new(Arc::clone(order), lengths(3000, 100), 512).packed(packed);
        let batches = sampler.build().unwrap();
        for epoch in 0..8 {
            let found = indices(batches.epoch(epoch));
            assert_eq!(found.len(), batches.epoch(0).len());
            assert_eq!(sorted(found.concat()), sorted(&order.epoch(epoch)));
            assert!(found.iter().all(|it| it.iter().collect::<HashSet<_>>().len() == it.len()));
        }
    }
}

#[test]
fn the_fewest_steps_let_copies_share_a_batch() {
    let order = Subset::new(Sequential::new(4), [0, 0, 1, 1]).unwrap();
    let sampler = TokenBudget::new(order, [1, 2], 4);
    let fewest = sampler.clone().fewest_steps(true).build().unwrap();
    assert_eq!(indices(fewest.epoch(0)), [[0, 0], [1, 1]]);
    let separate = sampler.build().unwrap();
    assert_eq!(indices(separate.epoch(0)), [[0, 1], [0, 1]]);
    // This checkpoint is saved with `fewest_steps`, as all those of release 0.1.0 were.
    let mut begun = fewest.epoch(0);
    begun.advance(1);
    assert_eq!(indices(separate.resume(&begun.checkpoint()).unwrap()), [[1, 1]]);
}

#[test]
fn a_repeated_order_gives_each_index_in_a_row_and_keeps_its_length() {
    let order = Random::new(100_001).seed(3);
    let repeated = Repeated::new(order, 3).unwrap();
    let expected = order.epoch(2).iter().flat_map(|index| [index; 3]).take(100_001);
    assert!(repeated.epoch(2).iter().eq(expected));
    let error = Repeated::new(order, 0).unwrap_err();
    assert_eq!(error.to_string(), "times must be at least 1, not 0");
}
