//! Feeds the parsers seeded random input. Set `PROPTEST_CASES` for a longer run.

mod annotations;
mod archives;
mod lists;
#[path = "../support/mod.rs"]
mod support;

use image_dataset::Error;
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Asserts that `error` blames the data rather than the system, and is safe to print.
fn assert_is_data_error(error: &Error) {
    let message = error.to_string();
    assert!(!matches!(error, Error::Io { .. }), "{message}");
    assert!(!message.contains(char::is_control) && !message.contains("panicked"), "{message:?}");
}
