//! Feeds mutated input to every parser in this crate. The runs are seeded and short. Set
//! `DATAPREP_FUZZ_ROUNDS` for longer ones.

#[path = "support/mutator.rs"]
mod mutator;
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use augment::RECIPES;
use batch_loader::{Error, ErrorKind, Export, Loader, Recipe, Source, Transform};
use batch_structure::Tree;
use image_dataset::ImageDataset;
use mutator::Mutator;
use sampling::{Checkpoint, FixedSize, MultiScale, Random, Size};
use serde_json::{Value, json};
use support::{Patterns, augmenting, in_order, photos};
use tempfile::tempdir;

const PINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/batch-loader/pins");

/// A message must be short enough to read, and must not pass control codes to the terminal.
fn check_message(error: &impl ToString) {
    let message = error.to_string();
    assert!(message.len() < 2000 && !message.contains(char::is_control), "{message:?}");
}

fn epoch<S: Source<Labels = impl Clone + Into<image_dataset::LabelColumn>>>(
    loader: &Loader<S>,
) -> Result<Vec<Tree>, Error> {
    loader.epoch(0).map(|batch| Ok(batch?.into_tree())).collect()
}

/// The files in `folder`, sorted by name, and their contents.
fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
    files.sort();
    files
}

/// Every recipe with all its defaults written out, and each step of the stored transforms alone.
fn transform_corpus() -> Vec<Value> {
    let mut corpus = Vec::new();
    for (name, _) in RECIPES {
        let recipe = Recipe::named(name).unwrap().size(14);
        let views: Vec<_> = recipe.views.iter().take(3).map(|view| json!(view)).collect();
        corpus.push(if recipe.is_list { json!(views) } else { views[0].clone() });
    }
    for name in ["steps_v1", "shorthand_v1"] {
        corpus.push(
            serde_json::from_slice(&fs::read(format!("{PINS}/{name}.json")).unwrap()).unwrap(),
        );
    }
    let steps = corpus.iter().filter_map(|it| it["steps"].as_array()).flatten();
    let alone = steps.map(|step| json!({ "size": 14, "steps": [step, { "Resize": {} }] }));
    let alone: Vec<_> = alone.collect();
    [corpus, alone].concat()
}

#[test]
fn mutated_transform_json_is_rejected_or_runs_and_round_trips() {
    let corpus = transform_corpus();
    let (mut rejected, mut successes) = (0, 0);
    for mut mutator in Mutator::rounds(600) {
        let (document, donor) = (mutator.pick(&corpus).clone(), mutator.pick(&corpus));
        let text = String::from_utf8_lossy(&mutator.json(document, donor)).into_owned();
        let built = Recipe::from_json(&text).and_then(|recipe| Ok((recipe.build()?, recipe)));
        let Ok((views, recipe)) = built.inspect_err(check_message) else {
            rejected += 1;
            continue;
        };
        for settings in &recipe.views {
            let transform = settings.build().unwrap();
            let again = Recipe::from_json(&transform.to_json().unwrap()).unwrap();
            assert_eq!(again.views[0].build().unwrap(), transform, "{text}");
        }
        // A large size is valid, but would make this test slow.
        if recipe.views.iter().any(|view| view.size.is_some_and(|size| size.area() > 1 << 18)) {
            continue;
        }
        let source = Patterns { has_targets: mutator.below(2) == 0, ..Patterns::new(3) };
        let loader = Loader::builder(source, in_order(3, 3), views).threads(1).build();
        match loader.and_then(|loader| loader.epoch(0).next().unwrap()) {
            Ok(batch) => successes += usize::from(batch.into_tree().get("image").is_some()),
            Err(error) => {
                check_message(&error);
                assert_ne!(error.kind(), ErrorKind::System, "{error}: {text}");
            }
        }
    }
    assert!(rejected > 30 && successes > 30, "{rejected} rejected, {successes} loaded");
}

#[test]
fn a_mutated_checkpoint_is_rejected_or_gives_the_same_batches() {
    let samplers = [
        FixedSize::new(Random::new(9), 2).build().unwrap(),
        MultiScale::new(Random::new(9), [4, 6].map(Size::square), 2).build().unwrap(),
    ];
    let cases = samplers.map(|sampler| {
        let loader = Loader::new(Patterns::new(9), sampler, Transform::new(2)).unwrap();
        let mut epoch = loader.epoch(3);
        epoch.next();
        (
            loader,
            json!(epoch.checkpoint()),
            epoch.map(|it| it.unwrap().into_tree()).collect::<Vec<_>>(),
        )
    });
    for mut mutator in Mutator::rounds(2000) {
        let (loader, saved, expected) = mutator.pick(&cases);
        let text = mutator.json(saved.clone(), &cases[0].1);
        let Ok(checkpoint) = serde_json::from_slice::<Checkpoint>(&text) else { continue };
        let mut rest = loader.epochs(0..4);
        if rest.resume(&checkpoint).inspect_err(check_message).is_ok() {
            assert_eq!(&rest.map(|it| it.unwrap().into_tree()).collect::<Vec<_>>(), expected);
        }
    }
}

