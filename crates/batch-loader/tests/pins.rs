//! A seed makes the same choices in every release. The pin is frozen: mend the code, not the pin.

mod support;

use std::fs;
use std::path::Path;

use batch_loader::{Export, Fit, IMAGENET, Loader, Transform};
use resample_ops::{Layout, Like, opencv, torch};
use sampling::{FixedSize, Sequential, Size};
use support::{Patterns, augmenting, in_order};
use tempfile::tempdir;
use xxhash_rust::xxh3::xxh3_64;

const PINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/batch-loader/pins");

fn pin(name: &str, lines: impl Iterator<Item = String>) {
    let text = lines.collect::<Vec<_>>().join("\n");
    insta::with_settings!({
        snapshot_path => PINS,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}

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
    pin("random_choices", rows);
}

/// Each line is a hash of twelve whole images.
#[test]
fn whole_images() {
    let fits =
        [Fit::default(), Fit::center_crop(20), Fit::random_crop(), Fit::PadWidth, Fit::Stretch];
    let libraries = [
        Like::default(),
        Like::OpenCv(opencv::Filter::Cubic),
        Like::Torch(torch::Filter::Bilinear),
    ];
    let lines = fits.iter().flat_map(|fit| libraries.map(|like| (fit, like))).map(|(fit, like)| {
        let plain = Transform::new(Size { height: 12, width: 16 }).fit(fit.clone()).like(like);
        let moved = plain.clone().rotate(25.0).flip(0.5).normalize(IMAGENET);
        let edited = moved.clone().layout(Layout::Hwc).edit(|mut picture, generator| {
            picture.slice_mut(ndarray::s![.., 0, 0]).fill(generator.up_to(255) as u8);
        });
        let hashes = [plain, moved, edited].map(|transform| {
            let loader = Loader::builder(Patterns::new(12), in_order(12, 12), transform).seed(3);
            let batch = loader.build().unwrap().epoch(1).next().unwrap().unwrap();
            format!("{:016x}", xxh3_64(bytemuck::cast_slice(batch.images().as_slice().unwrap())))
        });
        format!("{fit:?} with {like}: {}", hashes.join(" "))
    });
    pin("whole_images", lines);
}

/// The folder is as release 0.1.0 wrote it. A rerun must take it for its own, and a new export must
/// have the same batches.
#[test]
fn an_export_folder() {
    let frozen = Path::new(PINS).join("export");
    let run = |folder: &Path| {
        let loader =
            Loader::new(Patterns::new(3), in_order(3, 2), augmenting().normalize(IMAGENET));
        Export::to(folder).run(&loader.unwrap(), |_, _| {}).unwrap()
    };
    if !frozen.exists() {
        run(&frozen);
    }
    let (copy, fresh) = (tempdir().unwrap(), tempdir().unwrap());
    run(fresh.path());
    for name in fs::read_dir(&frozen).unwrap().map(|entry| entry.unwrap().file_name()) {
        let bytes = fs::read(frozen.join(&name)).unwrap();
        assert!(name == "preview.png" || fs::read(fresh.path().join(&name)).unwrap() == bytes);
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    assert_eq!(run(copy.path()).kept, 2);
}
