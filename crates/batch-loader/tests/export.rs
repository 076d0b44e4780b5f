//! Exporting batches to a folder, and rerunning an export.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use batch_loader::{Error, Export, Loader, Normalize, OnError, Progress, Transform};
use image_dataset::{ImageDataset, ImageReader};
use ndarray::s;
use sampling::{FixedSize, Random, Sequential, Shard, Size, TokenBudget};
use support::{Patterns, augmenting, in_order, photos};
use tempfile::tempdir;

fn loader(source: Patterns, transform: Transform, rank: usize) -> Loader<Patterns> {
    let sampler =
        FixedSize::new(Sequential::new(source.len), 2).shard(Shard::new(rank, 2).unwrap());
    Loader::new(source, sampler.build().unwrap(), transform).unwrap()
}

fn export(folder: &Path, source: Patterns, rank: usize) -> Result<Progress, Error> {
    Export::to(folder).epochs(2).run(&loader(source, augmenting(), rank), |_, _| {})
}

fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
        .collect()
}

#[test]
fn files_hold_the_loaders_batches() {
    let folder = tempdir().unwrap();
    for rank in 0..2 {
        let progress = export(folder.path(), Patterns::new(7), rank).unwrap();
        assert_eq!((progress.written, progress.samples), (4, 8 - 2 * rank as u64));
    }
    insta::assert_snapshot!(contents(folder.path()).into_keys().collect::<Vec<_>>().join("\n"));

    let saved =
        batch_structure::load(folder.path().join("epoch-0001-rank-0001-step-0000001.safetensors"));
    let expected = loader(Patterns::new(7), augmenting(), 1).epoch(1).nth(1).unwrap().unwrap();
    assert_eq!(saved.unwrap(), expected.into_tree());
}

#[test]
fn a_job_that_was_stopped_ends_with_the_same_files() {
    let (clean, stopped) = (tempdir().unwrap(), tempdir().unwrap());
    export(clean.path(), Patterns::new(24), 0).unwrap();

    export(stopped.path(), Patterns { damaged: Some(8), ..Patterns::new(24) }, 0).unwrap_err();
    let partial = |rank| {
        stopped
            .path()
            .join(format!(".epoch-0000-rank-000{rank}-step-0000002.safetensors.a1B2c3.partial"))
    };
    fs::write(partial(0), "half").unwrap();
    fs::write(partial(1), "half").unwrap();
    fs::write(stopped.path().join(".preview.png.a1B2c3.partial"), "half").unwrap();
    fs::write(stopped.path().join(".dataprep.json.a1B2c3.partial"), "half").unwrap();
    let progress = export(stopped.path(), Patterns::new(24), 0).unwrap();

    assert_eq!((progress.steps, progress.kept, progress.written), (12, 2, 10));
    fs::remove_file(partial(1)).expect("another rank's file is left alone");
    assert_eq!(contents(stopped.path()), contents(clean.path()));
}

#[test]
fn batches_with_skipped_samples_are_written_again() {
    let (clean, repaired) = (tempdir().unwrap(), tempdir().unwrap());
    let run = |folder: &Path, damaged| {
        let batches = FixedSize::new(Sequential::new(3), 1).build().unwrap();
        let loader =
            Loader::builder(Patterns { damaged, ..Patterns::new(3) }, batches, augmenting());
        let (loader, mut indices) = (loader.on_error(OnError::Skip).build().unwrap(), Vec::new());
        let progress = Export::to(folder).run(&loader, |_, skipped| {
            indices.extend(skipped.iter().map(|it| it.index));
        });
        (progress.unwrap().kept, indices)
    };
    assert_eq!(run(repaired.path(), Some(1)), (0, vec![1]));
    assert_eq!(run(repaired.path(), Some(1)), (2, vec![1]));
    assert_eq!(run(repaired.path(), None), (2, vec![]));
    run(clean.path(), None);
    assert_eq!(contents(repaired.path()), contents(clean.path()));
}

#[test]
fn a_file_of_the_wrong_length_is_made_again() {
    let folder = tempdir().unwrap();
    export(folder.path(), Patterns::new(8), 0).unwrap();
    let clean = contents(folder.path());
    let name = "epoch-0000-rank-0000-step-0000001.safetensors";
    let whole = clean[name].len() as u64;
    for len in [0, 20, 1000, whole - 1, whole + 1] {
        let file = fs::File::options().write(true).open(folder.path().join(name));
        file.unwrap().set_len(len).unwrap();
        let progress = export(folder.path(), Patterns::new(8), 0).unwrap();
        assert_eq!((progress.kept, progress.written), (3, 1), "{len} bytes");
        assert_eq!(contents(folder.path()), clean);
    }
}

