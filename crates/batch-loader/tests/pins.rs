//! Checks that a seed gives the same results in every release. The stored snapshots (*pins*) are
//! frozen: if a test here fails, fix the code and leave the snapshot alone.

mod support;

use std::fs;
use std::path::Path;

use augment::Targets;
use batch_loader::{AnyTransform, Export, Fit, IMAGENET, Loader, Mix, Recipe, Transform};
use ndarray::{ArrayRef, Dimension};
use resample_ops::{Layout, Like, opencv, torch};
use sampling::{FixedSize, Generator, Sequential, Size};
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

/// Each hash in the snapshot covers a batch of twelve whole images.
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

/// The stored folder was written by release 0.1.0. A rerun must accept it and keep its files, and a
/// new export must write the same files.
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

fn hash(pixels: &ArrayRef<f32, impl Dimension>) -> String {
    let bytes: Vec<_> = pixels.iter().flat_map(|value| value.to_le_bytes()).collect();
    format!("{:016x}", xxh3_64(&bytes))
}

/// Each line of a snapshot has the hash of one view of one sample, and the operations applied to
/// it. Add any new recipe to the list here, which creates its snapshot.
#[test]
fn recipes() {
    let (seed, epoch) = (7, 2);
    for (name, count) in [
        ("imagenet-eval", 3),
        ("torchvision", 32),
        ("deit", 12),
        ("cifar", 6),
        ("simclr", 4),
        ("dino", 2),
    ] {
        let mut recipe = Recipe::named(name).unwrap();
        if name == "cifar" {
            // This recipe does not resize, and the test images are smaller than its default size.
            recipe = recipe.size(20);
        }
        let views = recipe.build_as::<f32>().unwrap();
        let loader = Loader::builder(Patterns::new(count), in_order(count, count), views);
        let batch = loader.seed(seed).build().unwrap().epoch(epoch).next().unwrap().unwrap();
        let mut lines = Vec::new();
        for (view, images) in batch.views().enumerate() {
            let Ok(AnyTransform::Float32(transform)) = recipe.views[view].build() else { panic!() };
            for (row, image) in images.outer_iter().enumerate() {
                let sample = Generator::for_sample(seed, epoch, row);
                let generator = if view == 0 { sample } else { sample.fork(view as u64) };
                let alone = transform.trace(Patterns::picture(row), Some(generator)).unwrap();
                assert!(alone.pixels == image, "{name}: view {view} of sample {row}");
                let applied = serde_json::to_string(&alone.applied).unwrap();
                lines.push(format!("view {view} of {row}: {} {applied}", hash(&image)));
            }
        }
        pin(&format!("recipe_{name}"), lines.into_iter());
    }
}

#[test]
fn mixed_batches() {
    let mix = Mix { mixup: 0.8, cutmix: 1.0, p: 0.8, label_smoothing: 0.1, ..Mix::new(24) };
    let deit = Transform::recipe("deit").unwrap().size(16);
    let loader = Loader::builder(Patterns::new(24), in_order(24, 3), deit).mix(mix).seed(7);
    let loader = loader.build().unwrap();
    let lines = loader.epoch(2).map(|batch| {
        let batch = batch.unwrap();
        let labels = batch.mixed_labels().unwrap();
        let own = labels[(0, batch.indices()[0])];
        format!("images {}, labels {}, own {own}", hash(&batch.images()), hash(&labels))
    });
    pin("mixed_batches", lines);
}

/// The stored files are in version 1 of the JSON format. They must keep loading, and keep giving
/// the same pixels.
#[test]
fn stored_transforms() {
    for name in ["steps_v1", "shorthand_v1"] {
        let json = fs::read_to_string(format!("{PINS}/{name}.json")).unwrap();
        let transform = Transform::from_json(&json).unwrap();
        assert_eq!(Transform::from_json(&transform.to_json().unwrap()).unwrap(), transform);
        let lines = (0..12).map(|index| {
            let generator = Generator::for_sample(7, 0, index);
            hash(&transform.apply_with(Patterns::picture(index), generator).unwrap())
        });
        pin(name, lines);
    }
}

/// Each line of a snapshot has the hashes of an image and of its mask, followed by its boxes.
#[test]
fn detection_recipes() {
    for name in ["yolo", "yolo-eval"] {
        let data = Patterns { has_targets: true, ..Patterns::new(6) };
        let transform = Recipe::named(name).unwrap().transform::<u8>().unwrap().size(48);
        let loader = Loader::builder(data, in_order(6, 6), transform).seed(1).build().unwrap();
        let batch = loader.epoch(2).next().unwrap().unwrap();
        let images = batch.images();
        let lines = images.outer_iter().zip(batch.annotations()).map(|(image, annotations)| {
            let Targets { boxes, mask } = annotations.targets.clone();
            let (boxes, mask) = (boxes.unwrap(), mask.unwrap());
            let mask: Vec<_> = mask.as_u8().unwrap().iter().copied().collect();
            let [image, mask] = [image.as_slice().unwrap(), &mask].map(xxh3_64);
            format!("{image:016x} {mask:016x} {:?} {:.3?}", boxes.labels().unwrap(), boxes.edges())
        });
        pin(&format!("recipe_{name}"), lines);
    }
}