/// Calls `check` in each round with a mutator, the files of a newly filled disk cache, a loader
/// that uses them, and its correct batches.
fn fuzz_cache(check: impl Fn(&mut Mutator, &[(PathBuf, Vec<u8>)], &Loader<ImageDataset>, &[Tree])) {
    let (photos, cache) = (photos(2), tempdir().unwrap());
    // The first transform caches the decoded image, and the second its final pixels.
    let cases = [augmenting(), Transform::new(8)].map(|transform| {
        let data = ImageDataset::open(photos.path()).unwrap();
        let parent = cache.path().join(transform.output_shape().unwrap()[2].to_string());
        let loader = Loader::builder(data, in_order(2, 2), transform).cache_dir(&parent);
        let loader = loader.cache(1 << 20).threads(1).build().unwrap();
        let expected = epoch(&loader).unwrap();
        let folder = fs::read_dir(parent).unwrap().next().unwrap().unwrap().path();
        (files(&folder), loader, expected)
    });
    for mut mutator in Mutator::rounds(200) {
        let (files, loader, expected) = mutator.pick(&cases);
        assert_eq!(files.len(), 3, "there are two entries and `usage`");
        for (path, bytes) in files {
            fs::write(path, bytes).unwrap();
        }
        check(&mut mutator, files, loader, expected);
        for (path, _) in files {
            fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
        }
    }
}

#[test]
fn a_damaged_cache_folder_gives_the_same_batches() {
    fuzz_cache(|mutator, files, loader, expected| {
        for (path, bytes) in files {
            let mut bytes = bytes.clone();
            mutator.bytes(&mut bytes);
            fs::remove_file(path).unwrap();
            match mutator.below(6) {
                0 => {}
                1 => fs::create_dir(path).unwrap(),
                2 => fs::write(path, &mutator.pick(files).1).unwrap(),
                _ => fs::write(path, bytes).unwrap(),
            }
        }
        assert_eq!(epoch(loader).unwrap(), expected);
    });
}

/// A forged cache entry with a valid checksum can hold wrong pixels, which no reader could detect.
/// But a shape that no image has must be a cache miss, and no shape may cause a panic.
#[test]
fn a_forged_cache_entry_with_a_valid_checksum_is_harmless() {
    fuzz_cache(|mutator, files, loader, expected| {
        let (path, _) = mutator.pick(&files[..2]);
        let mut shape = [(); 3].map(|()| *mutator.pick(&[0_u32, 1, 1, 2, 3, 3, 4, 8, 9, 50]));
        if shape.contains(&0) {
            shape[mutator.below(3)] = *mutator.pick(&[0, 1 << 31, u32::MAX]);
            shape[mutator.below(3)] = 0;
        }
        let len = shape.iter().fold(1, |len: u32, &side| len.wrapping_mul(side));
        let (header, pixels) = (bytemuck::bytes_of(&shape), vec![9; len as usize]);
        let key = u128::from_str_radix(path.file_stem().unwrap().to_str().unwrap(), 16).unwrap();
        let checksum = crc32fast::hash(&[&key.to_le_bytes(), header, &pixels].concat());
        fs::write(path, [header, &checksum.to_ne_bytes(), &pixels].concat()).unwrap();

        let found = epoch(loader);
        if pixels.is_empty() || ![1, 3].contains(&shape[2]) {
            assert_eq!(found.unwrap(), expected, "{shape:?}");
        } else {
            assert!(!found.is_err_and(|error| error.kind() == ErrorKind::System), "{shape:?}");
        }
    });
}

#[test]
fn an_export_repairs_damaged_files_and_leaves_a_folder_with_other_settings_untouched() {
    let folder = tempdir().unwrap();
    let loader = Loader::builder(Patterns::new(2), in_order(2, 1), augmenting()).threads(1);
    let loader = loader.build().unwrap();
    let export = || Export::to(folder.path()).run(&loader, |_, _| {});
    export().unwrap();
    let clean = files(folder.path());
    let settings: Value = serde_json::from_slice(&clean[0].1).unwrap();
    assert!(clean.len() == 5 && clean[0].0.ends_with("dataprep.json"));

    for mut mutator in Mutator::rounds(200) {
        let is_settings = mutator.below(4) > 0;
        let (path, original) = if is_settings { &clean[0] } else { mutator.pick(&clean[1..]) };
        let mut bytes = original.clone();
        if is_settings {
            bytes = mutator.json(settings.clone(), &settings);
        } else {
            mutator.bytes(&mut bytes);
        }
        fs::write(path, &bytes).unwrap();
        let before = files(folder.path());
        match export() {
            Ok(progress) => assert_eq!(progress.kept + progress.written, 2),
            Err(error) => {
                check_message(&error);
                assert!(is_settings && files(folder.path()) == before, "{error}");
            }
        }
        fs::write(path, original).unwrap();
    }
}