#[test]
fn the_preview_is_the_same_whichever_rank_comes_first() {
    let [first, second] = [[0, 1], [1, 0]].map(|ranks| {
        let folder = tempdir().unwrap();
        for rank in ranks {
            export(folder.path(), Patterns::new(8), rank).unwrap();
            assert!(folder.path().join("preview.png").exists());
        }
        contents(folder.path())
    });
    assert_eq!(first, second);
}

#[test]
fn the_total_follows_epochs_of_different_lengths() {
    let lengths: Vec<_> = (0..60).map(|index| 1 + index * 7 % 30).collect();
    let batches = TokenBudget::new(Random::new(60), lengths, 50).pool_size(6);
    let batches = batches.fewest_steps(true).build().unwrap();
    let steps: usize = (0..4).map(|epoch| batches.epoch(epoch).len()).sum();
    assert_ne!(steps, 4 * batches.epoch(0).len());

    let (folder, mut last) = (tempdir().unwrap(), Progress::default());
    let loader = Loader::new(Patterns::new(60), batches, augmenting()).unwrap();
    let progress = Export::to(folder.path()).epochs(4).run(&loader, |it, _| last = it).unwrap();
    assert_eq!((progress.steps, progress.written, last), (steps as u64, steps as u64, progress));
}

#[test]
fn a_job_that_fails_at_once_leaves_the_folder_empty() {
    let folder = tempdir().unwrap();
    export(folder.path(), Patterns { damaged: Some(0), ..Patterns::new(8) }, 0).unwrap_err();
    assert!(contents(folder.path()).is_empty());
}

#[test]
fn another_job_that_starts_in_the_same_folder_is_detected() {
    let folder = tempdir().unwrap();
    let other_job =
        |_, _: &[_]| assert_eq!(export(folder.path(), Patterns::new(6), 1).unwrap().written, 4);
    let result =
        Export::to(folder.path()).run(&loader(Patterns::new(8), augmenting(), 0), other_job);
    assert!(matches!(result, Err(Error::OtherJob { .. })), "{result:?}");
    assert!(contents(folder.path()).keys().all(|name| !name.contains("rank-0000")));
}

#[test]
fn batches_with_old_labels_are_not_kept() {
    let (photos, folder) = (photos(1), tempdir().unwrap());
    let [old, new] = ["old", "new"].map(|label| {
        let list = photos.path().join("list.txt");
        fs::write(&list, format!("00.png {label}")).unwrap();
        let loader = Loader::new(ImageDataset::open(list).unwrap(), in_order(1, 1), augmenting());
        Export::to(folder.path()).run(&loader.unwrap(), |_, _| {})
    });
    assert!(old.is_ok() && matches!(new, Err(Error::OtherJob { .. })), "{new:?}");
}

#[test]
fn every_batch_before_a_bad_one_is_saved_and_reported_in_order() {
    let (folder, mut written) = (tempdir().unwrap(), Vec::new());
    let loader = loader(Patterns { damaged: Some(36), ..Patterns::new(40) }, augmenting(), 0);
    Export::to(folder.path()).run(&loader, |it, _| written.push(it.written)).unwrap_err();
    assert!(written.into_iter().eq(0..=9));
    assert_eq!(contents(folder.path()).keys().filter(|it| it.starts_with("epoch")).count(), 9);
}

#[test]
fn the_preview_undoes_normalisation() {
    let folder = tempdir().unwrap();
    let picture = Patterns::picture(1);
    let (height, width, _) = picture.dim();
    let transform =
        Transform::new(Size { height, width }).normalize(Normalize::new(0.4, [0.2, 0.3, 0.4]));
    Export::to(folder.path()).run(&loader(Patterns::new(2), transform, 1), |_, _| {}).unwrap();
    let sheet = ImageReader::default().read(folder.path().join("preview.png")).unwrap();
    assert_eq!(sheet.slice(s![8..8 + height, 8..8 + width, ..]), picture);
}

