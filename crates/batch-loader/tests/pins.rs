//! A seed makes the same choices in every release. The pin is frozen: mend the code, not the pin.

mod support;

use batch_loader::Loader;
use sampling::{FixedSize, Sequential};
use support::{Patterns, augmenting};

#[test]
fn random_choices() {
    let batches = FixedSize::new(Sequential::new(6), 6).build().unwrap();
    let loader = Loader::builder(Patterns::new(6), batches, augmenting().dtype::<u8>()).seed(1);
    let batch = loader.build().unwrap().epoch(2).next().unwrap().unwrap();
    let (boxes, flipped, images) =
        (batch.boxes().unwrap(), batch.flipped().unwrap(), batch.images());
    let rows = (0..6).map(|row| {
        let top_row = images.slice(ndarray::s![row, 0, 0, ..]).to_vec();
        format!("{} flipped {}, top row {top_row:?}", boxes[row], flipped[row])
    });
    insta::with_settings!({
        snapshot_path => "../../../fixtures/batch-loader/pins",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(rows.collect::<Vec<_>>().join("\n")) });
}
