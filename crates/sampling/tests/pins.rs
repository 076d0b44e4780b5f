//! A seed gives the same order in every release. These pins are frozen: mend the code, not the pin.

use sampling::{Generator, MultiScale, Order, Random, Shard, Size};

fn pin(name: &str, lines: impl IntoIterator<Item = String>) {
    let text = Vec::from_iter(lines).join("\n");
    insta::with_settings!({
        snapshot_path => "../../../fixtures/sampling/pins",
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
fn multi_scale_steps() {
    let sampler = MultiScale::new(Random::new(61).seed(1), [2, 3, 4].map(Size::square), 4);
    let batches = sampler.constant_pixels(true).shard(Shard::new(1, 3).unwrap()).build().unwrap();
    let steps = batches.epoch(2).map(|it| format!("{} {:?}", it.size().unwrap(), it.indices()));
    pin("multi_scale", steps);
}

#[test]
fn sample_generators() {
    let draws = [(0, 0, 0), (1, 2, 3)].map(|(seed, epoch, position)| {
        let mut generator = Generator::for_sample(seed, epoch, position);
        format!("{} {}", generator.up_to(1000), generator.between(0.0, 1.0))
    });
    pin("sample_generator", draws);
}
