//! Random trees, for the property tests.

#![allow(dead_code, reason = "each test uses its own share of it")]

use batch_structure::{Key, Padded, Tree, Value};
use ndarray::{Array, arr0};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() }
}

/// Generates random trees. Their keys often produce ambiguous paths, as "a.b" beside "a" does.
pub(crate) fn trees() -> impl Strategy<Value = Tree> {
    let leaves = prop_oneof![
        prop::collection::vec(any::<i16>(), 0..4).prop_map(|it| Tree::from(Array::from(it))),
        any::<u64>().prop_map(|it| Tree::from(arr0(it))),
        any::<f64>().prop_map(Tree::from),
        any::<Option<bool>>().prop_map(Tree::from),
        any::<i128>().prop_map(|it| Value::Int(it).into()),
        any::<Vec<u8>>().prop_map(|it| Value::Bytes(it).into()),
        any::<String>().prop_map(Tree::from),
    ];
    leaves.prop_recursive(4, 30, 4, |child| {
        let key = prop_oneof!["[0.#]{0,2}".prop_map(Key::Str), (0..2_i64).prop_map(Key::Int)];
        prop_oneof![
            prop::collection::vec(child.clone(), 0..4).prop_map(Tree::List),
            prop::collection::vec(child.clone(), 0..4).prop_map(Tree::Tuple),
            [child.clone(), child.clone()]
                .prop_map(|[data, shapes]| Padded { data, shapes }.into()),
            prop::collection::vec((key, child), 0..5).prop_map(Tree::from_iter),
        ]
    })
}
