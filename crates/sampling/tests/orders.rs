//! Orders that wrap others, and the settings that orders reject.

mod support;

use sampling::{
    Error, Indices, MultiScale, Order, Random, Sequential, Size, Sorted, Stream, Subset,
    TokenBudget, Weighted,
};

use support::lengths;

fn all(order: &impl Order) -> Vec<usize> {
    order.epoch(1).iter().collect()
}

#[test]
fn pools_are_sorted_stably_whatever_the_spread_of_their_keys() {
    let order = Random::new(1000);
    for (pool_size, spread) in [(1, 1), (64, 1), (64, 1 << 50), (5000, 1), (5000, 1 << 50)] {
        let keys: Vec<_> = lengths(1000, 40).iter().map(|&it| (it as i64 - 20) * spread).collect();
        let mut expected = all(&order);
        expected.chunks_mut(pool_size).for_each(|pool| pool.sort_by_key(|&index| keys[index]));
        let floats = keys.iter().map(|&key| key as f64 / 8.0);
        assert_eq!(all(&Sorted::new(order, pool_size, floats).unwrap()), expected);
        assert_eq!(all(&Sorted::new(order, pool_size, keys).unwrap()), expected);
    }
}

#[test]
fn extreme_keys_compare_as_numbers_do() {
    let (order, infinity) = (Sequential::new(4), f32::INFINITY);
    let floats = Sorted::new(order, 4, [infinity, 0.0, -0.0, -infinity]).unwrap();
    let integers = Sorted::new(order, 4, [u64::MAX, u64::MAX - 1, u64::MAX - 1, 0]).unwrap();
    assert_eq!([all(&floats), all(&integers)], [[3, 1, 2, 0]; 2]);
}

#[test]
fn a_subset_follows_its_order() {
    let subset = Subset::new(Random::new(4), [10, 30, 50, 70]).unwrap();
    let expected: Vec<_> = all(&Random::new(4)).iter().map(|place| 10 + 20 * place).collect();
    assert_eq!((all(&subset), subset.samples_needed()), (expected, Some(71)));
}

#[test]
fn any_of_a_trillion_draws_is_reached_at_once() {
    let order = Weighted::new(&[0.0, 1.0]).num_samples(10_usize.pow(12)).build().unwrap();
    assert!(order.epoch(0).iter().skip(10_usize.pow(12) - 2).eq([1, 1]));
}

#[test]
fn no_weights_give_an_empty_epoch() {
    for replacement in [true, false] {
        assert_eq!(all(&Weighted::new(&[]).replacement(replacement).build().unwrap()), [0; 0]);
    }
}

#[test]
fn a_custom_order_with_out_of_range_indices_does_not_panic() {
    #[derive(Debug, Clone, Copy)]
    struct OutOfRange;
    impl Order for OutOfRange {
        fn len(&self) -> usize {
            2
        }

        fn epoch(&self, _: u64) -> Indices {
            vec![9, 0, 0].into()
        }
    }
    assert_eq!(all(&Sorted::new(OutOfRange, 2, [5]).unwrap()), [0, 9]);
    assert_eq!(all(&Subset::new(OutOfRange, [5]).unwrap())[..2], [usize::MAX, 5]);
    let tokens = TokenBudget::new(OutOfRange, [1], 8).build().unwrap();
    let groups =
        MultiScale::new(OutOfRange, [Size::square(8)], 1).aspect_ratios([1.0]).build().unwrap();
    for batches in [tokens, groups] {
        assert_eq!(support::indices(batches.epoch(0)), [[0], [9]]);
    }
}

#[test]
fn bad_settings_are_named() {
    let (order, seeded) = (Sequential::new(3), |seed| Random::new(3).seed(seed));
    let last_numpy = seeded(u32::MAX.into()).stream(Stream::Numpy).unwrap();
    assert!(Random::new(214_748_363).stream(Stream::Torch).is_ok());
    let errors: [Error; 15] = [
        seeded(1 << 32).stream(Stream::Numpy).unwrap_err(),
        Subset::new(last_numpy, [1, 2, 3]).unwrap().try_epoch(1).unwrap_err(),
        seeded(u64::MAX).stream(Stream::Torch).unwrap().try_epoch(1).unwrap_err(),
        Random::new(214_748_364).stream(Stream::Torch).unwrap_err(),
        Random::new(1 << 32).stream(Stream::Python).unwrap_err(),
        Weighted::new(&[1.0, -0.5]).build().unwrap_err(),
        Weighted::new(&[f64::INFINITY]).build().unwrap_err(),
        Weighted::new(&[0.0, -0.0]).build().unwrap_err(),
        Weighted::new(&[]).num_samples(1).build().unwrap_err(),
        Weighted::new(&[1.0, 0.0, 1.0]).replacement(false).build().unwrap_err(),
        Sorted::new(order, 0, [1, 2, 3]).unwrap_err(),
        Sorted::new(order, 2, [1, 2]).unwrap_err(),
        Sorted::new(order, 2, [1.0, f64::NAN, f64::NAN]).unwrap_err(),
        Sorted::new(Random::new(1 << 40), 2, [1]).unwrap_err(),
        Subset::new(order, [7]).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
