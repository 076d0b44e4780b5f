//! Checks that a seed gives the same random choices in every release. The snapshots are frozen: if
//! one fails, fix the code.

mod support;

use augment::{Canvas, ChannelOrder, Compose, Generator, Mix, Scratch, Size};
use ndarray::Array3;
use xxhash_rust::xxh3::xxh3_64;

const PINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/augment/pins");

fn pin(name: &str, lines: impl Iterator<Item = String>) {
    let text = lines.collect::<Vec<_>>().join("\n");
    insta::with_settings!({
        snapshot_path => PINS,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}

/// Each snapshot lists the operations of four samples, followed by a hash of the pixels of 200
/// samples.
#[test]
fn each_step() {
    let image = Array3::from_shape_fn((23, 31, 3), |(y, x, channel)| {
        (30 + (y * y + x * (3 + 20 * channel)) % 190) as u8
    });
    let generator = |position| Generator::for_sample(5, 1, position);
    for (name, step) in support::examples() {
        let compose = Compose::new([serde_json::from_value(step).unwrap()]).unwrap().size(10);
        let applied = (0..4).map(|position| {
            let mut scratch = Scratch::default();
            let order = Some(ChannelOrder::Rgb);
            let mut canvas = Canvas::new(image.view(), order, &mut scratch).unwrap();
            compose.run(&mut canvas, None, generator(position)).unwrap();
            serde_json::to_string(&canvas.finish().unwrap().applied).unwrap()
        });
        let results = (0..200).map(|position| compose.apply(&image, generator(position)).unwrap());
        let hash = xxh3_64(&results.flatten().collect::<Vec<_>>());
        pin(&name, applied.chain([format!("{hash:016x}")]));
    }
}

#[test]
fn mixing() {
    let mix = Mix { mixup: 0.8, cutmix: 1.0, p: 0.8, ..Mix::new(10) };
    let size = Size { height: 30, width: 40 };
    let draw = |position| format!("{:?}", mix.draw(size, Generator::for_sample(5, 1, position)));
    pin("mixing", (0..16).map(draw));
}