#[cfg(unix)]
#[test]
fn other_peoples_folders_are_refused_and_untouched() {
    let root = tempdir().unwrap();
    let (ours, foreign) = (root.path().join("ours"), root.path().join("foreign"));
    let plain = || loader(Patterns::new(8), augmenting(), 0);
    Export::to(&ours).describe("data", "a").run(&plain(), |_, _| {}).unwrap();
    fs::create_dir(&foreign).unwrap();
    fs::write(foreign.join("preview.png"), "a holiday photo").unwrap();
    let data = ImageDataset::open(&foreign).unwrap();
    let of_foreign = Loader::new(data, in_order(1, 1), augmenting()).unwrap();
    let before = (contents(&ours), contents(&foreign));

    let errors = [
        Export::to(&ours).describe("data", "b").run(&plain(), |_, _| {}),
        Export::to(&ours)
            .describe("data", "a")
            .run(&loader(Patterns::new(9), augmenting(), 0), |_, _| {}),
        Export::to(&ours)
            .describe("data", "a")
            .run(&loader(Patterns::new(8), augmenting().flip(0.1), 0), |_, _| {}),
        Export::to(&foreign).run(&plain(), |_, _| {}),
        Export::to(foreign.join("preview.png")).run(&plain(), |_, _| {}),
        Export::to(ours.join("no/../../foreign/new/out")).run(&of_foreign, |_, _| {}),
    ];
    let messages = errors.map(|result| result.unwrap_err().to_string()).join("\n");
    insta::assert_snapshot!(messages.replace(root.path().to_str().unwrap(), ""));
    assert_eq!((contents(&ours), contents(&foreign)), before);
}

fn export_photos(photos: &Path, folder: &Path, epochs: u64) -> Result<Progress, Error> {
    let data = ImageDataset::open(photos.join("list.txt")).unwrap();
    let batches = in_order(data.len(), 8);
    let loader = Loader::builder(data, batches, augmenting()).on_error(OnError::Skip).build();
    Export::to(folder).epochs(epochs).run(&loader.unwrap(), |_, _| {})
}

fn listed_photos(count: u32) -> tempfile::TempDir {
    let photos = photos(count);
    let lines: Vec<_> = (0..count).map(|number| format!("{number:02}.png x\n")).collect();
    fs::write(photos.path().join("list.txt"), lines.concat()).unwrap();
    photos
}

#[test]
fn a_rerun_without_the_images_fails_and_keeps_the_batches() {
    for count in [3, 70] {
        let (photos, folder) = (listed_photos(count), tempdir().unwrap());
        export_photos(photos.path(), folder.path(), 1).unwrap();
        let finished = contents(folder.path());
        for number in 0..count {
            fs::remove_file(photos.path().join(format!("{number:02}.png"))).unwrap();
        }
        export_photos(photos.path(), folder.path(), 1).unwrap_err();
        assert_eq!(contents(folder.path()), finished);
    }
}

#[test]
fn a_rerun_with_fewer_epochs_still_updates_the_later_ones() {
    let (photos, folder, clean) = (listed_photos(20), tempdir().unwrap(), tempdir().unwrap());
    export_photos(photos.path(), folder.path(), 3).unwrap();
    fs::copy(photos.path().join("19.png"), photos.path().join("00.png")).unwrap();
    let progress = export_photos(photos.path(), folder.path(), 1).unwrap();
    assert_eq!((progress.steps, progress.kept, progress.written), (5, 2, 3));
    export_photos(photos.path(), clean.path(), 3).unwrap();
    assert_eq!(contents(folder.path()), contents(clean.path()));
}

#[test]
fn cached_pixels_are_never_saved_under_a_newer_stamp() {
    let (photos, folder, clean) = (listed_photos(2), tempdir().unwrap(), tempdir().unwrap());
    let data = ImageDataset::open(photos.path().join("list.txt")).unwrap();
    let cached = Loader::builder(data, in_order(2, 8), augmenting()).cache(1 << 20);
    let cached = cached.build().unwrap();
    Export::to(folder.path()).run(&cached, |_, _| {}).unwrap();
    fs::copy(photos.path().join("01.png"), photos.path().join("00.png")).unwrap();
    Export::to(folder.path()).run(&cached, |_, _| {}).unwrap();
    export_photos(photos.path(), clean.path(), 1).unwrap();
    assert_eq!(contents(folder.path()), contents(clean.path()));
}

#[test]
fn a_large_unrelated_file_named_like_the_settings_is_refused() {
    let folder = tempdir().unwrap();
    fs::File::create(folder.path().join("dataprep.json")).unwrap().set_len(1 << 30).unwrap();
    let error = export(folder.path(), Patterns::new(2), 0).unwrap_err();
    assert!(matches!(error, Error::ForeignFile { .. }), "{error}");
}
